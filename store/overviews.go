package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/prequel/prequel/engine/table"
)

// OverviewStamp says what a job's stored overview is of. It is the zero value if the job has none.
type OverviewStamp struct {
	Version int // of its dataset
	// ArrivedAt is when its newest reading was uploaded.
	ArrivedAt *time.Time
}

// OverviewStamp returns the stamp of a job's overview.
func (s *Store) OverviewStamp(ctx context.Context, job string) (stamp OverviewStamp, err error) {
	var arrived int64
	err = s.read(ctx).row(`SELECT dataset_version, arrived_at FROM overviews WHERE job_id = $1`, job).
		Scan(&stamp.Version, &arrived)
	if errors.Is(err, sql.ErrNoRows) {
		return stamp, nil
	}
	stamp.ArrivedAt = timeOf(arrived)
	return stamp, err
}

// Overview returns a job's stored overview.
func (s *Store) Overview(ctx context.Context, job string) ([]byte, error) {
	content, err := single[[]byte](s.read(ctx).row(`SELECT content FROM overviews WHERE job_id = $1`, job))
	return content, orNotFound(err, "job", job)
}

// SaveOverview replaces the overview of an earlier version. It takes the time of the newest reading, as the data has
// it. A reading has arrived only if that time has moved on, which an undo does not make it do.
func (s *Store) SaveOverview(ctx context.Context, job string, version int, newest string, content []byte) error {
	return s.write(ctx, func(tx session) error {
		locked, err := tx.lockedJob(job)
		if err != nil {
			return err
		}
		before, err := single[string](tx.row(`SELECT newest FROM overviews WHERE job_id = $1`, job))
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		_, err = tx.exec(`INSERT INTO overviews (job_id, dataset_version, newest, content, arrived_at)
			VALUES ($1, $2, $3, $4, (SELECT created_at FROM uploads WHERE dataset_id = $5 AND version = $2))
			ON CONFLICT (job_id) DO UPDATE SET dataset_version = $2, newest = $3, content = $4,
				arrived_at = CASE WHEN $6 THEN excluded.arrived_at ELSE overviews.arrived_at END
			WHERE overviews.dataset_version < $2`,
			job, version, newest, content, locked.Dataset, table.IsLater(newest, before))
		return err
	})
}

// Follower is a job that follows its dataset, as the board lists it.
type Follower struct {
	Job      Job
	Overview OverviewStamp
	// IsOverviewDue says that a worker is about to bring that up to date.
	IsOverviewDue bool
	SourceError   string
}

// AnyFollower reports whether some job follows its dataset.
func (s *Store) AnyFollower(ctx context.Context) (bool, error) {
	return single[bool](s.read(ctx).row(`SELECT EXISTS (SELECT 1 FROM jobs WHERE follow)`))
}

// Followers lists the jobs that follow their datasets, oldest first.
func (s *Store) Followers(ctx context.Context) ([]Follower, error) {
	scan := func(row scanner) (f Follower, err error) {
		var arrived int64
		f.Job, err = scanJob(withMore{row, []any{&f.Overview.Version, &arrived, &f.IsOverviewDue, &f.SourceError}})
		f.Overview.ArrivedAt = timeOf(arrived)
		return f, err
	}
	return list(s.read(ctx), scan, `SELECT `+jobColumns+`, coalesce(o.dataset_version, 0), coalesce(o.arrived_at, 0),
		t.subject IS NOT NULL, coalesce(s.error, '')`+fromJobs+`LEFT JOIN overviews o ON o.job_id = j.id
		LEFT JOIN sources s ON s.dataset_id = j.dataset_id
		LEFT JOIN background_tasks t ON t.kind = $1 AND t.subject = j.id
		WHERE j.follow ORDER BY j.id`, OverviewTask)
}

// withMore scans some further columns after those that it is asked for.
type withMore struct {
	scanner
	more []any
}

func (w withMore) Scan(into ...any) error { return w.scanner.Scan(append(into, w.more...)...) }
