-- From format 4 to 5, the part for footage: the right camera, clock times, and how each window was set.
CREATE TABLE right_files (  -- of a stereo pair's right camera, in which fish are measured but not counted
    deployment INTEGER NOT NULL REFERENCES deployments ON DELETE CASCADE,
    part INTEGER NOT NULL,
    path BLOB NOT NULL,
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    size INTEGER NOT NULL,
    head TEXT NOT NULL,
    frame_interval_s REAL,
    start_time TEXT NOT NULL,
    time_source TEXT NOT NULL,
    PRIMARY KEY (deployment, part)
);
CREATE TABLE window_pictures (  -- the camera's view on either side of touchdown and the haul
    deployment INTEGER NOT NULL REFERENCES deployments ON DELETE CASCADE,
    time_s REAL NOT NULL,
    caption TEXT NOT NULL,
    jpeg BLOB NOT NULL
);
CREATE INDEX window_pictures_by_deployment ON window_pictures (deployment);

ALTER TABLE files ADD start_time TEXT NOT NULL DEFAULT '';  -- ISO 8601; empty if it is not known
ALTER TABLE files ADD time_source TEXT NOT NULL DEFAULT '';

ALTER TABLE deployments ADD rig TEXT NOT NULL DEFAULT 'null';  -- JSON: the stereo calibration
ALTER TABLE deployments ADD requested_start_s REAL;  -- from the options or the sheet; NULL if none was given
ALTER TABLE deployments ADD requested_duration_s REAL;
ALTER TABLE deployments ADD touchdown_s REAL;  -- NULL if none was found, or none was looked for
ALTER TABLE deployments ADD haul_s REAL;
ALTER TABLE deployments ADD window_moved INTEGER NOT NULL DEFAULT 0;
UPDATE deployments SET requested_start_s = nullif(start_s, 0), requested_duration_s = duration_s;
UPDATE unfinished SET description = json_set(description, '$.requested', json_array(
    nullif(json_extract(description, '$.start_s'), 0), json_extract(description, '$.duration_s')
));
