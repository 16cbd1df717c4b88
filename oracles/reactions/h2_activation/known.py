"""A finished complex that comes back for another channel or a new property keeps the numbers that it has."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from oracles.reactions.h2_activation.barriers import all_failed, lowest_of
from oracles.reactions.h2_activation.protocol import Protocol
from oracles.reactions.h2_activation.structures import channel_folder, copy_files, readable
from oracles.task import Outcome, Task
from oracles.units import ANGSTROM, Array


class KnownChannels:
    """What a task knows of its channels, and so which of their `protocols` are left to run for the `wanted` properties.

    Attributes:
        outcomes: Those that stand, by channel. For a new complex there are none.
        left: The protocols to run, by channel. Those that only confirm a stored transition state come first.
        answer: The complex's result, if nothing is left to run.
    """

    def __init__(self, task: Task, protocols: Sequence[Protocol], wanted: Collection[str]) -> None:
        self._folder = task.folder
        channels = {protocol.channel: protocol for protocol in protocols}
        known = {name: outcome for name, outcome in task.known.items() if name in channels}
        self.outcomes = known if any(outcome.status == "ok" for outcome in known.values()) else {}
        self.left: dict[str, Protocol] = {}
        self.answer: Outcome | None = None

        for name, outcome in known.items():
            if outcome.status == "barrierless":
                self.answer = replace(outcome, channel=name)
                return
        for name, outcome in self.outcomes.items():
            stored_ts = self._stored_ts(name) if outcome.status == "ok" else None
            lacks_a_property = outcome.status == "ok" and not outcome.properties.keys() >= set(wanted)
            if stored_ts is not None:
                channels[name] = replace(channels[name], stored_ts=stored_ts)
            elif not lacks_a_property:
                del channels[name]
        self.left = dict(sorted(channels.items(), key=lambda item: item[1].stored_ts is None))
        if not self.left:
            self.answer = lowest_of(self.outcomes)

    def stored_reactant(self) -> Array | None:
        """The positions of the reactant that the stored transition states count from, if there are any."""
        if all(protocol.stored_ts is None for protocol in self.left.values()):
            return None
        return _positions(self._folder / "reactant.xyz")

    def with_found(self, found: Mapping[str, Outcome]) -> Outcome:
        """The complex's result, given what was found now. A known channel only gains the properties that it lacked."""
        channels = dict(found)
        for name, earlier in self.outcomes.items():
            added = found[name].properties if name in found and earlier.status == "ok" else {}
            channels[name] = replace(earlier, properties={**added, **earlier.properties})
        return lowest_of(channels)

    def with_failures(self, failed: Mapping[str, Outcome]) -> Outcome:
        """The complex's result, when every channel that was run has failed."""
        if self.outcomes:
            return lowest_of({**failed, **self.outcomes})
        return all_failed(failed)

    def _stored_ts(self, channel: str) -> Array | None:
        """A job of format 1 or 2 has its only channel's files at the top, so they are first copied to its folder."""
        folder = channel_folder(self._folder, channel)
        if not any(self._folder.glob("channels/*/ts.xyz")):
            copy_files(self._folder, folder)
        return _positions(folder / "ts.xyz")


def _positions(path: Path) -> Array | None:
    structures = readable([path])
    return structures[0].positions * ANGSTROM if structures else None
