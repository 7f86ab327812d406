package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/prequel/prequel/engine/fault"
)

// Attachment returns nil for a job that has none.
func (s *Store) Attachment(ctx context.Context, job string) ([]byte, error) {
	content, err := single[[]byte](s.read(ctx).row(`SELECT content FROM attachments WHERE job_id = $1`, job))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return content, err
}

// ErrRevised means that a job's attachment has been replaced since the job was read.
var ErrRevised = fault.New(fault.Conflict, "the job was changed by another request meanwhile; try again")

// ReviseAttachment replaces the attachment of a job as it was read. Unless the job has been stopped, it is queued again
// if its results may depend on the change.
func (s *Store) ReviseAttachment(ctx context.Context, read Job, content []byte, changesResults bool) error {
	return s.write(ctx, func(tx session) error {
		job, err := tx.lockedJob(read.ID)
		if err != nil {
			return err
		}
		if job.Revision != read.Revision {
			return ErrRevised
		}
		_, err = tx.exec(`INSERT INTO attachments (job_id, content) VALUES ($1, $2)
			ON CONFLICT (job_id) DO UPDATE SET content = $2`, job.ID, content)
		if err != nil {
			return err
		}
		if _, err := tx.exec(`UPDATE jobs SET revision = revision + 1 WHERE id = $1`, job.ID); err != nil {
			return err
		}
		isStale := changesResults || job.WantedVersion() != read.WantedVersion()
		if !job.State.Active() && !isStale {
			return nil
		}
		if _, err := tx.exec(`UPDATE overviews SET dataset_version = 0 WHERE job_id = $1`, job.ID); err != nil {
			return err
		}
		if job.State == Cancelled || job.State == Failed {
			return nil
		}
		return s.enqueue(tx, job.ID)
	})
}
