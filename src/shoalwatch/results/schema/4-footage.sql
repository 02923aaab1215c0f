-- From format 3 to 4, the part for footage: what it is, where it lies on the clock, and how much was seen.
CREATE TABLE campaign (
    id TEXT NOT NULL  -- one row: 32 random hexadecimal digits, from which exports make their identifiers
);
INSERT INTO campaign VALUES (lower(hex(randomblob(16))));
CREATE TABLE skipped (  -- inputs that are in no deployment
    path BLOB PRIMARY KEY,
    deployment TEXT NOT NULL,
    file TEXT NOT NULL,
    cause TEXT NOT NULL
);

CREATE TABLE second_camera (  -- files that show the fish of other files, and are not counted
    fingerprint TEXT PRIMARY KEY
);

UPDATE run SET settings = json_remove(
    json_set(settings, '$.fast_detector', json(json_extract(settings, '$.scout'))), '$.scout'
);

ALTER TABLE deployments ADD damaged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE deployments ADD migrated INTEGER NOT NULL DEFAULT 0;  -- it was analysed in an earlier format
ALTER TABLE deployments ADD from_sheet INTEGER NOT NULL DEFAULT 0;
ALTER TABLE deployments ADD excluded INTEGER NOT NULL DEFAULT 0;
DELETE FROM unfinished;  -- no checkpoint holds across an upgrade
ALTER TABLE unfinished ADD excluded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE unfinished ADD description TEXT NOT NULL DEFAULT '';  -- JSON: its files, window and metadata
ALTER TABLE unfinished RENAME basis TO signature;
UPDATE deployments SET
    migrated = 1,
    damaged = status != 'complete' AND NOT (SELECT coalesce(json_extract(settings, '$.live'), 0) FROM run),
    from_sheet = metadata != '{}' OR NOT EXISTS (
        SELECT 1 FROM files WHERE deployment = id AND instr(files.name || '.', deployments.name || '.') = 1
    );
UPDATE deployments SET status = CASE
    WHEN analysed_s >= 0.95 * (
        analysed_s + (SELECT total(end_s - start_s) FROM problems WHERE deployment = id)
    ) THEN 'complete'
    ELSE 'partial'
END
WHERE NOT damaged AND status != 'unreadable';

ALTER TABLE files ADD size INTEGER NOT NULL DEFAULT 0;  -- in bytes; 0 if it is not known
ALTER TABLE files ADD head TEXT NOT NULL DEFAULT '';  -- a checksum of its first bytes
ALTER TABLE files ADD frame_interval_s REAL;  -- of a time-lapse
ALTER TABLE files ADD offset_s REAL;  -- where it starts on the deployment's clock; NULL if it was not read
ALTER TABLE files ADD length_s REAL;
UPDATE files SET (offset_s, length_s) = (
    SELECT round(min(time_s - file_time_s), 6), max(file_time_s) FROM samples
    WHERE samples.deployment = files.deployment AND samples.part = files.part
);
UPDATE files SET length_s = max(length_s, coalesce(  -- a video runs on past its last sample
    (SELECT next.offset_s FROM files next WHERE next.deployment = files.deployment AND next.part = files.part + 1),
    min(
        offset_s + length_s + (SELECT 1 / coalesce(json_extract(settings, '$.rate'), 5.0) FROM run),
        (SELECT start_s + analysed_s + (SELECT total(end_s - start_s) FROM problems WHERE deployment = id)
            FROM deployments WHERE id = files.deployment)
    )
) - offset_s)
WHERE (SELECT analysed_s FROM deployments WHERE id = files.deployment) > 0;

ALTER TABLE samples ADD verified INTEGER NOT NULL DEFAULT 1;  -- the main detector itself saw this frame
ALTER TABLE samples ADD crowded INTEGER NOT NULL DEFAULT 0;
-- Of a cascade's frames in video, only the fullest is known to have been seen by the main detector.
UPDATE samples SET verified = 0
WHERE (SELECT json_extract(settings, '$.fast_detector') FROM run) IS NOT NULL
    AND deployment IN (SELECT id FROM deployments WHERE analysed_s > 0);
UPDATE samples SET verified = 1 WHERE (deployment, sample) IN (
    SELECT id, coalesce(
        (SELECT sample FROM detections WHERE deployment = id AND counted
            GROUP BY sample ORDER BY count(*) DESC, sample LIMIT 1),
        0
    ) FROM deployments
);
