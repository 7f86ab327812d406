package store

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

// Ticket is a job's place in River's queue. Only the job's newest ticket can lease it.
type Ticket struct {
	Job string `json:"job"`
}

// Kind implements river.JobArgs.
func (Ticket) Kind() string { return "job" }

// NewQueueClient returns a River client on this database.
func (s *Store) NewQueueClient(config *river.Config) (*river.Client[*sql.Tx], error) {
	return river.NewClient(riversqlite.New(s.writer), config)
}

func (s *Store) enqueue(tx session, job string) error {
	if err := tx.setState(job, Queued, ""); err != nil {
		return err
	}
	return s.issueTicket(tx, job)
}

func (s *Store) issueTicket(tx session, job string) error {
	ticket, err := s.queue.InsertTx(tx.ctx, tx.db.(*sql.Tx), Ticket{job}, nil)
	if err != nil {
		return err
	}
	// River would never clear away a ticket that a dead worker holds.
	if _, err := tx.exec(`DELETE FROM river_job WHERE state = 'running' AND id = (SELECT ticket FROM jobs WHERE id = $1)`, job); err != nil {
		return err
	}
	_, err = tx.exec(`UPDATE jobs SET ticket = $2 WHERE id = $1`, job, ticket.Job.ID)
	return err
}

const unleased = `FROM jobs j WHERE j.state IN ('queued', 'running') AND j.lease_until < $1`

// RequeueAbandoned gives a new ticket to each job that no worker holds or is going to take.
// River has no heartbeat, so it cannot tell by itself that a worker has died.
func (s *Store) RequeueAbandoned(ctx context.Context) error {
	abandoned := func(db session) ([]string, error) {
		return list(db, single[string], `SELECT j.id `+unleased+`
			AND NOT EXISTS (SELECT 1 FROM river_job r WHERE r.id = j.ticket AND r.state IN ('available', 'scheduled', 'retryable'))`, now())
	}
	if jobs, err := abandoned(s.read(ctx)); len(jobs) == 0 || err != nil {
		return err
	}
	return s.write(ctx, func(tx session) error {
		jobs, err := abandoned(tx)
		for i := 0; i < len(jobs) && err == nil; i++ {
			err = s.issueTicket(tx, jobs[i])
		}
		return err
	})
}

// AnyWaiting reports whether some job waits for a worker.
func (s *Store) AnyWaiting(ctx context.Context) (bool, error) {
	return single[bool](s.read(ctx).row(`SELECT EXISTS (SELECT 1 `+unleased+`)`, now()))
}
