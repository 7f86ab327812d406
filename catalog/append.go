package catalog

import (
	"context"
	"errors"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/store"
)

// Append adds rows to a dataset, and sets its following jobs going. Rows that change nothing make
// no new version, and a change to a past value is refused unless revise is set.
func (c *Catalog) Append(
	ctx context.Context, id string, upload ingest.Upload, revise bool,
) (store.Dataset, ingest.Growth, error) {
	for {
		d, growth, err := c.tryAppend(ctx, id, upload, revise)
		if !errors.Is(err, store.ErrOvertaken) {
			return d, growth, err
		}
	}
}

func (c *Catalog) tryAppend(
	ctx context.Context, id string, upload ingest.Upload, revise bool,
) (d store.Dataset, growth ingest.Growth, err error) {
	d, err = c.store.Dataset(ctx, id)
	if err != nil {
		return d, growth, err
	}
	old, err := c.read(ctx, ownReading(d))
	if err != nil {
		return d, growth, err
	}
	grown, err := old.Append(upload)
	if err != nil {
		return d, growth, err
	}
	targets, err := c.targetsOf(ctx, id)
	if err != nil {
		return d, growth, err
	}
	growth, err = ingest.Compare(old.Table, grown.Table, targets, upload.Options.Gaps != "")
	if err != nil || growth == (ingest.Growth{}) {
		return d, growth, err
	}
	if growth.Revised > 0 && !revise {
		return d, growth, fault.Coded("revises_past", fault.New(fault.Conflict,
			"the rows would change %d of the past values, such as %s; if they are corrections, send them "+
				"with revise=true",
			growth.Revised, growth.FirstRevision))
	}
	d, err = c.addVersion(ctx, d, upload, grown)
	return d, growth, err
}

func (c *Catalog) addVersion(
	ctx context.Context, d store.Dataset, upload ingest.Upload, grown *ingest.Dataset,
) (store.Dataset, error) {
	next := ownReading(d)
	next.version++
	part, err := next.newestPart(grown)
	if err != nil {
		return d, err
	}
	d, err = c.store.AddVersion(ctx, d.ID, next.version, d.Version, upload, grown.Summary, part)
	if err == nil {
		c.cache.put(next.cacheKey(), next.version, grown)
	}
	return d, err
}

// RollBack makes a new version with the rows of an earlier one, and sets the following jobs going.
// Version 0 stands for the one before the newest upload that is still in force.
func (c *Catalog) RollBack(ctx context.Context, id string, version int) (store.Dataset, error) {
	d, err := c.store.Dataset(ctx, id)
	if err != nil {
		return d, err
	}
	earlier := ownReading(d)
	earlier.version = version
	if version == 0 {
		parts, err := c.store.Parts(ctx, id, d.Version, earlier.wayKey())
		if err != nil {
			return d, err
		}
		if len(parts) == 1 {
			return d, fault.New(fault.Conflict, "the dataset has only its first upload, so there is nothing to undo")
		}
		earlier.version = parts[len(parts)-2].Version
	}
	read, err := c.read(ctx, earlier)
	if err != nil {
		return d, err
	}
	return c.store.AddVersion(ctx, id, d.Version+1, earlier.version, ingest.Upload{}, read.Summary)
}

// targetsOf lists the columns that a dataset's jobs forecast.
func (c *Catalog) targetsOf(ctx context.Context, id string) (targets []string, err error) {
	jobs, err := c.store.Jobs(ctx, id, store.Page{Limit: 1000})
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		s, err := Settings(job)
		if err != nil {
			return nil, err
		}
		targets = append(targets, s.Links().Targets...)
	}
	return targets, nil
}
