package store

import (
	"context"
	"encoding/json"
	"time"
)

// Experiment is a set of jobs to compare.
type Experiment struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Spec      json.RawMessage `json:"spec" doc:"The request that made it."`
	Jobs      []Job           `json:"jobs"`
	CreatedAt time.Time       `json:"created_at"`
}

func (s session) experiment(id string) (e Experiment, err error) {
	var spec []byte
	var created int64
	err = s.row(`SELECT id, name, spec, created_at FROM experiments WHERE id = $1`, id).
		Scan(&e.ID, &e.Name, &spec, &created)
	if err != nil {
		return e, orNotFound(err, "experiment", id)
	}
	e.Spec = spec
	e.CreatedAt = time.UnixMilli(created).UTC()
	e.Jobs, err = list(s, scanJob,
		selectJobs+`JOIN experiment_jobs e ON e.job_id = j.id WHERE e.experiment_id = $1 ORDER BY e.place`, id)
	return e, err
}

// Experiment finds an experiment.
func (s *Store) Experiment(ctx context.Context, id string) (Experiment, error) {
	return s.read(ctx).experiment(id)
}

// Experiments lists experiments, newest first.
func (s *Store) Experiments(ctx context.Context, page Page) (all []Experiment, err error) {
	err = s.snapshot(ctx, func(tx session) error {
		ids, err := list(tx, single[string],
			`SELECT id FROM experiments WHERE $1 = '' OR id < $1 ORDER BY id DESC LIMIT $2`, page.Before, page.Limit)
		all = make([]Experiment, len(ids))
		for i := 0; i < len(ids) && err == nil; i++ {
			all[i], err = tx.experiment(ids[i])
		}
		return err
	})
	return all, err
}

// AddExperiment stores and queues all of an experiment's jobs, or none.
func (s *Store) AddExperiment(ctx context.Context, name string, spec any, jobs []NewJob) (e Experiment, err error) {
	id := newID()
	err = s.write(ctx, func(tx session) error {
		_, err := tx.exec(`INSERT INTO experiments (id, name, spec, created_at) VALUES ($1, $2, $3, $4)`, id, name,
			jsonText(spec), now())
		if err != nil {
			return err
		}
		for place, n := range jobs {
			job, err := tx.addJob(n)
			if err != nil {
				return err
			}
			_, err = tx.exec(`INSERT INTO experiment_jobs (job_id, experiment_id, place) VALUES ($1, $2, $3)`,
				job, id, place)
			if err != nil {
				return err
			}
			if err := s.enqueue(tx, job); err != nil {
				return err
			}
		}
		e, err = tx.experiment(id)
		return err
	})
	return e, err
}

// changeExperiment applies a change to each of its jobs, and returns the experiment as it then is.
func (s *Store) changeExperiment(
	ctx context.Context, id string, change func(session, Job) error,
) (e Experiment, err error) {
	err = s.urgently(ctx, func(tx session) (err error) {
		e, err = tx.experiment(id)
		if err != nil {
			return err
		}
		for _, listed := range e.Jobs {
			job, err := tx.lockedJob(listed.ID)
			if err == nil {
				err = change(tx, job)
			}
			if err != nil {
				return err
			}
		}
		e, err = tx.experiment(id)
		return err
	})
	return e, err
}

// CancelExperiment cancels an experiment's jobs that have not ended.
func (s *Store) CancelExperiment(ctx context.Context, id string) (Experiment, error) {
	return s.changeExperiment(ctx, id, func(tx session, job Job) error {
		if !job.State.Active() {
			return nil
		}
		return s.cancel(tx, job.ID)
	})
}

// ResumeExperiment queues an experiment's jobs that were cancelled or have failed.
func (s *Store) ResumeExperiment(ctx context.Context, id string) (Experiment, error) {
	return s.changeExperiment(ctx, id, func(tx session, job Job) error {
		if job.State != Cancelled && job.State != Failed {
			return nil
		}
		return s.enqueue(tx, job.ID)
	})
}

// DeleteExperiment deletes an experiment and its jobs.
func (s *Store) DeleteExperiment(ctx context.Context, id string) error {
	return s.remove(ctx, func(tx session) error {
		if _, err := tx.experiment(id); err != nil {
			return err
		}
		_, err := tx.exec(`DELETE FROM jobs WHERE id IN (SELECT job_id FROM experiment_jobs WHERE experiment_id = $1)`,
			id)
		if err != nil {
			return err
		}
		_, err = tx.exec(`DELETE FROM experiments WHERE id = $1`, id)
		return err
	})
}
