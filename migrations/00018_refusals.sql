-- +goose Up
-- The newest failure of each channel of an alert. The channel's next delivery deletes it.
CREATE TABLE refusals (
    alert_id   TEXT NOT NULL REFERENCES alerts ON DELETE CASCADE,
    channel    TEXT NOT NULL,
    error      TEXT NOT NULL,
    not_before BIGINT NOT NULL, -- until when the receiver has asked to be left alone
    PRIMARY KEY (alert_id, channel)
);
INSERT INTO refusals SELECT alert_id, channel, max(error), 0 FROM messages
    WHERE channel = 'webhook' AND error <> '' GROUP BY alert_id, channel;
ALTER TABLE messages DROP COLUMN error;

ALTER TABLE alerts DROP COLUMN problem;
ALTER TABLE alerts ADD COLUMN obstacles TEXT NOT NULL DEFAULT '[]'; -- JSON: what keeps it from being judged
ALTER TABLE alerts RENAME COLUMN seen_steps TO seen_version; -- of the dataset, when it was last judged
UPDATE alerts SET seen_version = coalesce((SELECT dataset_version FROM overviews WHERE job_id = alerts.job_id), 0);
DELETE FROM chores WHERE kind = 'judge';
INSERT INTO chores (kind, subject, due_at) SELECT 'judge', id, 0 FROM alerts;

ALTER TABLE sources ADD COLUMN gone BOOLEAN NOT NULL DEFAULT FALSE; -- its publisher has answered with a 410
ALTER TABLE sources ADD COLUMN omits_line_end BOOLEAN NOT NULL DEFAULT FALSE; -- its last whole file did
ALTER TABLE sources ADD COLUMN passed_over TEXT NOT NULL DEFAULT ''; -- why the file that it still has was refused

-- A hash of the server's token under which it was made. The next server to start adopts those that have none.
ALTER TABLE tokens ADD COLUMN issuer TEXT NOT NULL DEFAULT '';
