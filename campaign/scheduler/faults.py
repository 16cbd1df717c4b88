"""Telling a broken set-up from a complex that fails.

An exception makes its complex `failed` at once, and a later success confirms that. If exceptions come in a row
instead, the oracle is tried on a complex that it has done before: the control. If that raises too, or there is none,
the failures are taken back and the campaign pauses.
"""

import logging
import math
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NoReturn

from campaign.dispatch.backends import RefusedError
from campaign.dispatch.messages import JobResult
from campaign.store.records import Attempt
from campaign.store.store import Store
from oracles.errors import PausedError
from oracles.task import Outcome

log = logging.getLogger(__name__)

# Lower counts waste fewer jobs on a broken set-up, and more often suspect one that works.
EXCEPTIONS_IN_A_ROW = 5  # that put the set-up in doubt
DATA_EXCEPTIONS_IN_A_ROW = 8  # if all are of kinds that a molecule's own numbers can cause
LOSSES_OF_ONE = 4  # in one run and without a step gained, after which a complex is set aside as failed
LOSSES_IN_A_ROW = 8  # after which the fault is taken to be the machine's
REFUSALS_IN_A_ROW = 4  # by a batch system that has none of our jobs
BUSY_SECONDS = 1800.0  # for which it may say instead that it is busy


@dataclass
class Exceptions:
    """Those since the last success. They are read from the store, so that they outlast a driver."""

    store: Store
    succeeded: bool = False  # whether any job of this driver has

    def unconfirmed(self) -> list[Attempt]:
        """The attempts whose exceptions may yet prove to be the set-up's."""
        return [attempt for attempt in self.store.since_last_success() if attempt.fault]

    def control_has_raised(self) -> bool:
        """Whether the oracle has raised one for a complex that it has done before."""
        return any(attempt.purpose == "control" for attempt in self.unconfirmed())

    def are_too_many(self) -> bool:
        """Whether so many have come in a row that no more work should start before a control.

        A job that still runs ends a row, since among many workers exceptions come long before results.
        """
        for _, attempts in groupby(self.store.since_last_success(), lambda attempt: bool(attempt.fault)):
            faults = [attempt.fault for attempt in attempts if attempt.fault]
            too_many = DATA_EXCEPTIONS_IN_A_ROW if set(faults) == {"data"} else EXCEPTIONS_IN_A_ROW
            # The first picks may all be unlucky ones, so each run after a pause gets further.
            if len(faults) >= too_many and len(faults) >= too_many + self.store.picks_taken_back():
                return True
        return self.control_has_raised()

    def are_suspect(self) -> bool:
        """Whether they need a control, when no more jobs will come to confirm them."""
        faults = [attempt.fault for attempt in self.unconfirmed()]
        return bool(set(faults) - {"data"}) or (len(faults) > 1 and not self.succeeded)

    def confirm(self) -> None:
        """The set-up works, so they stand as failures of their complexes."""
        for attempt in self.unconfirmed():
            with self.store.transaction():
                self.store.mark_attempt(attempt, fault="")

    def take_back(self) -> None:
        """Makes their picks pending again, at no charge of evaluations."""
        with self.store.transaction():
            for attempt in self.unconfirmed():
                self.store.take_back(attempt)

    def pause(self) -> NoReturn:
        """Takes them back, and raises `PausedError` with the last one's traceback."""
        attempts = self.unconfirmed()
        self.take_back()
        if attempts[-1].purpose == "control":
            verdict = "the oracle now raises an exception even for a complex that it has done before"
        else:
            verdict = "the oracle has raised an exception, and no complex shows that it works"
        raise PausedError(
            f"{verdict}, so its set-up seems broken.\n\n{attempts[-1].traceback}\n"
            "No evaluation was charged for this. Mend the oracle; where the chemistry is at fault, "
            "have it raise `oracles.CalculationError`"
        )


@dataclass
class Losses:
    """Of this driver's workers, when they end without an outcome and without a step gained."""

    store: Store
    by_pick: Counter[int] = field(default_factory=Counter)
    _in_a_row: int = 0
    _set_aside: list[Attempt] = field(default_factory=list)  # in this row

    def end_row(self) -> None:
        """An attempt has ended in some other way."""
        self._in_a_row = 0
        self._set_aside.clear()

    def count(self, attempt: Attempt, result: JobResult, job_log: Path | None) -> None:
        """Sets a pick aside once it has lost too many, and raises `PausedError` once there are too many in a row."""
        reason = f"{result.reason}; see {job_log}" if job_log else result.reason
        self.by_pick[attempt.pick] += 1
        if self.by_pick[attempt.pick] >= LOSSES_OF_ONE and attempt.purpose != "control":
            losses = self.by_pick.pop(attempt.pick)
            self._give_up(attempt, f"set aside after {losses} lost attempts: {reason}")
        if result.fault:  # counted among the exceptions
            return
        self._in_a_row += 1
        if self._in_a_row >= LOSSES_IN_A_ROW:
            with self.store.transaction():
                for earlier in self._set_aside:
                    self.store.take_back(earlier)
            raise PausedError(f"{LOSSES_IN_A_ROW} workers in a row were lost. Last: {reason}")

    def _give_up(self, attempt: Attempt, reason: str) -> None:
        self._set_aside.append(attempt)
        with self.store.transaction():
            if attempt.purpose == "addition":
                self.store.mark_attempt(attempt, state="failed")
                self.store.drop_request(attempt.pick)
            else:
                self.store.add_result(attempt.pick, Outcome("failed", reason=reason), attempt.id, "set aside")


@dataclass
class Refusals:
    """By a batch system. The driver tries again, ever more slowly."""

    _in_a_row: int = 0
    _hopeless: int = 0  # of those, while it had none of our jobs
    _hopeless_since: float = math.inf
    _retry_at: float = -math.inf

    @property
    def waiting(self) -> bool:
        """Whether it is too soon to submit again."""
        return time.monotonic() < self._retry_at

    def count(self, error: RefusedError, others_run: bool) -> None:
        """Raises `PausedError` once waiting is no use."""
        now = time.monotonic()
        if not others_run:
            self._hopeless += 1
            self._hopeless_since = min(self._hopeless_since, now)
        busy_too_long = now - self._hopeless_since > BUSY_SECONDS
        refused_too_often = self._hopeless >= REFUSALS_IN_A_ROW
        give_up = busy_too_long if error.for_now else refused_too_often
        if give_up:
            raise PausedError(str(error))
        pause = min(2**self._in_a_row, 60)
        self._in_a_row += 1
        self._retry_at = now + pause
        log.warning("%s; trying again in %d s", error, pause)
