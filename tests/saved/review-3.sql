PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
CREATE TABLE actions (  -- a person's review. No row is ever deleted, even when its deployment is analysed again
    id INTEGER PRIMARY KEY,
    deployment TEXT NOT NULL,
    footage TEXT NOT NULL,  -- the fingerprint of the deployment's first file
    action TEXT NOT NULL,  -- JSON
    made_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    undone INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "actions" VALUES(1,'GX010001','f3b128ce04fc5831073f895ebcfaeb9eba9e6450f81ea954aedddf9db740d022','{"kind": "reject", "fish": [[2.0, 132.0, 30.0, 164.0, 54.0], [2.5, 132.0, 30.0, 164.0, 54.0]]}','2027-01-06 06:39:02',0);
INSERT INTO "actions" VALUES(2,'GX010001','f3b128ce04fc5831073f895ebcfaeb9eba9e6450f81ea954aedddf9db740d022','{"kind": "split", "fish": [[3.0, 20.0, 30.0, 52.0, 54.0]]}','2027-01-06 06:39:02',0);
INSERT INTO "actions" VALUES(3,'GX010001','f3b128ce04fc5831073f895ebcfaeb9eba9e6450f81ea954aedddf9db740d022','{"kind": "rename", "fish": [[1.0, 76.0, 30.0, 108.0, 54.0], [2.0, 76.0, 30.0, 108.0, 54.0], [2.5, 76.0, 30.0, 108.0, 54.0]], "taxon": "cod"}','2027-01-06 06:39:02',0);
INSERT INTO "actions" VALUES(4,'GX010001','f3b128ce04fc5831073f895ebcfaeb9eba9e6450f81ea954aedddf9db740d022','{"kind": "scale", "value": 2.0}','2027-01-06 06:39:02',0);
INSERT INTO "actions" VALUES(5,'GX010001','f3b128ce04fc5831073f895ebcfaeb9eba9e6450f81ea954aedddf9db740d022','{"kind": "length", "fish": [[1.5, 76.0, 30.0, 108.0, 54.0]], "points": [0.0, 0.0, 30.0, 0.0]}','2027-01-06 06:39:02',0);
INSERT INTO "actions" VALUES(6,'GX010001','f3b128ce04fc5831073f895ebcfaeb9eba9e6450f81ea954aedddf9db740d022','{"kind": "window", "value": [0.5, 4.0]}','2027-01-06 06:39:02',0);
INSERT INTO "actions" VALUES(7,'GX010001','f3b128ce04fc5831073f895ebcfaeb9eba9e6450f81ea954aedddf9db740d022','{"kind": "interval", "start_s": 1.0, "end_s": 3.0, "behaviour": "feeding"}','2027-01-06 06:39:02',0);
INSERT INTO "actions" VALUES(8,'GX010001','f3b128ce04fc5831073f895ebcfaeb9eba9e6450f81ea954aedddf9db740d022','{"kind": "ignore", "value": [[300.0, 0.0, 320.0, 20.0]]}','2027-01-06 06:39:02',0);
INSERT INTO "actions" VALUES(9,'GX010001','f3b128ce04fc5831073f895ebcfaeb9eba9e6450f81ea954aedddf9db740d022','{"kind": "rename", "fish": [[2.0, 132.0, 30.0, 164.0, 54.0], [2.5, 132.0, 30.0, 164.0, 54.0]], "taxon": "ling"}','2027-01-06 06:39:02',0);
INSERT INTO "actions" VALUES(10,'GX010001','f3b128ce04fc5831073f895ebcfaeb9eba9e6450f81ea954aedddf9db740d022','{"kind": "frame", "time_s": 2.5, "boxes": [[20.0, 30.0, 52.0, 54.0], [76.0, 30.0, 108.0, 54.0], [200.0, 100.0, 240.0, 130.0]], "taxa": ["fish", "cod", "cod"], "confirmed": true}','2027-01-06 06:39:02',0);
INSERT INTO "actions" VALUES(11,'GX010001','f3b128ce04fc5831073f895ebcfaeb9eba9e6450f81ea954aedddf9db740d022','{"kind": "rename", "fish": [[1.0, 76.0, 30.0, 108.0, 54.0], [2.0, 76.0, 30.0, 108.0, 54.0], [2.5, 76.0, 30.0, 108.0, 54.0]], "taxon": "cod"}','2027-01-06 06:39:02',0);
INSERT INTO "actions" VALUES(12,'GX010001','f3b128ce04fc5831073f895ebcfaeb9eba9e6450f81ea954aedddf9db740d022','{"kind": "reject", "fish": [[0.0, 20.0, 30.0, 52.0, 54.0], [1.5, 20.0, 30.0, 52.0, 54.0], [2.5, 20.0, 30.0, 52.0, 54.0]]}','2027-01-06 06:39:02',1);
CREATE TABLE checkpoints (
    deployment INTEGER NOT NULL REFERENCES unfinished ON DELETE CASCADE,
    state BLOB NOT NULL
);
CREATE TABLE deployments (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,
    start_s REAL NOT NULL,
    duration_s REAL,
    analysed_s REAL NOT NULL,
    metadata TEXT NOT NULL  -- JSON
);
INSERT INTO "deployments" VALUES(1,'GX010001','complete',0.0,NULL,4.0,'{}');
CREATE TABLE detections (
    deployment INTEGER NOT NULL REFERENCES deployments ON DELETE CASCADE,
    sample INTEGER NOT NULL,
    track INTEGER NOT NULL,
    "left" REAL NOT NULL,
    top REAL NOT NULL,
    "right" REAL NOT NULL,
    bottom REAL NOT NULL,
    score REAL NOT NULL,
    taxon INTEGER NOT NULL,  -- a position in the settings' list of taxa
    counted INTEGER NOT NULL,
    PRIMARY KEY (deployment, sample, track)
) WITHOUT ROWID;
INSERT INTO "detections" VALUES(1,0,1,20.0,30.0,52.0,54.0,0.9,0,1);
INSERT INTO "detections" VALUES(1,1,1,20.0,30.0,52.0,54.0,0.9,0,1);
INSERT INTO "detections" VALUES(1,2,1,20.0,30.0,52.0,54.0,0.9,0,1);
INSERT INTO "detections" VALUES(1,2,2,76.0,30.0,108.0,54.0,0.75,0,1);
INSERT INTO "detections" VALUES(1,3,1,20.0,30.0,52.0,54.0,0.9,0,1);
INSERT INTO "detections" VALUES(1,3,2,76.0,30.0,108.0,54.0,0.9,0,1);
INSERT INTO "detections" VALUES(1,4,1,20.0,30.0,52.0,54.0,0.9,0,1);
INSERT INTO "detections" VALUES(1,4,2,76.0,30.0,108.0,54.0,0.9,0,1);
INSERT INTO "detections" VALUES(1,4,3,132.0,30.0,164.0,54.0,0.75,0,1);
INSERT INTO "detections" VALUES(1,5,1,20.0,30.0,52.0,54.0,0.9,0,1);
INSERT INTO "detections" VALUES(1,5,2,76.0,30.0,108.0,54.0,0.75,0,1);
INSERT INTO "detections" VALUES(1,5,3,132.0,30.0,164.0,54.0,0.75,0,1);
INSERT INTO "detections" VALUES(1,6,1,20.0,30.0,52.0,54.0,0.9,0,1);
INSERT INTO "detections" VALUES(1,7,1,20.0,30.0,52.0,54.0,0.9,0,1);
CREATE TABLE events (
    deployment INTEGER NOT NULL REFERENCES deployments ON DELETE CASCADE,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    behaviour TEXT NOT NULL,
    score REAL NOT NULL,
    jpeg BLOB
);
CREATE TABLE files (
    deployment INTEGER NOT NULL REFERENCES deployments ON DELETE CASCADE,
    part INTEGER NOT NULL,
    path BLOB NOT NULL,  -- bytes, because a file's name need not be valid text
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (deployment, part)
);
INSERT INTO "files" VALUES(1,0,X'2F746D702F63617264332F47583031303030312E4D5034','GX010001.MP4','f3b128ce04fc5831073f895ebcfaeb9eba9e6450f81ea954aedddf9db740d022');
INSERT INTO "files" VALUES(1,1,X'2F746D702F63617264332F47583032303030312E4D5034','GX020001.MP4','0bcd662db44170d055339826fa558ca8b4d952d1b12650fdb75201604593e9e1');
CREATE TABLE flows (
    deployment INTEGER PRIMARY KEY REFERENCES deployments ON DELETE CASCADE,
    measures BLOB NOT NULL  -- for each sample, the fields of Flow, as little-endian 32-bit floats
);
INSERT INTO "flows" VALUES(1,X'0000C07F0000C07F0000C07F0000C07F0000C07F0000C07F0000C07F00000000000000000000000000000000000000000000003F000000000B161F3AE09B573D54FE8E3C3A658E3CCF31693F9833473F7739A63E00000000000000000000000000000000000000000000003F000000003BB2853924E05B3D4BCB0D3C6E980D3C7BD8EB3E57A2433F94051A3F00000000000000000000000000000000000000000000003F00000000650FF13BBBDCDE3DD94BFA3DD94BFA3DC3F5273F815E3C3FE6A4533F00000000000000000000000000000000000000000000003F00000000');
CREATE TABLE names (  -- what the species model made of each counted track
    deployment INTEGER NOT NULL REFERENCES deployments ON DELETE CASCADE,
    track INTEGER NOT NULL,
    taxon TEXT NOT NULL,
    score REAL NOT NULL,
    best_guess TEXT NOT NULL,
    PRIMARY KEY (deployment, track)
) WITHOUT ROWID;
CREATE TABLE outlines (
    deployment INTEGER NOT NULL REFERENCES deployments ON DELETE CASCADE,
    sample INTEGER NOT NULL,
    track INTEGER NOT NULL,
    points BLOB NOT NULL,  -- pairs of x and y, as little-endian 32-bit floats
    PRIMARY KEY (deployment, sample, track)
);
CREATE TABLE outputs (  -- the tables as we wrote them, to notice a user's edits
    name TEXT PRIMARY KEY,
    sha256 TEXT NOT NULL
);
CREATE TABLE pictures (
    deployment INTEGER NOT NULL REFERENCES deployments ON DELETE CASCADE,
    sample INTEGER NOT NULL,
    jpeg BLOB NOT NULL,
    PRIMARY KEY (deployment, sample)
);
CREATE TABLE portraits (
    deployment INTEGER NOT NULL REFERENCES deployments ON DELETE CASCADE,
    track INTEGER NOT NULL,
    jpeg BLOB NOT NULL,
    PRIMARY KEY (deployment, track)
);
CREATE TABLE problems (  -- a row with times is a gap
    deployment INTEGER NOT NULL REFERENCES deployments ON DELETE CASCADE,
    file TEXT NOT NULL,
    cause TEXT NOT NULL,
    start_s REAL,
    end_s REAL
);
CREATE TABLE run (
    settings TEXT NOT NULL  -- JSON; one row, which holds for every deployment
);
INSERT INTO "run" VALUES('{"detector": "squares", "detector_checksum": "0000000000000000000000000000000000000000000000000000000000000000", "taxa": ["fish"], "rate": 2.0, "min_score": 0.5, "version": "0.1.0", "device": "squares (exact) on CPU", "species": null, "behaviour": null, "live": false, "line": null, "pixels_per_cm": null, "relations": [], "scout": null, "skim": false}');
CREATE TABLE samples (  -- every frame that the detector saw, with or without fish
    deployment INTEGER NOT NULL REFERENCES deployments ON DELETE CASCADE,
    sample INTEGER NOT NULL,
    part INTEGER NOT NULL,
    frame INTEGER NOT NULL,
    file_time_s REAL NOT NULL,
    time_s REAL NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    PRIMARY KEY (deployment, sample)
) WITHOUT ROWID;
INSERT INTO "samples" VALUES(1,0,0,0,0.0,0.0,320,180);
INSERT INTO "samples" VALUES(1,1,0,5,0.5,0.5,320,180);
INSERT INTO "samples" VALUES(1,2,0,10,1.0,1.0,320,180);
INSERT INTO "samples" VALUES(1,3,0,15,1.5,1.5,320,180);
INSERT INTO "samples" VALUES(1,4,1,0,0.0,2.0,320,180);
INSERT INTO "samples" VALUES(1,5,1,5,0.5,2.5,320,180);
INSERT INTO "samples" VALUES(1,6,1,10,1.0,3.0,320,180);
INSERT INTO "samples" VALUES(1,7,1,15,1.5,3.5,320,180);
CREATE TABLE unfinished (  -- deployments that a run has set out to analyse
    id INTEGER PRIMARY KEY,  -- the one that each will have, so that their order is not that of finishing
    name TEXT NOT NULL UNIQUE,
    basis TEXT NOT NULL  -- a checksum of all that its checkpoints depend on
);
CREATE INDEX problems_by_deployment ON problems (deployment);
CREATE INDEX events_by_deployment ON events (deployment);
CREATE INDEX actions_by_footage ON actions (footage);
CREATE VIEW reviews AS  -- an action follows its footage, if the deployment that it was made in has gone
SELECT actions.id, deployments.name, action, undone FROM deployments
JOIN files ON files.deployment = deployments.id AND part = 0
JOIN actions ON footage = fingerprint AND (
    actions.deployment = deployments.name
    OR (footage != '' AND actions.deployment NOT IN (SELECT name FROM deployments))
);
CREATE INDEX checkpoints_by_deployment ON checkpoints (deployment);
COMMIT;
PRAGMA application_id = 1397247820;
PRAGMA user_version = 3;
