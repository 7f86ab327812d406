package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/prequel/prequel/engine/report"
)

// Issues lists the forecasts that the job has issued, oldest first, but for those from versions that were rolled back.
func (a Archive) Issues() ([]report.Issue, error) {
	scan := func(row scanner) (issue report.Issue, err error) {
		var seq int
		err = row.Scan(&issue.Version, &seq)
		issue.Read = func() ([]byte, error) {
			const query = `SELECT content FROM issues WHERE job_id = $1 AND seq = $2`
			content, err := single[[]byte](a.db.row(query, a.Job.ID, seq))
			if errors.Is(err, sql.ErrNoRows) { // It has been pruned, or the job deleted.
				return nil, a.outdate()
			}
			return content, err
		}
		return issue, err
	}
	return list(a.db, scan, lineage+`SELECT dataset_version, seq FROM issues
		WHERE job_id = $3 AND dataset_version IN (SELECT version FROM lineage) ORDER BY seq`, a.Job.Dataset,
		a.Job.DatasetVersion, a.Job.ID)
}

// IssueBy returns the job's first forecast from the newest version up to one that it has issued any from, and that
// version. It is 0 if there is none. The version may have been undone since.
func (a Archive) IssueBy(latest int) (version int, forecasts []byte, err error) {
	err = a.db.row(`SELECT dataset_version, content FROM issues WHERE job_id = $1 AND dataset_version <= $2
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
	return list(a.db, scan, `SELECT version, parent, created_at, name, `+fileBytes+` = 0,
		version IN (SELECT dataset_version FROM issues WHERE job_id = $1)
		FROM uploads WHERE dataset_id = $2 AND version <= $3 ORDER BY version DESC LIMIT $4`,
		a.Job.ID, a.Job.Dataset, a.Job.NewestVersion, limit)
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
	_, err := s.exec(`INSERT INTO issues (job_id, seq, dataset_version, content, created_at)
		VALUES ($1, (SELECT coalesce(max(seq), 0) + 1 FROM issues WHERE job_id = $1), $2, $3, NOW)`,
		job, version, forecasts)
	return err
}
