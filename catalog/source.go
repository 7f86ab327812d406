package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/store"
)

// source is what a job reads: a stored dataset, or generated data that is not yet stored, and perhaps more.
type source struct {
	store.Dataset
	generated  generatedFile
	attachment engine.Attachment
	trial      bool // The job is only being checked.
}

type generatedFile []byte

func (f generatedFile) Bytes() int64 { return int64(len(f)) }

// ofSetting makes the fault in an id that of the setting which gave it.
func ofSetting(key string, err error) error {
	if err != nil && fault.KindOf(err) != fault.Internal {
		return fault.Invalidf("%s: %v", key, err)
	}
	return err
}

func (c *Catalog) sourceOf(ctx context.Context, s engine.Settings) (from source, err error) {
	if from.attachment, err = c.attachmentOf(ctx, s); err != nil {
		return from, err
	}
	generate := func() (generatedFile, error) { return engine.OwnData(context.WithoutCancel(ctx), s, from.attachment) }
	switch {
	case s.Kind == engine.Control:
		from.Name = s.Controlled.Environment
		return from, nil
	case s.Dataset != "":
		from.Dataset, err = c.store.Dataset(ctx, s.Dataset)
		return from, ofSetting("dataset", err)
	case s.Kind == engine.Assimilate:
		from.generated, err = cached(c.cache, "preset "+s.Preset, 0, generate)
	default:
		from.generated, err = generate()
		from.Options = ingest.Options{Time: []string{"none"}, Series: []string{"none"}}
	}
	from.Name = cmp.Or(s.Preset, "Simulated data sets")
	return from, err
}

func (c *Catalog) attachmentOf(ctx context.Context, s engine.Settings) (a engine.Attachment, err error) {
	if s.FromJob != "" {
		err = c.ReadInference(ctx, s.FromJob, func(r report.Inference) (err error) {
			a.Trained, err = r.Trained()
			return err
		})
		return a, ofSetting("from_job", err)
	} else if s.Amortized.SimulationData == "" {
		return a, nil
	}
	d, err := c.store.Dataset(ctx, s.Amortized.SimulationData)
	if err == nil {
		a.Simulations, err = c.store.Uploads(ctx, d.ID, d.Version)
	}
	for i, upload := range a.Simulations {
		a.Simulations[i].Options = upload.Options.Over(d.Options)
	}
	return a, ofSetting("simulation_data", err)
}

func (c *Catalog) prepare(ctx context.Context, s engine.Settings, from source) (*engine.Job, error) {
	if s.Kind == engine.Control {
		return engine.NewJob(s, engine.Inputs{Environments: c.environments}, c.pool)
	}
	data, err := c.readSource(ctx, from, engine.WayOf(s, from.attachment))
	if err != nil {
		return nil, err
	}
	return engine.NewJob(s, engine.Inputs{Table: data.Table, Attachment: from.attachment}, c.pool)
}

func (c *Catalog) readSource(ctx context.Context, from source, way ingest.Way) (*ingest.Dataset, error) {
	r := reading{id: from.ID, version: from.Version, way: way}
	if from.generated == nil {
		r.trial = from.trial && r.wayKey() != ownReading(from.Dataset).wayKey()
		return c.read(ctx, r)
	}
	r.id = fmt.Sprintf("%x", sha256.Sum256(from.generated))
	return cached(c.cache, r.cacheKey(), 0, func() (*ingest.Dataset, error) {
		return way.Open(ingest.Upload{File: from.generated})
	})
}
