-- +goose Up
-- Times are Unix milliseconds. Ids begin with the time, so their order is that of creation.

CREATE TABLE secrets (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE datasets (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    options    TEXT NOT NULL,   -- JSON reading options
    version    BIGINT NOT NULL, -- of the newest upload
    summary    TEXT NOT NULL,   -- JSON: how that version was read
    created_at BIGINT NOT NULL
);

-- A version is its parent's rows and then its own. One with no content only rolls back to its parent.
CREATE TABLE uploads (
    dataset_id TEXT NOT NULL REFERENCES datasets ON DELETE CASCADE,
    version    BIGINT NOT NULL,
    parent     BIGINT NOT NULL, -- 0 for the first
    options    TEXT NOT NULL, -- JSON reading options for this upload alone
    created_at BIGINT NOT NULL,
    content    BYTEA NOT NULL,
    PRIMARY KEY (dataset_id, version)
);

CREATE TABLE jobs (
    id              TEXT PRIMARY KEY,
    dataset_id      TEXT NOT NULL REFERENCES datasets,
    dataset_version BIGINT NOT NULL,
    settings        TEXT NOT NULL, -- JSON, with every automatic value filled in
    notes           TEXT NOT NULL, -- a JSON list
    follow          BOOLEAN NOT NULL,
    state           TEXT NOT NULL,
    error           TEXT NOT NULL DEFAULT '',
    episode         BIGINT NOT NULL DEFAULT 0,
    episodes        BIGINT NOT NULL,
    episode_millis  BIGINT NOT NULL DEFAULT 0, -- a running mean, for the time left
    last_seq        BIGINT NOT NULL DEFAULT 0, -- of its events
    ticket          BIGINT NOT NULL DEFAULT 0, -- the one row of river_job that may run it
    fence           BIGINT NOT NULL DEFAULT 0, -- rises with each lease; only the newest may write
    lease_until     BIGINT NOT NULL DEFAULT 0,
    attempts        BIGINT NOT NULL DEFAULT 0, -- begun since it last got further or was let go in good order
    episode_cost    BIGINT NOT NULL, -- estimated, in milliseconds of one core
    idempotency_key TEXT UNIQUE,
    request_hash    TEXT NOT NULL,
    created_at      BIGINT NOT NULL
);
CREATE INDEX jobs_by_dataset ON jobs (dataset_id);
CREATE INDEX jobs_by_state ON jobs (state);

CREATE TABLE events (
    job_id     TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    seq        BIGINT NOT NULL,
    repeat_key TEXT,          -- an event whose key is already there is not added again
    body       TEXT NOT NULL, -- JSON, as it is sent
    PRIMARY KEY (job_id, seq),
    UNIQUE (job_id, repeat_key)
);

CREATE TABLE checkpoints (
    job_id     TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    episode    BIGINT NOT NULL,
    input_hash TEXT NOT NULL,
    content    BYTEA NOT NULL,
    PRIMARY KEY (job_id, episode)
);

CREATE TABLE results (
    job_id  TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    part    TEXT NOT NULL,
    episode BIGINT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (job_id, part, episode)
);

-- The forecasts that a following job has issued. Unlike results, they are never redone.
CREATE TABLE issues (
    job_id          TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    seq             BIGINT NOT NULL,
    dataset_version BIGINT NOT NULL,
    content         BYTEA NOT NULL,
    PRIMARY KEY (job_id, seq)
);

CREATE TABLE experiments (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    spec       TEXT NOT NULL, -- JSON
    created_at BIGINT NOT NULL
);

CREATE TABLE experiment_jobs (
    job_id        TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    experiment_id TEXT NOT NULL REFERENCES experiments,
    place         BIGINT NOT NULL
);
CREATE INDEX experiment_jobs_in_order ON experiment_jobs (experiment_id, place);
