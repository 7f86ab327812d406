package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/prequel/prequel/engine/note"
)

// ErrLeaseLost means that the job has been cancelled, deleted or given to another worker.
var ErrLeaseLost = errors.New("the job is no longer this worker's")

// Lease is the sole right to write a job's progress. Every write renews it.
type Lease struct {
	Job Job // as it was when leased
	// Crashes counts the workers that have died in a row on this job, without getting it any further.
	Crashes int

	store *Store
	fence int64
	term  time.Duration
}

// Lease takes a job for the worker that drew its ticket. A worker that then writes nothing for
// the term is taken for dead.
func (s *Store) Lease(ctx context.Context, job string, ticket int64, term time.Duration) (*Lease, error) {
	l := &Lease{store: s, term: term}
	err := s.write(ctx, func(tx session) error {
		states, err := list(tx, single[State],
			`SELECT state FROM jobs WHERE id = $1 AND ticket = $2`+forUpdate, job, ticket)
		if err != nil {
			return err
		}
		if len(states) == 0 || !states[0].Active() {
			return ErrLeaseLost
		}
		if states[0] == Queued {
			if err := tx.setState(job, Running, ""); err != nil {
				return err
			}
		}
		taken := tx.row(`UPDATE jobs SET fence = fence + 1, lease_until = NOW + $2 WHERE id = $1
			RETURNING fence, attempts`, job, term.Milliseconds())
		if err := taken.Scan(&l.fence, &l.Crashes); err != nil {
			return err
		}
		l.Job, err = tx.job(job)
		return err
	})
	return l, err
}

func (l *Lease) write(ctx context.Context, work func(tx session) error) error {
	return l.store.write(ctx, l.fenced(work))
}

// fenced does work only if the lease still holds, and then with the job's row locked.
func (l *Lease) fenced(work func(tx session) error) func(tx session) error {
	return func(tx session) error {
		held, err := tx.exec(`UPDATE jobs SET lease_until = NOW + $3 WHERE id = $1 AND fence = $2`, l.Job.ID, l.fence,
			l.term.Milliseconds())
		if err != nil {
			return err
		} else if held == 0 {
			return ErrLeaseLost
		}
		return work(tx)
	}
}

// Begin comes before any work on the job. If the worker then dies, the next lease counts that.
func (l *Lease) Begin(ctx context.Context) error {
	return l.write(ctx, func(tx session) error {
		if _, err := tx.exec(`UPDATE jobs SET attempts = attempts + 1 WHERE id = $1`, l.Job.ID); err != nil {
			return err
		}
		return tx.withdrawSubtasks(l.Job.ID) // A worker that died may have left some.
	})
}

// AddEvents stores events. With none, it only renews the lease.
func (l *Lease) AddEvents(ctx context.Context, events ...Event) error {
	return l.write(ctx, func(tx session) error { return tx.addEvents(l.Job.ID, events...) })
}

// AddNote gives the job a note, which lasts until its next episode is saved.
func (l *Lease) AddNote(ctx context.Context, n note.Note) error {
	notes := slices.DeleteFunc(slices.Clone(l.Job.Notes), func(other note.Note) bool { return other.Code == n.Code })
	return l.write(ctx, func(tx session) error {
		_, err := tx.exec(`UPDATE jobs SET notes = $2 WHERE id = $1`, l.Job.ID, jsonText(append(notes, n)))
		return err
	})
}

// Step is a finished episode.
type Step struct {
	Plan
	Episode    int
	InputHash  string
	Checkpoint []byte
	Results    map[string][]byte // by part
	Events     []Event
	Took       time.Duration
}

// setEpisode makes $2 a job's newest episode. If that goes back, the job's open archives are out of date.
const setEpisode = `episode = $2, replays = replays + CASE WHEN $2 < episode THEN 1 ELSE 0 END`

