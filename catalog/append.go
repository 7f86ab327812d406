package catalog

import (
	"context"
	"errors"

	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/store"
)

// Append adds rows to a dataset, and sets its following jobs going. Rows that change nothing make
// no new version, and a change to a past value is refused unless revise is set.
func (c *Catalog) Append(ctx context.Context, id string, upload dataset.Upload, revise bool) (store.Dataset, dataset.Growth, error) {
	for {
		d, growth, err := c.tryAppend(ctx, id, upload, revise)
		if !errors.Is(err, store.ErrOvertaken) {
			return d, growth, err
		}
	}
}

func (c *Catalog) tryAppend(ctx context.Context, id string, upload dataset.Upload, revise bool) (d store.Dataset, growth dataset.Growth, err error) {
	if d, err = c.store.Dataset(ctx, id); err != nil {
		return d, growth, err
	}
	old, err := c.Table(ctx, id, d.Version, d.Options)
	if err != nil {
		return d, growth, err
	}
	uploads, _, err := c.store.Uploads(ctx, id, d.Version)
	if err != nil {
		return d, growth, err
	}
	grown, err := dataset.ReadAll(append(uploads, upload), d.Options)
	if err != nil {
		return d, growth, err
	}
	targets, err := c.targetsOf(ctx, id)
	if err != nil {
		return d, growth, err
	}
	switch growth, err = dataset.Compare(old, grown, targets, upload.Options.Gaps != ""); {
	case err != nil || growth == dataset.Growth{}:
		return d, growth, err
	case growth.Revised > 0 && !revise:
		return d, growth, fault.New(fault.Conflict, "the rows would change %d of the past values, such as %s; if they are corrections, send them with revise=true",
			growth.Revised, growth.FirstRevision)
	}
	d, err = c.store.AddVersion(ctx, id, d.Version+1, d.Version, upload, grown.Summary)
	return d, growth, err
}

// RollBack makes a new version with the rows of an earlier one, and sets the following jobs going.
// Version 0 stands for the one before the newest upload that is still in force.
func (c *Catalog) RollBack(ctx context.Context, id string, version int) (store.Dataset, error) {
	d, err := c.store.Dataset(ctx, id)
	if err != nil {
		return d, err
	}
	if version == 0 {
		_, versions, err := c.store.Uploads(ctx, id, d.Version)
		if err != nil {
			return d, err
		} else if len(versions) == 1 {
			return d, fault.New(fault.Conflict, "the dataset has only its first upload, so there is nothing to undo")
		}
		version = versions[len(versions)-2]
	}
	table, err := c.Table(ctx, id, version, d.Options)
	if err != nil {
		return d, err
	}
	return c.store.AddVersion(ctx, id, d.Version+1, version, dataset.Upload{}, table.Summary)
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
		targets = append(targets, s.Targets...)
	}
	return targets, nil
}
