-- +goose Up
-- An upload with file_bytes is packed, or has been dropped if it has no content. One without is stored as it came.
ALTER TABLE uploads ADD COLUMN file_bytes BIGINT;
ALTER TABLE uploads ADD COLUMN base BIGINT NOT NULL DEFAULT 0; -- the version whose file it is packed against, or 0
ALTER TABLE uploads ADD COLUMN made_by TEXT NOT NULL DEFAULT '';
ALTER TABLE uploads ADD COLUMN token_name TEXT NOT NULL DEFAULT '';

-- These are 0 in rows that were stored before they were kept.
ALTER TABLE checkpoints ADD COLUMN created_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE issues ADD COLUMN created_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX issues_by_version ON issues (job_id, dataset_version, seq);

ALTER TABLE jobs ADD COLUMN replays BIGINT NOT NULL DEFAULT 0; -- how often it has gone back before its newest episode
ALTER TABLE background_tasks ADD COLUMN host TEXT NOT NULL DEFAULT ''; -- the one that it last talked to
