"""What the driver and a worker tell each other."""

import math
import os
import sys
import time
from dataclasses import dataclass, field
from typing import Any, Literal

from oracles.task import Outcome

TIME_LIMIT = "it met the time limit of a job"

# An exception that is not a `CalculationError`: of the machine or the installation, of a type that a slip in the
# oracle's code raises, or of one that a molecule's own numbers can cause.
type Fault = Literal["", "machine", "code", "data"]


@dataclass(frozen=True)
class JobSpec:
    kind: str
    cores: int = 1
    seconds: float = math.inf  # from when the worker starts
    deadline: float = math.inf  # on the clock, however long it has queued
    when_out: str = TIME_LIMIT
    devices: list[str] = field(default_factory=list)  # GPUs, where no scheduler hands them out
    name: str = field(default_factory=lambda: f"campaign-{os.urandom(6).hex()}")
    path: list[str] = field(default_factory=lambda: [*map(os.path.abspath, sys.path)])
    placed: float = field(default_factory=time.time)

    def limit(self, began: float) -> float:
        """The time by which a worker that began then must end."""
        return min(began + self.seconds, self.deadline)


@dataclass(frozen=True)
class JobResult:
    """An outcome, or else why there is none: `lost`, `refused`, `cancelled` or `out of time`."""

    state: str
    reason: str = ""
    core_seconds: float = 0.0
    host: str = ""
    outcome: Outcome | None = None
    versions: dict[str, str] = field(default_factory=dict)
    fault: Fault = ""
    traceback: str = ""

    @classmethod
    def of(cls, outcome: Outcome) -> JobResult:
        return cls(outcome.status, outcome.reason, outcome=outcome)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> JobResult:
        """The inverse of `dataclasses.asdict`."""
        outcome: Any = fields["outcome"] and Outcome.from_dict(fields["outcome"])
        return cls(**{**fields, "outcome": outcome})

    def __str__(self) -> str:
        text = self.state
        if self.outcome:
            text += "".join(f", {name} {value:.6g}" for name, value in self.outcome.properties.items())
            if self.outcome.channel:
                text += f" along {self.outcome.channel}"
        return f"{text} ({self.reason})" if self.reason else text
