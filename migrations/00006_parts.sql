-- +goose Up
-- What an upload adds to its dataset when that is read in one way, with all that was decided in reading it.
-- One that is missing is read from the upload when it is first needed, and then stays as it is.
CREATE TABLE parts (
    dataset_id TEXT NOT NULL REFERENCES datasets ON DELETE CASCADE,
    way        TEXT NOT NULL, -- a hash of the reading options
    version    BIGINT NOT NULL,
    content    BYTEA NOT NULL,
    PRIMARY KEY (dataset_id, way, version)
);
