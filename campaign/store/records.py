"""What is read from the store."""

from dataclasses import dataclass, field
from typing import Literal

from oracles.files import slug
from oracles.task import Outcome, Status

# Picked by the loop, named in `evaluate`, asked for or told, or put off because the space or the budget has shrunk.
type Owner = Literal["loop", "request", "user", "shelf"]

# Of an attempt: its pick's result, properties that the result lacks, or to see whether the oracle still works.
type Purpose = Literal["result", "addition", "control"]

# Why a result stands as failed: the oracle or the user said so, the user took it back, or it kept losing its workers.
type Failure = Literal["chemistry", "retracted", "set aside"]

RETRACTED = "retracted"  # the reason that a retraction shows. Decide by `Evaluation.failure`, never by this text
CHANNEL = "oracle channel"  # the setting that says which channel the results stand for
MIXED = "mixed"  # its value where format 1 or 2 holds one channel of each complex, and not always the same
UNNAMED = "unnamed"  # the channel of a result in such a campaign, where nothing tells which it was


@dataclass(frozen=True)
class Evaluation:
    """A pick, and its result once it has one. Properties are in the units that the oracle declares."""

    id: int
    round: int
    method: str  # that picked it
    ligands: dict[str, str]  # the name on each site
    key: str  # the same for every way of writing the complex
    owner: Owner
    try_: int  # from 1; each try has a folder and a seed of its own
    status: Status | None  # None while it is pending
    reason: str | None  # why it failed or, of an `ok` result, what stays in doubt
    core_seconds: float  # of all its attempts
    gradient_calls: int | None
    guesses: dict[str, float]  # the predictions that its job started from
    folder: str | None  # of its job, within the campaign's; None if it was told or looked up
    channel: str = ""
    properties: dict[str, float] = field(default_factory=dict)
    estimates: dict[str, tuple[float, float]] = field(default_factory=dict)  # mean and sd, if it was stopped
    failure: Failure | None = None  # None unless the status is `failed`

    @classmethod
    def imagined(cls, ligands: dict[str, str], outcome: Outcome) -> Evaluation:
        """One that is in no store."""
        return cls(
            id=0,
            round=0,
            method="",
            ligands=ligands,
            key="",
            owner="loop",
            try_=1,
            status=outcome.status,
            reason=outcome.reason,
            core_seconds=outcome.core_seconds or 0.0,
            gradient_calls=None,
            guesses={},
            folder=None,
            channel=outcome.channel,
            properties=dict(outcome.properties),
            failure="chemistry" if outcome.status == "failed" else None,
        )

    @property
    def label(self) -> str:
        """The ligands' names, in the order of the sites."""
        return " ".join(self.ligands.values())

    @property
    def slug(self) -> str:
        """For a file's name."""
        return slug(self.label)

    @property
    def blameless(self) -> bool:
        """Whether it stands as failed through no fault of the chemistry."""
        return self.failure in ("retracted", "set aside")

    def __str__(self) -> str:
        numbers = ", ".join(f"{name} {value:.4g}" for name, value in list(self.properties.items())[:6])
        channel = f" along {self.channel}" if self.channel else ""
        reason = f" ({self.reason})" if self.reason else ""
        return f"{self.label}: {numbers or self.status or 'pending'}{channel}{reason}"


@dataclass(frozen=True)
class Attempt:
    """One job for a pick. A try has several if its workers are lost or run out of time."""

    id: int
    pick: int
    folder: str  # within the campaign's
    started: str
    purpose: Purpose = "result"
    fault: str = ""  # the kind of exception that ended it, while that may yet prove to be the set-up's
    traceback: str = ""
