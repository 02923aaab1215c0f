-- From format 2 to 3. It only adds tables.
CREATE TABLE unfinished (  -- deployments that a run has set out to analyse
    id INTEGER PRIMARY KEY,  -- the one that each will have, so that their order is not that of finishing
    name TEXT NOT NULL UNIQUE,
    basis TEXT NOT NULL  -- a checksum of all that its checkpoints depend on
);
CREATE TABLE checkpoints (
    deployment INTEGER NOT NULL REFERENCES unfinished ON DELETE CASCADE,
    state BLOB NOT NULL
);
CREATE INDEX checkpoints_by_deployment ON checkpoints (deployment);
