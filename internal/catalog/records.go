package catalog

import (
	"context"
	"encoding/json"

	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/store"
)

// Records are the operations that the catalog leaves to the store, since they need no check and compute nothing.
type Records interface {
	Dataset(ctx context.Context, id string) (store.Dataset, error)
	Datasets(ctx context.Context, page store.Page) ([]store.Dataset, error)
	DeleteDataset(ctx context.Context, id string) error
	Upload(ctx context.Context, id string, version int) (ingest.Upload, error)

	Usage(ctx context.Context) (store.Usage, error)
	Disk(ctx context.Context) store.Disk

	Job(ctx context.Context, id string) (store.Job, error)
	Jobs(ctx context.Context, dataset string, page store.Page) ([]store.Job, error)
	AnyFollower(ctx context.Context) (bool, error)
	Cancel(ctx context.Context, id string) (store.Job, error)
	Resume(ctx context.Context, id string) (store.Job, error)
	DeleteJob(ctx context.Context, id string) error

	Experiment(ctx context.Context, id string) (store.Experiment, error)
	Experiments(ctx context.Context, page store.Page) ([]store.Experiment, error)
	CancelExperiment(ctx context.Context, id string) (store.Experiment, error)
	ResumeExperiment(ctx context.Context, id string) (store.Experiment, error)
	DeleteExperiment(ctx context.Context, id string) error
}

// NewestTable reads the newest version of a dataset.
func (c *Catalog) NewestTable(ctx context.Context, id string) (*table.Table, error) {
	d, err := c.Dataset(ctx, id)
	if err != nil {
		return nil, err
	}
	return c.Table(ctx, d)
}

// Versions lists a dataset's versions before one, or from the newest if that is 0. Unless older is 0, there are more
// before that version.
func (c *Catalog) Versions(
	ctx context.Context, id string, before, limit int,
) (all []store.Version, older int, err error) {
	d, err := c.Dataset(ctx, id)
	if err != nil {
		return nil, 0, err
	}
	all, err = c.store.Versions(ctx, d, before, limit)
	if n := len(all); n > 0 && all[n-1].Version > 1 {
		older = all[n-1].Version
	}
	return all, older, err
}

// Events lists some of a job's events, after the one with a number.
func (c *Catalog) Events(ctx context.Context, job string, after int64, limit int) ([]json.RawMessage, error) {
	if _, err := c.store.LastEvent(ctx, job); err != nil {
		return nil, err
	}
	return c.store.Events(ctx, job, after, limit)
}

// JobsToCompare returns the jobs of an experiment or, if none is named, the jobs that have some ids.
func (c *Catalog) JobsToCompare(ctx context.Context, experimentID string, ids []string) (jobs []store.Job, err error) {
	if experimentID != "" {
		e, err := c.Experiment(ctx, experimentID)
		return e.Jobs, err
	}
	if len(ids) == 0 || len(ids) > experiment.MostRuns {
		return nil, fault.Invalidf("pick from 1 to %d jobs to compare, or name an experiment", experiment.MostRuns)
	}
	jobs = make([]store.Job, len(ids))
	for i := 0; i < len(jobs) && err == nil; i++ {
		jobs[i], err = c.Job(ctx, ids[i])
	}
	return jobs, err
}
