-- +goose Up
ALTER TABLE uploads ADD COLUMN name TEXT NOT NULL DEFAULT ''; -- the file's own, if it is known
ALTER TABLE uploads ADD COLUMN change TEXT NOT NULL DEFAULT 'null'; -- JSON of what it changed, if it was appended
