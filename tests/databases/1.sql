BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'campaign','create_tables','2027-01-04 11:44:04.320545+00:00');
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
INSERT INTO "attempts" VALUES(1,1,1,'ok','','{}',NULL,'2027-01-04T11:44:04+00:00','2027-01-04T11:44:04+00:00','node1','{}',NULL,8.01300999683007830753e-04,NULL);
INSERT INTO "attempts" VALUES(2,2,1,'ok','','{}',NULL,'2027-01-04T11:44:04+00:00','2027-01-04T11:44:04+00:00','node1','{}',NULL,6.38115000128891551867e-04,NULL);
INSERT INTO "attempts" VALUES(3,3,1,'ok','','{}',NULL,'2027-01-04T11:44:04+00:00','2027-01-04T11:44:04+00:00','node1','{}',NULL,6.17856999724608613178e-04,NULL);
INSERT INTO "attempts" VALUES(4,4,1,'ok','','{}',NULL,'2027-01-04T11:44:04+00:00','2027-01-04T11:44:04+00:00','node1','{}',NULL,4.63646199978029471822e-03,NULL);
INSERT INTO "attempts" VALUES(5,5,1,'ok','','{}',NULL,'2027-01-04T11:44:04+00:00','2027-01-04T11:44:04+00:00','node1','{}',NULL,6.00695000230189180001e-04,NULL);
INSERT INTO "attempts" VALUES(6,6,1,'ok','','{}',NULL,'2027-01-04T11:44:04+00:00','2027-01-04T11:44:04+00:00','node1','{}',NULL,6.36751999991247430443e-04,NULL);
INSERT INTO "attempts" VALUES(7,7,1,'ok','','{}',NULL,'2027-01-04T11:44:07+00:00','2027-01-04T11:44:07+00:00','node1','{}',NULL,9.13890999981958884745e-04,NULL);
INSERT INTO "attempts" VALUES(8,8,1,'ok','','{}',NULL,'2027-01-04T11:44:07+00:00','2027-01-04T11:44:07+00:00','node1','{}',NULL,6.95001000167394522577e-04,NULL);
INSERT INTO "attempts" VALUES(9,9,1,'ok','','{}',NULL,'2027-01-04T11:44:07+00:00','2027-01-04T11:44:07+00:00','node1','{}',NULL,6.09522000104334438219e-04,NULL);
CREATE TABLE estimates (  -- of jobs that were stopped early; these are no results
    pick INTEGER NOT NULL REFERENCES results (pick), property TEXT NOT NULL, mean REAL NOT NULL, sd REAL NOT NULL,
    PRIMARY KEY (pick, property)
);
CREATE TABLE ligands (name TEXT PRIMARY KEY, smiles TEXT NOT NULL, added TEXT NOT NULL);
INSERT INTO "ligands" VALUES('PH3','[PH3:1]','2027-01-04T11:44:04+00:00');
INSERT INTO "ligands" VALUES('NH3','[NH3:1]','2027-01-04T11:44:04+00:00');
INSERT INTO "ligands" VALUES('AsH3','[AsH3:1]','2027-01-04T11:44:04+00:00');
INSERT INTO "ligands" VALUES('F','[F-:1]','2027-01-04T11:44:04+00:00');
INSERT INTO "ligands" VALUES('Cl','[Cl-:1]','2027-01-04T11:44:04+00:00');
INSERT INTO "ligands" VALUES('Br','[Br-:1]','2027-01-04T11:44:04+00:00');
INSERT INTO "ligands" VALUES('CN','N#[C-:1]','2027-01-04T11:44:04+00:00');
INSERT INTO "ligands" VALUES('CCH','C#[C-:1]','2027-01-04T11:44:04+00:00');
INSERT INTO "ligands" VALUES('CO','[O+]#[C-:1]','2027-01-04T11:44:04+00:00');
INSERT INTO "ligands" VALUES('CNH','[NH+]#[C-:1]','2027-01-04T11:44:04+00:00');
CREATE TABLE measurements (
    pick INTEGER NOT NULL REFERENCES results (pick), property TEXT NOT NULL, value REAL NOT NULL,
    PRIMARY KEY (pick, property)
);
INSERT INTO "measurements" VALUES(1,'y',1.4962598261243163833e+01);
INSERT INTO "measurements" VALUES(2,'y',1.97961066947108257352e+01);
INSERT INTO "measurements" VALUES(3,'y',13.2892083997362);
INSERT INTO "measurements" VALUES(4,'y',1.20743513346890729565e+01);
INSERT INTO "measurements" VALUES(5,'y',2.26732564028404119942e+01);
INSERT INTO "measurements" VALUES(6,'y',1.74051224706295499795e+01);
INSERT INTO "measurements" VALUES(7,'y',1.0480264529663847028e+01);
INSERT INTO "measurements" VALUES(8,'y',1.20743513346890729565e+01);
INSERT INTO "measurements" VALUES(9,'y',1.0480264529663847028e+01);
CREATE TABLE picks (
    id INTEGER PRIMARY KEY,
    round INTEGER NOT NULL REFERENCES rounds (number),
    ligands TEXT NOT NULL,  -- JSON: each site's ligand
    key TEXT NOT NULL UNIQUE,  -- the ligands' SMILES, in one chosen rotation
    owner TEXT NOT NULL,  -- who evaluates it: loop, request or user
    try INTEGER NOT NULL
);
INSERT INTO "picks" VALUES(1,0,'{"A1": "PH3", "B": "Cl", "A2": "NH3", "C": "CO"}','[Cl-:1] [NH3:1] [O+]#[C-:1] [PH3:1]','loop',1);
INSERT INTO "picks" VALUES(2,0,'{"A1": "AsH3", "B": "CN", "A2": "AsH3", "C": "CNH"}','N#[C-:1] [AsH3:1] [NH+]#[C-:1] [AsH3:1]','loop',1);
INSERT INTO "picks" VALUES(3,0,'{"A1": "PH3", "B": "F", "A2": "PH3", "C": "CNH"}','[F-:1] [PH3:1] [NH+]#[C-:1] [PH3:1]','loop',1);
INSERT INTO "picks" VALUES(4,0,'{"A1": "NH3", "B": "CCH", "A2": "NH3", "C": "CNH"}','C#[C-:1] [NH3:1] [NH+]#[C-:1] [NH3:1]','loop',1);
INSERT INTO "picks" VALUES(5,0,'{"A1": "NH3", "B": "Br", "A2": "AsH3", "C": "CNH"}','[AsH3:1] [Br-:1] [NH3:1] [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(6,0,'{"A1": "PH3", "B": "CCH", "A2": "AsH3", "C": "CO"}','C#[C-:1] [AsH3:1] [O+]#[C-:1] [PH3:1]','loop',1);
INSERT INTO "picks" VALUES(7,1,'{"A1": "NH3", "B": "F", "A2": "NH3", "C": "CO"}','[F-:1] [NH3:1] [O+]#[C-:1] [NH3:1]','loop',1);
INSERT INTO "picks" VALUES(8,1,'{"A1": "NH3", "B": "CN", "A2": "NH3", "C": "CO"}','N#[C-:1] [NH3:1] [O+]#[C-:1] [NH3:1]','loop',1);
INSERT INTO "picks" VALUES(9,1,'{"A1": "NH3", "B": "F", "A2": "NH3", "C": "CNH"}','[F-:1] [NH3:1] [NH+]#[C-:1] [NH3:1]','loop',1);
CREATE TABLE predictions (  -- as they stood when the pick was made
    pick INTEGER NOT NULL REFERENCES picks (id), property TEXT NOT NULL, mean REAL NOT NULL, sd REAL NOT NULL,
    PRIMARY KEY (pick, property)
);
INSERT INTO "predictions" VALUES(7,'y',1.24333909888960363336e+01,3.68542288719312027822e+00);
INSERT INTO "predictions" VALUES(8,'y',1.30405882775325920874e+01,3.16098844440622617213e+00);
INSERT INTO "predictions" VALUES(9,'y',1.26792010625644664396e+01,3.18474958164291255258e+00);
CREATE TABLE results (
    pick INTEGER PRIMARY KEY REFERENCES picks (id),
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    attempt INTEGER REFERENCES attempts (id),  -- empty if it was told
    recorded TEXT NOT NULL
);
INSERT INTO "results" VALUES(1,'ok','',1,'2027-01-04T11:44:04+00:00');
INSERT INTO "results" VALUES(2,'ok','',2,'2027-01-04T11:44:04+00:00');
INSERT INTO "results" VALUES(3,'ok','',3,'2027-01-04T11:44:04+00:00');
INSERT INTO "results" VALUES(4,'ok','',4,'2027-01-04T11:44:04+00:00');
INSERT INTO "results" VALUES(5,'ok','',5,'2027-01-04T11:44:04+00:00');
INSERT INTO "results" VALUES(6,'ok','',6,'2027-01-04T11:44:04+00:00');
INSERT INTO "results" VALUES(7,'ok','',7,'2027-01-04T11:44:07+00:00');
INSERT INTO "results" VALUES(8,'ok','',8,'2027-01-04T11:44:07+00:00');
INSERT INTO "results" VALUES(9,'ok','',9,'2027-01-04T11:44:07+00:00');
CREATE TABLE rounds (
    number INTEGER PRIMARY KEY, started TEXT NOT NULL, method TEXT NOT NULL, seconds REAL NOT NULL, note TEXT NOT NULL
);
INSERT INTO "rounds" VALUES(0,'2027-01-04T11:44:04+00:00','farthest point',6.93226199973651091568e-03,'');
INSERT INTO "rounds" VALUES(1,'2027-01-04T11:44:07+00:00','confidence-bound',3.36766702200020517921e+00,'');
CREATE TABLE runs (id INTEGER PRIMARY KEY, started TEXT NOT NULL, host TEXT NOT NULL, seconds REAL NOT NULL);
INSERT INTO "runs" VALUES(1,'2027-01-04T11:44:04+00:00','node1',3.45343360299966661841e+00);
CREATE TABLE settings (  -- every change, so the last row of a key holds
    id INTEGER PRIMARY KEY, changed TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL
);
INSERT INTO "settings" VALUES(1,'2027-01-04T11:44:04+00:00','metal','"Ir"');
INSERT INTO "settings" VALUES(2,'2027-01-04T11:44:04+00:00','oxidation_state','1');
INSERT INTO "settings" VALUES(3,'2027-01-04T11:44:04+00:00','multiplicity','1');
INSERT INTO "settings" VALUES(4,'2027-01-04T11:44:04+00:00','sites','["A", "B", "A", "C"]');
INSERT INTO "settings" VALUES(5,'2027-01-04T11:44:04+00:00','geometry','"square-planar"');
INSERT INTO "settings" VALUES(6,'2027-01-04T11:44:04+00:00','oracle kind','"python"');
INSERT INTO "settings" VALUES(7,'2027-01-04T11:44:04+00:00','seed','0');
INSERT INTO "settings" VALUES(8,'2027-01-04T11:44:04+00:00','columns','["A1", "B", "A2", "C"]');
INSERT INTO "settings" VALUES(9,'2027-01-04T11:44:04+00:00','charges','null');
INSERT INTO "settings" VALUES(10,'2027-01-04T11:44:04+00:00','properties','["y"]');
INSERT INTO "settings" VALUES(11,'2027-01-04T11:44:04+00:00','objective','{"minimize": ["y"]}');
INSERT INTO "settings" VALUES(12,'2027-01-04T11:44:04+00:00','budget','{"evaluations": 9}');
INSERT INTO "settings" VALUES(13,'2027-01-04T11:44:04+00:00','loop','{"initial": 6, "batch": 3}');
INSERT INTO "settings" VALUES(14,'2027-01-04T11:44:04+00:00','dispatch','{}');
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
COMMIT;
PRAGMA user_version = 1;
