"""The tables. A released migration never changes: add another."""

import json
import sqlite3
from pathlib import Path

from sqlite_utils import Database, Migrations

from campaign.store.records import CHANNEL, MIXED

FIRST = """
CREATE TABLE settings (  -- every change, so the last row of a key holds
    id INTEGER PRIMARY KEY, changed TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL
);
CREATE TABLE ligands (name TEXT PRIMARY KEY, smiles TEXT NOT NULL, added TEXT NOT NULL);
CREATE TABLE runs (id INTEGER PRIMARY KEY, started TEXT NOT NULL, host TEXT NOT NULL, seconds REAL NOT NULL);
CREATE TABLE rounds (
    number INTEGER PRIMARY KEY, started TEXT NOT NULL, method TEXT NOT NULL, seconds REAL NOT NULL, note TEXT NOT NULL
);
CREATE TABLE picks (
    id INTEGER PRIMARY KEY,
    round INTEGER NOT NULL REFERENCES rounds (number),
    ligands TEXT NOT NULL,  -- JSON: each site's ligand
    key TEXT NOT NULL UNIQUE,  -- the ligands' SMILES, in one chosen rotation
    owner TEXT NOT NULL,  -- who evaluates it: loop, request or user
    try INTEGER NOT NULL
);
CREATE TABLE predictions (  -- as they stood when the pick was made
    pick INTEGER NOT NULL REFERENCES picks (id), property TEXT NOT NULL, mean REAL NOT NULL, sd REAL NOT NULL,
    PRIMARY KEY (pick, property)
);
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    pick INTEGER NOT NULL REFERENCES picks (id),
    try INTEGER NOT NULL,
    state TEXT NOT NULL,  -- running, the outcome's status, or lost, cancelled or out of time
    reason TEXT NOT NULL,
    guesses TEXT NOT NULL,  -- JSON
    folder TEXT,
    started TEXT NOT NULL,
    ended TEXT,
    host TEXT,
    versions TEXT,  -- JSON
    reserved_core_seconds REAL,
    core_seconds REAL NOT NULL,
    gradient_calls INTEGER  -- of its try so far
);
CREATE INDEX attempts_by_pick ON attempts (pick);
CREATE TABLE results (
    pick INTEGER PRIMARY KEY REFERENCES picks (id),
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    attempt INTEGER REFERENCES attempts (id),  -- empty if it was told
    recorded TEXT NOT NULL
);
CREATE TABLE measurements (
    pick INTEGER NOT NULL REFERENCES results (pick), property TEXT NOT NULL, value REAL NOT NULL,
    PRIMARY KEY (pick, property)
);
CREATE TABLE estimates (  -- of jobs that were stopped early; these are no results
    pick INTEGER NOT NULL REFERENCES results (pick), property TEXT NOT NULL, mean REAL NOT NULL, sd REAL NOT NULL,
    PRIMARY KEY (pick, property)
);
CREATE VIEW evaluations AS
SELECT
    picks.id, picks.round, rounds.method, picks.ligands, picks.key, picks.owner, picks.try,
    results.status, results.reason,
    (SELECT json_group_object(property, value) FROM measurements WHERE pick = picks.id) AS properties,
    (SELECT total(core_seconds) FROM attempts WHERE pick = picks.id) AS core_seconds,
    (SELECT sum(calls) FROM (SELECT max(gradient_calls) AS calls FROM attempts WHERE pick = picks.id GROUP BY try))
        AS gradient_calls,
    attempts.guesses, attempts.folder
FROM picks
JOIN rounds ON rounds.number = picks.round
LEFT JOIN results ON results.pick = picks.id
LEFT JOIN attempts ON attempts.id = results.attempt
"""

SECOND = """
CREATE TABLE outlooks (  -- the chance that anything left beats the best, whenever a model has picked
    id INTEGER PRIMARY KEY, made TEXT NOT NULL, results INTEGER NOT NULL, chance REAL NOT NULL
);
CREATE TABLE retractions (
    id INTEGER PRIMARY KEY,
    pick INTEGER NOT NULL REFERENCES picks (id),
    retracted TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    properties TEXT NOT NULL  -- JSON
);
CREATE TABLE overheads (  -- computing that belongs to no pick, such as candidates' features
    id INTEGER PRIMARY KEY, charged TEXT NOT NULL, core_seconds REAL NOT NULL
);
CREATE INDEX running_attempts ON attempts (state) WHERE state = 'running'
"""

