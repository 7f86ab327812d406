-- +goose Up
ALTER TABLE chores RENAME TO background_tasks;
ALTER TABLE errands RENAME TO subtasks;
DROP INDEX errands_of_jobs;
CREATE INDEX subtasks_of_jobs ON subtasks (job_id);
ALTER TABLE parts RENAME COLUMN way TO read_config;
