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
	_, err = c.check(ctx, runs, func(job *engine.Job, _ engine.Settings) { e.Estimate = e.Then(job.Estimate()) })
	e.Jobs, e.Summary = len(runs), e.InWords(c.pool.Size())
	return e, err
}

// plan prepares runs to be stored. If they are on a preset's data, it stores that.
func (c *Catalog) plan(ctx context.Context, runs []experiment.Run) (jobs []store.NewJob, d store.Dataset, err error) {
	var recorded, requested []engine.Settings
	from, err := c.check(ctx, runs, func(job *engine.Job, given engine.Settings) {
		jobs = append(jobs, store.NewJob{Plan: PlanOf(job, 0), Follow: job.Settings.Follow, CoreSeconds: job.Estimate().CoreSeconds})
		recorded, requested = append(recorded, job.Settings), append(requested, given)
	})
	if d = from.Dataset; err == nil && from.generated != nil {
		d, err = c.AddDataset(ctx, d.Name, ingest.Upload{File: from.generated, Options: from.Options}, false)
	}
	var attachment []byte
	if err == nil {
		attachment, err = from.attachment.Encode()
	}
	for i, s := range recorded {
		s.Dataset, requested[i].Dataset = d.ID, d.ID
		jobs[i].Requested = requested[i].Requested()
		jobs[i].Dataset, jobs[i].DatasetVersion, jobs[i].Settings, jobs[i].Attachment = d.ID, d.Version, s, attachment
	}
	return jobs, d, err
}

// check visits the job of each run that is sound and within the limits, with the settings that it was
// made from. The runs share a dataset or a preset.
func (c *Catalog) check(
	ctx context.Context, runs []experiment.Run, visit func(*engine.Job, engine.Settings),
) (from source, err error) {
	var shared engine.Settings
	if err := eachRun(runs, func(values settings.Values) (err error) { shared, err = engine.ParseSettings(values); return err }); err != nil {
		return from, err
	}
	if from, err = c.sourceOf(ctx, shared); err != nil {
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
		if err == nil {
			err = job.Survey(ctx)
		}
		if err != nil {
			return err
		}
		visit(job, s)
		return c.limits.Check(job.Estimate())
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