THIRD = """
ALTER TABLE results ADD COLUMN channel TEXT NOT NULL DEFAULT '';
ALTER TABLE retractions ADD COLUMN channel TEXT NOT NULL DEFAULT '';
ALTER TABLE results ADD COLUMN failure TEXT;
ALTER TABLE retractions ADD COLUMN failure TEXT;
ALTER TABLE attempts ADD COLUMN purpose TEXT NOT NULL DEFAULT 'result';
ALTER TABLE attempts ADD COLUMN sought TEXT NOT NULL DEFAULT '[]';
ALTER TABLE attempts ADD COLUMN fault TEXT NOT NULL DEFAULT '';
ALTER TABLE attempts ADD COLUMN traceback TEXT NOT NULL DEFAULT '';
CREATE TABLE requests (  -- results to which `evaluate` is waiting to have properties added
    pick INTEGER PRIMARY KEY REFERENCES picks (id), properties TEXT NOT NULL  -- JSON
);
CREATE TABLE channels (  -- each way of reacting that was weighed for a pick, the one that counts included
    pick INTEGER NOT NULL REFERENCES picks (id),
    channel TEXT NOT NULL,
    status TEXT NOT NULL,  -- as of a result
    reason TEXT NOT NULL,
    properties TEXT NOT NULL,  -- JSON
    estimates TEXT NOT NULL,  -- JSON: mean and sd, of one that was stopped
    PRIMARY KEY (pick, channel)
)
"""

# Formats 1 and 2 told the kinds of failure apart only by their text.
FAILURE_KINDS = """
UPDATE {table} SET failure = CASE
    WHEN reason = 'retracted' OR reason GLOB 'retracted: *' THEN 'retracted'
    WHEN reason GLOB 'set aside after * lost attempts: *' THEN 'set aside'
    ELSE 'chemistry'
END
WHERE status = 'failed'
"""

WITHOUT_SYMMETRY = """
UPDATE results SET reason = 'its entropy and free energy lack the rotational symmetry number'
WHERE attempt IS NOT NULL AND pick IN (
    SELECT pick FROM measurements WHERE property IN ('entropy', 'free_energy', 'free_barrier')
)
"""


def migrate(connection: sqlite3.Connection, home: Path) -> None:
    """Up to the latest format. `home` is the campaign's folder. The database records each step by its name."""
    migrations = Migrations("campaign")

    @migrations()
    def create_tables(db: Database) -> None:
        _apply(db, FIRST, 1)

    @migrations()
    def add_outlooks_retractions_and_overheads(db: Database) -> None:
        _apply(db, SECOND, 2)

    @migrations()
    def add_channels(db: Database) -> None:
        _apply(db, THIRD, 3)
        for table in ("results", "retractions"):
            db.execute(FAILURE_KINDS.format(table=table))
        settings = {key: json.loads(value) for key, value in db.execute("SELECT key, value FROM settings ORDER BY id")}
        if settings.get("oracle kind") in ("h2-activation", "properties"):
            db.execute(WITHOUT_SYMMETRY)
        if settings.get("oracle kind") == "h2-activation" and db["picks"].count:
            _label_barriers(db, settings["sites"], home)

    migrations.apply(Database(connection, execute_plugins=False))


def _label_barriers(db: Database, sites: list[str], home: Path) -> None:
    """Each was computed along one axis. Those that were told count as the campaign's own."""
    from campaign.store.released_channels import channel_used
    from oracles.molecules.geometry import Geometry
    from oracles.reactions.h2_activation.channels import axes_are_told_apart

    smiles = dict(db.execute("SELECT name, smiles FROM ligands").fetchall())
    picks = db.execute("SELECT id, ligands, key, folder, status IN ('ok', 'barrierless') FROM evaluations").fetchall()
    computed = {
        pick: channel_used(ligands, key, smiles, home / folder)
        for pick, ligands, key, folder, answered in picks
        if folder and answered
    }
    used = set(computed.values()) or {channel_used(ligands, key, smiles, None) for _, ligands, key, *_ in picks}
    symmetries = [turn for turn in Geometry("square-planar").rotations if [sites[site] for site in turn] == sites]
    held_to = used.pop() if len(used) == 1 and axes_are_told_apart(symmetries) else ""
    for pick, *_, answered in picks:
        channel = computed.get(pick, held_to)
        db.execute("UPDATE retractions SET channel = ? WHERE pick = ?", [channel, pick])
        if answered and channel:
            db.execute("UPDATE results SET channel = ? WHERE pick = ?", [channel, pick])
            properties = dict(db.execute("SELECT property, value FROM measurements WHERE pick = ?", [pick]).fetchall())
            row = "SELECT pick, channel, status, reason, ?, '{}' FROM results WHERE pick = ?"
            db.execute(f"INSERT INTO channels {row}", [json.dumps(properties), pick])
    setting = "INSERT INTO settings (changed, key, value) VALUES (strftime('%Y-%m-%dT%H:%M:%S+00:00'), ?, ?)"
    db.execute(setting, [CHANNEL, json.dumps(held_to or MIXED)])


def _apply(db: Database, script: str, version: int) -> None:
    for statement in script.split(";\n"):
        db.execute(statement)
    db.execute(f"PRAGMA user_version = {version}")
