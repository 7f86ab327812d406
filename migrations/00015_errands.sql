-- +goose Up
-- Both tables only save time, and may be emptied at any moment.

-- The workers that run no job, and so could help with another's.
CREATE TABLE helpers (
    id         TEXT PRIMARY KEY,
    queue      TEXT NOT NULL,  -- shared by the workers that would compute the same bytes
    idle_until BIGINT NOT NULL
);

-- Parts of a job's current episode that its worker has offered to the helpers.
CREATE TABLE errands (
    id              TEXT PRIMARY KEY,
    job_id          TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    dataset_version BIGINT NOT NULL,
    ticket          BIGINT NOT NULL,
    is_taken        BOOLEAN NOT NULL DEFAULT FALSE,
    brief           BYTEA,     -- until it is done
    outcome         BYTEA      -- from then on
);
CREATE INDEX errands_of_jobs ON errands (job_id);
