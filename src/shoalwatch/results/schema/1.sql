-- Format 1 of the record. Each later file leads to the next format.
CREATE TABLE run (
    settings TEXT NOT NULL  -- JSON; one row, which holds for every deployment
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
CREATE TABLE files (
    deployment INTEGER NOT NULL REFERENCES deployments ON DELETE CASCADE,
    part INTEGER NOT NULL,
    path BLOB NOT NULL,  -- bytes, because a file's name need not be valid text
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (deployment, part)
);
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
CREATE TABLE problems (  -- a row with times is a gap
    deployment INTEGER NOT NULL REFERENCES deployments ON DELETE CASCADE,
    file TEXT NOT NULL,
    cause TEXT NOT NULL,
    start_s REAL,
    end_s REAL
);
CREATE INDEX problems_by_deployment ON problems (deployment);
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
CREATE TABLE outputs (  -- the tables as we wrote them, to notice a user's edits
    name TEXT PRIMARY KEY,
    sha256 TEXT NOT NULL
);
