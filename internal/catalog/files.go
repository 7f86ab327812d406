package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting/resultfile"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/store"
)

// isBehind is true of a job that forecasts, and has not learned from its dataset's newest version.
func isBehind(job store.Job) bool {
	return engine.KindNamed(job.Kind).Forecasts && job.DatasetVersion != job.NewestVersion
}

// ReadFile calls use with one of a job's files. A forecast starts from the dataset's newest row, unless
// version is the one that the job has learned from; 0 is the newest.
func (c *Catalog) ReadFile(
	ctx context.Context, id, name string, version int, use func(*engine.Job, store.Archive, report.File) error,
) error {
	return c.readArchive(ctx, id, func(archive store.Archive) error {
		stored := archive.Job
		if version != 0 && version != stored.DatasetVersion && version != stored.NewestVersion {
			return fault.Invalidf("version must be %d, which the job has learned from, or %d, the dataset's newest",
				stored.DatasetVersion, stored.NewestVersion)
		}
		fromNewest := resultfile.IsForecast(name) && isBehind(stored) && version != stored.DatasetVersion
		opened := stored.DatasetVersion
		if fromNewest {
			opened = stored.NewestVersion
		}
		var file report.File
		job, err := c.Open(ctx, stored, opened)
		if err == nil {
			file, err = job.Files(archive).Find(name)
		}
		if err != nil && fromNewest && fault.KindOf(err) != fault.Internal {
			return fault.New(fault.Conflict, "the dataset has changed, and there is no %s from its newest row: %v. "+
				"For the old one, add ?version=%d", fault.Quote(name), err, stored.DatasetVersion)
		}
		if err != nil {
			return err
		}
		return use(job, archive, file)
	})
}

// Files lists the files that ReadFile gives by default, and the episodes whose posteriors are kept.
func (c *Catalog) Files(ctx context.Context, id string) (files []report.File, kept []int, err error) {
	err = c.Read(ctx, id, func(job *engine.Job, archive store.Archive) (err error) {
		files = job.Files(archive).Present()
		kept, err = archive.Kept()
		if err != nil || !isBehind(archive.Job) {
			return err
		}
		files = slices.DeleteFunc(files, func(f report.File) bool { return resultfile.IsForecast(f.Name) })
		newest, err := c.Open(ctx, archive.Job, archive.Job.NewestVersion)
		if err != nil && fault.KindOf(err) != fault.Internal { // The newest version gives no forecast.
			return nil
		}
		if err != nil {
			return err
		}
		forecasts := slices.DeleteFunc(newest.Files(archive).Present(),
			func(f report.File) bool { return !resultfile.IsForecast(f.Name) })
		files = append(forecasts, files...)
		return nil
	})
	return files, kept, err
}

// AwaitFile keeps a script that appends rows and then downloads the forecast from getting the one before.
func (c *Catalog) AwaitFile(ctx context.Context, id, name string, patience time.Duration) error {
	if !resultfile.IsForecast(name) {
		return nil
	}
	job, err := c.Job(ctx, id)
	if err != nil || !job.Follow {
		return err
	}
	return c.Await(ctx, id, patience)
}
