package catalog

import (
	"context"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/overview"
	"github.com/prequel/prequel/store"
)

// Overview is that of a job's forecasts from its dataset's newest version. Until a job has caught up with that, it is
// the one from when it last had, if there is one.
func (c *Catalog) Overview(ctx context.Context, job store.Job) (*overview.Overview, error) {
	stored, err := c.store.OverviewVersion(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	key, shared := "overview "+job.ID, context.WithoutCancel(ctx)
	hasCaughtUp := job.State == store.Succeeded
	switch {
	case stored >= job.NewestVersion || stored > 0 && !hasCaughtUp:
		return cached(c.cache, key, stored, func() (*overview.Overview, error) {
			return c.readOverview(shared, job.ID)
		})
	case hasCaughtUp:
		return cached(c.cache, key, job.NewestVersion, func() (*overview.Overview, error) {
			return c.buildOverview(shared, job.ID)
		})
	}
	return c.buildOverview(ctx, job.ID)
}

func (c *Catalog) readOverview(ctx context.Context, job string) (*overview.Overview, error) {
	content, err := c.store.Overview(ctx, job)
	if err != nil {
		return nil, err
	}
	return overview.Decode(content)
}

// buildOverview stores it too, if the job has caught up.
func (c *Catalog) buildOverview(ctx context.Context, id string) (o *overview.Overview, err error) {
	var job store.Job
	err = c.ReadNewest(ctx, id, func(work *assimilate.Work, archive store.Archive) (err error) {
		job = archive.Job
		o, err = work.Results(archive).Overview(ctx)
		return err
	})
	if err != nil || job.State != store.Succeeded {
		return o, err
	}
	content, err := o.Encode()
	if err == nil {
		_ = c.store.SaveOverview(ctx, id, job.NewestVersion, content) // It can be read even while the disk is full.
	}
	return o, err
}
