"""Every read and write of `campaign.db`."""

import json
import socket
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from campaign.budget import Spend
from campaign.store.records import CHANNEL, MIXED, RETRACTED, UNNAMED, Attempt, Evaluation, Owner
from oracles.errors import SetupError
from oracles.task import LOWEST, Outcome

if TYPE_CHECKING:
    from sqlite_utils import Database

FILE = "campaign.db"
VERSION = 3  # of the schema; the last migration puts it in `PRAGMA user_version`


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Store:
    """Writes belong inside `transaction()`. There is no WAL, so that the folder may be on a network file system."""

    def __init__(self, folder: Path) -> None:
        self.folder, path = folder, folder / FILE
        self._known: dict[int, Evaluation] = {}
        self._known_at: int | None = None
        self._stale: set[int] = set()  # picks that this connection has written to since
        try:
            self._connection = sqlite3.connect(path, timeout=120, isolation_level=None)
            self._connection.execute("PRAGMA synchronous = FULL")
            version = self._one("PRAGMA user_version")
        except sqlite3.DatabaseError as error:
            raise SetupError(f"{path} cannot be opened: {error}; restore it from a backup") from None
        if version > VERSION:
            raise SetupError(f"{path} has format {version}, and this release reads up to {VERSION}; upgrade it")
        if version < VERSION:
            from campaign.store.schema import migrations

            with self.transaction():
                migrations.apply(self.db)

    @cached_property
    def db(self) -> Database:
        """For writing. sqlite-utils loads pandas, which a reader such as `status` should not wait for."""
        from sqlite_utils import Database

        return Database(self._connection, execute_plugins=False)

    @contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        """All or nothing. Inside another, it is part of that one."""
        if self._connection.in_transaction:
            yield
            return
        if kind == "IMMEDIATE":
            _ = self.db  # loaded before the lock is taken
        self._connection.execute(f"BEGIN {kind}")
        try:
            yield
            self._connection.commit()
        except BaseException:
            self._known_at = None
            self._connection.rollback()
            raise

    def settings(self) -> dict[str, Any]:
        return {
            key: json.loads(value)
            for key, value in self._connection.execute("SELECT key, value FROM settings ORDER BY id")
        }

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
        self._insert("settings", changed=now(), key=key, value=json.dumps(value))

    def ligands(self) -> dict[str, str]:
        return dict(self._connection.execute("SELECT name, smiles FROM ligands").fetchall())

    def name_ligand(self, name: str, smiles: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO ligands VALUES (?, ?, ?)", [name, smiles, now()])

    def everything(self) -> list[Evaluation]:
        """In the order picked. Only what has changed is read again."""
        with self.transaction("DEFERRED"):
            if self._known_at != (version := self.version()):
                self._known, self._known_at = {each.id: each for each in self.evaluations("1")}, version
            elif self._stale:
                changed = self.evaluations("id IN (SELECT value FROM json_each(?))", json.dumps([*self._stale]))
                self._known.update((each.id, each) for each in changed)
        self._stale.clear()
        return list(self._known.values())

    def evaluations(self, where: str, *values: Any) -> list[Evaluation]:
        with self.transaction("DEFERRED"):
            columns = "id, round, method, ligands, key, owner, try, status, reason, core_seconds, gradient_calls"
            channel = "coalesce((SELECT channel FROM results WHERE pick = evaluations.id), '')"
            query = f"SELECT {columns}, guesses, folder, {channel} FROM evaluations WHERE {where} ORDER BY id"
            found = {
                row[0]: Evaluation(*row[:3], json.loads(row[3]), *row[4:11], json.loads(row[11] or "{}"), *row[12:])  # type: ignore[call-arg]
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
        return Counter(dict(self._connection.execute("SELECT status, count(*) FROM results GROUP BY 1").fetchall()))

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
        return self._connection.execute("SELECT results, chance FROM outlooks ORDER BY id").fetchall()

    def retractions(self, pick: int) -> list[Outcome]:
        query = "SELECT status, properties, reason, channel FROM retractions WHERE pick = ?"
        return [
            Outcome(status, json.loads(properties), reason, channel=channel)
            for status, properties, reason, channel in self._connection.execute(query, [pick])
        ]

    def find(self, key: str) -> Evaluation | None:
        return next(iter(self.evaluations("key = ?", key)), None)

    def running(self) -> list[Attempt]:
        rows = self._connection.execute(
            "SELECT id, pick, folder, started FROM attempts WHERE state = 'running' ORDER BY id"
        )
        return [Attempt(*row) for row in rows]

    def has_used(self, folder: str) -> bool:
        return bool(self._one("SELECT count(*) FROM attempts WHERE folder = ?", folder))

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
                    total(reserved_core_seconds) FILTER (WHERE state = 'running'), (SELECT total(seconds) FROM runs),
                    coalesce(avg(core_seconds) FILTER (WHERE state = 'ok'), 0)
                FROM attempts"""
            ).fetchone()
        )

    def begin_run(self) -> int:
        return self._insert("runs", started=now(), host=socket.gethostname(), seconds=0)

    def time_run(self, run: int, seconds: float) -> None:
        self.db.execute("UPDATE runs SET seconds = ? WHERE id = ?", [seconds, run])

    def add_round(self, method: str, seconds: float = 0, note: str = "") -> int:
        number = self.next_round()
        return self._insert("rounds", number=number, started=now(), method=method, seconds=seconds, note=note)

    def add_pick(self, round_: int, ligands: Mapping[str, str], key: str, owner: Owner) -> int:
        names = json.dumps(dict(ligands), ensure_ascii=False)
        self._stale.add(pick := self._insert("picks", round=round_, ligands=names, key=key, owner=owner, **{"try": 1}))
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
        self._stale.add(pick)
        self.db.execute("UPDATE picks SET owner = ? WHERE id = ?", [owner, pick])

    def begin_attempt(
        self, pick: Evaluation, guesses: Mapping[str, float], folder: str | None, reserved: float | None
    ) -> int:
        values = {"pick": pick.id, "try": pick.try_, "guesses": json.dumps(guesses), "folder": folder}
        return self._insert(
            "attempts",
            **values,
            state="running",
            reason="",
            started=now(),
            reserved_core_seconds=reserved,
            core_seconds=0,
        )

    def end_attempt(
        self, attempt: int, state: str, reason: str, core_seconds: float, calls: int | None, host: str, versions: Any
    ) -> None:
        (pick,) = self.db.execute(
            """UPDATE attempts SET state = ?, reason = ?, core_seconds = ?, gradient_calls = ?, host = ?, versions = ?,
            ended = ? WHERE id = ? RETURNING pick""",
            [state, reason, core_seconds, calls, host, json.dumps(versions), now(), attempt],
        ).fetchall()[0]
        self._stale.add(pick)

    def add_result(self, pick: int, outcome: Outcome, attempt: int | None) -> bool:
        """False, and nothing is written, if the pick has a result already."""
        if self._one("SELECT count(*) FROM results WHERE pick = ?", pick):
            return False
        channel = outcome.channel
        if not channel and outcome.status in ("ok", "barrierless") and self.channel() not in (LOWEST, MIXED):
            channel = self.channel()
        said = {"status": outcome.status, "reason": outcome.reason, "channel": channel}
        self._insert("results", pick=pick, **said, attempt=attempt, recorded=now())
        self.add_channels(pick, outcome.channels or ({channel: outcome} if channel else {}))
        self.db.execute("UPDATE picks SET owner = 'user' WHERE id = ? AND owner = 'shelf'", [pick])
        self.add_measurements(pick, outcome.properties)
        for name, (mean, sd) in outcome.estimates.items():
            self._insert("estimates", pick=pick, property=name, mean=mean, sd=sd)
        return True

    def add_channels(self, pick: int, channels: Mapping[str, Outcome]) -> None:
        """Each takes the place of what was known of that channel."""
        for name, each in channels.items():
            numbers = [json.dumps(dict(each.properties)), json.dumps(dict(each.estimates))]
            row = [pick, name, each.status, each.reason, *numbers]
            self.db.execute("INSERT OR REPLACE INTO channels VALUES (?, ?, ?, ?, ?, ?)", row)

    def add_measurements(self, pick: int, properties: Mapping[str, float]) -> None:
        self._stale.add(pick)
        for name, value in properties.items():
            self._insert("measurements", pick=pick, property=name, value=value)

    def reopen(self, pick: int) -> None:
        """Makes a pick without numbers pending again, as a new try unless it was only stopped.

        Its attempts keep what happened.
        """
        self._stale.add(pick)
        query = "DELETE FROM results WHERE pick = ? AND status != 'ok' RETURNING status != 'stopped'"
        for (anew,) in self.db.execute(query, [pick]).fetchall():
            self.db.execute("DELETE FROM estimates WHERE pick = ?", [pick])
            self.db.execute("DELETE FROM channels WHERE pick = ?", [pick])
            self.db.execute("UPDATE picks SET try = try + ? WHERE id = ?", [anew, pick])

    def reopen_for_other_channels(self, pick: Evaluation) -> None:
        """Makes a finished pick pending again, in the same try. Its numbers stay, as those of one channel."""
        self._stale.add(pick.id)
        if pick.status in ("ok", "barrierless"):
            own = Outcome("ok" if pick.properties else "barrierless", pick.properties, pick.reason or "")
            self.add_channels(pick.id, {pick.channel or UNNAMED: own})
        for table in ("measurements", "estimates", "results"):
            self.db.execute(f"DELETE FROM {table} WHERE pick = ?", [pick.id])

    def retract(self, pick: Evaluation, why: str) -> None:
        """Its result is kept among the retractions, and it stands as failed."""
        was = {"status": pick.status, "reason": pick.reason, "properties": json.dumps(pick.properties)}
        self._insert("retractions", pick=pick.id, retracted=now(), channel=pick.channel, **was)
        self._replace(pick.id, Outcome("failed", reason=f"{RETRACTED}: {why}" if why else RETRACTED))

    def restore(self, pick: int) -> None:
        """Undoes the last retraction."""
        self._replace(pick, self.retractions(pick)[-1])
        self.db.execute("DELETE FROM retractions WHERE id = (SELECT max(id) FROM retractions WHERE pick = ?)", [pick])

    def _replace(self, pick: int, outcome: Outcome) -> None:
        for table in ("measurements", "estimates"):
            self.db.execute(f"DELETE FROM {table} WHERE pick = ?", [pick])
        said = [outcome.status, outcome.reason, outcome.channel]
        self.db.execute("UPDATE results SET status = ?, reason = ?, channel = ? WHERE pick = ?", [*said, pick])
        self.add_measurements(pick, outcome.properties)

    def _insert(self, table: str, **values: Any) -> int:
        # Not Table.insert, which reads the schema anew for every row.
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self.db.execute(query, list(values.values())).lastrowid or 0

    def _one(self, query: str, *values: Any) -> Any:
        return self._connection.execute(query, values).fetchone()[0]
