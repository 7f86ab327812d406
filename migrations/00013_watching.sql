-- +goose Up
-- Work that is to be done at some time, by one worker. A chore whose subject has gone is dropped when it is next due.
CREATE TABLE chores (
    kind       TEXT NOT NULL,
    subject    TEXT NOT NULL,
    due_at     BIGINT NOT NULL,
    claim      TEXT NOT NULL DEFAULT '',  -- only the worker that has it may write
    busy_until BIGINT NOT NULL DEFAULT 0, -- 0 unless it is claimed
    attempts   BIGINT NOT NULL DEFAULT 0, -- claims since one last ended in good order
    PRIMARY KEY (kind, subject)
);
INSERT INTO chores (kind, subject, due_at) SELECT 'overview', id, 0 FROM jobs WHERE follow;

CREATE TABLE sources (
    dataset_id   TEXT PRIMARY KEY REFERENCES datasets ON DELETE CASCADE,
    spec         TEXT NOT NULL, -- JSON
    header       TEXT NOT NULL, -- a secret
    edition      TEXT NOT NULL, -- new with each change by a user, which voids a fetch that is under way
    seen         TEXT NOT NULL, -- JSON: what tells the files that have been dealt with
    tried_at     BIGINT NOT NULL DEFAULT 0,
    succeeded_at BIGINT NOT NULL DEFAULT 0,
    failures     BIGINT NOT NULL DEFAULT 0, -- in a row
    error        TEXT NOT NULL DEFAULT '',
    held         TEXT NOT NULL DEFAULT 'null', -- JSON: why a file waits
    held_content BYTEA,
    created_at   BIGINT NOT NULL
);

CREATE TABLE alerts (
    id         TEXT PRIMARY KEY,
    job_id     TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    rule       TEXT NOT NULL, -- JSON
    secret     TEXT NOT NULL, -- that its webhooks are signed with
    state      TEXT NOT NULL,
    since      BIGINT NOT NULL,
    firing     TEXT NOT NULL DEFAULT '[]', -- JSON
    problem    TEXT NOT NULL DEFAULT '',
    seen_steps BIGINT NOT NULL DEFAULT 0, -- of the data, when it was last judged
    created_at BIGINT NOT NULL
);
CREATE INDEX alerts_by_job ON alerts (job_id);

-- The messages that are still to be delivered.
CREATE TABLE messages (
    alert_id   TEXT NOT NULL REFERENCES alerts ON DELETE CASCADE,
    seq        BIGINT NOT NULL,
    id         TEXT NOT NULL,
    channel    TEXT NOT NULL,
    body       TEXT NOT NULL, -- JSON
    attempts   BIGINT NOT NULL DEFAULT 0,
    error      TEXT NOT NULL DEFAULT '',
    created_at BIGINT NOT NULL,
    PRIMARY KEY (alert_id, seq)
);

CREATE TABLE tokens (
    id         TEXT PRIMARY KEY,
    hash       TEXT NOT NULL UNIQUE, -- SHA-256; the token itself is not kept
    name       TEXT NOT NULL,
    scope      TEXT NOT NULL,
    job_id     TEXT REFERENCES jobs ON DELETE CASCADE,
    dataset_id TEXT REFERENCES datasets ON DELETE CASCADE,
    created_at BIGINT NOT NULL
);
