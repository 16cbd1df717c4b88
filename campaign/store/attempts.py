"""The tables `attempts`, `runs` and `overheads`: what has been computed, and what it cost."""

import json
import socket
from collections.abc import Mapping, Sequence

from campaign.settings.budget import Spend
from campaign.store.records import Attempt, Evaluation, Purpose
from campaign.store.session import Session, now

LAST_SUCCESS = "(SELECT id FROM attempts WHERE state IN ('ok', 'barrierless', 'stopped') ORDER BY id DESC LIMIT 1)"

# In the order of the fields of `Spend`.
SPEND = """
SELECT
    (SELECT count(*) FROM picks WHERE owner != 'shelf'),
    total(core_seconds) + (SELECT total(core_seconds) FROM overheads),
    total(CASE state WHEN 'running' THEN reserved_core_seconds END),
    (SELECT total(seconds) FROM runs),
    coalesce(avg(CASE WHEN state = 'ok' AND purpose = 'result' THEN core_seconds END), 0)
FROM attempts
"""


class AttemptTables(Session):
    """The part of `Store` that keeps the accounts."""

    def running(self) -> list[Attempt]:
        """Those that have not been settled, whether or not their workers live."""
        return self._attempts("state = 'running'")

    def since_last_success(self) -> list[Attempt]:
        """Those begun after the last that succeeded, and that still run or ended in an exception."""
        return self._attempts(f"id > coalesce({LAST_SUCCESS}, 0) AND (state = 'running' OR fault != '')")

    def picks_taken_back(self) -> int:
        """How many, while no attempt has succeeded yet."""
        query = f"SELECT count(DISTINCT pick) FROM attempts WHERE state = 'taken back' AND {LAST_SUCCESS} IS NULL"
        return self._one(query)

    def paused_since(self, attempt: int) -> bool:
        """Whether any later attempt has been taken back."""
        return bool(self._one("SELECT count(*) FROM attempts WHERE id > ? AND state = 'taken back'", attempt))

    def folder_of(self, pick: Evaluation) -> str | None:
        """That of its present try, once it has had an attempt."""
        query = "SELECT max(folder) FROM attempts WHERE pick = ? AND try = ? AND purpose != 'control'"
        return self._one(query, pick.id, pick.try_)

    def begin_attempt(
        self,
        pick: Evaluation,
        guesses: Mapping[str, float],
        folder: str | None,
        reserved: float | None,
        purpose: Purpose = "result",
        sought: Sequence[str] = (),
    ) -> Attempt:
        """`reserved` is the most core-seconds that it can cost, and `sought` names the properties asked for."""
        started = now()
        number = self._insert(
            "attempts",
            pick=pick.id,
            **{"try": pick.try_},
            guesses=json.dumps(guesses),
            folder=folder,
            purpose=purpose,
            sought=json.dumps(sought),
            state="running",
            reason="",
            started=started,
            reserved_core_seconds=reserved,
            core_seconds=0,
        )
        return Attempt(number, pick.id, folder or "", started, purpose)

    def end_attempt(
        self,
        attempt: Attempt,
        state: str,
        reason: str,
        core_seconds: float,
        gradient_calls: int | None,
        host: str,
        versions: Mapping[str, str],
    ) -> None:
        """Charges it, and frees what it had reserved. `gradient_calls` are those of its whole try so far."""
        self._mark_changed(attempt.pick)
        self._write(
            """UPDATE attempts SET state = ?, reason = ?, core_seconds = ?, gradient_calls = ?, host = ?, versions = ?,
            ended = ? WHERE id = ?""",
            [state, reason, core_seconds, gradient_calls, host, json.dumps(versions), now(), attempt.id],
        )

    def mark_attempt(self, attempt: Attempt, **columns: str) -> None:
        """Sets its `state`, `fault` or `traceback`."""
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self._write(f"UPDATE attempts SET {assignments} WHERE id = ?", [*columns.values(), attempt.id])

    def take_back(self, attempt: Attempt) -> None:
        """The set-up was at fault: a failure that this attempt left is forgotten, and its pick is pending again."""
        self._mark_changed(attempt.pick)
        self.mark_attempt(attempt, state="taken back", fault="")
        self._write(
            "DELETE FROM results WHERE pick = ? AND attempt = ? AND status = 'failed'", [attempt.pick, attempt.id]
        )

    def spend(self) -> Spend:
        """What counts against the budget."""
        return Spend(*self._rows(SPEND)[0])

    def charge_overhead(self, total: float) -> None:
        """Brings the overheads up to this many core-seconds."""
        unpaid = total - self._one("SELECT total(core_seconds) FROM overheads")
        if unpaid > 1e-3:
            self._insert("overheads", charged=now(), core_seconds=unpaid)

    def begin_run(self) -> int:
        """Returns the id of a new run of the driver."""
        return self._insert("runs", started=now(), host=socket.gethostname(), seconds=0)

    def last_run(self) -> int:
        """The id of the latest."""
        return self._one("SELECT max(id) FROM runs")

    def time_run(self, run: int, seconds: float) -> None:
        """Sets its wall time so far."""
        self._write("UPDATE runs SET seconds = ? WHERE id = ?", [seconds, run])

    def _attempts(self, where: str) -> list[Attempt]:
        columns = "id, pick, coalesce(folder, ''), started, purpose, fault, traceback"
        return [Attempt(*row) for row in self._rows(f"SELECT {columns} FROM attempts WHERE {where} ORDER BY id")]
