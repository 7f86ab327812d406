-- +goose Up
-- A control job has no dataset. SQLite cannot drop a NOT NULL, so the column is made anew.
DROP INDEX jobs_by_dataset;
ALTER TABLE jobs RENAME COLUMN dataset_id TO required_dataset_id;
ALTER TABLE jobs ADD COLUMN dataset_id TEXT REFERENCES datasets;
UPDATE jobs SET dataset_id = required_dataset_id;
ALTER TABLE jobs DROP COLUMN required_dataset_id;
CREATE INDEX jobs_by_dataset ON jobs (dataset_id);
