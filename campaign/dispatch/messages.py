"""What the driver and a worker tell each other. The fields' names are those in the attempts' files."""

import math
import os
import sys
import time
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypedDict

from oracles.task import Outcome, Status

# An exception that is not a `CalculationError`: of the machine or the installation, of a type that a slip in the
# oracle's code raises, or of one that a molecule's own numbers can cause.
type Fault = Literal["", "machine", "code", "data"]

# The status of an attempt's outcome, or else why it has none. It is `taken back` if the set-up proved to be broken.
type State = Status | Literal["lost", "refused", "cancelled", "out of time", "taken back"]


@dataclass(frozen=True)
class JobSpec:
    """Where an attempt runs, and for how long. Points in time are in seconds since the epoch."""

    kind: str  # of its backend
    cores: int = 1
    seconds: float = math.inf  # from when the worker starts
    deadline: float = math.inf  # on the clock, however long it has queued
    when_out: str = "it met the time limit of a job"  # the reason to give if it runs out of time
    cut_by_budget: bool = False  # whether `seconds` is its share of the budget, and not the time limit of a job
    devices: list[str] = field(default_factory=list)  # GPUs, where no batch system hands them out
    name: str = field(default_factory=lambda: f"campaign-{os.urandom(6).hex()}")  # in a batch system
    path: list[str] = field(default_factory=lambda: [*map(os.path.abspath, sys.path)])  # the worker's `sys.path`
    placed: float = field(default_factory=time.time)

    def ends_at(self, began: float) -> float:
        """The time by which a worker that began then must end."""
        return min(began + self.seconds, self.deadline)

    def within_share(self, seconds: float) -> JobSpec:
        """Cut to this share of the budget, if that is the shorter."""
        if seconds >= self.seconds:
            return self
        return replace(self, seconds=seconds, when_out="its share of the budget ran out", cut_by_budget=True)


class Claim(TypedDict, total=False):
    """Which worker has an attempt. An empty one says that none may."""

    pid: int  # of the worker, and of its process group
    host: str
    began: float  # seconds since the epoch
    calls: int  # gradient calls that earlier attempts had journalled by then


def checked_claim(fields: Claim) -> Claim:
    """As read from a file. Raises `KeyError`, `TypeError` or `ValueError` if it is damaged."""
    if fields == {}:
        return fields
    return {**fields, "began": float(fields["began"]), "host": str(fields["host"])}


@dataclass(frozen=True)
class JobResult:
    """How an attempt ended: with the oracle's outcome, or else with the reason why there is none."""

    state: State
    reason: str = ""
    core_seconds: float = 0.0
    host: str = ""
    outcome: Outcome | None = None
    versions: dict[str, str] = field(default_factory=dict)  # of the libraries that the worker used
    fault: Fault = ""
    traceback: str = ""

    @classmethod
    def of(cls, outcome: Outcome) -> JobResult:
        """Of an attempt in which the oracle answered."""
        return cls(outcome.status, outcome.reason, outcome=outcome)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> JobResult:
        """The inverse of `dataclasses.asdict`."""
        outcome = Outcome.from_dict(fields["outcome"]) if fields["outcome"] else None
        return replace(cls(**fields), outcome=outcome)

    def __str__(self) -> str:
        text: str = self.state
        if self.outcome:
            text += "".join(f", {name} {value:.6g}" for name, value in self.outcome.properties.items())
            if self.outcome.channel:
                text += f" along {self.outcome.channel}"
        return f"{text} ({self.reason})" if self.reason else text
