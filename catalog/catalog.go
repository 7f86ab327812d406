// Package catalog joins the store to the engine: it checks what users submit before anything is
// stored, and turns stored datasets and jobs back into ones that compute.
package catalog

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/store"
)

// Catalog is safe for concurrent use.
type Catalog struct {
	store  *store.Store
	pool   *parallel.Pool
	tables *lru.Cache[string, *dataset.Table]
	jobs   *lru.Cache[string, *engine.Job]
}

// New returns a catalog whose jobs share a pool of threads.
func New(s *store.Store, pool *parallel.Pool) *Catalog {
	c := &Catalog{store: s, pool: pool}
	c.tables, _ = lru.New[string, *dataset.Table](4) // Only a size below 1 fails.
	c.jobs, _ = lru.New[string, *engine.Job](8)
	return c
}

func cached[T any](cache *lru.Cache[string, T], key string, build func() (T, error)) (T, error) {
	value, ok := cache.Get(key)
	if ok {
		return value, nil
	}
	value, err := build()
	if err == nil {
		cache.Add(key, value)
	}
	return value, err
}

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
	s, err := engine.ParseSettings(values)
	if err != nil {
		return store.Job{}, err
	}
	var d store.Dataset
	if s.Dataset == "" {
		d, err = c.presetDataset(ctx, s)
	} else if d, err = c.store.Dataset(ctx, s.Dataset); fault.KindOf(err) == fault.NotFound {
		err = fault.Invalidf("dataset: %v", err)
	}
	if err != nil {
		return store.Job{}, err
	}

	// The dataset's reading options hold wherever the request gives none.
	if s, err = engine.ParseSettings(settings.Encode(d.Options), values); err != nil {
		return store.Job{}, err
	}
	s.Dataset = d.ID
	job, err := c.prepare(ctx, s, d.Version)
	if err != nil {
		return store.Job{}, err
	}
	return c.store.AddJob(ctx, store.NewJob{Request: request, Plan: PlanOf(job, d.Version), Dataset: d.ID, Settings: job.Settings, Follow: s.Follow})
}

// PlanOf describes a job that was prepared on a version of its dataset.
func PlanOf(job *engine.Job, version int) store.Plan {
	return store.Plan{DatasetVersion: version, Episodes: job.Episodes(), Notes: job.Notes()}
}

// presetDataset generates and stores a preset's data, once the settings are known to suit it.
func (c *Catalog) presetDataset(ctx context.Context, s engine.Settings) (store.Dataset, error) {
	file, err := engine.PresetData(ctx, s.Preset)
	if err != nil {
		return store.Dataset{}, err
	}
	table, err := dataset.Read(file, s.Options)
	if err != nil {
		return store.Dataset{}, err
	}
	if _, err := engine.NewJob(s, table, c.pool); err != nil {
		return store.Dataset{}, err
	}
	return c.store.AddDataset(ctx, s.Preset, file, s.Options, store.Reading{Summary: table.Summary})
}

func (c *Catalog) prepare(ctx context.Context, s engine.Settings, version int) (*engine.Job, error) {
	table, err := c.Table(ctx, s.Dataset, version, s.Options)
	if err != nil {
		return nil, err
	}
	return engine.NewJob(s, table, c.pool)
}

// Settings returns what a stored job recorded.
func Settings(job store.Job) (engine.Settings, error) {
	values, err := settings.Parse(job.Settings)
	if err != nil {
		return engine.Settings{}, err
	}
	return engine.ParseSettings(values)
}

// Open prepares a stored job on one version of its dataset.
func (c *Catalog) Open(ctx context.Context, job store.Job, version int) (*engine.Job, error) {
	return cached(c.jobs, fmt.Sprint(job.ID, " ", version), func() (*engine.Job, error) {
		s, err := Settings(job)
		if err != nil {
			return nil, err
		}
		return c.prepare(ctx, s, version)
	})
}

// ReadResults calls use with a job's results as of its newest checkpoint.
func (c *Catalog) ReadResults(ctx context.Context, id string, use func(report.Results) error) error {
	return c.store.ReadArchive(ctx, id, func(archive store.Archive) error {
		job, err := c.Open(ctx, archive.Job, archive.Job.DatasetVersion)
		if err != nil {
			return err
		}
		return use(job.Results(archive))
	})
}
