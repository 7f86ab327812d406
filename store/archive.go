package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/prequel/prequel/engine/fault"
)

// Archive is a job and its stored results as of one moment. It implements report.Archive.
//
// It holds no connection. It has a copy of the newest episode, which the next append replaces, and reads the earlier
// ones as they are wanted. Those change only if the job replays, and the archive is then out of date.
type Archive struct {
	Job Job
	// RecentBytes is the size of the newest checkpoint, and of the results of the last few episodes.
	RecentBytes int64

	db         session
	replays    int
	isOutdated *atomic.Bool
	kept       []int
	checkpoint []byte
	results    map[string][]byte // by part
}

var errOutdated = fault.New(fault.Conflict, "the job keeps learning again from earlier rows; ask again")

// ReadArchive calls use with an archive. If that goes out of date meanwhile, it calls use again with a new one.
func (s *Store) ReadArchive(ctx context.Context, job string, use func(Archive) error) error {
	const tries = 4
	for range tries {
		a := Archive{db: s.read(ctx), isOutdated: new(atomic.Bool)}
		err := s.snapshot(ctx, func(tx session) error { return a.copyNewest(tx, job) })
		if err == nil {
			err = use(a)
		}
		if !a.isOutdated.Load() {
			return err
		}
	}
	return errOutdated
}

func (a *Archive) copyNewest(tx session, job string) (err error) {
	const recentEpisodes = `job_id = $1 AND episode > j.episode - 16`
	row := tx.row(`SELECT `+jobColumns+`, j.replays, `+bytesIn("results", "content", recentEpisodes)+fromJobs+
		`WHERE j.id = $1`, job)
	a.Job, err = scanJob(withMore{row, []any{&a.replays, &a.RecentBytes}})
	if err != nil {
		return orNotFound(err, "job", job)
	}
	a.kept, err = list(tx, single[int], `SELECT episode FROM checkpoints WHERE job_id = $1 ORDER BY episode`, job)
	if err == nil && slices.Contains(a.kept, a.Episode()) {
		a.checkpoint, err = tx.checkpoint(job, a.Episode())
	}
	if err != nil {
		return err
	}
	a.RecentBytes += int64(len(a.checkpoint))
	a.results = map[string][]byte{}
	return tx.each(func(row scanner) error {
		var part string
		var content []byte
		err := row.Scan(&part, &content)
		a.results[part] = content
		return err
	}, `SELECT part, content FROM results WHERE job_id = $1 AND episode = $2`, job, a.Episode())
}

func (a Archive) outdate() error {
	a.isOutdated.Store(true)
	return errOutdated
}

// confirm comes after a read of earlier episodes, and fails if they may have been replaced.
func (a Archive) confirm() error {
	replays, err := single[int](a.db.row(`SELECT replays FROM jobs WHERE id = $1`, a.Job.ID))
	if err == nil && replays != a.replays {
		return a.outdate()
	}
	return orNotFound(err, "job", a.Job.ID)
}

// Episode is the newest finished episode.
func (a Archive) Episode() int { return a.Job.Progress.Episode }

// Kept lists the episodes whose checkpoints are kept.
func (a Archive) Kept() ([]int, error) { return slices.Clone(a.kept), nil }

// Checkpoint is the state after an episode.
func (a Archive) Checkpoint(episode int) ([]byte, error) {
	if !slices.Contains(a.kept, episode) {
		return nil, fault.New(fault.NotFound, "the posterior after episode %d is not kept; those kept are %v", episode,
			a.kept)
	}
	if episode == a.Episode() {
		return a.checkpoint, nil
	}
	content, err := a.db.checkpoint(a.Job.ID, episode)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, a.outdate()
	}
	if err == nil {
		err = a.confirm()
	}
	return content, err
}

func (s session) checkpoint(job string, episode int) ([]byte, error) {
	return single[[]byte](s.row(`SELECT content FROM checkpoints WHERE job_id = $1 AND episode = $2`, job, episode))
}

const ofPart = ` FROM results WHERE job_id = $1 AND part = $2 AND episode BETWEEN $3 AND $4 ORDER BY episode`

// Results visits one part of the episodes from first to last, in order.
func (a Archive) Results(part string, first, last int, visit func([]byte) error) error {
	ends, err := a.batchEnds(part, first, min(last, a.Episode()-1))
	for i, from := 0, first; i < len(ends) && err == nil; i++ {
		var batch [][]byte
		batch, err = list(a.db, single[[]byte], `SELECT content`+ofPart, a.Job.ID, part, from, ends[i])
		if err == nil {
			err = a.confirm()
		}
		for k := 0; k < len(batch) && err == nil; k++ {
			err = visit(batch[k])
		}
		from = ends[i] + 1
	}
	if newest, exists := a.results[part]; exists && err == nil && first <= a.Episode() && a.Episode() <= last {
		err = visit(newest)
	}
	return err
}

// batchEnds divides some episodes into batches whose results take a few megabytes, and returns the last of each.
func (a Archive) batchEnds(part string, first, last int) (ends []int, err error) {
	const batchBytes = 4 << 20
	if first > last {
		return nil, nil
	}
	var bytes int
	err = a.db.each(func(row scanner) error {
		var episode, size int
		err := row.Scan(&episode, &size)
		bytes += size
		if bytes > batchBytes && episode < last {
			ends = append(ends, episode)
			bytes = 0
		}
		return err
	}, `SELECT episode, length(content)`+ofPart, a.Job.ID, part, first, last)
	return append(ends, last), err
}
