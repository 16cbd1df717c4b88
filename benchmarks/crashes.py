"""Kills the driver at commits and submissions, and workers at random: crashes.py [KILLS]"""

import itertools
import json
import os
import random
import signal
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from common import space

from campaign import Campaign
from campaign.dispatch.job import Job
from campaign.dispatch.local import Local
from campaign.store.store import Store
from oracles import Candidate

BUDGETS = [{"evaluations": 8}, {"core_hours": 12 / 3600}]
LONGEST_LIFE = 24  # boundaries: enough to get from opening to a second round
LIVES = itertools.cycle(range(1, LONGEST_LIFE + 1))
SPACE = space("quickstart")
DRAW = random.Random(0)


def size(candidate: Candidate) -> int:
    """The oracle: the number of atoms."""
    return len(candidate.complex.species.numbers)


def drive(folder: Path, budget: dict[str, float], life: int) -> None:
    """Dies at the `life`-th boundary: just before or after a commit, or a submission."""
    boundaries = itertools.count(1)
    transaction = Store.transaction
    start = Local.start

    def boundary() -> None:
        if next(boundaries) == life:
            os.kill(os.getpid(), signal.SIGKILL)

    @contextmanager
    def watched_transaction(store: Store, kind: str = "IMMEDIATE") -> Iterator[None]:
        commits = kind == "IMMEDIATE" and not store._connection.in_transaction
        with transaction(store, kind):
            yield
            if commits:
                boundary()
        if commits:
            boundary()

    def watched_start(backend: Local, job: Job) -> None:
        boundary()
        start(backend, job)
        boundary()

    Store.transaction = watched_transaction
    Local.start = watched_start
    parts = {"objective": {"minimize": "y"}, "loop": {"initial": 3}, "dispatch": {"workers": 2}}
    Campaign(folder, space=SPACE, oracle=size, budget=budget, **parts).run()


def survive(folder: Path, budget: dict[str, float]) -> tuple[int, int]:
    """Kills of the driver and of workers, until the campaign ends."""
    drivers = workers = 0
    while True:
        life = next(LIVES)
        pid = os.fork()
        if pid == 0:
            drive(folder, budget, life)
            os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        if code == 0:
            return drivers, workers
        assert code == -signal.SIGKILL
        drivers += 1
        time.sleep(DRAW.uniform(0, 0.1))
        for path in folder.glob("jobs/*/attempts/*.claim"):
            job = Job(path.parent.parent, int(path.stem))
            if job.alive and (claim := job.claim()) and DRAW.random() < 0.3:
                with suppress(ProcessLookupError):
                    os.kill(claim["pid"], signal.SIGKILL)
                    workers += 1


def audit(folder: Path, budget: dict[str, float]) -> int:
    """Checks the database against what the workers themselves wrote. Returns the number of results."""
    files = {int(path.stem): json.loads(path.read_text()) for path in folder.glob("jobs/*/attempts/*.result")}
    written = {attempt: file["outcome"]["properties"]["y"] for attempt, file in files.items() if file["outcome"]}
    with closing(sqlite3.connect(folder / "campaign.db")) as db:
        recorded = dict(db.execute("SELECT attempt, value FROM results LEFT JOIN measurements USING (pick)"))
        attempts = dict(db.execute("SELECT id, state FROM attempts"))
        picks, seconds = db.execute("SELECT count(*), total(core_seconds) FROM evaluations").fetchone()
    assert recorded == written, "a result was lost, or computed twice"
    assert {int(path.stem) for path in folder.glob("jobs/*/attempts/*.claim")} <= attempts.keys(), "a job is uncharged"
    assert "running" not in attempts.values()
    assert recorded
    if "evaluations" in budget:
        assert len(recorded) == picks == budget["evaluations"]
    assert seconds <= 3600 * budget.get("core_hours", 1), "the budget was overshot"
    return len(recorded)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:  # loads every library once, before the forks
        warm = Campaign(scratch, space=SPACE, oracle=size, objective={"minimize": "y"}, budget=BUDGETS[0])
        warm.tell(warm.ask(3).assign(y=[1, 2, 3]))
        warm.predict()
    kills = int(sys.argv[1]) if sys.argv[1:] else 500
    drivers = workers = results = 0
    for budget in itertools.cycle(BUDGETS):
        with tempfile.TemporaryDirectory() as scratch:
            more_drivers, more_workers = survive(Path(scratch), budget)
            results += audit(Path(scratch), budget)
        drivers += more_drivers
        workers += more_workers
        if drivers >= kills:
            break
    print(
        f"{drivers} kills of the driver, {workers} of workers, {results} results: "
        "no result lost or twice, no budget overshot"
    )


if __name__ == "__main__":
    main()
