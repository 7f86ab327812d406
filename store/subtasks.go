package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"time"

	"github.com/riverqueue/river"
)

// SubtaskTicket is a subtask's place in the queue of the workers that could do it.
type SubtaskTicket struct {
	Subtask string `json:"subtask"`
}

// Kind implements river.JobArgs.
func (SubtaskTicket) Kind() string { return "subtask" }

// Subtask is a part of a job's episode, which any worker may do.
type Subtask struct {
	Job            string
	DatasetVersion int
	Brief          []byte
}

// DeclareIdle lists a worker as a helper on a queue for a term. A term of 0 takes it off the list.
func (s *Store) DeclareIdle(ctx context.Context, worker, queue string, term time.Duration) error {
	return s.write(ctx, func(tx session) error {
		_, err := tx.exec(`INSERT INTO helpers (id, queue, idle_until) VALUES ($1, $2, NOW + $3)
			ON CONFLICT (id) DO UPDATE SET idle_until = excluded.idle_until`, worker, queue, term.Milliseconds())
		if err != nil {
			return err
		}
		_, err = tx.exec(`DELETE FROM helpers
			WHERE id IN (SELECT id FROM helpers WHERE idle_until <= NOW` + forUpdate + skipLocked + `)`)
		return err
	})
}

// AnyHelper reports whether some other worker is idle on a queue.
func (s *Store) AnyHelper(ctx context.Context, worker, queue string) (bool, error) {
	return single[bool](s.read(ctx).row(
		`SELECT EXISTS (SELECT 1 FROM helpers WHERE id <> $1 AND queue = $2 AND idle_until > NOW)`, worker, queue))
}

// Offer puts a subtask of the leased job in a queue, and returns its id.
func (l *Lease) Offer(ctx context.Context, queue string, datasetVersion int, brief []byte) (string, error) {
	id := rand.Text()
	return id, l.write(ctx, func(tx session) error {
		options := &river.InsertOpts{Queue: queue, MaxAttempts: 1}
		ticket, err := l.store.queue.InsertTx(tx.ctx, tx.db.(*sql.Tx), SubtaskTicket{id}, options)
		if err != nil {
			return err
		}
		_, err = tx.exec(`INSERT INTO subtasks (id, job_id, dataset_version, ticket, brief)
			VALUES ($1, $2, $3, $4, $5)`,
			id, l.Job.ID, datasetVersion, ticket.Job.ID, brief)
		return err
	})
}

// withdrawSubtasks deletes a job's subtasks and their tickets. It waits for none that a frozen helper has locked.
func (s session) withdrawSubtasks(job string) error {
	_, err := s.exec(`DELETE FROM river_job WHERE id IN (SELECT id FROM river_job
		WHERE id IN (SELECT ticket FROM subtasks WHERE job_id = $1)`+forUpdate+skipLocked+`)`, job)
	if err != nil {
		return err
	}
	_, err = s.exec(`DELETE FROM subtasks
		WHERE id IN (SELECT id FROM subtasks WHERE job_id = $1`+forUpdate+skipLocked+`)`, job)
	return err
}

// WithdrawSubtasks takes back all that the job has offered, under this lease or an earlier one.
func (l *Lease) WithdrawSubtasks(ctx context.Context) error {
	return l.store.write(ctx, func(tx session) error { return tx.withdrawSubtasks(l.Job.ID) })
}

// TakeSubtask reports whether the caller is the first to take one. Others may still do it, to the same outcome.
func (s *Store) TakeSubtask(ctx context.Context, id string) (isFirst bool, err error) {
	err = s.write(ctx, func(tx session) error {
		taken, err := tx.exec(`UPDATE subtasks SET is_taken = TRUE
			WHERE id IN (SELECT id FROM subtasks WHERE id = $1 AND NOT is_taken`+forUpdate+skipLocked+`)`, id)
		isFirst = taken > 0
		return err
	})
	return isFirst, err
}

// Subtask returns a subtask that is still to be done.
func (s *Store) Subtask(ctx context.Context, id string) (e Subtask, err error) {
	row := s.read(ctx).row(`SELECT job_id, dataset_version, brief FROM subtasks WHERE id = $1`, id)
	err = row.Scan(&e.Job, &e.DatasetVersion, &e.Brief)
	return e, withdrawnIfMissing(err)
}

// ErrWithdrawn means that nobody waits for a subtask any longer.
var ErrWithdrawn = errors.New("the subtask has been withdrawn")

func withdrawnIfMissing(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return ErrWithdrawn
	}
	return err
}

// FinishSubtask stores an outcome, unless the subtask has been withdrawn.
func (s *Store) FinishSubtask(ctx context.Context, id string, outcome []byte) error {
	return s.write(ctx, func(tx session) error {
		_, err := tx.exec(`UPDATE subtasks SET brief = NULL, outcome = $2 WHERE id = $1`, id, outcome)
		return err
	})
}

// SubtaskOutcome returns nil until there is one.
func (s *Store) SubtaskOutcome(ctx context.Context, id string) ([]byte, error) {
	outcome, err := single[[]byte](s.read(ctx).row(`SELECT outcome FROM subtasks WHERE id = $1`, id))
	return outcome, withdrawnIfMissing(err)
}
