"""The tables. A released migration never changes: add another."""

from sqlite_utils import Database, Migrations

migrations = Migrations("campaign")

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


@migrations()
def create_tables(db: Database) -> None:
    _apply(db, FIRST, 1)


@migrations()
def add_outlooks_retractions_and_overheads(db: Database) -> None:
    _apply(db, SECOND, 2)


def _apply(db: Database, script: str, version: int) -> None:
    for statement in script.split(";\n"):
        db.execute(statement)
    db.execute(f"PRAGMA user_version = {version}")
