BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'campaign','create_tables','2027-01-04 15:25:36.610707+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'campaign','add_outlooks_retractions_and_overheads','2027-01-04 15:25:36.611181+00:00');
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
INSERT INTO "attempts" VALUES(1,1,1,'ok','','{"d_hh": 0.93}','jobs/0001-pyrazine-CCH-phosphinine-CO','2027-01-04T15:25:36+00:00','2027-01-04T15:26:42+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,66.140770673751831,10);
INSERT INTO "attempts" VALUES(2,2,1,'ok','','{"d_hh": 0.93}','jobs/0002-AsMe3-I-AsMe3-CNMe','2027-01-04T15:26:43+00:00','2027-01-04T15:28:20+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,97.289918899536133,14);
INSERT INTO "attempts" VALUES(3,3,1,'ok','','{"d_hh": 0.9369609779292178}','jobs/0003-NMe3-F-oxazoline-CNH','2027-01-04T15:28:26+00:00','2027-01-04T15:29:46+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,79.791524171829224,17);
INSERT INTO "attempts" VALUES(4,4,1,'ok','','{"d_hh": 0.9898416145765598}','jobs/0004-imidazole-NO2-imidazole-CNMe','2027-01-04T15:29:46+00:00','2027-01-04T15:31:29+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,103.24724531173706,17);
INSERT INTO "attempts" VALUES(5,5,1,'ok','','{"d_hh": 0.9446405630585619}','jobs/0005-PMe3-OH-PMe3-CO','2027-01-04T15:31:29+00:00','2027-01-04T15:32:58+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,88.340673208236694,17);
INSERT INTO "attempts" VALUES(6,6,1,'ok','','{"d_hh": 1.0275494357108397}','jobs/0006-pyridine-NCS-pyridine-CNH','2027-01-04T15:32:58+00:00','2027-01-04T15:34:39+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,100.07107090950012,16);
INSERT INTO "attempts" VALUES(7,7,1,'ok','','{"d_hh": 0.950060486191076}','jobs/0007-phosphinine-Br-phosphinine-CNMe','2027-01-04T15:34:39+00:00','2027-01-04T15:35:55+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,76.719929456710815,11);
INSERT INTO "attempts" VALUES(8,8,1,'ok','','{"d_hh": 0.9866762573289382}','jobs/0008-oxazoline-I-oxazoline-CO','2027-01-04T15:35:55+00:00','2027-01-04T15:37:50+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,114.61192989349365,25);
INSERT INTO "attempts" VALUES(9,9,1,'ok','','{"d_hh": 0.9812140385275588}','jobs/0009-PMe3-CN-oxazoline-CNMe','2027-01-04T15:37:50+00:00','2027-01-04T15:40:22+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,150.92150163650513,25);
INSERT INTO "attempts" VALUES(10,10,1,'ok','','{"d_hh": 0.9969574807886447}','jobs/0010-AsMe3-NO2-phosphinine-CNH','2027-01-04T15:40:22+00:00','2027-01-04T15:42:35+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,132.68893122673035,19);
INSERT INTO "attempts" VALUES(11,11,1,'lost','the worker died','{"d_hh": 0.9365970429236513}','jobs/0011-AsMe3-NO2-AsMe3-CNMe','2027-01-04T15:42:35+00:00','2027-01-04T15:43:46+00:00','vm','{}',NULL,67.580120325088501,NULL);
INSERT INTO "attempts" VALUES(12,11,1,'ok','','{"d_hh": 0.9365970429236513}','jobs/0011-AsMe3-NO2-AsMe3-CNMe','2027-01-04T15:43:46+00:00','2027-01-04T15:45:29+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,103.00244235992432,20);
INSERT INTO "attempts" VALUES(13,12,1,'ok','','{"d_hh": 0.8922451036260682}','jobs/0012-AsMe3-CN-AsMe3-CNMe','2027-01-04T15:45:29+00:00','2027-01-04T15:48:13+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,162.67980933189392,23);
INSERT INTO "attempts" VALUES(14,13,1,'ok','','{"d_hh": 0.8981540364349149}','jobs/0013-AsMe3-NO2-AsMe3-CO','2027-01-04T15:48:13+00:00','2027-01-04T15:49:50+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,97.628876924514771,14);
INSERT INTO "attempts" VALUES(15,14,1,'ok','','{"d_hh": 0.8973893860840239}','jobs/0014-PMe3-NO2-PMe3-CNMe','2027-01-04T15:49:50+00:00','2027-01-04T15:51:51+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,120.74858641624451,17);
INSERT INTO "attempts" VALUES(16,15,1,'ok','','{"d_hh": 0.8958511114516514}','jobs/0015-NMe3-NO2-NMe3-CNMe','2027-01-04T15:51:52+00:00','2027-01-04T15:53:49+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,117.01675081253052,16);
INSERT INTO "attempts" VALUES(17,16,1,'ok','','{"d_hh": 0.8120377649283357}','jobs/0016-NMe3-I-NMe3-CNMe','2027-01-04T15:53:49+00:00','2027-01-04T15:55:39+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,110.00297594070435,17);
INSERT INTO "attempts" VALUES(18,17,1,'ok','','{"d_hh": 0.8639176185532482}','jobs/0017-NMe3-I-NMe3-CNH','2027-01-04T15:55:39+00:00','2027-01-04T15:57:15+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,95.641770124435425,17);
INSERT INTO "attempts" VALUES(19,18,1,'ok','','{"d_hh": 0.823339625216265}','jobs/0018-NMe3-I-NMe3-CO','2027-01-04T15:57:15+00:00','2027-01-04T15:58:12+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,55.829677820205689,10);
INSERT INTO "attempts" VALUES(20,19,1,'ok','','{"d_hh": 0.8770157631814268}','jobs/0019-NMe3-NO2-NMe3-CNH','2027-01-04T15:58:12+00:00','2027-01-04T15:59:56+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,104.0110194683075,16);
INSERT INTO "attempts" VALUES(21,20,1,'ok','','{"d_hh": 0.8992177028573468}','jobs/0020-NMe3-CN-NMe3-CNH','2027-01-04T15:59:56+00:00','2027-01-04T16:02:48+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,171.69751000404358,33);
INSERT INTO "attempts" VALUES(22,21,1,'ok','','{"d_hh": 0.8402970829376394}','jobs/0021-PMe3-I-PMe3-CNH','2027-01-04T16:02:48+00:00','2027-01-04T16:04:03+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,74.723130702972412,13);
INSERT INTO "attempts" VALUES(23,22,1,'ok','','{"d_hh": 0.894018195816883}','jobs/0022-AsMe3-NO2-AsMe3-CNH','2027-01-04T16:04:03+00:00','2027-01-04T16:06:21+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,138.33212327957153,20);
INSERT INTO "attempts" VALUES(24,23,1,'ok','','{"d_hh": 0.9031698091337919}','jobs/0023-NMe3-CCH-NMe3-CNH','2027-01-04T16:06:21+00:00','2027-01-04T16:08:09+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,107.40805196762085,19);
INSERT INTO "attempts" VALUES(25,24,1,'ok','','{"d_hh": 0.9282675503859821}','jobs/0024-AsMe3-CN-AsMe3-CNH','2027-01-04T16:08:09+00:00','2027-01-04T16:10:01+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,111.75281929969788,18);
INSERT INTO "attempts" VALUES(26,25,1,'ok','','{"d_hh": 0.8410180762525706}','jobs/0025-AsMe3-NO2-NMe3-CNH','2027-01-04T16:10:01+00:00','2027-01-04T16:11:46+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,105.22420430183411,15);
INSERT INTO "attempts" VALUES(27,26,1,'ok','','{"d_hh": 0.8349149653752989}','jobs/0026-PMe3-NO2-PMe3-CNH','2027-01-04T16:11:46+00:00','2027-01-04T16:13:21+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,94.875369071960449,14);
INSERT INTO "attempts" VALUES(28,27,1,'ok','','{"d_hh": 0.8724266896941596}','jobs/0027-PMe3-CN-PMe3-CNH','2027-01-04T16:13:21+00:00','2027-01-04T16:14:55+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,93.745348453521729,17);
INSERT INTO "attempts" VALUES(29,28,1,'ok','','{"d_hh": 0.8327606187832146}','jobs/0028-PMe3-NO2-NMe3-CNH','2027-01-04T16:14:55+00:00','2027-01-04T16:16:27+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,90.86663556098938,14);
INSERT INTO "attempts" VALUES(30,29,1,'ok','','{"d_hh": 0.8365045243151104}','jobs/0029-PMe3-NO2-AsMe3-CNH','2027-01-04T16:16:27+00:00','2027-01-04T16:18:23+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,116.08204364776611,17);
INSERT INTO "attempts" VALUES(31,30,1,'ok','','{"d_hh": 0.872711559684857}','jobs/0030-NMe3-Br-NMe3-CNH','2027-01-04T16:18:23+00:00','2027-01-04T16:19:36+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,72.763612270355225,13);
INSERT INTO "attempts" VALUES(32,31,1,'ok','','{"d_hh": 0.8888820379470973}','jobs/0031-NMe3-SH-NMe3-CNH','2027-01-04T16:19:36+00:00','2027-01-04T16:21:11+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,94.824018716812134,18);
INSERT INTO "attempts" VALUES(33,32,1,'ok','','{"d_hh": 0.8867298259706299}','jobs/0032-AsMe3-CN-NMe3-CNH','2027-01-04T16:21:11+00:00','2027-01-04T16:22:46+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,94.661751508712769,16);
INSERT INTO "attempts" VALUES(34,33,1,'ok','','{"d_hh": 0.8768988365729782}','jobs/0033-PMe3-CN-NMe3-CNH','2027-01-04T16:22:46+00:00','2027-01-04T16:25:13+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,146.91544461250305,27);
INSERT INTO "attempts" VALUES(35,34,1,'ok','','{"d_hh": 0.8406852591137823}','jobs/0034-PMe3-CN-AsMe3-CNH','2027-01-04T16:25:13+00:00','2027-01-04T16:26:25+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,71.589197635650635,12);
INSERT INTO "attempts" VALUES(36,35,1,'ok','','{"d_hh": 0.8156979294976275}','jobs/0035-AsMe3-I-NMe3-CNH','2027-01-04T16:26:25+00:00','2027-01-04T16:27:45+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,79.310956001281738,13);
INSERT INTO "attempts" VALUES(37,36,1,'ok','','{"d_hh": 0.8867670648449393}','jobs/0036-NMe3-NCO-NMe3-CNH','2027-01-04T16:27:45+00:00','2027-01-04T16:29:16+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,91.696900129318237,15);
INSERT INTO "attempts" VALUES(38,37,1,'ok','','{"d_hh": 0.8549588938538215}','jobs/0037-NMe3-SH-NMe3-CNMe','2027-01-04T16:29:17+00:00','2027-01-04T16:31:08+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,111.21139764785767,18);
INSERT INTO "attempts" VALUES(39,38,1,'ok','','{"d_hh": 0.9441845664002995}','jobs/0038-NMe3-CN-NMe3-CNMe','2027-01-04T16:31:08+00:00','2027-01-04T16:33:03+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,114.45678877830505,18);
INSERT INTO "attempts" VALUES(40,39,1,'ok','','{"d_hh": 0.8383182171626498}','jobs/0039-AsMe3-SH-AsMe3-CNH','2027-01-04T16:33:03+00:00','2027-01-04T16:35:22+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,138.27355432510376,22);
INSERT INTO "attempts" VALUES(41,40,1,'ok','','{"d_hh": 0.8211102183420655}','jobs/0040-PMe3-I-NMe3-CNH','2027-01-04T16:35:22+00:00','2027-01-04T16:36:40+00:00','vm','{"pyscf": "2.15.1", "tblite": "0.8.0", "dftd3": "1.7.0", "dftd4": "4.3.1", "rdkit": "2026.9.3", "numpy": "2.4.6"}',NULL,78.069833993911743,13);
CREATE TABLE estimates (  -- of jobs that were stopped early; these are no results
    pick INTEGER NOT NULL REFERENCES results (pick), property TEXT NOT NULL, mean REAL NOT NULL, sd REAL NOT NULL,
    PRIMARY KEY (pick, property)
);
CREATE TABLE ligands (name TEXT PRIMARY KEY, smiles TEXT NOT NULL, added TEXT NOT NULL);
INSERT INTO "ligands" VALUES('PMe3','C[P:1](C)C','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('AsMe3','C[As:1](C)C','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('NMe3','C[N:1](C)C','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('pyridine','c1cc[n:1]cc1','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('pyrazine','c1c[n:1]ccn1','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('phosphinine','c1cc[p:1]cc1','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('imidazole','c1c[n:1]c[nH]1','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('oxazoline','C1=[N:1]CCO1','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('F','[F-:1]','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('Cl','[Cl-:1]','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('Br','[Br-:1]','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('I','[I-:1]','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('OH','[OH-:1]','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('SH','[SH-:1]','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('CN','N#[C-:1]','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('CCH','C#[C-:1]','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('NO2','O=[N:1][O-]','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('NCO','O=C=[N-:1]','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('NCS','S=C=[N-:1]','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('CO','[O+]#[C-:1]','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('CNH','[NH+]#[C-:1]','2027-01-04T15:25:36+00:00');
INSERT INTO "ligands" VALUES('CNMe','C[N+]#[C-:1]','2027-01-04T15:25:36+00:00');
CREATE TABLE measurements (
    pick INTEGER NOT NULL REFERENCES results (pick), property TEXT NOT NULL, value REAL NOT NULL,
    PRIMARY KEY (pick, property)
);
INSERT INTO "measurements" VALUES(1,'barrier',15.155495748468582);
INSERT INTO "measurements" VALUES(1,'d_hh',1.0331041892625255);
INSERT INTO "measurements" VALUES(2,'barrier',5.662055287404641);
INSERT INTO "measurements" VALUES(2,'d_hh',0.82687552608613046);
INSERT INTO "measurements" VALUES(3,'barrier',19.762000408377315);
INSERT INTO "measurements" VALUES(3,'d_hh',1.0147145502828521);
INSERT INTO "measurements" VALUES(4,'barrier',9.2986017874873213);
INSERT INTO "measurements" VALUES(4,'d_hh',1.0014507576475171);
INSERT INTO "measurements" VALUES(5,'barrier',14.495030515227485);
INSERT INTO "measurements" VALUES(5,'d_hh',0.97508305808999063);
INSERT INTO "measurements" VALUES(6,'barrier',18.110911568291389);
INSERT INTO "measurements" VALUES(6,'d_hh',1.0010764923577773);
INSERT INTO "measurements" VALUES(7,'barrier',12.537898442197672);
INSERT INTO "measurements" VALUES(7,'d_hh',0.98582011772223854);
INSERT INTO "measurements" VALUES(8,'barrier',9.2560298062663158);
INSERT INTO "measurements" VALUES(8,'d_hh',0.84108366098806719);
INSERT INTO "measurements" VALUES(9,'barrier',7.5790790733506857);
INSERT INTO "measurements" VALUES(9,'d_hh',0.96785576413003616);
INSERT INTO "measurements" VALUES(10,'barrier',6.5832241706026879);
INSERT INTO "measurements" VALUES(10,'d_hh',0.98445240521787181);
INSERT INTO "measurements" VALUES(11,'barrier',4.5319111090656863);
INSERT INTO "measurements" VALUES(11,'d_hh',0.85846373917272956);
INSERT INTO "measurements" VALUES(12,'barrier',4.8945791724526133);
INSERT INTO "measurements" VALUES(12,'d_hh',0.93018479995462622);
INSERT INTO "measurements" VALUES(13,'barrier',5.3651044074283183);
INSERT INTO "measurements" VALUES(13,'d_hh',0.91645895579464731);
INSERT INTO "measurements" VALUES(14,'barrier',4.7250943567475128);
INSERT INTO "measurements" VALUES(14,'d_hh',0.83940469036239951);
INSERT INTO "measurements" VALUES(15,'barrier',3.8324429009608063);
INSERT INTO "measurements" VALUES(15,'d_hh',0.82896064319258078);
INSERT INTO "measurements" VALUES(16,'barrier',3.6242493890337979);
INSERT INTO "measurements" VALUES(16,'d_hh',0.82650733236000462);
INSERT INTO "measurements" VALUES(17,'barrier',2.988636581682405);
INSERT INTO "measurements" VALUES(17,'d_hh',0.82426414949061333);
INSERT INTO "measurements" VALUES(18,'barrier',5.1878576953698259);
INSERT INTO "measurements" VALUES(18,'d_hh',0.82740462518878399);
INSERT INTO "measurements" VALUES(19,'barrier',2.7722047649150108);
INSERT INTO "measurements" VALUES(19,'d_hh',0.82690756004742949);
INSERT INTO "measurements" VALUES(20,'barrier',3.0905770536961241);
INSERT INTO "measurements" VALUES(20,'d_hh',0.92491001808334084);
INSERT INTO "measurements" VALUES(21,'barrier',4.7265423266799216);
INSERT INTO "measurements" VALUES(21,'d_hh',0.820560896315503);
INSERT INTO "measurements" VALUES(22,'barrier',2.9492828726110538);
INSERT INTO "measurements" VALUES(22,'d_hh',0.83805665373313476);
INSERT INTO "measurements" VALUES(23,'barrier',4.8329008527023794);
INSERT INTO "measurements" VALUES(23,'d_hh',0.94521904753012243);
INSERT INTO "measurements" VALUES(24,'barrier',3.3286443925678158);
INSERT INTO "measurements" VALUES(24,'d_hh',0.84158791443207315);
INSERT INTO "measurements" VALUES(25,'barrier',2.9972463847536068);
INSERT INTO "measurements" VALUES(25,'d_hh',0.84101258478610508);
INSERT INTO "measurements" VALUES(26,'barrier',2.940454670301794);
INSERT INTO "measurements" VALUES(26,'d_hh',0.83203335075240203);
INSERT INTO "measurements" VALUES(27,'barrier',3.5749340352428853);
INSERT INTO "measurements" VALUES(27,'d_hh',0.8399074429269856);
INSERT INTO "measurements" VALUES(28,'barrier',3.1808989111645643);
INSERT INTO "measurements" VALUES(28,'d_hh',0.84220183824489103);
INSERT INTO "measurements" VALUES(29,'barrier',3.1657842952520192);
INSERT INTO "measurements" VALUES(29,'d_hh',0.83658997734123297);
INSERT INTO "measurements" VALUES(30,'barrier',5.4568823110389531);
INSERT INTO "measurements" VALUES(30,'d_hh',0.82954585802619441);
INSERT INTO "measurements" VALUES(31,'barrier',3.8520633697008888);
INSERT INTO "measurements" VALUES(31,'d_hh',0.84028538254180629);
INSERT INTO "measurements" VALUES(32,'barrier',4.0749205033464202);
INSERT INTO "measurements" VALUES(32,'d_hh',0.85864533139066179);
INSERT INTO "measurements" VALUES(33,'barrier',4.0954822665788679);
INSERT INTO "measurements" VALUES(33,'d_hh',0.85726471191300246);
INSERT INTO "measurements" VALUES(34,'barrier',3.4323784302037859);
INSERT INTO "measurements" VALUES(34,'d_hh',0.83965514540591446);
INSERT INTO "measurements" VALUES(35,'barrier',4.765213988106666);
INSERT INTO "measurements" VALUES(35,'d_hh',0.820332069007778);
INSERT INTO "measurements" VALUES(36,'barrier',12.699737301758809);
INSERT INTO "measurements" VALUES(36,'d_hh',0.96625297460112436);
INSERT INTO "measurements" VALUES(37,'barrier',4.6221106751770016);
INSERT INTO "measurements" VALUES(37,'d_hh',0.84756468479260472);
INSERT INTO "measurements" VALUES(38,'barrier',4.7660651429149956);
INSERT INTO "measurements" VALUES(38,'d_hh',0.92724529843610959);
INSERT INTO "measurements" VALUES(39,'barrier',4.8957614209007749);
INSERT INTO "measurements" VALUES(39,'d_hh',0.84009192740158323);
INSERT INTO "measurements" VALUES(40,'barrier',4.5060396687189517);
INSERT INTO "measurements" VALUES(40,'d_hh',0.81853646801774294);
CREATE TABLE outlooks (  -- the chance that anything left beats the best, whenever a model has picked
    id INTEGER PRIMARY KEY, made TEXT NOT NULL, results INTEGER NOT NULL, chance REAL NOT NULL
);
INSERT INTO "outlooks" VALUES(1,'2027-01-04T15:42:35+00:00',10,1.0);
INSERT INTO "outlooks" VALUES(2,'2027-01-04T15:45:29+00:00',11,0.99999999992459365);
INSERT INTO "outlooks" VALUES(3,'2027-01-04T15:48:13+00:00',12,0.99999998055634332);
INSERT INTO "outlooks" VALUES(4,'2027-01-04T15:49:50+00:00',13,0.99999939011479389);
INSERT INTO "outlooks" VALUES(5,'2027-01-04T15:51:52+00:00',14,0.99999892226888409);
INSERT INTO "outlooks" VALUES(6,'2027-01-04T15:53:49+00:00',15,0.99994719917547903);
INSERT INTO "outlooks" VALUES(7,'2027-01-04T15:55:39+00:00',16,0.99988453446322578);
INSERT INTO "outlooks" VALUES(8,'2027-01-04T15:57:15+00:00',17,0.99795704099850546);
INSERT INTO "outlooks" VALUES(9,'2027-01-04T15:58:12+00:00',18,0.99216772710889678);
INSERT INTO "outlooks" VALUES(10,'2027-01-04T15:59:56+00:00',19,0.97060785597241017);
INSERT INTO "outlooks" VALUES(11,'2027-01-04T16:02:48+00:00',20,0.97100640754552625);
INSERT INTO "outlooks" VALUES(12,'2027-01-04T16:04:03+00:00',21,0.94319552918660299);
INSERT INTO "outlooks" VALUES(13,'2027-01-04T16:06:21+00:00',22,0.96145732007430496);
INSERT INTO "outlooks" VALUES(14,'2027-01-04T16:08:09+00:00',23,0.92219806161161855);
INSERT INTO "outlooks" VALUES(15,'2027-01-04T16:10:01+00:00',24,0.8985839165932078);
INSERT INTO "outlooks" VALUES(16,'2027-01-04T16:11:46+00:00',25,0.77165432901017639);
INSERT INTO "outlooks" VALUES(17,'2027-01-04T16:13:21+00:00',26,0.83989974620348018);
INSERT INTO "outlooks" VALUES(18,'2027-01-04T16:14:55+00:00',27,0.7476667395660509);
INSERT INTO "outlooks" VALUES(19,'2027-01-04T16:16:27+00:00',28,0.6078671137665439);
INSERT INTO "outlooks" VALUES(20,'2027-01-04T16:18:23+00:00',29,0.41825246301783414);
INSERT INTO "outlooks" VALUES(21,'2027-01-04T16:19:36+00:00',30,0.30347585538751154);
INSERT INTO "outlooks" VALUES(22,'2027-01-04T16:21:11+00:00',31,0.27793171186617105);
INSERT INTO "outlooks" VALUES(23,'2027-01-04T16:22:46+00:00',32,0.2612188630067166);
INSERT INTO "outlooks" VALUES(24,'2027-01-04T16:25:13+00:00',33,0.27839114667396547);
INSERT INTO "outlooks" VALUES(25,'2027-01-04T16:26:25+00:00',34,0.26082855306048103);
INSERT INTO "outlooks" VALUES(26,'2027-01-04T16:27:45+00:00',35,0.22003267097951362);
INSERT INTO "outlooks" VALUES(27,'2027-01-04T16:29:17+00:00',36,0.17666274888545763);
INSERT INTO "outlooks" VALUES(28,'2027-01-04T16:31:08+00:00',37,0.1195832964694058);
INSERT INTO "outlooks" VALUES(29,'2027-01-04T16:33:03+00:00',38,0.079971356040442476);
INSERT INTO "outlooks" VALUES(30,'2027-01-04T16:35:22+00:00',39,0.03689841131033067);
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
INSERT INTO "picks" VALUES(1,0,'{"A1": "pyrazine", "B": "CCH", "A2": "phosphinine", "C": "CO"}','C#[C-:1] c1c[n:1]ccn1 [O+]#[C-:1] c1cc[p:1]cc1','loop',1);
INSERT INTO "picks" VALUES(2,0,'{"A1": "AsMe3", "B": "I", "A2": "AsMe3", "C": "CNMe"}','C[As:1](C)C C[N+]#[C-:1] C[As:1](C)C [I-:1]','loop',1);
INSERT INTO "picks" VALUES(3,0,'{"A1": "NMe3", "B": "F", "A2": "oxazoline", "C": "CNH"}','C1=[N:1]CCO1 [F-:1] C[N:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(4,0,'{"A1": "imidazole", "B": "NO2", "A2": "imidazole", "C": "CNMe"}','C[N+]#[C-:1] c1c[n:1]c[nH]1 O=[N:1][O-] c1c[n:1]c[nH]1','loop',1);
INSERT INTO "picks" VALUES(5,0,'{"A1": "PMe3", "B": "OH", "A2": "PMe3", "C": "CO"}','C[P:1](C)C [O+]#[C-:1] C[P:1](C)C [OH-:1]','loop',1);
INSERT INTO "picks" VALUES(6,0,'{"A1": "pyridine", "B": "NCS", "A2": "pyridine", "C": "CNH"}','S=C=[N-:1] c1cc[n:1]cc1 [NH+]#[C-:1] c1cc[n:1]cc1','loop',1);
INSERT INTO "picks" VALUES(7,0,'{"A1": "phosphinine", "B": "Br", "A2": "phosphinine", "C": "CNMe"}','C[N+]#[C-:1] c1cc[p:1]cc1 [Br-:1] c1cc[p:1]cc1','loop',1);
INSERT INTO "picks" VALUES(8,0,'{"A1": "oxazoline", "B": "I", "A2": "oxazoline", "C": "CO"}','C1=[N:1]CCO1 [I-:1] C1=[N:1]CCO1 [O+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(9,0,'{"A1": "PMe3", "B": "CN", "A2": "oxazoline", "C": "CNMe"}','C1=[N:1]CCO1 C[N+]#[C-:1] C[P:1](C)C N#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(10,0,'{"A1": "AsMe3", "B": "NO2", "A2": "phosphinine", "C": "CNH"}','C[As:1](C)C O=[N:1][O-] c1cc[p:1]cc1 [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(11,1,'{"A1": "AsMe3", "B": "NO2", "A2": "AsMe3", "C": "CNMe"}','C[As:1](C)C C[N+]#[C-:1] C[As:1](C)C O=[N:1][O-]','loop',1);
INSERT INTO "picks" VALUES(12,2,'{"A1": "AsMe3", "B": "CN", "A2": "AsMe3", "C": "CNMe"}','C[As:1](C)C C[N+]#[C-:1] C[As:1](C)C N#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(13,3,'{"A1": "AsMe3", "B": "NO2", "A2": "AsMe3", "C": "CO"}','C[As:1](C)C O=[N:1][O-] C[As:1](C)C [O+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(14,4,'{"A1": "PMe3", "B": "NO2", "A2": "PMe3", "C": "CNMe"}','C[N+]#[C-:1] C[P:1](C)C O=[N:1][O-] C[P:1](C)C','loop',1);
INSERT INTO "picks" VALUES(15,5,'{"A1": "NMe3", "B": "NO2", "A2": "NMe3", "C": "CNMe"}','C[N+]#[C-:1] C[N:1](C)C O=[N:1][O-] C[N:1](C)C','loop',1);
INSERT INTO "picks" VALUES(16,6,'{"A1": "NMe3", "B": "I", "A2": "NMe3", "C": "CNMe"}','C[N+]#[C-:1] C[N:1](C)C [I-:1] C[N:1](C)C','loop',1);
INSERT INTO "picks" VALUES(17,7,'{"A1": "NMe3", "B": "I", "A2": "NMe3", "C": "CNH"}','C[N:1](C)C [I-:1] C[N:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(18,8,'{"A1": "NMe3", "B": "I", "A2": "NMe3", "C": "CO"}','C[N:1](C)C [I-:1] C[N:1](C)C [O+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(19,9,'{"A1": "NMe3", "B": "NO2", "A2": "NMe3", "C": "CNH"}','C[N:1](C)C O=[N:1][O-] C[N:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(20,10,'{"A1": "NMe3", "B": "CN", "A2": "NMe3", "C": "CNH"}','C[N:1](C)C N#[C-:1] C[N:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(21,11,'{"A1": "PMe3", "B": "I", "A2": "PMe3", "C": "CNH"}','C[P:1](C)C [I-:1] C[P:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(22,12,'{"A1": "AsMe3", "B": "NO2", "A2": "AsMe3", "C": "CNH"}','C[As:1](C)C O=[N:1][O-] C[As:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(23,13,'{"A1": "NMe3", "B": "CCH", "A2": "NMe3", "C": "CNH"}','C#[C-:1] C[N:1](C)C [NH+]#[C-:1] C[N:1](C)C','loop',1);
INSERT INTO "picks" VALUES(24,14,'{"A1": "AsMe3", "B": "CN", "A2": "AsMe3", "C": "CNH"}','C[As:1](C)C N#[C-:1] C[As:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(25,15,'{"A1": "AsMe3", "B": "NO2", "A2": "NMe3", "C": "CNH"}','C[As:1](C)C O=[N:1][O-] C[N:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(26,16,'{"A1": "PMe3", "B": "NO2", "A2": "PMe3", "C": "CNH"}','C[P:1](C)C O=[N:1][O-] C[P:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(27,17,'{"A1": "PMe3", "B": "CN", "A2": "PMe3", "C": "CNH"}','C[P:1](C)C N#[C-:1] C[P:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(28,18,'{"A1": "PMe3", "B": "NO2", "A2": "NMe3", "C": "CNH"}','C[N:1](C)C O=[N:1][O-] C[P:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(29,19,'{"A1": "PMe3", "B": "NO2", "A2": "AsMe3", "C": "CNH"}','C[As:1](C)C O=[N:1][O-] C[P:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(30,20,'{"A1": "NMe3", "B": "Br", "A2": "NMe3", "C": "CNH"}','C[N:1](C)C [Br-:1] C[N:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(31,21,'{"A1": "NMe3", "B": "SH", "A2": "NMe3", "C": "CNH"}','C[N:1](C)C [NH+]#[C-:1] C[N:1](C)C [SH-:1]','loop',1);
INSERT INTO "picks" VALUES(32,22,'{"A1": "AsMe3", "B": "CN", "A2": "NMe3", "C": "CNH"}','C[As:1](C)C N#[C-:1] C[N:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(33,23,'{"A1": "PMe3", "B": "CN", "A2": "NMe3", "C": "CNH"}','C[N:1](C)C N#[C-:1] C[P:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(34,24,'{"A1": "PMe3", "B": "CN", "A2": "AsMe3", "C": "CNH"}','C[As:1](C)C N#[C-:1] C[P:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(35,25,'{"A1": "AsMe3", "B": "I", "A2": "NMe3", "C": "CNH"}','C[As:1](C)C [I-:1] C[N:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(36,26,'{"A1": "NMe3", "B": "NCO", "A2": "NMe3", "C": "CNH"}','C[N:1](C)C O=C=[N-:1] C[N:1](C)C [NH+]#[C-:1]','loop',1);
INSERT INTO "picks" VALUES(37,27,'{"A1": "NMe3", "B": "SH", "A2": "NMe3", "C": "CNMe"}','C[N+]#[C-:1] C[N:1](C)C [SH-:1] C[N:1](C)C','loop',1);
INSERT INTO "picks" VALUES(38,28,'{"A1": "NMe3", "B": "CN", "A2": "NMe3", "C": "CNMe"}','C[N+]#[C-:1] C[N:1](C)C N#[C-:1] C[N:1](C)C','loop',1);
INSERT INTO "picks" VALUES(39,29,'{"A1": "AsMe3", "B": "SH", "A2": "AsMe3", "C": "CNH"}','C[As:1](C)C [NH+]#[C-:1] C[As:1](C)C [SH-:1]','loop',1);
INSERT INTO "picks" VALUES(40,30,'{"A1": "PMe3", "B": "I", "A2": "NMe3", "C": "CNH"}','C[N:1](C)C [I-:1] C[P:1](C)C [NH+]#[C-:1]','loop',1);
CREATE TABLE predictions (  -- as they stood when the pick was made
    pick INTEGER NOT NULL REFERENCES picks (id), property TEXT NOT NULL, mean REAL NOT NULL, sd REAL NOT NULL,
    PRIMARY KEY (pick, property)
);
INSERT INTO "predictions" VALUES(11,'barrier',3.787258511198738,3.8791138762906128);
INSERT INTO "predictions" VALUES(12,'barrier',5.7020813132269588,3.1465953785892782);
INSERT INTO "predictions" VALUES(13,'barrier',5.9135402860685709,2.9634694762319227);
INSERT INTO "predictions" VALUES(14,'barrier',6.0594837395096981,2.8418297426624841);
INSERT INTO "predictions" VALUES(15,'barrier',7.4026379708233039,3.6974441721479003);
INSERT INTO "predictions" VALUES(16,'barrier',6.2402037193081297,3.1565313538953639);
INSERT INTO "predictions" VALUES(17,'barrier',5.8607116407912,2.8836795219773719);
INSERT INTO "predictions" VALUES(18,'barrier',3.9567341797609039,1.9963077380575398);
INSERT INTO "predictions" VALUES(19,'barrier',3.9789325559951543,1.9515510380614423);
INSERT INTO "predictions" VALUES(20,'barrier',4.2173862241902915,2.2517065997706376);
INSERT INTO "predictions" VALUES(21,'barrier',4.7947576863481212,2.0910407541845353);
INSERT INTO "predictions" VALUES(22,'barrier',3.6745381554771965,1.1999284079190737);
INSERT INTO "predictions" VALUES(23,'barrier',5.3544004805983612,2.3723480743193202);
INSERT INTO "predictions" VALUES(24,'barrier',3.7573419613587662,1.1931819592220494);
INSERT INTO "predictions" VALUES(25,'barrier',2.9219306470989519,0.60613824140911088);
INSERT INTO "predictions" VALUES(26,'barrier',3.5283177891034407,0.86730667505424486);
INSERT INTO "predictions" VALUES(27,'barrier',3.5621623902761681,0.91422982113395024);
INSERT INTO "predictions" VALUES(28,'barrier',2.9350651998996664,0.40650253837418088);
INSERT INTO "predictions" VALUES(29,'barrier',3.0323590783147214,0.34605241204353415);
INSERT INTO "predictions" VALUES(30,'barrier',5.8367867845848522,2.1915901689669739);
INSERT INTO "predictions" VALUES(31,'barrier',7.0250041674167321,2.9417741218998641);
INSERT INTO "predictions" VALUES(32,'barrier',3.3135395761336519,0.36138401349628896);
INSERT INTO "predictions" VALUES(33,'barrier',3.6157601684261533,0.41091255698826934);
INSERT INTO "predictions" VALUES(34,'barrier',3.6504673881641878,0.37828920486904138);
INSERT INTO "predictions" VALUES(35,'barrier',4.0791734869247254,0.58765989935368512);
INSERT INTO "predictions" VALUES(36,'barrier',6.9215583296976808,2.5320384574122237);
INSERT INTO "predictions" VALUES(37,'barrier',4.683971821476816,1.0040430010513792);
INSERT INTO "predictions" VALUES(38,'barrier',4.4158107695401219,0.70327093393688922);
INSERT INTO "predictions" VALUES(39,'barrier',5.1926195999923746,1.1389369451502678);
INSERT INTO "predictions" VALUES(40,'barrier',4.2136461499566842,0.37191062475779385);
CREATE TABLE results (
    pick INTEGER PRIMARY KEY REFERENCES picks (id),
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    attempt INTEGER REFERENCES attempts (id),  -- empty if it was told
    recorded TEXT NOT NULL
);
INSERT INTO "results" VALUES(1,'ok','',1,'2027-01-04T15:26:42+00:00');
INSERT INTO "results" VALUES(2,'ok','',2,'2027-01-04T15:28:20+00:00');
INSERT INTO "results" VALUES(3,'ok','',3,'2027-01-04T15:29:46+00:00');
INSERT INTO "results" VALUES(4,'ok','',4,'2027-01-04T15:31:29+00:00');
INSERT INTO "results" VALUES(5,'ok','',5,'2027-01-04T15:32:58+00:00');
INSERT INTO "results" VALUES(6,'ok','',6,'2027-01-04T15:34:39+00:00');
INSERT INTO "results" VALUES(7,'ok','',7,'2027-01-04T15:35:55+00:00');
INSERT INTO "results" VALUES(8,'ok','',8,'2027-01-04T15:37:50+00:00');
INSERT INTO "results" VALUES(9,'ok','',9,'2027-01-04T15:40:22+00:00');
INSERT INTO "results" VALUES(10,'ok','',10,'2027-01-04T15:42:35+00:00');
INSERT INTO "results" VALUES(11,'ok','',12,'2027-01-04T15:45:29+00:00');
INSERT INTO "results" VALUES(12,'ok','',13,'2027-01-04T15:48:13+00:00');
INSERT INTO "results" VALUES(13,'ok','',14,'2027-01-04T15:49:50+00:00');
INSERT INTO "results" VALUES(14,'ok','',15,'2027-01-04T15:51:51+00:00');
INSERT INTO "results" VALUES(15,'ok','',16,'2027-01-04T15:53:49+00:00');
INSERT INTO "results" VALUES(16,'ok','',17,'2027-01-04T15:55:39+00:00');
INSERT INTO "results" VALUES(17,'ok','',18,'2027-01-04T15:57:15+00:00');
INSERT INTO "results" VALUES(18,'ok','',19,'2027-01-04T15:58:12+00:00');
INSERT INTO "results" VALUES(19,'ok','',20,'2027-01-04T15:59:56+00:00');
INSERT INTO "results" VALUES(20,'ok','',21,'2027-01-04T16:02:48+00:00');
INSERT INTO "results" VALUES(21,'ok','',22,'2027-01-04T16:04:03+00:00');
INSERT INTO "results" VALUES(22,'ok','',23,'2027-01-04T16:06:21+00:00');
INSERT INTO "results" VALUES(23,'ok','',24,'2027-01-04T16:08:09+00:00');
INSERT INTO "results" VALUES(24,'ok','',25,'2027-01-04T16:10:01+00:00');
INSERT INTO "results" VALUES(25,'ok','',26,'2027-01-04T16:11:46+00:00');
INSERT INTO "results" VALUES(26,'ok','',27,'2027-01-04T16:13:21+00:00');
INSERT INTO "results" VALUES(27,'ok','',28,'2027-01-04T16:14:55+00:00');
INSERT INTO "results" VALUES(28,'ok','',29,'2027-01-04T16:16:27+00:00');
INSERT INTO "results" VALUES(29,'ok','',30,'2027-01-04T16:18:23+00:00');
INSERT INTO "results" VALUES(30,'ok','',31,'2027-01-04T16:19:36+00:00');
INSERT INTO "results" VALUES(31,'ok','',32,'2027-01-04T16:21:11+00:00');
INSERT INTO "results" VALUES(32,'ok','',33,'2027-01-04T16:22:46+00:00');
INSERT INTO "results" VALUES(33,'ok','',34,'2027-01-04T16:25:13+00:00');
INSERT INTO "results" VALUES(34,'ok','',35,'2027-01-04T16:26:25+00:00');
INSERT INTO "results" VALUES(35,'ok','',36,'2027-01-04T16:27:45+00:00');
INSERT INTO "results" VALUES(36,'ok','',37,'2027-01-04T16:29:16+00:00');
INSERT INTO "results" VALUES(37,'ok','',38,'2027-01-04T16:31:08+00:00');
INSERT INTO "results" VALUES(38,'ok','',39,'2027-01-04T16:33:03+00:00');
INSERT INTO "results" VALUES(39,'ok','',40,'2027-01-04T16:35:22+00:00');
INSERT INTO "results" VALUES(40,'ok','',41,'2027-01-04T16:36:40+00:00');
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
INSERT INTO "rounds" VALUES(0,'2027-01-04T15:25:36+00:00','farthest point',0.026756265999210882,'');
INSERT INTO "rounds" VALUES(1,'2027-01-04T15:42:35+00:00','confidence-bound',0.021695888997783186,'');
INSERT INTO "rounds" VALUES(2,'2027-01-04T15:45:29+00:00','confidence-bound',0.021560033997957362,'');
INSERT INTO "rounds" VALUES(3,'2027-01-04T15:48:13+00:00','confidence-bound',0.018848446998163126,'');
INSERT INTO "rounds" VALUES(4,'2027-01-04T15:49:50+00:00','confidence-bound',0.022173663997818949,'');
INSERT INTO "rounds" VALUES(5,'2027-01-04T15:51:52+00:00','confidence-bound',0.018757875997835072,'');
INSERT INTO "rounds" VALUES(6,'2027-01-04T15:53:49+00:00','confidence-bound',0.018377906002569944,'');
INSERT INTO "rounds" VALUES(7,'2027-01-04T15:55:39+00:00','confidence-bound',0.018725496000115527,'');
INSERT INTO "rounds" VALUES(8,'2027-01-04T15:57:15+00:00','confidence-bound',0.019351399001607206,'');
INSERT INTO "rounds" VALUES(9,'2027-01-04T15:58:12+00:00','confidence-bound',0.019305031000840245,'');
INSERT INTO "rounds" VALUES(10,'2027-01-04T15:59:56+00:00','confidence-bound',0.020106552998186089,'');
INSERT INTO "rounds" VALUES(11,'2027-01-04T16:02:48+00:00','confidence-bound',0.019998449999548029,'');
INSERT INTO "rounds" VALUES(12,'2027-01-04T16:04:03+00:00','confidence-bound',0.021036644000560045,'');
INSERT INTO "rounds" VALUES(13,'2027-01-04T16:06:21+00:00','confidence-bound',0.021160577001865022,'');
INSERT INTO "rounds" VALUES(14,'2027-01-04T16:08:09+00:00','confidence-bound',0.021001689001423074,'');
INSERT INTO "rounds" VALUES(15,'2027-01-04T16:10:01+00:00','confidence-bound',0.02107412500117789,'');
INSERT INTO "rounds" VALUES(16,'2027-01-04T16:11:46+00:00','confidence-bound',0.020891281998046907,'');
INSERT INTO "rounds" VALUES(17,'2027-01-04T16:13:21+00:00','confidence-bound',0.021204800003033597,'');
INSERT INTO "rounds" VALUES(18,'2027-01-04T16:14:55+00:00','confidence-bound',0.021250185000099009,'');
INSERT INTO "rounds" VALUES(19,'2027-01-04T16:16:27+00:00','confidence-bound',0.021088551999127958,'');
INSERT INTO "rounds" VALUES(20,'2027-01-04T16:18:23+00:00','confidence-bound',0.02137927699732245,'');
INSERT INTO "rounds" VALUES(21,'2027-01-04T16:19:36+00:00','confidence-bound',0.02129679099743953,'');
INSERT INTO "rounds" VALUES(22,'2027-01-04T16:21:11+00:00','confidence-bound',0.024300106000737287,'');
INSERT INTO "rounds" VALUES(23,'2027-01-04T16:22:46+00:00','confidence-bound',0.021439920001284918,'');
INSERT INTO "rounds" VALUES(24,'2027-01-04T16:25:13+00:00','confidence-bound',0.021695358002034482,'');
INSERT INTO "rounds" VALUES(25,'2027-01-04T16:26:25+00:00','confidence-bound',0.019940772999689216,'');
INSERT INTO "rounds" VALUES(26,'2027-01-04T16:27:45+00:00','confidence-bound',0.022600403000978986,'');
INSERT INTO "rounds" VALUES(27,'2027-01-04T16:29:17+00:00','confidence-bound',0.023120977999496972,'');
INSERT INTO "rounds" VALUES(28,'2027-01-04T16:31:08+00:00','confidence-bound',0.023315160997299245,'');
INSERT INTO "rounds" VALUES(29,'2027-01-04T16:33:03+00:00','confidence-bound',0.027157556000020122,'');
INSERT INTO "rounds" VALUES(30,'2027-01-04T16:35:22+00:00','confidence-bound',0.026021769997896627,'');
CREATE TABLE runs (id INTEGER PRIMARY KEY, started TEXT NOT NULL, host TEXT NOT NULL, seconds REAL NOT NULL);
INSERT INTO "runs" VALUES(1,'2027-01-04T15:25:36+00:00','vm',1084.6397436589996);
INSERT INTO "runs" VALUES(2,'2027-01-04T15:43:46+00:00','vm',3174.4236061820011);
CREATE TABLE settings (  -- every change, so the last row of a key holds
    id INTEGER PRIMARY KEY, changed TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL
);
INSERT INTO "settings" VALUES(1,'2027-01-04T15:25:36+00:00','metal','"Ir"');
INSERT INTO "settings" VALUES(2,'2027-01-04T15:25:36+00:00','oxidation_state','1');
INSERT INTO "settings" VALUES(3,'2027-01-04T15:25:36+00:00','multiplicity','1');
INSERT INTO "settings" VALUES(4,'2027-01-04T15:25:36+00:00','sites','["A", "B", "A", "C"]');
INSERT INTO "settings" VALUES(5,'2027-01-04T15:25:36+00:00','geometry','"square-planar"');
INSERT INTO "settings" VALUES(6,'2027-01-04T15:25:36+00:00','oracle kind','"h2-activation"');
INSERT INTO "settings" VALUES(7,'2027-01-04T15:25:36+00:00','oracle level','"pbe-d3/def2-svp"');
INSERT INTO "settings" VALUES(8,'2027-01-04T15:25:36+00:00','oracle engine','"PySCF"');
INSERT INTO "settings" VALUES(9,'2027-01-04T15:25:36+00:00','seed','0');
INSERT INTO "settings" VALUES(10,'2027-01-04T15:25:36+00:00','columns','["A1", "B", "A2", "C"]');
INSERT INTO "settings" VALUES(11,'2027-01-04T15:25:36+00:00','charges','null');
INSERT INTO "settings" VALUES(12,'2027-01-04T15:25:36+00:00','exclude','[]');
INSERT INTO "settings" VALUES(13,'2027-01-04T15:25:36+00:00','properties','["barrier", "d_hh"]');
INSERT INTO "settings" VALUES(14,'2027-01-04T15:25:36+00:00','objective','{"minimize": ["barrier"]}');
INSERT INTO "settings" VALUES(15,'2027-01-04T15:25:36+00:00','budget','{"evaluations": 40}');
INSERT INTO "settings" VALUES(16,'2027-01-04T15:25:36+00:00','loop','{}');
INSERT INTO "settings" VALUES(17,'2027-01-04T15:25:36+00:00','model','{}');
INSERT INTO "settings" VALUES(18,'2027-01-04T15:25:36+00:00','dispatch','{"workers": 1}');
INSERT INTO "settings" VALUES(19,'2027-01-04T16:36:56+00:00','dispatch','{}');
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX attempts_by_pick ON attempts (pick);
CREATE INDEX running_attempts ON attempts (state) WHERE state = 'running'
;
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
PRAGMA user_version = 2;
