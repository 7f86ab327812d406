package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/prequel/prequel/engine/fault"
)

// Archive is a job and its stored results as of one moment. It implements report.Archive.
type Archive struct {
	Job Job
	tx  session
}

// ReadArchive calls use with an archive that is valid until use returns.
func (s *Store) ReadArchive(ctx context.Context, job string, use func(Archive) error) error {
	return s.snapshot(ctx, func(tx session) error {
		j, err := tx.job(job)
		if err != nil {
			return err
		}
		return use(Archive{j, tx})
	})
}

// Episode is the newest finished episode.
func (a Archive) Episode() int { return a.Job.Progress.Episode }

// Kept lists the episodes whose checkpoints are kept.
func (a Archive) Kept() ([]int, error) {
	return list(a.tx, single[int], `SELECT episode FROM checkpoints WHERE job_id = $1 ORDER BY episode`, a.Job.ID)
}

// Checkpoint is the state after an episode.
func (a Archive) Checkpoint(episode int) ([]byte, error) {
	content, err := a.tx.checkpoint(a.Job.ID, episode)
	if errors.Is(err, sql.ErrNoRows) {
		kept, err := a.Kept()
		return nil, cmp.Or(err, fault.New(fault.NotFound, "the posterior after episode %d is not kept; "+
			"those kept are %v", episode, kept))
	}
	return content, err
}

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
	}, `SELECT content FROM results WHERE job_id = $1 AND part = $2 AND episode BETWEEN $3 AND $4 ORDER BY episode`,
		a.Job.ID, part, first, last)
}

// Issues visits the forecasts that the job has issued, oldest first, but for those from versions that were rolled back.
func (a Archive) Issues(visit func(version int, forecasts []byte) error) error {
	return a.tx.each(func(row scanner) error {
		var version int
		var content []byte
		if err := row.Scan(&version, &content); err != nil {
			return err
		}
		return visit(version, content)
	}, lineage+`SELECT dataset_version, content FROM issues
		WHERE job_id = $3 AND dataset_version IN (SELECT version FROM lineage) ORDER BY seq`, a.Job.Dataset,
		a.Job.DatasetVersion, a.Job.ID)
}

// IssueBy returns the job's first forecast from the newest version up to one that it has issued any from, and that
// version. It is 0 if there is none. The version may have been undone since.
func (a Archive) IssueBy(latest int) (version int, forecasts []byte, err error) {
	err = a.tx.row(`SELECT dataset_version, content FROM issues WHERE job_id = $1 AND dataset_version <= $2
		ORDER BY dataset_version DESC, seq LIMIT 1`, a.Job.ID, latest).Scan(&version, &forecasts)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil, nil
	}
	return version, forecasts, err
}

// Arrival is a version of a job's dataset, and when it came.
type Arrival struct {
	Version   int       `json:"version"`
	CreatedAt time.Time `json:"created_at"`
	Name      string    `json:"name" doc:"That of its file, if it is known."`
	IsUndo    bool      `json:"undo" doc:"Whether it went back to an earlier version."`
	// Parent is the version that it was made from, or went back to.
	Parent int `json:"-"`
	// IsIssued says that the job has issued a forecast from it.
	IsIssued bool `json:"-"`
}

// Arrivals lists the newest versions of the job's dataset, newest first.
func (a Archive) Arrivals(limit int) ([]Arrival, error) {
	scan := func(row scanner) (v Arrival, err error) {
		var created int64
		err = row.Scan(&v.Version, &v.Parent, &created, &v.Name, &v.IsUndo, &v.IsIssued)
		v.CreatedAt = time.UnixMilli(created).UTC()
		return v, err
	}
	return list(a.tx, scan, `SELECT version, parent, created_at, name, length(content) = 0,
		version IN (SELECT dataset_version FROM issues WHERE job_id = $1)
		FROM uploads WHERE dataset_id = $2 ORDER BY version DESC LIMIT $3`, a.Job.ID, a.Job.Dataset, limit)
}

// AddIssue keeps a forecast that a job has issued from a version of its dataset.
func (s *Store) AddIssue(ctx context.Context, job string, version int, forecasts []byte) error {
	return s.write(ctx, func(tx session) error {
		if _, err := tx.lockedJob(job); err != nil {
			return err
		}
		return tx.addIssue(job, version, forecasts)
	})
}

func (s session) addIssue(job string, version int, forecasts []byte) error {
	_, err := s.exec(`INSERT INTO issues (job_id, seq, dataset_version, content)
		VALUES ($1, (SELECT coalesce(max(seq), 0) + 1 FROM issues WHERE job_id = $1), $2, $3)`, job, version, forecasts)
	return err
}
