-- +goose Up
-- A job's newest forecasts in small. One that is missing or out of date is made again from the job.
CREATE TABLE overviews (
    job_id          TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    dataset_version BIGINT NOT NULL,
    newest          TEXT NOT NULL,   -- the time of the newest reading, as the data has it
    arrived_at      BIGINT NOT NULL, -- when that reading was uploaded
    content         BYTEA NOT NULL
);
