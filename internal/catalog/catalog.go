// Package catalog joins the store to the engine: it checks what users submit before anything is
// stored, and turns stored datasets and jobs back into ones that compute.
package catalog

import (
	"context"
	"fmt"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/internal/admission"
	"github.com/prequel/prequel/store"
)

// Catalog is safe for concurrent use.
type Catalog struct {
	Records
	store      *store.Store
	pool       *parallel.Pool
	limits     engine.Limits
	registered kind.Registered
	cache      *versionCache
	// earlier holds versions that are compared with the newest, so that neither evicts the other.
	earlier *versionCache

	memory *admission.Memory
	lines  admission.Lines
	spools admission.Spools
}

// New returns a catalog whose jobs share a pool of threads. It takes no new job beyond the limits.
func New(s *store.Store, pool *parallel.Pool, limits engine.Limits, registered kind.Registered) *Catalog {
	return &Catalog{
		Records: s, store: s, pool: pool, limits: limits, registered: registered,
		cache: newVersionCache(cacheBytes), earlier: newVersionCache(earlierCacheBytes),
		memory: admission.NewMemory(limits.MemoryBytes, engine.ProgramBytes),
	}
}

func (c *Catalog) cacheFor(isEarlier bool) *versionCache {
	if isEarlier {
		return c.earlier
	}
	return c.cache
}

// Limits returns the limits on every job.
func (c *Catalog) Limits() engine.Limits { return c.limits }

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
	return engine.StoredSettings(values)
}

// ForecastSettings are the own settings of a job that forecasts.
func ForecastSettings(job store.Job) (assimilate.Settings, error) {
	s, err := Settings(job)
	if err != nil {
		return assimilate.Settings{}, err
	}
	if s.Kind != forecasting.Kind.Name {
		return assimilate.Settings{},
			fault.Invalidf("this is for a job that forecasts, and this one's kind is %s", s.Kind)
	}
	return assimilate.Decode(s.Own)
}

// Open prepares a stored job on one version of its dataset.
func (c *Catalog) Open(ctx context.Context, job store.Job, version int) (*engine.Job, error) {
	key := "job " + job.ID
	if version != job.WantedVersion() && !job.Follow { // Its page asks for two versions in turn.
		key += " on newer rows"
	}
	return c.open(ctx, key, job, input{Dataset: store.Dataset{ID: job.Dataset, Version: version}})
}

func (c *Catalog) open(ctx context.Context, key string, job store.Job, from input) (*engine.Job, error) {
	key = fmt.Sprint(key, " ", job.Revision)
	return cached(c.cacheFor(from.isEarlier), key, from.Version, func() (*engine.Job, error) {
		ctx := context.WithoutCancel(ctx)
		s, err := Settings(job)
		if err != nil {
			return nil, err
		}
		from.attachment, err = c.storedAttachment(ctx, job)
		if err != nil {
			return nil, err
		}
		return c.prepare(ctx, s, from)
	})
}

func (c *Catalog) storedAttachment(ctx context.Context, job store.Job) (kind.Attachment, error) {
	stored, err := c.store.Attachment(ctx, job.ID)
	if err != nil {
		return kind.Attachment{}, err
	}
	return kind.DecodeAttachment(stored)
}

// Read calls use with a job, and what it has stored as of its newest checkpoint. It does so again if the job
// replays meanwhile.
func (c *Catalog) Read(ctx context.Context, id string, use func(*engine.Job, store.Archive) error) error {
	return c.readArchive(ctx, id, func(archive store.Archive) error {
		job, err := c.Open(ctx, archive.Job, archive.Job.DatasetVersion)
		if err != nil {
			return err
		}
		return use(job, archive)
	})
}

// ReadInference is Read for an amortize or an infer job.
func (c *Catalog) ReadInference(ctx context.Context, id string, use func(amortize.Results) error) error {
	return c.Read(ctx, id, func(job *engine.Job, archive store.Archive) error {
		inference, err := job.Inference()
		if err != nil {
			return err
		}
		return use(inference.Results(archive))
	})
}
