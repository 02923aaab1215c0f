-- From format 3 to 4, the part for naming. All of it can be made again from the rest of the record.
CREATE TABLE embeddings (  -- of the thumbnails
    deployment INTEGER PRIMARY KEY REFERENCES deployments ON DELETE CASCADE,
    model TEXT NOT NULL,  -- the checksum of the graph that made them
    tracks BLOB NOT NULL,  -- their numbers, rising, as little-endian 32-bit integers
    vectors BLOB NOT NULL  -- a row for each track, as signed bytes
);
CREATE TABLE track_summaries (  -- the tracks as the review left them, so that naming need load no detections
    deployment INTEGER PRIMARY KEY REFERENCES deployments ON DELETE CASCADE,
    version INTEGER NOT NULL,  -- of the review that it was made from
    summary BLOB NOT NULL
);
