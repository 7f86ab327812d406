package catalog

import (
	"context"
	"errors"
	"fmt"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting"
	"github.com/prequel/prequel/engine/overview"
	"github.com/prequel/prequel/store"
)

// Overview returns the overview of a job's forecasts from its dataset's newest version. Until a job has caught up with
// that, it is the one from when it last had, if there is one.
func (c *Catalog) Overview(ctx context.Context, job store.Job) (*overview.Overview, error) {
	stamp, err := c.store.OverviewStamp(ctx, job.ID)
	hasCaughtUp := job.State == store.Succeeded
	switch {
	case err != nil:
		return nil, err
	case stamp.Version >= job.NewestVersion || stamp.Version > 0 && !hasCaughtUp:
		return c.storedOverview(ctx, job, stamp.Version)
	case hasCaughtUp:
		return cached(c.cache, overviewKey(job), job.NewestVersion, func() (*overview.Overview, error) {
			// Others may be waiting for it, so it waits in no one's line.
			return c.buildOverview(store.WithCaller(context.WithoutCancel(ctx), store.Caller{}), job.ID)
		})
	}
	return c.buildOverview(ctx, job.ID)
}

// ListSeries returns a page of the series in a job's overview.
func (c *Catalog) ListSeries(ctx context.Context, id string, q overview.Query) (overview.SeriesPage, error) {
	job, err := c.Job(ctx, id)
	if err != nil {
		return overview.SeriesPage{}, err
	}
	all, err := c.Overview(ctx, job)
	if err != nil {
		return overview.SeriesPage{}, err
	}
	return all.List(q)
}

func overviewKey(job store.Job) string { return fmt.Sprint("overview ", job.ID, " ", job.Revision) }

func (c *Catalog) storedOverview(ctx context.Context, job store.Job, version int) (*overview.Overview, error) {
	return cached(c.cache, overviewKey(job), version, func() (*overview.Overview, error) {
		content, err := c.store.Overview(context.WithoutCancel(ctx), job.ID)
		if err != nil {
			return nil, err
		}
		return overview.Decode(content)
	})
}

// buildOverview stores it too, if the job has caught up.
func (c *Catalog) buildOverview(ctx context.Context, id string) (o *overview.Overview, err error) {
	var job store.Job
	err = c.ReadNewest(ctx, id, func(work *forecasting.Work, archive store.Archive) (err error) {
		job = archive.Job
		o, err = work.Results(archive).Overview(ctx)
		return err
	})
	if err != nil || job.State != store.Succeeded {
		return o, err
	}
	content, err := o.Encode()
	if err == nil {
		err = c.store.SaveOverview(ctx, id, job.NewestVersion, o.Newest, content)
	}
	if errors.Is(err, store.ErrDiskFull) { // It can be read all the same.
		return o, nil
	}
	return o, err
}

// PrepareOverview does a store.OverviewTask, for a job that has a use for one.
func (c *Catalog) PrepareOverview(ctx context.Context, id string) error {
	job, err := c.store.Job(ctx, id)
	if err != nil || job.State != store.Succeeded || !engine.KindNamed(job.Kind).Forecasts {
		return err
	}
	d, err := c.store.Dataset(ctx, job.Dataset)
	if err == nil && (job.Follow || d.Series != nil) {
		_, err = c.Overview(ctx, job)
	}
	if fault.KindOf(err) != fault.Internal { // Trying again would not help, and its page says why.
		return nil
	}
	return err
}
