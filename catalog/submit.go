package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/store"
)

// Submit checks settings against their dataset, and queues a job. A request that repeats an
// idempotency key gets the job that the first one made.
func (c *Catalog) Submit(ctx context.Context, values settings.Values, idempotencyKey string) (store.Job, error) {
	canonical, err := json.Marshal(values)
	if err != nil {
		return store.Job{}, err
	}
	request := store.Request{IdempotencyKey: idempotencyKey, Hash: fmt.Sprintf("%x", sha256.Sum256(canonical))}
	if job, found, err := c.store.JobOf(ctx, request); found || err != nil {
		return job, err
	}
	jobs, _, err := c.plan(ctx, []experiment.Run{{Values: values}})
	if err != nil {
		return store.Job{}, err
	}
	jobs[0].Request = request
	return c.store.AddJob(ctx, jobs[0])
}

// SubmitExperiment queues a job for each run, once all are known to be sound.
func (c *Catalog) SubmitExperiment(ctx context.Context, spec experiment.Spec) (store.Experiment, error) {
	runs, err := spec.Runs()
	if err != nil {
		return store.Experiment{}, err
	}
	jobs, d, err := c.plan(ctx, runs)
	if err != nil {
		return store.Experiment{}, err
	}
	return c.store.AddExperiment(ctx, cmp.Or(spec.Name, d.Name), spec, jobs)
}

// eachRun says which run an error belongs to.
func eachRun(runs []experiment.Run, try func(settings.Values) error) error {
	for _, run := range runs {
		if err := try(run.Values); err != nil && run.Label != "" {
			return fmt.Errorf("%s: %w", run.Label, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// plan prepares runs that share a dataset or a preset.
func (c *Catalog) plan(ctx context.Context, runs []experiment.Run) (jobs []store.NewJob, d store.Dataset, err error) {
	var shared engine.Settings
	if err := eachRun(runs, func(values settings.Values) (err error) { shared, err = engine.ParseSettings(values); return err }); err != nil {
		return nil, d, err
	}
	if shared.Dataset == "" {
		d, err = c.presetDataset(ctx, shared.Preset, runs)
	} else if d, err = c.store.Dataset(ctx, shared.Dataset); fault.KindOf(err) == fault.NotFound {
		err = fault.Invalidf("dataset: %v", err)
	}
	if err != nil {
		return nil, d, err
	}
	err = eachRun(runs, func(values settings.Values) error {
		// The dataset's reading options hold wherever the request gives none.
		s, err := engine.ParseSettings(settings.Encode(d.Options), values)
		if err != nil {
			return err
		}
		s.Dataset = d.ID
		job, err := c.prepare(ctx, s, d.Version)
		if err == nil {
			jobs = append(jobs, store.NewJob{Plan: PlanOf(job, d.Version), Dataset: d.ID, Settings: job.Settings, Follow: s.Follow})
		}
		return err
	})
	return jobs, d, err
}

// presetDataset generates and stores a preset's data, once the runs are known to suit it.
func (c *Catalog) presetDataset(ctx context.Context, preset string, runs []experiment.Run) (d store.Dataset, err error) {
	file, err := engine.PresetData(ctx, preset)
	if err != nil {
		return d, err
	}
	table, err := dataset.Read(file, dataset.Options{})
	if err != nil {
		return d, err
	}
	err = eachRun(runs, func(values settings.Values) error {
		s, err := engine.ParseSettings(values)
		if err == nil {
			_, err = engine.NewJob(s, table, c.pool)
		}
		return err
	})
	if err != nil {
		return d, err
	}
	return c.store.AddDataset(ctx, preset, file, dataset.Options{}, store.Reading{Summary: table.Summary})
}
