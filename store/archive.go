package store

import "context"

// Archive is a job and its stored results as of one moment. It implements report.Archive.
type Archive struct {
	Job Job
	tx  session
}

// ReadArchive calls use with an archive that is valid until use returns.
func (s *Store) ReadArchive(ctx context.Context, job string, use func(Archive) error) error {
	return transact(ctx, s.reader, func(tx session) error {
		j, err := tx.job(job)
		if err != nil {
			return err
		}
		return use(Archive{j, tx})
	})
}

// Episode is the newest finished episode.
func (a Archive) Episode() int { return a.Job.Progress.Episode }

// Checkpoint is that episode's.
func (a Archive) Checkpoint() ([]byte, error) { return a.tx.checkpoint(a.Job.ID, a.Episode()) }

func (s session) checkpoint(job string, episode int) ([]byte, error) {
	return single[[]byte](s.row(`SELECT content FROM checkpoints WHERE job_id = $1 AND episode = $2`, job, episode))
}

// Results visits one part of the episodes from first to last, in order.
func (a Archive) Results(part string, first, last int, visit func([]byte) error) error {
	return a.tx.each(func(row scanner) error {
		content, err := single[[]byte](row)
		if err != nil {
			return err
		}
		return visit(content)
	}, `SELECT content FROM results WHERE job_id = $1 AND part = $2 AND episode BETWEEN $3 AND $4 ORDER BY episode`, a.Job.ID, part, first, last)
}
