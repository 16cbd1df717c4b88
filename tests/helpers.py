import csv
import io
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from campaign import Campaign, Space
from campaign.dispatch.job import Job
from oracles import Oracle, Outcome

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "campaign"]
SITES = ["A", "B", "A", "C"]
SMALL = ROOT / "campaigns/quickstart/ligands.csv"
VASKA = ROOT / "campaigns/vaska/ligands.csv"


def space(ligands=SMALL, **more):
    return Space("Ir", 1, "square-planar", ligands, SITES, **more)


def made_up(candidate):
    """A smooth property: a term for each ligand, and one interaction."""
    a1, b, a2, c = (sum(each.numbers) ** 0.5 for each in candidate.complex.ligands)
    return a1 + a2 + 2 * b - c + 0.1 * (a1 + a2) * b


class Instant(Oracle):
    instant = True

    def __init__(self, function=made_up):
        self.function = function

    def __call__(self, task):
        value = self.function(task.candidate)
        return (
            value if isinstance(value, Outcome) else Outcome("ok", value if isinstance(value, dict) else {"y": value})
        )


def campaign(folder, **changes):
    parts = {"space": space(), "oracle": Instant(), "objective": {"minimize": "y"}, "budget": {"evaluations": 12}}
    return Campaign(folder, **parts | {"loop": {"initial": 6, "batch": 3}} | changes)


def write_folder(folder, oracle='kind = "manual"', budget="evaluations = 20", more="", ligands=SMALL):
    folder.mkdir(exist_ok=True)
    (folder / "ligands.csv").write_bytes(ligands.read_bytes())
    (folder / "campaign.toml").write_text(
        f'[space]\nmetal = "Ir"\noxidation_state = 1\ngeometry = "square-planar"\nligands = "ligands.csv"\n'
        f'sites = ["A", "B", "A", "C"]\n[oracle]\n{oracle}\n[objective]\nminimize = "barrier"\n'
        f"[budget]\n{budget}\n{more}"
    )
    return folder


def with_function(folder, body, **more):
    write_folder(folder, 'kind = "python"\nfunction = "mine.py:barrier"', **more)
    (folder / "mine.py").write_text(f"import os, time\nfrom pathlib import Path\n\ndef barrier(c):\n    {body}\n")
    return folder


def cli(*arguments, expect=0):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600)
    assert done.returncode == expect, done.stderr
    assert "Traceback" not in done.stderr
    return done


def begin(*arguments):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's background jobs ignore Ctrl-C
    )


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def query(folder, sql):
    if not (folder / "campaign.db").exists():
        return []
    with closing(sqlite3.connect(folder / "campaign.db", timeout=30)) as db:
        try:
            return db.execute(sql).fetchall()
        except sqlite3.OperationalError as error:
            if "no such table" in str(error):
                return []
            raise


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def kill_workers(folder):
    for attempt, place in query(folder, "SELECT id, folder FROM attempts WHERE state = 'running'"):
        job = Job(folder / place, attempt)
        if job.alive and (claim := job.claim()):
            with suppress(ProcessLookupError):
                os.kill(claim["pid"], signal.SIGKILL)
