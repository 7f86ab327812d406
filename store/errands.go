package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"time"

	"github.com/riverqueue/river"
)

// ErrandTicket is an errand's place in the queue of the workers that could do it.
type ErrandTicket struct {
	Errand string `json:"errand"`
}

// Kind implements river.JobArgs.
func (ErrandTicket) Kind() string { return "errand" }

// Errand is a part of a job's episode, which any worker may do.
type Errand struct {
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

// Offer puts an errand of the leased job in a queue, and returns its id.
func (l *Lease) Offer(ctx context.Context, queue string, datasetVersion int, brief []byte) (string, error) {
	id := rand.Text()
	return id, l.write(ctx, func(tx session) error {
		options := &river.InsertOpts{Queue: queue, MaxAttempts: 1}
		ticket, err := l.store.queue.InsertTx(tx.ctx, tx.db.(*sql.Tx), ErrandTicket{id}, options)
		if err != nil {
			return err
		}
		_, err = tx.exec(`INSERT INTO errands (id, job_id, dataset_version, ticket, brief) VALUES ($1, $2, $3, $4, $5)`,
			id, l.Job.ID, datasetVersion, ticket.Job.ID, brief)
		return err
	})
}

// withdrawErrands deletes a job's errands and their tickets. It waits for none that a frozen helper has locked.
func (s session) withdrawErrands(job string) error {
	_, err := s.exec(`DELETE FROM river_job WHERE id IN (SELECT id FROM river_job
		WHERE id IN (SELECT ticket FROM errands WHERE job_id = $1)`+forUpdate+skipLocked+`)`, job)
	if err != nil {
		return err
	}
	_, err = s.exec(`DELETE FROM errands
		WHERE id IN (SELECT id FROM errands WHERE job_id = $1`+forUpdate+skipLocked+`)`, job)
	return err
}

// WithdrawErrands takes back all that the job has offered, under this lease or an earlier one.
func (l *Lease) WithdrawErrands(ctx context.Context) error {
	return l.store.write(ctx, func(tx session) error { return tx.withdrawErrands(l.Job.ID) })
}

// TakeErrand reports whether the caller is the first to take one. Others may still do it, to the same outcome.
func (s *Store) TakeErrand(ctx context.Context, id string) (isFirst bool, err error) {
	err = s.write(ctx, func(tx session) error {
		taken, err := tx.exec(`UPDATE errands SET is_taken = TRUE
			WHERE id IN (SELECT id FROM errands WHERE id = $1 AND NOT is_taken`+forUpdate+skipLocked+`)`, id)
		isFirst = taken > 0
		return err
	})
	return isFirst, err
}

// Errand returns one that is still to be done.
func (s *Store) Errand(ctx context.Context, id string) (e Errand, err error) {
	row := s.read(ctx).row(`SELECT job_id, dataset_version, brief FROM errands WHERE id = $1`, id)
	err = row.Scan(&e.Job, &e.DatasetVersion, &e.Brief)
	return e, withdrawnIfMissing(err)
}

// ErrWithdrawn means that nobody waits for an errand any longer.
var ErrWithdrawn = errors.New("the errand has been withdrawn")

func withdrawnIfMissing(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return ErrWithdrawn
	}
	return err
}

// FinishErrand stores an outcome, unless the errand has been withdrawn.
func (s *Store) FinishErrand(ctx context.Context, id string, outcome []byte) error {
	return s.write(ctx, func(tx session) error {
		_, err := tx.exec(`UPDATE errands SET brief = NULL, outcome = $2 WHERE id = $1`, id, outcome)
		return err
	})
}

// ErrandOutcome returns nil until there is one.
func (s *Store) ErrandOutcome(ctx context.Context, id string) ([]byte, error) {
	outcome, err := single[[]byte](s.read(ctx).row(`SELECT outcome FROM errands WHERE id = $1`, id))
	return outcome, withdrawnIfMissing(err)
}
