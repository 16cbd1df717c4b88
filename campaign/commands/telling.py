"""Recording results that were computed elsewhere, and taking back wrong ones."""

import logging
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from campaign.results.tables import property_names
from campaign.settings import Objective
from campaign.space.space import Space
from campaign.store.records import RETRACTED, UNNAMED, Evaluation
from campaign.store.store import Store
from oracles.errors import SetupError
from oracles.tables.channels import lowest_of, same_channel, spelt_channel, turn_between
from oracles.tables.results import ResultSheet, ResultTable
from oracles.task import LOWEST, Outcome, Status

log = logging.getLogger(__name__)

UNITS = "units"  # the setting that holds what headers have said of properties that are not built in


def tell(store: Store, space: Space, source: str, rows: ResultSheet) -> int:
    """All or nothing, and harmless when repeated. Returns how many rows were news."""
    with store.transaction():
        settings = store.settings()
        units, goals = settings.get(UNITS, {}), [goal.name for goal in Objective(**settings["objective"]).goals]
        table = ResultTable(rows, units, property_names(store, store.everything()))
        told = [(table.sheet.lines[row], names, table.outcome(row)) for row, names in table.rows()]
        recorder, news, unused = _Recorder(store, space, goals), 0, []
        # Rows without the objective come last, so that they find the result that they add to.
        for line, names, outcome in sorted(told, key=lambda row: not recorder.is_result(row[2])):
            try:
                news += recorder.record(names, outcome)
            except _LeftOutError as error:
                unused.append((line, error))
            except SetupError as error:
                table.faults.add(line, error)
        table.faults.check("Nothing was recorded")
        if unused and not news and table.values.keys().isdisjoint(goals) and "status" not in table.sheet:
            raise SetupError(
                f"{source} has no column {' or '.join(goals)}, so its rows are no results; its columns are "
                f"{', '.join(filter(None, table.sheet.header))}. Nothing was recorded"
            )
        if table.new_units:
            store.set(UNITS, units | table.new_units)
    for line, why in unused[:20]:
        log.warning("%s, line %d is left out: %s", source, line, why)
    empty = sum(outcome is None for *_, outcome in told) + len(unused)
    log.info("recorded %d; %d known already; %d left empty", news, len(told) - news - empty, empty)
    return news


def retract(store: Store, space: Space, names: Sequence[str], why: str, undo: bool) -> Evaluation:
    with store.transaction():
        if not (stored := stored_pick(store, space, names)) or not stored.status:
            raise SetupError(f"{' '.join(names)} has no result")
        retracted = stored.status == "failed" and (stored.reason or "").startswith(RETRACTED)
        if undo and not (retracted and store.retractions(stored.id)):
            raise SetupError(f"{stored} does not stand as retracted")
        if undo:
            store.restore(stored.id)
        elif not retracted:
            store.retract(stored, why)
        return store.evaluations("id = ?", stored.id)[0]


def stored_pick(store: Store, space: Space, names: Sequence[str]) -> Evaluation | None:
    """Also one whose ligand has since been withdrawn."""
    try:
        return store.find(space.find(names).complex.key)
    except SetupError:
        if picks := [pick for pick in store.everything() if tuple(pick.ligands.values()) == tuple(names)]:
            return picks[0]
        raise


class _LeftOutError(Exception):
    """A row that is no fault, but cannot be recorded."""


