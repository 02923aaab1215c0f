-- From format 3 to 4: each action keeps the clock on which it was made, so that it can follow its footage.
DROP VIEW reviews;
ALTER TABLE actions RENAME TO old_actions;

CREATE TABLE origins (  -- a deployment as it was when actions were made in it
    id INTEGER PRIMARY KEY,
    deployment TEXT NOT NULL
);
CREATE TABLE origin_files (
    origin INTEGER NOT NULL REFERENCES origins,
    part INTEGER NOT NULL,
    footage TEXT NOT NULL,  -- the file's fingerprint; for a live camera, the deployment's name
    start_s REAL,  -- on that deployment's clock; NULL if the file was not read
    PRIMARY KEY (origin, part)
) WITHOUT ROWID;
CREATE INDEX origin_files_by_footage ON origin_files (footage);
CREATE TABLE actions (  -- a person's review. No row is ever deleted, even when its deployment is analysed again
    id INTEGER PRIMARY KEY,
    step INTEGER NOT NULL,  -- the actions of one step are undone together
    origin INTEGER REFERENCES origins,  -- NULL for the renaming of a taxon in the whole campaign
    kind TEXT NOT NULL,
    action TEXT NOT NULL,  -- JSON
    names TEXT,  -- JSON: the taxa or the behaviour that it names
    made_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    undone INTEGER NOT NULL DEFAULT 0  -- 1: it can be redone; 2: other steps have been made since
);
CREATE INDEX actions_by_origin ON actions (origin, undone, step);
CREATE INDEX actions_by_step ON actions (undone, step);
CREATE INDEX actions_by_names ON actions (undone, kind, names, step) WHERE names IS NOT NULL;
CREATE TABLE species_list (
    key TEXT PRIMARY KEY,
    species TEXT NOT NULL  -- JSON
);
CREATE TABLE suggestions (  -- names learned from those that a person gave to other tracks
    deployment INTEGER PRIMARY KEY REFERENCES deployments ON DELETE CASCADE,
    step INTEGER NOT NULL,  -- the review's latest, when they were made
    tracks TEXT NOT NULL  -- JSON: for each name, its tracks
);
CREATE TABLE stamps (  -- tells one analysis of a deployment from the next
    deployment INTEGER PRIMARY KEY REFERENCES deployments ON DELETE CASCADE,
    stamp INTEGER NOT NULL
);
CREATE TRIGGER stamp_deployment AFTER INSERT ON deployments BEGIN
    INSERT OR REPLACE INTO stamps VALUES (NEW.id, random());
END;
CREATE TRIGGER stamp_sample AFTER UPDATE ON samples BEGIN
    UPDATE stamps SET stamp = random() WHERE deployment = NEW.deployment;
END;
CREATE TABLE published (  -- a cache: each deployment's part of the tables and the report
    deployment INTEGER PRIMARY KEY REFERENCES deployments ON DELETE CASCADE,
    basis TEXT NOT NULL,  -- a checksum of all that it depends on
    findings TEXT NOT NULL  -- JSON
);
CREATE TABLE published_texts (
    deployment INTEGER NOT NULL REFERENCES published ON DELETE CASCADE,
    file TEXT NOT NULL,
    gzipped BLOB NOT NULL,
    PRIMARY KEY (deployment, file)
);

INSERT INTO stamps SELECT id, random() FROM deployments;

-- An earlier action knew its deployment's name and first file. It held for that deployment or, if the name
-- had gone, for one that began with that file.
CREATE TEMP TABLE homes AS
SELECT row_number() OVER (ORDER BY deployment, footage) AS origin, deployment, footage, (
    SELECT id FROM deployments JOIN files ON files.deployment = id AND part = 0
    WHERE fingerprint = made.footage AND (name_kept IS NULL OR id = name_kept) AND (footage != '' OR id = name_kept)
) AS home
FROM (
    SELECT DISTINCT deployment, footage, (SELECT id FROM deployments WHERE name = deployment) AS name_kept
    FROM old_actions
) AS made;
INSERT INTO origins SELECT origin, deployment FROM homes;
INSERT INTO origin_files
SELECT origin, part,
    CASE WHEN footage = '' AND part = 0 THEN 'deployment ' || homes.deployment ELSE fingerprint END, offset_s
FROM homes JOIN files ON files.deployment = home;
INSERT INTO origin_files SELECT origin, 0, footage, 0 FROM homes WHERE home IS NULL;

-- Renaming a track also accepted it.
INSERT INTO actions
SELECT 2 * id - 1, id, origin, 'accept', json_set(json_remove(action, '$.taxon'), '$.kind', 'accept'), NULL,
    made_at, 2 * undone
FROM old_actions JOIN homes USING (deployment, footage) WHERE json_extract(action, '$.kind') = 'rename';
INSERT INTO actions
SELECT 2 * id, id, origin, json_extract(action, '$.kind'), action, CASE json_extract(action, '$.kind')
        WHEN 'rename' THEN json_array(json_extract(action, '$.taxon'))
        WHEN 'interval' THEN json_array(json_extract(action, '$.behaviour'))
        WHEN 'frame' THEN json_extract(action, '$.taxa')
    END, made_at, 2 * undone
FROM old_actions JOIN homes USING (deployment, footage);
DROP TABLE homes;
DROP TABLE old_actions;
