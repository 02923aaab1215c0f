-- From format 1 to 2. It only adds tables.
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
CREATE TABLE flows (
    deployment INTEGER PRIMARY KEY REFERENCES deployments ON DELETE CASCADE,
    measures BLOB NOT NULL  -- for each sample, the fields of Flow, as little-endian 32-bit floats
);
CREATE TABLE events (
    deployment INTEGER NOT NULL REFERENCES deployments ON DELETE CASCADE,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    behaviour TEXT NOT NULL,
    score REAL NOT NULL,
    jpeg BLOB
);
CREATE INDEX events_by_deployment ON events (deployment);
