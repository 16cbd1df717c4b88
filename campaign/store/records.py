"""What is read from the store."""

from dataclasses import dataclass, field
from typing import Literal

from oracles.files import slug
from oracles.task import Outcome

# Picked by the loop, named in `evaluate`, asked for or told, or put off because the space or the budget has shrunk.
type Owner = Literal["loop", "request", "user", "shelf"]

# Of an attempt: its pick's result, properties that the result lacks, or to see whether the oracle still works.
type Purpose = Literal["result", "addition", "control"]

RETRACTED, SET_ASIDE = "retracted", "set aside"  # how the reasons begin
CHANNEL = "oracle channel"  # the setting that says which channel the results stand for
MIXED = "mixed"  # its value where format 1 or 2 holds one channel of each complex, and not always the same
UNNAMED = "unnamed"  # the channel of a result in such a campaign, where nothing tells which it was


@dataclass(frozen=True)
class Evaluation:
    """A pick, and its result once it has one."""

    id: int
    round: int
    method: str
    ligands: dict[str, str]
    key: str
    owner: Owner
    try_: int
    status: str | None
    reason: str | None
    core_seconds: float
    gradient_calls: int | None
    guesses: dict[str, float]
    folder: str | None
    channel: str = ""
    properties: dict[str, float] = field(default_factory=dict)
    estimates: dict[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def imagined(cls, ligands: dict[str, str], outcome: Outcome) -> Evaluation:
        """One that is in no store."""
        said = outcome.status, outcome.reason, outcome.core_seconds or 0.0
        return cls(0, 0, "", ligands, "", "loop", 1, *said, None, {}, None, outcome.channel, dict(outcome.properties))

    @property
    def label(self) -> str:
        return " ".join(self.ligands.values())

    @property
    def slug(self) -> str:
        """For a file's name."""
        return slug(self.label)

    @property
    def blameless(self) -> bool:
        """Whether it stands as failed through no fault of the chemistry."""
        return self.status == "failed" and (self.reason or "").startswith((RETRACTED, SET_ASIDE))

    def __str__(self) -> str:
        numbers = ", ".join(f"{name} {value:.4g}" for name, value in list(self.properties.items())[:6])
        channel = f" along {self.channel}" if self.channel else ""
        reason = f" ({self.reason})" if self.reason else ""
        return f"{self.label}: {numbers or self.status or 'pending'}{channel}{reason}"


@dataclass(frozen=True)
class Attempt:
    id: int
    pick: int
    folder: str
    started: str
    purpose: Purpose = "result"
    fault: str = ""  # the kind of exception that ended it, while that may yet prove to be the set-up's
    traceback: str = ""
