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
CREATE TABLE actions (  -- a person's review. No row is ever deleted, even when its deployment is analysed again
    id INTEGER PRIMARY KEY,
    deployment TEXT NOT NULL,
    footage TEXT NOT NULL,  -- the fingerprint of the deployment's first file
    action TEXT NOT NULL,  -- JSON
    made_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX actions_by_footage ON actions (footage);
CREATE VIEW reviews AS  -- an action follows its footage, if the deployment that it was made in has gone
SELECT actions.id, deployments.name, action, undone FROM deployments
JOIN files ON files.deployment = deployments.id AND part = 0
JOIN actions ON footage = fingerprint AND (
    actions.deployment = deployments.name
    OR (footage != '' AND actions.deployment NOT IN (SELECT name FROM deployments))
);
