"""Every read and write of `campaign.db`."""

import json
import socket
import threading
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from campaign.settings.budget import Spend
from campaign.store.connection import FILE, VERSION, Connection
from campaign.store.records import CHANNEL, MIXED, RETRACTED, UNNAMED, Attempt, Evaluation, Failure, Owner, Purpose
from oracles.quantities import Quantity, from_settings
from oracles.task import LOWEST, Outcome

__all__ = ["FILE", "VERSION", "Store", "now"]

CONCLUDED = "('ok', 'failed', 'barrierless', 'stopped')"  # the states of an attempt that gave an outcome
LAST_SUCCESS = "(SELECT id FROM attempts WHERE state IN ('ok', 'barrierless', 'stopped') ORDER BY id DESC LIMIT 1)"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class _ThreadState(threading.local):
    """Each thread gets its own on first use."""

    def __init__(self, folder: Path) -> None:
        self.connection = Connection(folder)
        self.known: dict[int, Evaluation] = {}
        self.known_at: int | None = None
        self.stale: set[int] = set()  # picks that this connection has written to since


class Store:
    """Writes belong inside `transaction()`. Any thread may use it.

    In a read-only folder, settings and ligand names change in memory only, and other writes raise `SetupError`.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._thread = folder, _ThreadState(folder)

    @property
    def _connection(self) -> Connection:
        return self._thread.connection

    @property
    def read_only(self) -> bool:
        return self._connection.read_only

    def check_writable(self) -> None:
        self._connection.check_writable()

    @contextmanager
    def transaction(self, kind: Literal["IMMEDIATE", "DEFERRED"] = "IMMEDIATE") -> Iterator[None]:
        """All or nothing. Inside another, it is part of that one. A `DEFERRED` one only reads."""
        if self._connection.in_transaction:
            yield
            return
        try:
            with self._connection.transaction(writing=kind == "IMMEDIATE"):
                yield
        except BaseException:
            self._thread.known_at = None
            raise

    def settings(self) -> dict[str, Any]:
        return {
            key: json.loads(value)
            for key, value in self._connection.execute("SELECT key, value FROM settings ORDER BY id")
        }

    def quantities(self) -> dict[str, Quantity]:
        """Each property's unit, range and meaning, as the oracle declared them, or else from the built-in table."""
        return from_settings(self.settings().get("quantities", {}))

    def channel(self) -> str:
        """That its results stand for: a name, `LOWEST`, `MIXED`, or nothing if the oracle has no channels."""
        return json.loads(
            self._one("""SELECT coalesce((SELECT value FROM settings WHERE key = ? ORDER BY id DESC), '""')""", CHANNEL)
        )

    def channels(self, pick: int) -> dict[str, Outcome]:
        """What became of each channel that was weighed."""
        query = "SELECT channel, status, properties, reason, estimates FROM channels WHERE pick = ? ORDER BY rowid"
        return {
            name: Outcome(status, json.loads(properties), reason, estimates=json.loads(estimates), channel=name)
            for name, status, properties, reason, estimates in self._connection.execute(query, [pick])
        }

    def set(self, key: str, value: Any) -> None:
        query = "INSERT INTO settings (changed, key, value) VALUES (?, ?, ?)"
        self._connection.execute(query, [now(), key, json.dumps(value)])

    def ligands(self) -> dict[str, str]:
        return dict(self._connection.execute("SELECT name, smiles FROM ligands"))

    def name_ligand(self, name: str, smiles: str) -> None:
        self._connection.execute("INSERT OR REPLACE INTO ligands VALUES (?, ?, ?)", [name, smiles, now()])

    def everything(self) -> list[Evaluation]:
        """In the order picked. Only what has changed is read again."""
        thread = self._thread
        with self.transaction("DEFERRED"):
            if thread.known_at != (version := self.version()):
                thread.known, thread.known_at = {pick.id: pick for pick in self.evaluations("1")}, version
            elif thread.stale:
                changed = self.evaluations("id IN (SELECT value FROM json_each(?))", json.dumps([*thread.stale]))
                thread.known.update((pick.id, pick) for pick in changed)
        thread.stale.clear()
        return list(thread.known.values())

    def evaluations(self, where: str, *values: Any) -> list[Evaluation]:
        with self.transaction("DEFERRED"):
            columns = "id, round, method, ligands, key, owner, try, status, reason, core_seconds, gradient_calls"
            channel = "coalesce((SELECT channel FROM results WHERE pick = evaluations.id), '')"
            failure = "(SELECT failure FROM results WHERE pick = evaluations.id)"
            query = (
                f"SELECT {columns}, guesses, folder, {channel}, {failure} FROM evaluations WHERE {where} ORDER BY id"
            )
            found = {
                row[0]: Evaluation(
                    *row[:3], json.loads(row[3]), *row[4:11], json.loads(row[11] or "{}"), *row[12:14], failure=row[14]
                )  # type: ignore[call-arg]
                for row in self._connection.execute(query, values)
            }
            # Not from the view, whose JSON rounds the numbers.
            among = f"pick IN (SELECT id FROM evaluations WHERE {where}) ORDER BY rowid"
            for pick, name, value in self._connection.execute(f"SELECT * FROM measurements WHERE {among}", values):
                found[pick].properties[name] = value
            for pick, name, mean, sd in self._connection.execute(f"SELECT * FROM estimates WHERE {among}", values):
                found[pick].estimates[name] = mean, sd
        return list(found.values())

    def pending(self) -> list[Evaluation]:
        return self.evaluations("id IN (SELECT id FROM picks EXCEPT SELECT pick FROM results) AND owner != 'shelf'")

    def counts(self) -> Counter[str]:
        """Of results by status."""
        return Counter(dict(self._connection.execute("SELECT status, count(*) FROM results GROUP BY 1")))

    def numbers(self, names: Sequence[str]) -> dict[int, dict[str, float]]:
        """These properties, by pick."""
        found: dict[int, dict[str, float]] = {}
        query = "SELECT * FROM measurements WHERE property IN (SELECT value FROM json_each(?)) ORDER BY pick"
        for pick, name, value in self._connection.execute(query, [json.dumps(names)]):
            found.setdefault(pick, {})[name] = value
        return found

    def provenance(self) -> dict[int, tuple[str | None, str | None, str]]:
        """The host, versions and time of each result."""
        query = "SELECT results.pick, host, versions, recorded FROM results LEFT JOIN attempts ON attempt = id"
        return {row[0]: row[1:] for row in self._connection.execute(query)}

    def predictions(self) -> dict[int, dict[str, tuple[float, float]]]:
        """By pick, the mean and sd that were expected of each property."""
        found: dict[int, dict[str, tuple[float, float]]] = {}
        for pick, name, mean, sd in self._connection.execute("SELECT * FROM predictions"):
            found.setdefault(pick, {})[name] = mean, sd
        return found

    def outlooks(self) -> list[tuple[int, float]]:
        """How many results there were, and the chance of a better one."""
        return self._connection.execute("SELECT results, chance FROM outlooks ORDER BY id")

    def reopened(self) -> list[int]:
        """The picks that wait for their other channels."""
        query = "SELECT pick FROM channels EXCEPT SELECT pick FROM results"
        return [pick for (pick,) in self._connection.execute(query)]

    def retractions(self, pick: int) -> list[Outcome]:
        query = "SELECT status, properties, reason, channel FROM retractions WHERE pick = ?"
        return [
            Outcome(status, json.loads(properties), reason, channel=channel)
            for status, properties, reason, channel in self._connection.execute(query, [pick])
        ]

    def find(self, key: str) -> Evaluation | None:
        return next(iter(self.evaluations("key = ?", key)), None)

    def running(self) -> list[Attempt]:
        return self._attempts("state = 'running'")

    def since_last_success(self) -> list[Attempt]:
        """Those begun after the last that succeeded, and that still run or ended in an exception."""
        return self._attempts(f"id > coalesce({LAST_SUCCESS}, 0) AND (state = 'running' OR fault != '')")

    def picks_taken_back(self) -> int:
        """How many, while no attempt has succeeded yet."""
        query = f"SELECT count(DISTINCT pick) FROM attempts WHERE state = 'taken back' AND {LAST_SUCCESS} IS NULL"
        return self._one(query)

    def paused_since(self, attempt: int) -> bool:
        return bool(self._one("SELECT count(*) FROM attempts WHERE id > ? AND state = 'taken back'", attempt))

    def cheapest_computed(self) -> Evaluation | None:
        """Of the results with numbers that were not told."""
        computed = "status = 'ok' AND id IN (SELECT pick FROM results WHERE attempt IS NOT NULL)"
        return min(self.evaluations(computed), key=lambda pick: pick.core_seconds, default=None)

    def lacking(self, names: Collection[str]) -> list[Evaluation]:
        """The computed results without one of these properties, for which the oracle has not been asked yet."""
        return self.evaluations(
            f"""id IN (SELECT results.pick FROM results, json_each(?) AS wanted
            WHERE status = 'ok' AND attempt IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM measurements WHERE pick = results.pick AND property = wanted.value)
            AND NOT EXISTS (
                SELECT 1 FROM attempts, json_each(attempts.sought) AS asked
                WHERE pick = results.pick AND attempts.id >= results.attempt AND state IN {CONCLUDED}
                AND asked.value = wanted.value
            ))""",
            json.dumps([*names]),
        )

    def requests(self) -> dict[int, list[str]]:
        """By pick, the properties that `evaluate` is waiting to have added to its result."""
        query = "SELECT pick, properties FROM requests JOIN results USING (pick) WHERE status = 'ok'"
        return {pick: json.loads(names) for pick, names in self._connection.execute(query)}

    def folder_of(self, pick: Evaluation) -> str | None:
        """That of its present try, once it has had an attempt."""
        query = "SELECT max(folder) FROM attempts WHERE pick = ? AND try = ? AND purpose != 'control'"
        return self._one(query, pick.id, pick.try_)

    def version(self) -> int:
        """Changes whenever another connection commits."""
        return self._one("PRAGMA data_version")

    def next_round(self) -> int:
        return self._one("SELECT coalesce(max(number) + 1, 0) FROM rounds")

    def spend(self) -> Spend:
        return Spend(
            *self._connection.execute(
                """SELECT (SELECT count(*) FROM picks WHERE owner != 'shelf'),
                    total(core_seconds) + (SELECT total(core_seconds) FROM overheads),
                    total(CASE state WHEN 'running' THEN reserved_core_seconds END), (SELECT total(seconds) FROM runs),
                    coalesce(avg(CASE WHEN state = 'ok' AND purpose = 'result' THEN core_seconds END), 0)
                FROM attempts"""
            )[0]
        )

    def begin_run(self) -> int:
        return self._insert("runs", started=now(), host=socket.gethostname(), seconds=0)

    def last_run(self) -> int:
        return self._one("SELECT max(id) FROM runs")

    def time_run(self, run: int, seconds: float) -> None:
        self._write("UPDATE runs SET seconds = ? WHERE id = ?", [seconds, run])

    def add_round(self, method: str, seconds: float = 0, note: str = "") -> int:
        number = self.next_round()
        return self._insert("rounds", number=number, started=now(), method=method, seconds=seconds, note=note)

    def add_pick(self, round_: int, ligands: Mapping[str, str], key: str, owner: Owner) -> int:
        names = json.dumps(dict(ligands), ensure_ascii=False)
        self._thread.stale.add(
            pick := self._insert("picks", round=round_, ligands=names, key=key, owner=owner, **{"try": 1})
        )
        return pick

    def charge_overhead(self, total: float) -> None:
        """Brings the overheads up to this many core-seconds."""
        if (unpaid := total - self._one("SELECT total(core_seconds) FROM overheads")) > 1e-3:
            self._insert("overheads", charged=now(), core_seconds=unpaid)

    def add_outlook(self, chance: float) -> None:
        self._insert("outlooks", made=now(), results=self.counts().total(), chance=chance)

    def add_prediction(self, pick: int, name: str, mean: float, sd: float) -> None:
        self._insert("predictions", pick=pick, property=name, mean=mean, sd=sd)

    def hand_to(self, pick: int, owner: Owner) -> None:
        self._thread.stale.add(pick)
        self._write("UPDATE picks SET owner = ? WHERE id = ?", [owner, pick])

    def request(self, pick: int, names: Collection[str]) -> None:
        self._write("INSERT OR REPLACE INTO requests VALUES (?, ?)", [pick, json.dumps([*names])])

    def drop_request(self, pick: int) -> None:
        self._write("DELETE FROM requests WHERE pick = ?", [pick])

    def begin_attempt(
        self,
        pick: Evaluation,
        guesses: Mapping[str, float],
        folder: str | None,
        reserved: float | None,
        purpose: Purpose = "result",
        sought: Sequence[str] = (),
    ) -> Attempt:
        """`sought` names the properties that the oracle is asked for."""
        started = now()
        number = self._insert(
            "attempts",
            **{"pick": pick.id, "try": pick.try_},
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
        calls: int | None,
        host: str,
        versions: Any,
    ) -> None:
        self._thread.stale.add(attempt.pick)
        self._write(
            """UPDATE attempts SET state = ?, reason = ?, core_seconds = ?, gradient_calls = ?, host = ?, versions = ?,
            ended = ? WHERE id = ?""",
            [state, reason, core_seconds, calls, host, json.dumps(versions), now(), attempt.id],
        )

    def mark_attempt(self, attempt: Attempt, **columns: str) -> None:
        """Sets its `state`, `fault` or `traceback`."""
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self._write(f"UPDATE attempts SET {assignments} WHERE id = ?", [*columns.values(), attempt.id])

    def take_back(self, attempt: Attempt) -> None:
        """The set-up was at fault: a failure that this attempt left is forgotten, and its pick is pending again."""
        self._thread.stale.add(attempt.pick)
        self.mark_attempt(attempt, state="taken back", fault="")
        self._write(
            "DELETE FROM results WHERE pick = ? AND attempt = ? AND status = 'failed'", [attempt.pick, attempt.id]
        )

    def add_result(self, pick: int, outcome: Outcome, attempt: int | None, failure: Failure = "chemistry") -> bool:
        """False, and nothing is written, if the pick has a result already. `failure` counts if it has failed."""
        if self._one("SELECT count(*) FROM results WHERE pick = ?", pick):
            return False
        channel = outcome.channel
        if not channel and outcome.status in ("ok", "barrierless") and self.channel() not in (LOWEST, MIXED):
            channel = self.channel()
        said = {"status": outcome.status, "reason": outcome.reason, "channel": channel}
        self._insert(
            "results",
            pick=pick,
            **said,
            failure=failure if outcome.status == "failed" else None,
            attempt=attempt,
            recorded=now(),
        )
        self.add_channels(pick, outcome.channels or ({channel: outcome} if channel else {}))
        self._write("UPDATE picks SET owner = 'user' WHERE id = ? AND owner = 'shelf'", [pick])
        self.add_measurements(pick, outcome.properties)
        for name, (mean, sd) in outcome.estimates.items():
            self._insert("estimates", pick=pick, property=name, mean=mean, sd=sd)
        return True

    def add_channels(self, pick: int, channels: Mapping[str, Outcome]) -> None:
        """Each takes the place of what was known of that channel."""
        for name, each in channels.items():
            numbers = [json.dumps(dict(each.properties)), json.dumps(dict(each.estimates))]
            row = [pick, name, each.status, each.reason, *numbers]
            self._write("INSERT OR REPLACE INTO channels VALUES (?, ?, ?, ?, ?, ?)", row)

    def add_measurements(self, pick: int, properties: Mapping[str, float]) -> None:
        self._thread.stale.add(pick)
        for name, value in properties.items():
            self._insert("measurements", pick=pick, property=name, value=value)

    def complete(self, pick: Evaluation, outcome: Outcome) -> None:
        """Adds the numbers that a finished pick and its channels lack. Those that they have stay as they are."""
        missing = {name: value for name, value in outcome.properties.items() if name not in pick.properties}
        self.add_measurements(pick.id, missing)
        stored = self.channels(pick.id)
        for name, found in {pick.channel: outcome, **outcome.channels}.items():
            if name in stored and stored[name].status == "ok":
                merged = {**found.properties, **stored[name].properties}
                self.add_channels(pick.id, {name: replace(stored[name], properties=merged)})
            elif name not in stored and name != pick.channel:
                self.add_channels(pick.id, {name: found})
        if missing and outcome.reason not in (pick.reason or ""):
            doubts = "; ".join(filter(None, [pick.reason, outcome.reason]))
            self._write("UPDATE results SET reason = ? WHERE pick = ?", [doubts, pick.id])

    def reopen(self, pick: int) -> None:
        """Makes a pick without numbers pending again, as a new try unless it was only stopped.

        Its attempts keep what happened.
        """
        self._thread.stale.add(pick)
        status = self._one("SELECT max(status) FROM results WHERE pick = ?", pick)
        if status not in (None, "ok"):
            self._write("DELETE FROM results WHERE pick = ?", [pick])
            self._write("DELETE FROM estimates WHERE pick = ?", [pick])
            self._write("DELETE FROM channels WHERE pick = ?", [pick])
            self._write("UPDATE picks SET try = try + ? WHERE id = ?", [status != "stopped", pick])

    def reopen_for_other_channels(self, pick: Evaluation) -> None:
        """Makes a finished pick pending again, in the same try. Its numbers stay, as those of one channel."""
        self._thread.stale.add(pick.id)
        if pick.status in ("ok", "barrierless"):
            own = Outcome("ok" if pick.properties else "barrierless", pick.properties, pick.reason or "")
            self.add_channels(pick.id, {pick.channel or UNNAMED: own})
        for table in ("measurements", "estimates", "results"):
            self._write(f"DELETE FROM {table} WHERE pick = ?", [pick.id])

    def retract(self, pick: Evaluation, why: str) -> None:
        """Its result is kept among the retractions, and it stands as failed."""
        was = {"status": pick.status, "reason": pick.reason, "properties": json.dumps(pick.properties)}
        self._insert("retractions", pick=pick.id, retracted=now(), channel=pick.channel, failure=pick.failure, **was)
        self._replace(pick.id, Outcome("failed", reason=f"{RETRACTED}: {why}" if why else RETRACTED), "retracted")

    def restore(self, pick: int) -> None:
        """Undoes the last retraction."""
        failure = self._one("SELECT failure FROM retractions WHERE pick = ? ORDER BY id DESC", pick)
        self._replace(pick, self.retractions(pick)[-1], failure)
        self._write("DELETE FROM retractions WHERE id = (SELECT max(id) FROM retractions WHERE pick = ?)", [pick])

    def _replace(self, pick: int, outcome: Outcome, failure: Failure | None) -> None:
        for table in ("measurements", "estimates"):
            self._write(f"DELETE FROM {table} WHERE pick = ?", [pick])
        said = [outcome.status, outcome.reason, outcome.channel, failure]
        self._write("UPDATE results SET status = ?, reason = ?, channel = ?, failure = ? WHERE pick = ?", [*said, pick])
        self.add_measurements(pick, outcome.properties)

    def _insert(self, table: str, **values: Any) -> int:
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        self._write(query, list(values.values()))
        return self._one("SELECT last_insert_rowid()")

    def _write(self, query: str, values: Sequence[Any]) -> None:
        self.check_writable()
        self._connection.execute(query, values)

    def _attempts(self, where: str) -> list[Attempt]:
        columns = "id, pick, coalesce(folder, ''), started, purpose, fault, traceback"
        rows = self._connection.execute(f"SELECT {columns} FROM attempts WHERE {where} ORDER BY id")
        return [Attempt(*row) for row in rows]

    def _one(self, query: str, *values: Any) -> Any:
        return self._connection.execute(query, values)[0][0]
