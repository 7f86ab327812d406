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

// ChoreKind is a sort of work that is done beside the jobs. Each has a River queue of its own name.
type ChoreKind string

// The kinds of chore, and their subjects.
const (
	OverviewChore ChoreKind = "overview" // a job
	FetchChore    ChoreKind = "fetch"    // a dataset
	JudgeChore    ChoreKind = "judge"    // an alert
	SendChore     ChoreKind = "send"     // an alert and a channel, with a space between them
)

// Round is a River job that has a worker do the chores of one kind, until none is due. The table of chores is what
// counts, so a round that is lost or repeated does no harm.
type Round struct {
	Chores ChoreKind `json:"chores"`
}

// Kind implements river.JobArgs.
func (Round) Kind() string { return "round" }

// InsertOpts implements river.JobArgsWithInsertOpts.
func (r Round) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: string(r.Chores), MaxAttempts: 1}
}

const (
	// isDue also holds of a chore whose worker has died.
	isDue     = `(busy_until = 0 AND due_at <= NOW OR busy_until > 0 AND busy_until < NOW)`
	endClaims = `UPDATE chores SET busy_until = 1 WHERE busy_until > 0`
	// never is when a claimed chore is due, unless it is asked for again meanwhile.
	never = int64(math.MaxInt64)
)

// schedule makes some chores due now.
func (s *Store) schedule(tx session, kind ChoreKind, subjects ...string) error {
	for _, subject := range subjects {
		_, err := tx.exec(`INSERT INTO chores (kind, subject, due_at) VALUES ($1, $2, NOW)
			ON CONFLICT (kind, subject) DO UPDATE SET due_at = excluded.due_at`, kind, subject)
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

// AnyChoreDue reports whether one of a kind waits for a worker.
func (s *Store) AnyChoreDue(ctx context.Context, kind ChoreKind) (bool, error) {
	return single[bool](s.read(ctx).row(`SELECT EXISTS (SELECT 1 FROM chores WHERE kind = $1 AND `+isDue+`)`, kind))
}

// Chore is the sole right to do one. Every write renews it.
type Chore struct {
	Kind    ChoreKind
	Subject string
	// Deaths counts the workers that have died on it in a row.
	Deaths int

	store *Store
	claim string
	term  time.Duration
}

// ClaimChore takes the one of a kind that has been due longest, or returns nil. A worker that then writes nothing for
// the term is taken for dead.
func (s *Store) ClaimChore(ctx context.Context, kind ChoreKind, term time.Duration) (*Chore, error) {
	c := &Chore{Kind: kind, store: s, claim: rand.Text(), term: term}
	err := s.write(ctx, func(tx session) error {
		err := tx.row(`SELECT subject, attempts FROM chores WHERE kind = $1 AND `+isDue+`
			ORDER BY due_at, subject LIMIT 1`+forUpdate+skipLocked, kind).Scan(&c.Subject, &c.Deaths)
		if err != nil {
			return err
		}
		_, err = tx.exec(`UPDATE chores SET claim = $3, busy_until = NOW + $4, due_at = $5, attempts = attempts + 1
			WHERE kind = $1 AND subject = $2`, kind, c.Subject, c.claim, term.Milliseconds(), never)
		return err
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return c, err
}

// write does work only if the claim still holds.
func (c *Chore) write(ctx context.Context, work func(tx session) error) error {
	return c.store.write(ctx, func(tx session) error {
		held, err := tx.exec(`UPDATE chores SET busy_until = NOW + $4 WHERE kind = $1 AND subject = $2 AND claim = $3`,
			c.Kind, c.Subject, c.claim, c.term.Milliseconds())
		if err != nil {
			return err
		}
		if held == 0 {
			return ErrLeaseLost
		}
		return work(tx)
	})
}

// Renew keeps the claim for another term.
func (c *Chore) Renew(ctx context.Context) error {
	return c.write(ctx, func(session) error { return nil })
}

// Finish gives the chore up. It is due again after a pause, unless that is 0, or sooner if it was asked for meanwhile.
func (c *Chore) Finish(ctx context.Context, pause time.Duration) error {
	return c.write(ctx, func(tx session) (err error) {
		if pause == 0 {
			_, err = tx.exec(`DELETE FROM chores WHERE kind = $1 AND subject = $2 AND due_at = $3`, c.Kind, c.Subject,
				never)
		} else {
			_, err = tx.exec(`UPDATE chores SET due_at = NOW + $4 WHERE kind = $1 AND subject = $2 AND due_at = $3`,
				c.Kind, c.Subject, never, pause.Milliseconds())
		}
		if err != nil {
			return err
		}
		_, err = tx.exec(`UPDATE chores SET claim = '', busy_until = 0, attempts = 0 WHERE kind = $1 AND subject = $2`,
			c.Kind, c.Subject)
		return err
	})
}
