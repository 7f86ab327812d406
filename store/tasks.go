package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"math"
	"time"

	"github.com/riverqueue/river"
)

// TaskKind is a sort of work that is done beside the jobs. Each has a River queue of its own name.
type TaskKind string

// The kinds of task, and their subjects.
const (
	OverviewTask TaskKind = "overview" // a job
	FetchTask    TaskKind = "fetch"    // a dataset
	JudgeTask    TaskKind = "judge"    // an alert
	SendTask     TaskKind = "send"     // an alert and a channel, with a space between them
)

// Round is a River job that has a worker do the tasks of one kind, until none is due. The table of tasks is what
// counts, so a round that is lost or repeated does no harm.
//
// River's own scheduled, unique and snoozed jobs cannot take that table's place. River has no heartbeat and no fence:
// it rescues a job only after a fixed time, and the worker that it took for dead can then still write, which would
// fetch a file or send a message twice. It also drops a unique job that is inserted while its twin runs, so rows that
// arrive while an alert is being judged would go unjudged.
type Round struct {
	Tasks TaskKind `json:"tasks"`
}

// Kind implements river.JobArgs.
func (Round) Kind() string { return "round" }

// InsertOpts implements river.JobArgsWithInsertOpts.
func (r Round) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: string(r.Tasks), MaxAttempts: 1}
}

const (
	// mostAtAHost is how many tasks of one kind, on all workers, may talk to one host at once.
	mostAtAHost = "2"
	// isDue also holds of a task whose worker has died, and not of one whose host is busy. $1 is the kind.
	isDue = `(busy_until = 0 AND due_at <= NOW OR busy_until > 0 AND busy_until < NOW) AND host NOT IN (
		SELECT host FROM background_tasks WHERE kind = $1 AND host <> '' AND busy_until >= NOW
		GROUP BY host HAVING count(*) >= ` + mostAtAHost + `)`
	endClaims = `UPDATE background_tasks SET busy_until = 1 WHERE busy_until > 0`
	// never is when a claimed task is due, unless it is asked for again meanwhile.
	never = int64(math.MaxInt64)
)

// schedule makes some tasks due now.
func (s *Store) schedule(tx session, kind TaskKind, subjects ...string) error {
	for _, subject := range subjects {
		_, err := tx.exec(`INSERT INTO background_tasks (kind, subject, due_at) VALUES ($1, $2, NOW)
			ON CONFLICT (kind, subject) DO UPDATE SET due_at = excluded.due_at,
				host = CASE WHEN background_tasks.busy_until = 0 THEN '' ELSE background_tasks.host END`, kind, subject)
		if err != nil {
			return err
		}
	}
	if len(subjects) == 0 {
		return nil
	}
	_, err := s.queue.InsertTx(tx.ctx, tx.db.(*sql.Tx), Round{kind}, nil)
	return err
}

// AnyTaskDue reports whether one of a kind waits for a worker.
func (s *Store) AnyTaskDue(ctx context.Context, kind TaskKind) (bool, error) {
	const query = `SELECT EXISTS (SELECT 1 FROM background_tasks WHERE kind = $1 AND ` + isDue + `)`
	return single[bool](s.read(ctx).row(query, kind))
}

// BackgroundTask is the sole right to do one. Every write renews it.
type BackgroundTask struct {
	Kind    TaskKind
	Subject string
	// Crashes counts the workers that have died on it in a row.
	Crashes int

	store *Store
	claim string
	term  time.Duration
}

// ClaimTask takes the task of a kind that has been due longest, or returns nil. A worker that then writes nothing for
// the term is taken for dead.
func (s *Store) ClaimTask(ctx context.Context, kind TaskKind, term time.Duration) (*BackgroundTask, error) {
	t := &BackgroundTask{Kind: kind, store: s, claim: rand.Text(), term: term}
	err := s.write(ctx, func(tx session) error {
		err := tx.row(`SELECT subject, attempts FROM background_tasks WHERE kind = $1 AND `+isDue+`
			ORDER BY due_at, subject LIMIT 1`+forUpdate+skipLocked, kind).Scan(&t.Subject, &t.Crashes)
		if err != nil {
			return err
		}
		_, err = tx.exec(`UPDATE background_tasks
			SET claim = $3, busy_until = NOW + $4, due_at = $5, attempts = attempts + 1
			WHERE kind = $1 AND subject = $2`, kind, t.Subject, t.claim, term.Milliseconds(), never)
		return err
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return t, err
}

// write does work only if the claim still holds.
func (t *BackgroundTask) write(ctx context.Context, work func(tx session) error) error {
	return t.store.write(ctx, func(tx session) error {
		held, err := tx.exec(`UPDATE background_tasks SET busy_until = NOW + $4
			WHERE kind = $1 AND subject = $2 AND claim = $3`, t.Kind, t.Subject, t.claim, t.term.Milliseconds())
		if err != nil {
			return err
		}
		if held == 0 {
			return ErrLeaseLost
		}
		return work(tx)
	})
}

// ErrHostBusy means that a task is to be given up at once. It is not claimed again until its host has room.
var ErrHostBusy = errors.New("other tasks are talking to the host")

// TalkTo comes before a task talks to a host, so that a slow host holds up only its own tasks.
func (t *BackgroundTask) TalkTo(ctx context.Context, host string) error {
	err := t.write(ctx, func(tx session) error {
		_, err := tx.exec(`UPDATE background_tasks SET host = $3 WHERE kind = $1 AND subject = $2`,
			t.Kind, t.Subject, host)
		return err
	})
	if err != nil {
		return err
	}
	// This follows the commit, so that of several who come at once the last sees all the others.
	hasRoom, err := single[bool](t.store.read(ctx).row(`SELECT count(*) <= `+mostAtAHost+` FROM background_tasks
		WHERE kind = $1 AND host = $2 AND busy_until >= NOW`, t.Kind, host))
	if err == nil && !hasRoom {
		return ErrHostBusy
	}
	return err
}

// Renew keeps the claim for another term.
func (t *BackgroundTask) Renew(ctx context.Context) error {
	return t.write(ctx, func(session) error { return nil })
}

// Finish gives the task up. It is due again after a pause, unless that is 0, or sooner if it was asked for meanwhile.
func (t *BackgroundTask) Finish(ctx context.Context, pause time.Duration) error {
	return t.write(ctx, func(tx session) (err error) {
		if pause == 0 {
			_, err = tx.exec(`DELETE FROM background_tasks WHERE kind = $1 AND subject = $2 AND due_at = $3`,
				t.Kind, t.Subject, never)
		} else {
			_, err = tx.exec(`UPDATE background_tasks SET due_at = NOW + $4
				WHERE kind = $1 AND subject = $2 AND due_at = $3`, t.Kind, t.Subject, never, pause.Milliseconds())
		}
		if err != nil {
			return err
		}
		_, err = tx.exec(`UPDATE background_tasks SET claim = '', busy_until = 0, attempts = 0
			WHERE kind = $1 AND subject = $2`, t.Kind, t.Subject)
		return err
	})
}
