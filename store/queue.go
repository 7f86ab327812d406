package store

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river"
)

// Ticket is a job's place in River's queue. Only the job's newest ticket can lease it.
type Ticket struct {
	Job string `json:"job"`
}

// Kind implements river.JobArgs.
func (Ticket) Kind() string { return "job" }

// NewQueueClient returns a River client on this database.
func (s *Store) NewQueueClient(config *river.Config) (*river.Client[*sql.Tx], error) {
	return river.NewClient(s.riverDriver(), config)
}

func (s *Store) enqueue(tx session, job string) error {
	if err := tx.setState(job, Queued, ""); err != nil {
		return err
	}
	return s.issueTicket(tx, job)
}

// The lanes are River queues with workers of their own, so that no long job can hold up a short one.
const (
	ShortLane = "short"
	LongLane  = "long"
)

// shortCost is the most work that a job in the short lane has left, in milliseconds of one core.
const shortCost = 60_000

// laneOf counts all of an experiment's work against each of its jobs. Work that is done counts as
// one episode, which is what an appended row takes.
func (s session) laneOf(job string) (string, error) {
	cost, err := single[float64](s.row(
		`SELECT sum(1.0 * episode_cost * (episodes - episode + 1)) FROM jobs WHERE id IN (SELECT CAST($1 AS TEXT) UNION
		SELECT job_id FROM experiment_jobs WHERE experiment_id = (SELECT experiment_id FROM experiment_jobs
			WHERE job_id = $1))`, job))
	if cost > shortCost {
		return LongLane, err
	}
	return ShortLane, err
}

func (s *Store) issueTicket(tx session, job string) error {
	lane, err := tx.laneOf(job)
	if err != nil {
		return err
	}
	ticket, err := s.queue.InsertTx(tx.ctx, tx.db.(*sql.Tx), Ticket{job}, &river.InsertOpts{Queue: lane})
	if err != nil {
		return err
	}
	// River would keep the old ticket for a day, or for ever if its worker is dead.
	if _, err := tx.exec(`DELETE FROM river_job WHERE id = (SELECT ticket FROM jobs WHERE id = $1)`, job); err != nil {
		return err
	}
	_, err = tx.exec(`UPDATE jobs SET ticket = $2 WHERE id = $1`, job, ticket.Job.ID)
	return err
}

// Abandoned lists the jobs that no worker holds or is going to take. River has no
// heartbeat, so it cannot tell by itself that a worker has died. A job whose ticket a live
// worker has just drawn is listed too, for a moment.
func (s *Store) Abandoned(ctx context.Context) ([]Claim, error) {
	scan := func(row scanner) (c Claim, err error) {
		err = row.Scan(&c.Job, &c.Fence)
		return c, err
	}
	return list(s.read(ctx), scan, `SELECT j.id, j.fence FROM jobs j WHERE `+unleased+`
		AND NOT EXISTS (SELECT 1 FROM river_job r WHERE r.id = j.ticket AND r.state = 'available') ORDER BY j.id`)
}

const unleased = `state IN ('queued', 'running') AND lease_until < NOW`

// Claim is a job as it stood when it was found abandoned.
type Claim struct {
	Job   string
	Fence int64
}

// Requeue takes a job from its worker and gives it a new ticket, unless someone has got to it since.
func (s *Store) Requeue(ctx context.Context, c Claim) (requeued bool, err error) {
	err = s.write(ctx, func(tx session) error {
		jobs, err := list(tx, single[string],
			`SELECT id FROM jobs WHERE id = $1 AND fence = $2 AND `+unleased+forUpdate+skipLocked, c.Job, c.Fence)
		requeued = len(jobs) > 0
		if err != nil || !requeued {
			return err
		}
		if _, err := tx.exec(`UPDATE jobs SET fence = fence + 1 WHERE id = $1`, c.Job); err != nil {
			return err
		}
		return s.issueTicket(tx, c.Job)
	})
	return requeued && err == nil, err
}

// AnyWaiting reports whether some ticket in a lane waits for a worker.
func (s *Store) AnyWaiting(ctx context.Context, lane string) (bool, error) {
	return single[bool](s.read(ctx).
		row(`SELECT EXISTS (SELECT 1 FROM river_job WHERE state = 'available' AND queue = $1)`, lane))
}
