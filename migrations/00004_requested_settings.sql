-- +goose Up
-- A job's settings without the automatic values, as JSON, for a clone to start from. Earlier jobs kept only the full ones.
ALTER TABLE jobs ADD COLUMN requested TEXT NOT NULL DEFAULT '';
UPDATE jobs SET requested = settings;
