BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'campaign','create_tables','2027-01-05 18:58:22.502382+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'campaign','add_outlooks_retractions_and_overheads','2027-01-05 18:58:22.503219+00:00');
INSERT INTO "_sqlite_migrations" VALUES(3,'campaign','add_channels','2027-01-05 18:58:22.510527+00:00');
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
, purpose TEXT NOT NULL DEFAULT 'result', sought TEXT NOT NULL DEFAULT '[]', fault TEXT NOT NULL DEFAULT '', traceback TEXT NOT NULL DEFAULT '');
INSERT INTO "attempts" VALUES(1,1,1,'ok','','{}',NULL,'2027-01-05T18:58:22+00:00','2027-01-05T18:58:22+00:00','node1','{}',NULL,0.0014617900001212547,NULL,'result','["y"]','','');
INSERT INTO "attempts" VALUES(2,2,1,'ok','','{}',NULL,'2027-01-05T18:58:22+00:00','2027-01-05T18:58:22+00:00','node1','{}',NULL,0.0014265069999055413,NULL,'result','["y"]','','');
INSERT INTO "attempts" VALUES(3,3,1,'ok','','{}',NULL,'2027-01-05T18:58:22+00:00','2027-01-05T18:58:22+00:00','node1','{}',NULL,0.00087699799996698857,NULL,'result','["y"]','','');
INSERT INTO "attempts" VALUES(4,4,1,'ok','','{}',NULL,'2027-01-05T18:58:22+00:00','2027-01-05T18:58:22+00:00','node1','{}',NULL,0.0057505770000716439,NULL,'result','["y"]','','');
INSERT INTO "attempts" VALUES(5,5,1,'ok','','{}',NULL,'2027-01-05T18:58:22+00:00','2027-01-05T18:58:22+00:00','node1','{}',NULL,0.0011266200003774429,NULL,'result','["y"]','','');
INSERT INTO "attempts" VALUES(6,6,1,'ok','','{}',NULL,'2027-01-05T18:58:22+00:00','2027-01-05T18:58:22+00:00','node1','{}',NULL,0.0056350149998252164,NULL,'result','["y"]','','');
INSERT INTO "attempts" VALUES(7,7,1,'ok','','{}',NULL,'2027-01-05T18:58:51+00:00','2027-01-05T18:58:51+00:00','node1','{}',NULL,0.0011269009996794921,NULL,'result','["y"]','','');
INSERT INTO "attempts" VALUES(8,8,1,'ok','','{}',NULL,'2027-01-05T18:58:51+00:00','2027-01-05T18:58:51+00:00','node1','{}',NULL,0.00066180700014228933,NULL,'result','["y"]','','');
INSERT INTO "attempts" VALUES(9,9,1,'ok','','{}',NULL,'2027-01-05T18:58:51+00:00','2027-01-05T18:58:51+00:00','node1','{}',NULL,0.00930361599967,NULL,'result','["y"]','','');
CREATE TABLE channels (  -- each way of reacting that was weighed for a pick, the one that counts included
    pick INTEGER NOT NULL REFERENCES picks (id),
    channel TEXT NOT NULL,
    status TEXT NOT NULL,  -- as of a result
    reason TEXT NOT NULL,
    properties TEXT NOT NULL,  -- JSON
    estimates TEXT NOT NULL,  -- JSON: mean and sd, of one that was stopped
    PRIMARY KEY (pick, channel)
);
CREATE TABLE estimates (  -- of jobs that were stopped early; these are no results
    pick INTEGER NOT NULL REFERENCES results (pick), property TEXT NOT NULL, mean REAL NOT NULL, sd REAL NOT NULL,
    PRIMARY KEY (pick, property)
);
CREATE TABLE ligands (name TEXT PRIMARY KEY, smiles TEXT NOT NULL, added TEXT NOT NULL);
INSERT INTO "ligands" VALUES('PH3','[PH3:1]','2027-01-05T18:58:22+00:00');
INSERT INTO "ligands" VALUES('NH3','[NH3:1]','2027-01-05T18:58:22+00:00');
INSERT INTO "ligands" VALUES('AsH3','[AsH3:1]','2027-01-05T18:58:22+00:00');
INSERT INTO "ligands" VALUES('F','[F-:1]','2027-01-05T18:58:22+00:00');
INSERT INTO "ligands" VALUES('Cl','[Cl-:1]','2027-01-05T18:58:22+00:00');
INSERT INTO "ligands" VALUES('Br','[Br-:1]','2027-01-05T18:58:22+00:00');
INSERT INTO "ligands" VALUES('CN','N#[C-:1]','2027-01-05T18:58:22+00:00');
INSERT INTO "ligands" VALUES('CCH','C#[C-:1]','2027-01-05T18:58:22+00:00');
INSERT INTO "ligands" VALUES('CO','[O+]#[C-:1]','2027-01-05T18:58:22+00:00');
INSERT INTO "ligands" VALUES('CNH','[NH+]#[C-:1]','2027-01-05T18:58:22+00:00');
CREATE TABLE measurements (
    pick INTEGER NOT NULL REFERENCES results (pick), property TEXT NOT NULL, value REAL NOT NULL,
    PRIMARY KEY (pick, property)
);
INSERT INTO "measurements" VALUES(1,'y',18.15671488653599);
INSERT INTO "measurements" VALUES(2,'y',19.796106694710826);
INSERT INTO "measurements" VALUES(3,'y',15.014138246548278);
INSERT INTO "measurements" VALUES(4,'y',11.884736464700023);
INSERT INTO "measurements" VALUES(5,'y',12.074351334689073);
INSERT INTO "measurements" VALUES(6,'y',21.452280615202575);
INSERT INTO "measurements" VALUES(7,'y',10.480264529663847);
INSERT INTO "measurements" VALUES(8,'y',10.480264529663847);
INSERT INTO "measurements" VALUES(9,'y',13.2892083997362);
CREATE TABLE outlooks (  -- the chance that anything left beats the best, whenever a model has picked
    id INTEGER PRIMARY KEY, made TEXT NOT NULL, results INTEGER NOT NULL, chance REAL NOT NULL
);
INSERT INTO "outlooks" VALUES(1,'2027-01-05T18:58:51+00:00',6,0.93802218715457242);
CREATE TABLE overheads (  -- computing that belongs to no pick, such as candidates' features
    id INTEGER PRIMARY KEY, charged TEXT NOT NULL, core_seconds REAL NOT NULL
);
CREATE TABLE picks (
    id INTEGER PRIMARY KEY,
    round INTEGER NOT NULL REFERENCES rounds (number),
    ligands TEXT NOT NULL,  -- JSON: each site's ligand
    key TEXT NOT NULL UNIQUE,  -- the ligands' SMILES, in one chosen rotation
    owner TEXT NOT NULL,  -- who evaluates it: loop, request or user
    try INTEGER NOT NULL
);
INSERT INTO "picks" VALUES(1,0,'{"A1": "NH3", "B": "Br", "A2": "NH3", "C": "CNH"}','[Br-:1] [NH3:1] [NH+]#[C-:1] [NH3:1]','loop',1);
INSERT INTO "picks" VALUES(2,0,'{"A1": "AsH3", "B": "CCH", "A2": "AsH3", "C": "CO"}','C#[C-:1] [AsH3:1] [O+]#[C-:1] [AsH3:1]','loop',1);
INSERT INTO "picks" VALUES(3,0,'{"A1": "PH3", "B": "CN", "A2": "PH3", "C": "CNH"}','N#[C-:1] [PH3:1] [NH+]#[C-:1] [PH3:1]','loop',1);
INSERT INTO "picks" VALUES(4,0,'{"A1": "PH3", "B": "F", "A2": "NH3", "C": "CO"}','[F-:1] [NH3:1] [O+]#[C-:1] [PH3:1]','loop',1);
INSERT INTO "picks" VALUES(5,0,'{"A1": "NH3", "B": "CN", "A2": "NH3", "C": "CO"}','N#[C-:1] [NH3:1] [O+]#[C-:1] [NH3:1]','loop',1);
INSERT INTO "picks" VALUES(6,0,'{"A1": "AsH3", "B": "Cl", "A2": "AsH3", "C": "CNH"}','[AsH3:1] [Cl-:1] [AsH3:1] [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(7,1,'{"A1": "NH3", "B": "F", "A2": "NH3", "C": "CO"}','[F-:1] [NH3:1] [O+]#[C-:1] [NH3:1]','loop',1);
INSERT INTO "picks" VALUES(8,1,'{"A1": "NH3", "B": "F", "A2": "NH3", "C": "CNH"}','[F-:1] [NH3:1] [NH+]#[C-:1] [NH3:1]','loop',1);
INSERT INTO "picks" VALUES(9,1,'{"A1": "PH3", "B": "F", "A2": "PH3", "C": "CO"}','[F-:1] [PH3:1] [O+]#[C-:1] [PH3:1]','loop',1);
CREATE TABLE predictions (  -- as they stood when the pick was made
    pick INTEGER NOT NULL REFERENCES picks (id), property TEXT NOT NULL, mean REAL NOT NULL, sd REAL NOT NULL,
    PRIMARY KEY (pick, property)
);
INSERT INTO "predictions" VALUES(7,'y',11.544904661335849,1.7996337533749285);
INSERT INTO "predictions" VALUES(8,'y',13.308998546309086,2.7020075749128698);
INSERT INTO "predictions" VALUES(9,'y',12.640665473347596,1.8708681743023028);
CREATE TABLE requests (  -- results to which `evaluate` is waiting to have properties added
    pick INTEGER PRIMARY KEY REFERENCES picks (id), properties TEXT NOT NULL  -- JSON
);
CREATE TABLE results (
    pick INTEGER PRIMARY KEY REFERENCES picks (id),
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    attempt INTEGER REFERENCES attempts (id),  -- empty if it was told
    recorded TEXT NOT NULL
, channel TEXT NOT NULL DEFAULT '', failure TEXT);
INSERT INTO "results" VALUES(1,'ok','',1,'2027-01-05T18:58:22+00:00','',NULL);
INSERT INTO "results" VALUES(2,'ok','',2,'2027-01-05T18:58:22+00:00','',NULL);
INSERT INTO "results" VALUES(3,'ok','',3,'2027-01-05T18:58:22+00:00','',NULL);
INSERT INTO "results" VALUES(4,'ok','',4,'2027-01-05T18:58:22+00:00','',NULL);
INSERT INTO "results" VALUES(5,'ok','',5,'2027-01-05T18:58:22+00:00','',NULL);
INSERT INTO "results" VALUES(6,'ok','',6,'2027-01-05T18:58:22+00:00','',NULL);
INSERT INTO "results" VALUES(7,'ok','',7,'2027-01-05T18:58:51+00:00','',NULL);
INSERT INTO "results" VALUES(8,'ok','',8,'2027-01-05T18:58:51+00:00','',NULL);
INSERT INTO "results" VALUES(9,'ok','',9,'2027-01-05T18:58:51+00:00','',NULL);
CREATE TABLE retractions (
    id INTEGER PRIMARY KEY,
    pick INTEGER NOT NULL REFERENCES picks (id),
    retracted TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    properties TEXT NOT NULL  -- JSON
, channel TEXT NOT NULL DEFAULT '', failure TEXT);
CREATE TABLE rounds (
    number INTEGER PRIMARY KEY, started TEXT NOT NULL, method TEXT NOT NULL, seconds REAL NOT NULL, note TEXT NOT NULL
);
INSERT INTO "rounds" VALUES(0,'2027-01-05T18:58:22+00:00','farthest point',0.0867945130003136,'');
INSERT INTO "rounds" VALUES(1,'2027-01-05T18:58:51+00:00','confidence-bound',28.266392755999732,'');
CREATE TABLE runs (id INTEGER PRIMARY KEY, started TEXT NOT NULL, host TEXT NOT NULL, seconds REAL NOT NULL);
INSERT INTO "runs" VALUES(1,'2027-01-05T18:58:22+00:00','node1',28.550429624000117);
CREATE TABLE settings (  -- every change, so the last row of a key holds
    id INTEGER PRIMARY KEY, changed TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL
);
INSERT INTO "settings" VALUES(1,'2027-01-05T18:58:22+00:00','metal','"Ir"');
INSERT INTO "settings" VALUES(2,'2027-01-05T18:58:22+00:00','oxidation_state','1');
INSERT INTO "settings" VALUES(3,'2027-01-05T18:58:22+00:00','multiplicity','1');
INSERT INTO "settings" VALUES(4,'2027-01-05T18:58:22+00:00','sites','["A", "B", "A", "C"]');
INSERT INTO "settings" VALUES(5,'2027-01-05T18:58:22+00:00','geometry','"square-planar"');
INSERT INTO "settings" VALUES(6,'2027-01-05T18:58:22+00:00','oracle kind','"python"');
INSERT INTO "settings" VALUES(7,'2027-01-05T18:58:22+00:00','seed','0');
INSERT INTO "settings" VALUES(8,'2027-01-05T18:58:22+00:00','columns','["A1", "B", "A2", "C"]');
INSERT INTO "settings" VALUES(9,'2027-01-05T18:58:22+00:00','charges','null');
INSERT INTO "settings" VALUES(10,'2027-01-05T18:58:22+00:00','exclude','[]');
INSERT INTO "settings" VALUES(11,'2027-01-05T18:58:22+00:00','properties','["y"]');
INSERT INTO "settings" VALUES(12,'2027-01-05T18:58:22+00:00','objective','{"minimize": ["y"]}');
INSERT INTO "settings" VALUES(13,'2027-01-05T18:58:22+00:00','budget','{"evaluations": 9}');
INSERT INTO "settings" VALUES(14,'2027-01-05T18:58:22+00:00','loop','{"initial": 6, "batch": 3}');
INSERT INTO "settings" VALUES(15,'2027-01-05T18:58:22+00:00','model','{}');
INSERT INTO "settings" VALUES(16,'2027-01-05T18:58:22+00:00','dispatch','{}');
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX attempts_by_pick ON attempts (pick);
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
LEFT JOIN attempts ON attempts.id = results.attempt;
CREATE INDEX running_attempts ON attempts (state) WHERE state = 'running'
;
COMMIT;
PRAGMA user_version = 3;
