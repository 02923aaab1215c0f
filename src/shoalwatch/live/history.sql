-- A live camera's history. Times are Unix times, and NULL is not known.

-- Only time with a picture has rows. The measures are those of activity.csv.
CREATE TABLE minutes (
    unix_s INTEGER PRIMARY KEY, seen_s REAL NOT NULL, activity REAL, fish REAL, speed REAL, height REAL,
    nearest_neighbour REAL, polarisation REAL, startles REAL
);
CREATE TABLE hours (
    unix_s INTEGER PRIMARY KEY, seen_s REAL NOT NULL, activity REAL, fish REAL, speed REAL, height REAL,
    nearest_neighbour REAL, polarisation REAL, startles REAL
);

-- When a person said that the camera had moved.
CREATE TABLE moves (unix_s REAL NOT NULL);

-- end_s is NULL while an event lasts, and equals start_s for a brief one, such as a startle.
CREATE TABLE events (
    start_s REAL NOT NULL, kind TEXT NOT NULL, end_s REAL, message TEXT NOT NULL, score REAL, clip TEXT,
    PRIMARY KEY (start_s, kind)
) WITHOUT ROWID;

CREATE TABLE crossings (
    unix_s REAL NOT NULL, direction TEXT NOT NULL, taxon TEXT NOT NULL, deployment TEXT NOT NULL
);
CREATE INDEX crossings_by_time ON crossings (unix_s);
CREATE INDEX crossings_by_deployment ON crossings (deployment);

-- The dashboard's footage, and the intervals of it that a person has marked.
CREATE TABLE recordings (start_s REAL PRIMARY KEY, end_s REAL NOT NULL, file TEXT NOT NULL);
CREATE TABLE marks (id INTEGER PRIMARY KEY, start_s REAL NOT NULL, end_s REAL NOT NULL, behaviour TEXT NOT NULL);
