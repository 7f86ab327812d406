package store

import "context"

// OverviewVersion is the version of its dataset that a job's stored overview is of, or 0 if it has none.
func (s *Store) OverviewVersion(ctx context.Context, job string) (int, error) {
	return single[int](s.read(ctx).row(`SELECT coalesce(max(dataset_version), 0) FROM overviews WHERE job_id = $1`, job))
}

// Overview returns a job's stored one.
func (s *Store) Overview(ctx context.Context, job string) ([]byte, error) {
	content, err := single[[]byte](s.read(ctx).row(`SELECT content FROM overviews WHERE job_id = $1`, job))
	return content, orNotFound(err, "job", job)
}

// SaveOverview replaces one of an earlier version.
func (s *Store) SaveOverview(ctx context.Context, job string, version int, content []byte) error {
	return s.write(ctx, func(tx session) error {
		if _, err := tx.lockedJob(job); err != nil {
			return err
		}
		_, err := tx.exec(`INSERT INTO overviews (job_id, dataset_version, content) VALUES ($1, $2, $3)
			ON CONFLICT (job_id) DO UPDATE SET dataset_version = $2, content = $3 WHERE overviews.dataset_version < $2`,
			job, version, content)
		return err
	})
}
