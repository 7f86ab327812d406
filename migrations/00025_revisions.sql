-- +goose Up
ALTER TABLE jobs ADD COLUMN revision INTEGER NOT NULL DEFAULT 0; -- how often its attachment has been replaced
