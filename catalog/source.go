package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/store"
)

// source is what a job reads: a stored dataset, or generated data that is not yet stored, and perhaps more.
type source struct {
	store.Dataset
	generated  []byte
	attachment engine.Attachment
}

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
	generate := func() ([]byte, error) { return engine.OwnData(ctx, s, from.attachment) }
	switch {
	case s.Kind == engine.Control:
		from.Name = s.Controlled.Environment
		return from, nil
	case s.Dataset != "":
		from.Dataset, err = c.store.Dataset(ctx, s.Dataset)
		return from, ofSetting("dataset", err)
	case s.Kind == engine.Assimilate:
		from.generated, err = cached(c.presets, s.Preset, generate)
	default:
		from.generated, err = generate()
		from.Options = dataset.Options{Time: []string{"none"}, Series: []string{"none"}}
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
		a.Simulations, _, err = c.store.Uploads(ctx, d.ID, d.Version)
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
	key := tableKey(from.ID, from.Version, s.Options)
	if from.generated != nil || s.Kind != engine.Assimilate {
		key += fmt.Sprintf(" %x %s %s %q", sha256.Sum256(from.generated), s.Kind, s.FromJob, s.Amortized.Formula)
	}
	table, err := cached(c.tables, key, func() (_ *dataset.Table, err error) {
		uploads := []dataset.Upload{{File: from.generated}}
		if from.generated == nil {
			if uploads, _, err = c.store.Uploads(ctx, from.ID, from.Version); err != nil {
				return nil, err
			}
		}
		return engine.ReadTable(s, from.attachment, uploads)
	})
	if err != nil {
		return nil, err
	}
	return engine.NewJob(s, engine.Inputs{Table: table, Attachment: from.attachment}, c.pool)
}
