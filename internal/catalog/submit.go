package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/ingest"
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

// Estimate is what some runs would take together.
type Estimate struct {
	engine.Estimate
	Jobs    int    `json:"jobs"`
	Summary string `json:"summary" doc:"The same in words, for this server's threads."`
}

// Estimate checks runs as if they were submitted, and stores nothing.
func (c *Catalog) Estimate(ctx context.Context, runs []experiment.Run) (e Estimate, err error) {
	_, err = c.check(ctx, runs, func(run checkedRun) { e.Estimate = e.Then(run.estimate) })
	e.Jobs = len(runs)
	e.Summary = e.InWords(c.pool.Size())
	return e, err
}

// Try checks settings as if they were submitted, and returns the job that they would make. It stores nothing.
func (c *Catalog) Try(ctx context.Context, values settings.Values) (job *engine.Job, err error) {
	_, err = c.check(ctx, []experiment.Run{{Values: values}}, func(run checkedRun) { job = run.job })
	return job, err
}

// plan prepares runs to be stored. If they are on a preset's data, it stores that.
func (c *Catalog) plan(ctx context.Context, runs []experiment.Run) (jobs []store.NewJob, d store.Dataset, err error) {
	var recorded, requested []engine.Settings
	var first *engine.Job
	from, err := c.check(ctx, runs, func(run checkedRun) {
		jobs = append(jobs, store.NewJob{
			Plan: PlanOf(run.job, 0), Follow: run.job.Settings.Links().Follow, CoreSeconds: run.estimate.CoreSeconds,
		})
		first = cmp.Or(first, run.job)
		recorded = append(recorded, run.job.Settings)
		requested = append(requested, run.requested)
	})
	if err == nil && from.generated != nil {
		first, err = first.WithPresetRival(ctx, c.pool)
	}
	if err != nil {
		return nil, d, err
	}
	attachment, err := first.Attachment().Encode()
	d = from.Dataset
	if err == nil && from.generated != nil {
		d, err = c.AddDataset(ctx, d.Name, ingest.Upload{File: from.generated, Options: from.Options}, false)
	}
	for i := range jobs {
		recorded[i].Dataset = d.ID
		requested[i].Dataset = d.ID
		jobs[i].Dataset = d.ID
		jobs[i].DatasetVersion = d.Version
		jobs[i].Settings = recorded[i]
		jobs[i].Requested = requested[i]
		jobs[i].Attachment = attachment
	}
	return jobs, d, err
}

// checkedRun is sound, and within the limits.
type checkedRun struct {
	job       *engine.Job
	requested engine.Settings
	estimate  engine.Estimate
}

// check visits each of some runs, which share a dataset or a preset. It refuses one before any of its work is done.
func (c *Catalog) check(ctx context.Context, runs []experiment.Run, visit func(checkedRun)) (from input, err error) {
	var shared engine.Settings
	err = eachRun(runs, func(values settings.Values) (err error) {
		shared, err = engine.ParseSettings(values)
		return err
	})
	if err != nil {
		return from, err
	}
	from, err = c.inputOf(ctx, shared)
	if err != nil {
		return from, err
	}
	from.trial = true
	return from, eachRun(runs, func(values settings.Values) error {
		// The dataset's reading options hold wherever the request gives none.
		s, err := engine.ParseSettings(settings.Encode(from.Options), values)
		if err != nil {
			return err
		}
		job, err := c.prepare(ctx, s, from)
		if err != nil {
			return err
		}
		estimate, err := c.limits.Admit(ctx, job)
		if err == nil {
			visit(checkedRun{job, s, estimate})
		}
		return err
	})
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
