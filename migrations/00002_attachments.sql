-- +goose Up
-- A job's own copy of what it reads besides its dataset, so that nothing can change or delete that under it.
CREATE TABLE attachments (
    job_id  TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    content BYTEA NOT NULL
);
