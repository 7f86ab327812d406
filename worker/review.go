package worker

import (
	"context"
	"log/slog"

	"github.com/riverqueue/river"

	"github.com/prequel/prequel/catalog"
	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/store"
)

// reviewer makes a job's overview before anyone asks for it.
type reviewer struct {
	river.WorkerDefaults[store.Review]
	store   *store.Store
	catalog *catalog.Catalog
	log     *slog.Logger
}

// Work implements river.Worker.
func (r *reviewer) Work(ctx context.Context, request *river.Job[store.Review]) error {
	err := r.review(ctx, request.Args.Job)
	if err != nil && fault.KindOf(err) == fault.Internal && ctx.Err() == nil {
		r.log.Error("reviewing a job", "job", request.Args.Job, "error", err)
	}
	return nil
}

func (r *reviewer) review(ctx context.Context, id string) error {
	job, err := r.store.Job(ctx, id)
	if err != nil || job.State != store.Succeeded || !engine.KindNamed(job.Kind).Forecasts {
		return err
	}
	d, err := r.store.Dataset(ctx, job.Dataset)
	if err == nil && (job.Follow || d.Series != nil) {
		_, err = r.catalog.Overview(ctx, job)
	}
	return err
}
