"""Fitting one told row into the store: as a new result, as one channel of a result, or as more of its properties."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from campaign.space.protocol import SearchSpace
from campaign.store.records import RETRACTED, UNNAMED, Evaluation
from campaign.store.store import Store
from oracles.errors import SetupError
from oracles.quantities import Quantity
from oracles.tables.channels import lowest_of, same_channel, spelt_channel, turn_between
from oracles.task import LOWEST, Outcome, Status


def stored_pick(store: Store, space: SearchSpace, names: Sequence[str]) -> Evaluation | None:
    """The pick with these names, if there is one, even where its ligand has since been withdrawn."""
    try:
        return store.find(space.find(names).complex.key)
    except SetupError:
        for pick in store.everything():
            if tuple(pick.ligands.values()) == tuple(names):
                return pick
        raise


class LeftOutError(Exception):
    """A row that is no fault, but cannot be recorded."""


@dataclass
class Recorder:
    """It records the rows of one table, inside the caller's transaction."""

    store: Store
    space: SearchSpace
    objectives: Sequence[str]  # the properties, of which a row needs one to be a result
    quantities: Mapping[str, Quantity]
    round: int | None = None  # of the complexes that nobody asked for

    def is_result(self, outcome: Outcome | None) -> bool:
        """Whether a row can stand alone, and does not only add properties to a result."""
        if outcome is None:
            return False
        return outcome.status != "ok" or any(name in outcome.properties for name in self.objectives)

    def record(self, names: Sequence[str], outcome: Outcome | None) -> bool:
        """Returns whether the row was news. Raises `SetupError` if it is wrong, and `LeftOutError` if of no use."""
        pick = stored_pick(self.store, self.space, names)
        if outcome is None:
            return False
        if not self.is_result(outcome) and not (pick and pick.status == "ok"):
            raise LeftOutError(f"it has no {' or '.join(self.objectives)}, and there is no result to add it to")
        pick = pick or self._add_pick(names)
        if self.is_result(outcome) and any(_agree(old, outcome) for old in self.store.retractions(pick.id)):
            raise LeftOutError("it was retracted; see `campaign retract --undo`")
        channels = self.store.channels(pick.id)
        held = self.store.channel()
        channel = self._channel(pick, names, outcome.channel, [*channels, held])
        if held in ("", LOWEST):
            return self._record_among(pick, replace(outcome, channel=channel), channels)
        if channel not in ("", held):
            raise SetupError(
                f"it is of the channel {channel} of {pick.label}, and this campaign is held to {held}; "
                "leave it out, or see `campaign widen`"
            )
        return self._record_alone(pick, replace(outcome, channel=held))

    def _add_pick(self, names: Sequence[str]) -> Evaluation:
        if self.round is None:
            self.round = self.store.add_round("told")
        candidate = self.space.find(names)
        pick = self.store.add_pick(self.round, candidate, candidate.complex.key, "user")
        return self.store.evaluations("id = ?", pick)[0]

    def _channel(self, pick: Evaluation, names: Sequence[str], text: str, known: Sequence[str]) -> str:
        """The row's channel, named for the complex as its pick has it turned."""
        if not text:
            return ""
        given = [self._first_name(name) for name in names]
        kept = [self._first_name(name) for name in pick.ligands.values()]
        turn = turn_between(given, kept, self.space.rotations)
        return same_channel(spelt_channel(text, self.space.columns, turn), known)

    def _first_name(self, name: str) -> str:
        with suppress(SetupError):  # it has been withdrawn
            return self.space.part(name).name
        return name

    def _record_alone(self, pick: Evaluation, outcome: Outcome) -> bool:
        """As the pick's whole result."""
        if _replaces(outcome, pick.status):
            self.store.reopen(pick.id)
        if self.store.add_result(pick.id, outcome, None):
            return True
        _check_agreement(pick, outcome)
        more = {name: value for name, value in outcome.properties.items() if name not in pick.properties}
        self.store.add_measurements(pick.id, more)
        counted = self.store.channels(pick.id).get(pick.channel)
        if more and counted:
            self.store.add_channels(pick.id, {pick.channel: replace(counted, properties=pick.properties | more)})
        return bool(more)

    def _record_among(self, pick: Evaluation, outcome: Outcome, stored: Mapping[str, Outcome]) -> bool:
        """As one of the pick's channels, of which the lowest counts. A row that names none stands for the lowest."""
        channels = self._after_retraction(pick, outcome, stored)
        if outcome.channel not in ("", LOWEST):
            return self._record_channel(pick, outcome.channel, outcome, channels)
        is_whole_result = pick.status or not channels
        unnamed_is_higher = UNNAMED in channels and pick.channel
        if is_whole_result and not unnamed_is_higher:
            return self._record_alone(pick, replace(outcome, channel=""))
        if not pick.status and not outcome.channel and any(_agree(known, outcome) for known in channels.values()):
            raise LeftOutError(
                f"that is known of {' or '.join(channels)}; tell another channel, or write {LOWEST} as its channel"
            )
        if pick.status and _agree(pick, outcome):
            return self._record_alone(pick, outcome)
        return self._record_channel(pick, UNNAMED, outcome, channels)

    def _after_retraction(
        self, pick: Evaluation, outcome: Outcome, stored: Mapping[str, Outcome]
    ) -> dict[str, Outcome]:
        """The pick's channels. If one was retracted, the others stay known, unless this row corrects one."""
        channels = dict(stored)
        if pick.blameless and (retracted := self.store.retractions(pick.id)):
            channels[retracted[-1].channel or UNNAMED] = Outcome("failed", reason=RETRACTED)
            if outcome.channel in channels and not _agree(channels[outcome.channel], outcome):
                del channels[outcome.channel]
            channels.pop(UNNAMED, None)
        return channels

    def _record_channel(self, pick: Evaluation, name: str, outcome: Outcome, stored: Mapping[str, Outcome]) -> bool:
        """As the channel of this name."""
        channels = dict(stored)
        if pick.status in ("ok", "barrierless"):
            status: Status = "ok" if pick.properties else "barrierless"
            counted = channels.get(pick.channel or UNNAMED) or Outcome(status, reason=pick.reason or "")
            channels[pick.channel or UNNAMED] = replace(counted, status=status, properties=pick.properties)
        known = channels.get(name)
        if known and not _replaces(outcome, known.status):
            _check_agreement(Evaluation.imagined(pick.ligands, replace(known, channel=name)), outcome)
            if outcome.properties.keys() <= known.properties.keys():
                return False
            outcome = replace(known, properties={**outcome.properties, **known.properties})
        elif not self.is_result(outcome):
            raise LeftOutError(
                f"it has no {' or '.join(self.objectives)}, and there is no result of {name} to add it to"
            )
        self._count_lowest(pick, channels | {name: outcome})
        return True

    def _count_lowest(self, pick: Evaluation, channels: Mapping[str, Outcome]) -> None:
        """Makes the lowest of these channels the pick's result."""
        lowest = lowest_of(channels, self.objectives, self.quantities)
        lowest = replace(lowest, channel="" if lowest.channel == UNNAMED else lowest.channel)
        stands = (pick.status, pick.channel) == (lowest.status, lowest.channel)
        if stands and (pick.folder or pick.reason == lowest.reason):  # a computed one keeps its job's structures
            more = {name: value for name, value in lowest.properties.items() if name not in pick.properties}
            self.store.add_measurements(pick.id, more)
            self.store.add_channels(pick.id, lowest.channels)
            return
        if pick.blameless:
            self.store.reopen(pick.id)
        elif pick.status:
            self.store.reopen_for_other_channels(pick)
        retractions = self.store.retractions(pick.id) if pick.failure == "retracted" else []
        still_retracted = bool(retractions) and retractions[-1].channel == lowest.channel
        self.store.add_result(pick.id, lowest, None, "retracted" if still_retracted else "chemistry")


def _replaces(outcome: Outcome, status: str | None) -> bool:
    return status in ("failed", "stopped") and outcome.status in ("ok", "barrierless")


def _agree(one: Evaluation | Outcome, other: Outcome) -> bool:
    shared = one.properties.keys() & other.properties.keys()
    same = all(math.isclose(one.properties[name], other.properties[name], rel_tol=1e-9) for name in shared)
    return same and one.status == other.status


def _check_agreement(stored: Evaluation, outcome: Outcome) -> None:
    if not _agree(stored, outcome):
        raise SetupError(f"it conflicts with an earlier row or the stored result, {stored}; see `campaign retract`")