@dataclass
class _Recorder:
    store: Store
    space: Space
    goals: Sequence[str]
    round: int | None = None  # of the complexes that nobody asked for

    def is_result(self, outcome: Outcome | None) -> bool:
        return outcome is not None and (outcome.status != "ok" or not outcome.properties.keys().isdisjoint(self.goals))

    def record(self, names: Sequence[str], outcome: Outcome | None) -> bool:
        """Whether the row was news."""
        pick = stored_pick(self.store, self.space, names)
        if outcome is None:
            return False
        if not self.is_result(outcome) and not (pick and pick.status == "ok"):
            raise _LeftOutError(f"it has no {' or '.join(self.goals)}, and there is no result to add it to")
        pick = pick or self._add_pick(names)
        if self.is_result(outcome) and any(_agree(old, outcome) for old in self.store.retractions(pick.id)):
            raise _LeftOutError("it was retracted; see `campaign retract --undo`")
        channels, held = self.store.channels(pick.id), self.store.channel()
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
        given, kept = [*map(self._first_name, names)], [*map(self._first_name, pick.ligands.values())]
        turn = turn_between(given, kept, self.space.rotations)
        return same_channel(spelt_channel(text, self.space.columns, turn), known)

    def _first_name(self, name: str) -> str:
        with suppress(SetupError):  # it has been withdrawn
            return self.space.ligand(name).name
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
        if more and (counted := self.store.channels(pick.id).get(pick.channel)):
            self.store.add_channels(pick.id, {pick.channel: replace(counted, properties=pick.properties | more)})
        return bool(more)

    def _record_among(self, pick: Evaluation, outcome: Outcome, channels: dict[str, Outcome]) -> bool:
        """As one of the pick's channels, of which the lowest counts. A row that names none stands for the lowest."""
        named = outcome.channel not in ("", LOWEST)
        if pick.blameless and (retracted := self.store.retractions(pick.id)):
            # Its other channels stay known, unless this row corrects one.
            channels[retracted[-1].channel or UNNAMED] = Outcome("failed", reason=RETRACTED)
            if (known := channels.get(outcome.channel)) and not _agree(known, outcome):
                del channels[outcome.channel]
            channels.pop(UNNAMED, None)
        if not named and (not channels or pick.status) and not (UNNAMED in channels and pick.channel):
            return self._record_alone(pick, replace(outcome, channel=""))
        if not pick.status and not outcome.channel and any(_agree(known, outcome) for known in channels.values()):
            raise _LeftOutError(
                f"that is known of {' or '.join(channels)}; tell another channel, or write {LOWEST} as its channel"
            )
        if not named and pick.status and _agree(pick, outcome):
            return self._record_alone(pick, outcome)
        if pick.status in ("ok", "barrierless"):
            status: Status = "ok" if pick.properties else "barrierless"
            counted = channels.get(pick.channel or UNNAMED) or Outcome(status, reason=pick.reason or "")
            channels[pick.channel or UNNAMED] = replace(counted, status=status, properties=pick.properties)
        name = outcome.channel if named else UNNAMED
        if (known := channels.get(name)) and not _replaces(outcome, known.status):
            _check_agreement(Evaluation.imagined(pick.ligands, replace(known, channel=name)), outcome)
            if outcome.properties.keys() <= known.properties.keys():
                return False
            outcome = replace(known, properties={**outcome.properties, **known.properties})
        elif not self.is_result(outcome):
            raise _LeftOutError(f"it has no {' or '.join(self.goals)}, and there is no result of {name} to add it to")
        self._count_lowest(pick, channels | {name: outcome})
        return True

    def _count_lowest(self, pick: Evaluation, channels: dict[str, Outcome]) -> None:
        lowest = lowest_of(channels, self.goals)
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
        self.store.add_result(pick.id, lowest, None)


def _replaces(outcome: Outcome, status: str | None) -> bool:
    return status in ("failed", "stopped") and outcome.status in ("ok", "barrierless")


def _agree(one: Evaluation | Outcome, other: Outcome) -> bool:
    shared = one.properties.keys() & other.properties.keys()
    same = all(math.isclose(one.properties[name], other.properties[name], rel_tol=1e-9) for name in shared)
    return same and one.status == other.status


def _check_agreement(stored: Evaluation, outcome: Outcome) -> None:
    if not _agree(stored, outcome):
        raise SetupError(f"it conflicts with an earlier row or the stored result, {stored}; see `campaign retract`")