// SaveStep commits an episode's checkpoint, results and events together, in place of any that
// the job had from that episode on. It keeps the last three checkpoints and those at powers of two.
func (l *Lease) SaveStep(ctx context.Context, step Step) error {
	id := l.Job.ID
	return l.write(ctx, func(tx session) (err error) {
		exec := func(query string, args ...any) {
			if err == nil {
				_, err = tx.exec(query, append([]any{id, step.Episode}, args...)...)
			}
		}
		exec(`DELETE FROM checkpoints
			WHERE job_id = $1 AND (episode >= $2 OR episode <= $2 - 3 AND (episode & (episode - 1)) <> 0)`)
		exec(`INSERT INTO checkpoints (job_id, episode, input_hash, content, created_at) VALUES ($1, $2, $3, $4, NOW)`,
			step.InputHash, step.Checkpoint)
		for part, content := range step.Results {
			exec(`DELETE FROM results WHERE job_id = $1 AND part = $3 AND episode >= $2`, part)
			exec(`INSERT INTO results (job_id, episode, part, content) VALUES ($1, $2, $3, $4)`, part, content)
		}
		// The first episode is slower than the rest, so the mean starts afresh at the second.
		exec(`UPDATE jobs SET `+setEpisode+`, episode_millis =
			CASE WHEN $2 <= CAST(2 AS BIGINT) THEN $3 ELSE (4 * episode_millis + $3) / 5 END WHERE id = $1`,
			step.Took.Milliseconds())
		if err != nil {
			return err
		}
		if err := tx.setPlan(id, step.Plan); err != nil {
			return err
		}
		return tx.addEvents(id, step.Events...)
	})
}

func (s session) setPlan(job string, p Plan) error {
	_, err := s.exec(`UPDATE jobs SET dataset_version = $2, episodes = $3, notes = $4 WHERE id = $1`, job,
		p.DatasetVersion, p.Episodes, jsonText(p.Notes))
	return err
}

// Release sends the job to the back of its lane.
func (l *Lease) Release(ctx context.Context) error {
	return l.write(ctx, func(tx session) error {
		_, err := tx.exec(`UPDATE jobs SET fence = fence + 1, lease_until = 0, attempts = 0 WHERE id = $1`, l.Job.ID)
		if err != nil {
			return err
		}
		return l.store.issueTicket(tx, l.Job.ID)
	})
}

// ErrBehind means that rows were appended while a following job was at work.
var ErrBehind = errors.New("the dataset has grown")

// Succeed ends a job that has carried out its plan, and keeps the forecast that it issues, unless that is nil.
func (l *Lease) Succeed(ctx context.Context, plan Plan, issue []byte) error {
	id := l.Job.ID
	succeed := l.fenced(func(tx session) error {
		if job, err := tx.job(id); err != nil {
			return err
		} else if job.WantedVersion() != plan.DatasetVersion {
			return ErrBehind
		}
		if err := tx.setPlan(id, plan); err != nil {
			return err
		}
		// A rollback may have left fewer episodes than the job had done.
		for _, query := range []string{
			`DELETE FROM checkpoints WHERE job_id = $1 AND episode > $2`,
			`DELETE FROM results WHERE job_id = $1 AND episode > $2`,
			`UPDATE jobs SET ` + setEpisode + ` WHERE id = $1`,
		} {
			if _, err := tx.exec(query, id, plan.Episodes); err != nil {
				return err
			}
		}
		if issue != nil {
			if err := tx.addIssue(id, plan.DatasetVersion, issue); err != nil {
				return err
			}
		}
		if err := l.store.schedule(tx, OverviewTask, id); err != nil {
			return err
		}
		if err := l.store.judgeAlerts(tx, "j.id", id); err != nil {
			return err
		}
		return tx.setState(id, Succeeded, "")
	})
	return l.store.write(ctx, func(tx session) error {
		// An append comes either before this, and is seen, or after it, and queues the job again.
		if err := tx.lock("datasets", l.Job.Dataset, forShare); err != nil {
			return err
		}
		return succeed(tx)
	})
}

// Fail ends the job and keeps its finished episodes.
func (l *Lease) Fail(ctx context.Context, reason string) error {
	return l.store.urgently(ctx, l.fenced(func(tx session) error {
		if err := tx.setState(l.Job.ID, Failed, reason); err != nil {
			return err
		}
		return l.store.judgeAlerts(tx, "j.id", l.Job.ID)
	}))
}

// NewestCheckpoint returns the newest checkpoint whose input hash is still the one wanted, or episode 0.
func (l *Lease) NewestCheckpoint(
	ctx context.Context, wanted func(episode int) string,
) (episode int, content []byte, err error) {
	db := l.store.read(ctx)
	err = db.each(func(row scanner) error {
		var e int
		var hash string
		err := row.Scan(&e, &hash)
		if err == nil && hash == wanted(e) {
			episode = max(episode, e)
		}
		return err
	}, `SELECT episode, input_hash FROM checkpoints WHERE job_id = $1`, l.Job.ID)
	if err != nil || episode == 0 {
		return 0, nil, err
	}
	content, err = db.checkpoint(l.Job.ID, episode)
	return episode, content, err
}
