package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/store"
)

// input is what a job reads: a stored dataset, or generated data that is not yet stored, and perhaps more.
type input struct {
	store.Dataset
	generated  []byte
	attachment kind.Attachment
	trial      bool // The job is only being checked.
	isEarlier  bool // It is read beside the newest version.
}

// ofSetting blames a fault in an id on the setting that gave it.
func ofSetting(key string, err error) error {
	if err != nil && fault.KindOf(err) != fault.Internal {
		return fault.Invalidf("%s: %v", key, err)
	}
	return err
}

func (c *Catalog) inputOf(ctx context.Context, s engine.Settings) (from input, err error) {
	from.attachment, err = c.attachmentOf(ctx, s.Links())
	switch {
	case err != nil:
		return from, err
	case !s.ReadsData():
		from.Name = s.Links().Environment
		return from, nil
	case s.Dataset != "":
		from.Dataset, err = c.store.Dataset(ctx, s.Dataset)
		return from, ofSetting("dataset", err)
	}
	example, err := s.Example(context.WithoutCancel(ctx), from.attachment)
	from.generated = example.File
	from.Options = example.Options
	from.Name = cmp.Or(s.Preset, "Simulated data sets")
	return from, err
}

func (c *Catalog) attachmentOf(ctx context.Context, links engine.Links) (a kind.Attachment, err error) {
	if links.FromJob != "" {
		err = c.ReadInference(ctx, links.FromJob, func(r amortize.Results) (err error) {
			a.Network, err = r.Network()
			return err
		})
		return a, ofSetting("from_job", err)
	}
	if links.SimulationData == "" {
		return a, nil
	}
	d, err := c.store.Dataset(ctx, links.SimulationData)
	if err == nil {
		a.Simulations, err = c.store.Uploads(ctx, d.ID, d.Version)
	}
	for i, upload := range a.Simulations {
		a.Simulations[i].Options = upload.Options.Over(d.Options)
	}
	return a, ofSetting("simulation_data", err)
}

func (c *Catalog) prepare(ctx context.Context, s engine.Settings, from input) (*engine.Job, error) {
	in := kind.Inputs{Attachment: from.attachment, Registered: c.registered}
	if s.ReadsData() {
		data, err := c.readInput(ctx, from, s.ReadConfig(from.attachment))
		if err != nil {
			return nil, err
		}
		in.Table = data.Table
	}
	return engine.NewJob(s, in, c.pool)
}

func (c *Catalog) readInput(ctx context.Context, from input, config ingest.ReadConfig) (*ingest.Dataset, error) {
	r := reading{id: from.ID, version: from.Version, config: config, isEarlier: from.isEarlier}
	if from.generated == nil {
		r.trial = from.trial && r.configKey() != ownReading(from.Dataset).configKey()
		read, err := c.read(ctx, r)
		if err == nil && (r.trial || from.trial && from.Question != nil) {
			err = read.Doubt()
		}
		return read, err
	}
	r.id = fmt.Sprintf("%x", sha256.Sum256(from.generated))
	return cached(c.cache, r.cacheKey(), 0, func() (*ingest.Dataset, error) {
		return config.Open(ingest.Upload{File: from.generated})
	})
}
