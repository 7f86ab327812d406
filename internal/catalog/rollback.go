package catalog

import (
	"context"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/store"
)

// RollBack makes a new version with the rows of an earlier one, and sets the following jobs going. Version 0 stands
// for the one before the newest upload that is still in force. Unless from is 0, it must be the newest version.
func (c *Catalog) RollBack(ctx context.Context, id string, version, from int) (store.Dataset, error) {
	d, err := c.store.Dataset(ctx, id)
	if err != nil {
		return d, err
	}
	if from != 0 && from != d.Version {
		return d, fault.Coded("stale_version",
			fault.New(fault.Conflict, "the dataset has changed since version %d, and "+
				"is now at version %d; look at its history again before you undo anything", from, d.Version))
	}
	earlier := ownReading(d)
	earlier.version, err = c.versionMeant(ctx, d, version)
	if err != nil {
		return d, err
	}
	read, err := c.read(ctx, earlier)
	if err != nil {
		return d, err
	}
	if err := c.checkJobsOn(ctx, d, earlier.version, read); err != nil {
		return d, err
	}
	return c.store.AddVersion(ctx, id,
		store.NewVersion{Number: d.Version + 1, Parent: earlier.version, Summary: read.Summary})
}

func (c *Catalog) versionMeant(ctx context.Context, d store.Dataset, version int) (int, error) {
	if version != 0 {
		return version, nil
	}
	parts, err := c.store.Parts(ctx, d.ID, d.Version, ownReading(d).configKey())
	if err != nil {
		return 0, err
	}
	if len(parts) == 1 {
		return 0, fault.New(fault.Conflict, "the dataset has only its first upload, so there is nothing to undo")
	}
	return parts[len(parts)-2].Version, nil
}

// checkJobsOn refuses a version that some job could not go on with.
func (c *Catalog) checkJobsOn(ctx context.Context, d store.Dataset, version int, read *ingest.Dataset) error {
	jobs, err := c.store.Jobs(ctx, d.ID, store.Page{Limit: mostJobs})
	if err != nil {
		return err
	}
	for _, job := range jobs {
		var obstacle error
		if job.Follow {
			_, obstacle = c.Open(ctx, job, version)
		}
		if engine.KindNamed(job.Kind).Forecasts && d.Time != nil && d.Time.First != read.Summary.Time.First {
			obstacle = fault.Invalidf("it counts time from %s, and that version starts at %s",
				d.Time.First, read.Summary.Time.First)
		}
		if obstacle != nil && fault.KindOf(obstacle) == fault.Internal {
			return obstacle
		}
		if obstacle != nil {
			return fault.New(fault.Conflict, "the job %s could not go on with version %d (%v); delete it first",
				fault.Quote(job.Name), version, obstacle)
		}
	}
	return nil
}
