package store

import (
	"context"
	"time"
)

// Dropped counts what a pruning has dropped of one kind, or would.
type Dropped struct {
	Count int   `json:"count"`
	Bytes int64 `json:"bytes"`
}

// Pruning drops what was stored before some time.
type Pruning struct {
	Before time.Time
	DryRun bool
}

// isOldInForce takes the arguments of lineage, and the time as $3.
const isOldInForce = `(created_at < $3 AND version IN (` + lineage + `SELECT version FROM lineage))`

// oldUploads spares the first, which has the schema; those that are undone, whose parts may not be stored; and any that
// one which stays is packed against.
const oldUploads = `dataset_id = $1 AND version > 1 AND length(content) > 0 AND ` + isOldInForce + `
	AND version NOT IN (SELECT base FROM uploads WHERE dataset_id = $1 AND NOT ` + isOldInForce + `)`

// PruneUploads drops the files that make up a version of a dataset. Their parts and their places in its history stay.
func (s *Store) PruneUploads(ctx context.Context, dataset string, version int, p Pruning) (Dropped, error) {
	const drop = `UPDATE uploads SET file_bytes = ` + fileBytes + `, content = substr(content, 1, 0), base = 0`
	lock := func(tx session) error { return tx.lock("datasets", dataset, forUpdate) }
	return s.prune(ctx, p, lock, "uploads", drop, oldUploads, dataset, version)
}

// isOld takes a row of a job that has no time of its own to be as young as the job, and as a version of its dataset.
func isOld(table, version string) string {
	return `created_at < $1 AND (created_at > 0 OR EXISTS (SELECT 1 FROM jobs j
		LEFT JOIN uploads u ON u.dataset_id = j.dataset_id AND u.version = ` + version + `
		WHERE j.id = ` + table + `.job_id AND j.created_at < $1 AND coalesce(u.created_at, 0) < $1))`
}

func noLock(session) error { return nil }

// PruneCheckpoints spares each job's last three, which it goes on from.
func (s *Store) PruneCheckpoints(ctx context.Context, p Pruning) (Dropped, error) {
	condition := isOld("checkpoints", "j.dataset_version") +
		` AND episode <= (SELECT episode FROM jobs WHERE id = checkpoints.job_id) - 3`
	return s.prune(ctx, p, noLock, "checkpoints", `DELETE FROM checkpoints`, condition)
}

// PruneIssues spares each job's newest.
func (s *Store) PruneIssues(ctx context.Context, p Pruning) (Dropped, error) {
	condition := isOld("issues", "issues.dataset_version") +
		` AND seq < (SELECT max(seq) FROM issues newest WHERE newest.job_id = issues.job_id)`
	return s.prune(ctx, p, noLock, "issues", `DELETE FROM issues`, condition)
}

// prune applies a statement to the rows of a table that meet a condition. The pruning's time is its last argument.
func (s *Store) prune(
	ctx context.Context, p Pruning, lock func(session) error, table, statement, condition string, args ...any,
) (dropped Dropped, err error) {
	args = append(args, p.Before.UnixMilli())
	count := func(tx session) error {
		return tx.row(`SELECT count(*), CAST(coalesce(sum(length(content)), 0) AS BIGINT) FROM `+table+` WHERE `+
			condition, args...).Scan(&dropped.Count, &dropped.Bytes)
	}
	if err := count(s.read(ctx)); err != nil || p.DryRun || dropped.Count == 0 {
		return dropped, err
	}
	err = s.remove(ctx, func(tx session) error {
		if err := lock(tx); err != nil {
			return err
		}
		if err := count(tx); err != nil {
			return err
		}
		_, err := tx.exec(statement+` WHERE `+condition, args...)
		return err
	})
	return dropped, err
}
