BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'campaign','create_tables','2027-01-04 11:44:10.142976+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'campaign','add_outlooks_retractions_and_overheads','2027-01-04 11:44:10.143533+00:00');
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
INSERT INTO "attempts" VALUES(1,1,1,'ok','','{}',NULL,'2027-01-04T11:44:10+00:00','2027-01-04T11:44:10+00:00','node1','{}',NULL,9.57573000050615519285e-04,NULL);
INSERT INTO "attempts" VALUES(2,2,1,'ok','','{}',NULL,'2027-01-04T11:44:10+00:00','2027-01-04T11:44:10+00:00','node1','{}',NULL,6.92966999849886633455e-04,NULL);
INSERT INTO "attempts" VALUES(3,3,1,'ok','','{}',NULL,'2027-01-04T11:44:10+00:00','2027-01-04T11:44:10+00:00','node1','{}',NULL,6.83190000017930287867e-04,NULL);
INSERT INTO "attempts" VALUES(4,4,1,'ok','','{}',NULL,'2027-01-04T11:44:10+00:00','2027-01-04T11:44:10+00:00','node1','{}',NULL,4.74463399996238877065e-03,NULL);
INSERT INTO "attempts" VALUES(5,5,1,'ok','','{}',NULL,'2027-01-04T11:44:10+00:00','2027-01-04T11:44:10+00:00','node1','{}',NULL,6.67009000153484521433e-04,NULL);
INSERT INTO "attempts" VALUES(6,6,1,'ok','','{}',NULL,'2027-01-04T11:44:10+00:00','2027-01-04T11:44:10+00:00','node1','{}',NULL,6.51320000088162487372e-04,NULL);
INSERT INTO "attempts" VALUES(7,7,1,'ok','','{}',NULL,'2027-01-04T11:44:11+00:00','2027-01-04T11:44:11+00:00','node1','{}',NULL,8.83735000115848379209e-04,NULL);
INSERT INTO "attempts" VALUES(8,8,1,'ok','','{}',NULL,'2027-01-04T11:44:11+00:00','2027-01-04T11:44:11+00:00','node1','{}',NULL,6.68351000058464705944e-04,NULL);
INSERT INTO "attempts" VALUES(9,9,1,'ok','','{}',NULL,'2027-01-04T11:44:11+00:00','2027-01-04T11:44:11+00:00','node1','{}',NULL,6.34498999716015532612e-04,NULL);
CREATE TABLE estimates (  -- of jobs that were stopped early; these are no results
    pick INTEGER NOT NULL REFERENCES results (pick), property TEXT NOT NULL, mean REAL NOT NULL, sd REAL NOT NULL,
    PRIMARY KEY (pick, property)
);
CREATE TABLE ligands (name TEXT PRIMARY KEY, smiles TEXT NOT NULL, added TEXT NOT NULL);
INSERT INTO "ligands" VALUES('PH3','[PH3:1]','2027-01-04T11:44:10+00:00');
INSERT INTO "ligands" VALUES('NH3','[NH3:1]','2027-01-04T11:44:10+00:00');
INSERT INTO "ligands" VALUES('AsH3','[AsH3:1]','2027-01-04T11:44:10+00:00');
INSERT INTO "ligands" VALUES('F','[F-:1]','2027-01-04T11:44:10+00:00');
INSERT INTO "ligands" VALUES('Cl','[Cl-:1]','2027-01-04T11:44:10+00:00');
INSERT INTO "ligands" VALUES('Br','[Br-:1]','2027-01-04T11:44:10+00:00');
INSERT INTO "ligands" VALUES('CN','N#[C-:1]','2027-01-04T11:44:10+00:00');
INSERT INTO "ligands" VALUES('CCH','C#[C-:1]','2027-01-04T11:44:10+00:00');
INSERT INTO "ligands" VALUES('CO','[O+]#[C-:1]','2027-01-04T11:44:10+00:00');
INSERT INTO "ligands" VALUES('CNH','[NH+]#[C-:1]','2027-01-04T11:44:10+00:00');
CREATE TABLE measurements (
    pick INTEGER NOT NULL REFERENCES results (pick), property TEXT NOT NULL, value REAL NOT NULL,
    PRIMARY KEY (pick, property)
);
INSERT INTO "measurements" VALUES(1,'y',1.81567148865359904164e+01);
INSERT INTO "measurements" VALUES(2,'y',1.97961066947108257352e+01);
INSERT INTO "measurements" VALUES(3,'y',1.50141382465482777774e+01);
INSERT INTO "measurements" VALUES(4,'y',1.18847364647000226507e+01);
INSERT INTO "measurements" VALUES(5,'y',1.20743513346890729565e+01);
INSERT INTO "measurements" VALUES(6,'y',2.14522806152025751207e+01);
INSERT INTO "measurements" VALUES(7,'y',1.0480264529663847028e+01);
INSERT INTO "measurements" VALUES(8,'y',1.0480264529663847028e+01);
INSERT INTO "measurements" VALUES(9,'y',13.2892083997362);
CREATE TABLE outlooks (  -- the chance that anything left beats the best, whenever a model has picked
    id INTEGER PRIMARY KEY, made TEXT NOT NULL, results INTEGER NOT NULL, chance REAL NOT NULL
);
INSERT INTO "outlooks" VALUES(1,'2027-01-04T11:44:11+00:00',6,9.58870489872668652076e-01);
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
INSERT INTO "predictions" VALUES(7,'y',1.1544904661335849028e+01,1.79963375337492847982e+00);
INSERT INTO "predictions" VALUES(8,'y',1.33089985463090894053e+01,2.70200757491287646416e+00);
INSERT INTO "predictions" VALUES(9,'y',1.2640665473347592496e+01,1.8708681743022963495e+00);
CREATE TABLE results (
    pick INTEGER PRIMARY KEY REFERENCES picks (id),
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    attempt INTEGER REFERENCES attempts (id),  -- empty if it was told
    recorded TEXT NOT NULL
);
INSERT INTO "results" VALUES(1,'ok','',1,'2027-01-04T11:44:10+00:00');
INSERT INTO "results" VALUES(2,'ok','',2,'2027-01-04T11:44:10+00:00');
INSERT INTO "results" VALUES(3,'ok','',3,'2027-01-04T11:44:10+00:00');
INSERT INTO "results" VALUES(4,'ok','',4,'2027-01-04T11:44:10+00:00');
INSERT INTO "results" VALUES(5,'ok','',5,'2027-01-04T11:44:10+00:00');
INSERT INTO "results" VALUES(6,'ok','',6,'2027-01-04T11:44:10+00:00');
INSERT INTO "results" VALUES(7,'ok','',7,'2027-01-04T11:44:11+00:00');
INSERT INTO "results" VALUES(8,'ok','',8,'2027-01-04T11:44:11+00:00');
INSERT INTO "results" VALUES(9,'ok','',9,'2027-01-04T11:44:11+00:00');
CREATE TABLE retractions (
    id INTEGER PRIMARY KEY,
    pick INTEGER NOT NULL REFERENCES picks (id),
    retracted TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    properties TEXT NOT NULL  -- JSON
);
CREATE TABLE rounds (
    number INTEGER PRIMARY KEY, started TEXT NOT NULL, method TEXT NOT NULL, seconds REAL NOT NULL, note TEXT NOT NULL
);
INSERT INTO "rounds" VALUES(0,'2027-01-04T11:44:10+00:00','farthest point',1.7331937000108155189e-02,'');
INSERT INTO "rounds" VALUES(1,'2027-01-04T11:44:11+00:00','confidence-bound',1.02723461000005045207e+00,'');
CREATE TABLE runs (id INTEGER PRIMARY KEY, started TEXT NOT NULL, host TEXT NOT NULL, seconds REAL NOT NULL);
INSERT INTO "runs" VALUES(1,'2027-01-04T11:44:10+00:00','node1',1.15333899999996);
CREATE TABLE settings (  -- every change, so the last row of a key holds
    id INTEGER PRIMARY KEY, changed TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL
);
INSERT INTO "settings" VALUES(1,'2027-01-04T11:44:10+00:00','metal','"Ir"');
INSERT INTO "settings" VALUES(2,'2027-01-04T11:44:10+00:00','oxidation_state','1');
INSERT INTO "settings" VALUES(3,'2027-01-04T11:44:10+00:00','multiplicity','1');
INSERT INTO "settings" VALUES(4,'2027-01-04T11:44:10+00:00','sites','["A", "B", "A", "C"]');
INSERT INTO "settings" VALUES(5,'2027-01-04T11:44:10+00:00','geometry','"square-planar"');
INSERT INTO "settings" VALUES(6,'2027-01-04T11:44:10+00:00','oracle kind','"python"');
INSERT INTO "settings" VALUES(7,'2027-01-04T11:44:10+00:00','seed','0');
INSERT INTO "settings" VALUES(8,'2027-01-04T11:44:10+00:00','columns','["A1", "B", "A2", "C"]');
INSERT INTO "settings" VALUES(9,'2027-01-04T11:44:10+00:00','charges','null');
INSERT INTO "settings" VALUES(10,'2027-01-04T11:44:10+00:00','exclude','[]');
INSERT INTO "settings" VALUES(11,'2027-01-04T11:44:10+00:00','properties','["y"]');
INSERT INTO "settings" VALUES(12,'2027-01-04T11:44:10+00:00','objective','{"minimize": ["y"]}');
INSERT INTO "settings" VALUES(13,'2027-01-04T11:44:10+00:00','budget','{"evaluations": 9}');
INSERT INTO "settings" VALUES(14,'2027-01-04T11:44:10+00:00','loop','{"initial": 6, "batch": 3}');
INSERT INTO "settings" VALUES(15,'2027-01-04T11:44:10+00:00','model','{}');
INSERT INTO "settings" VALUES(16,'2027-01-04T11:44:10+00:00','dispatch','{}');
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
PRAGMA user_version = 2;
