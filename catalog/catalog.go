// Package catalog joins the store to the engine: it checks what users submit before anything is
// stored, and turns stored datasets and jobs back into ones that compute.
package catalog

import (
	"context"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/blob"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/store"
)

// Catalog is safe for concurrent use.
type Catalog struct {
	store        *store.Store
	pool         *parallel.Pool
	limits       engine.Limits
	environments control.Environments
	presets      *lru.Cache[string, []byte]
	tables       *lru.Cache[string, *dataset.Table]
	jobs         *lru.Cache[string, *engine.Job]
}

// New returns a catalog whose jobs share a pool of threads. It takes no new job beyond the limits.
func New(s *store.Store, pool *parallel.Pool, limits engine.Limits, environments control.Environments) *Catalog {
	c := &Catalog{store: s, pool: pool, limits: limits, environments: environments}
	c.presets, _ = lru.New[string, []byte](8)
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

// PlanOf describes a job that was prepared on a version of its dataset.
func PlanOf(job *engine.Job, version int) store.Plan {
	return store.Plan{DatasetVersion: version, Episodes: job.Episodes(), Notes: job.Notes()}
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
		var attachment engine.Attachment
		stored, err := c.store.Attachment(ctx, job.ID)
		if stored != nil {
			attachment, err = blob.Decode[engine.Attachment](stored)
		}
		if err != nil {
			return nil, err
		}
		if attachment.Trained != nil {
			attachment.Trained.Upgrade()
		}
		return c.prepare(ctx, s, source{Dataset: store.Dataset{ID: job.Dataset, Version: version}, attachment: attachment})
	})
}

// Read calls use with a job, and what it has stored as of its newest checkpoint.
func (c *Catalog) Read(ctx context.Context, id string, use func(*engine.Job, store.Archive) error) error {
	return c.store.ReadArchive(ctx, id, func(archive store.Archive) error {
		job, err := c.Open(ctx, archive.Job, archive.Job.DatasetVersion)
		if err != nil {
			return err
		}
		return use(job, archive)
	})
}

// ReadInference is Read for an amortize or an infer job.
func (c *Catalog) ReadInference(ctx context.Context, id string, use func(report.Inference) error) error {
	return c.Read(ctx, id, func(job *engine.Job, archive store.Archive) error {
		inference, err := job.Inference(archive)
		if err != nil {
			return err
		}
		return use(inference)
	})
}
