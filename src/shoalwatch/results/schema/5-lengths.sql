-- From format 4 to 5, the part for lengths. It can be made again from the footage: a person's part is in actions.
CREATE TABLE syncs (  -- how a stereo pair's clocks relate, before any correction
    deployment INTEGER PRIMARY KEY REFERENCES deployments ON DELETE CASCADE,
    basis TEXT NOT NULL,  -- a checksum of both cameras' footage and of their calibration
    sync TEXT NOT NULL  -- JSON
);
CREATE TABLE length_proposals (
    deployment INTEGER PRIMARY KEY REFERENCES deployments ON DELETE CASCADE,
    basis TEXT NOT NULL,  -- as above
    proposals TEXT NOT NULL  -- JSON
);
