package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/store"
)

// PruneRequest says what to drop.
type PruneRequest struct {
	OlderThan string   `json:"older_than" doc:"An ISO 8601 duration, such as P90D or P2Y."`
	Drop      []string `json:"drop" minItems:"1" nullable:"false" enum:"uploads,checkpoints,issued"`
	DryRun    bool     `json:"dry_run,omitempty" doc:"Count it, and drop nothing."`
}

// Pruned is what has been dropped or, in a dry run, would be.
type Pruned struct {
	DryRun      bool          `json:"dry_run"`
	Before      time.Time     `json:"before" doc:"Nothing that was stored since then is dropped."`
	Uploads     store.Dropped `json:"uploads"`
	Checkpoints store.Dropped `json:"checkpoints"`
	Issued      store.Dropped `json:"issued"`
}

// Prune drops old data that no forecast needs.
func (c *Catalog) Prune(ctx context.Context, request PruneRequest) (pruned Pruned, err error) {
	months, rest := table.ParseDuration(request.OlderThan)
	if months == 0 && rest == 0 {
		return pruned, fault.Invalidf("older_than must be a duration such as P90D or P2Y, and not %s",
			fault.Quote(request.OlderThan))
	}
	p := store.Pruning{Before: time.Now().UTC().AddDate(0, -int(months), 0).Add(-rest), DryRun: request.DryRun}
	pruned = Pruned{DryRun: p.DryRun, Before: p.Before}
	if slices.Contains(request.Drop, "checkpoints") {
		pruned.Checkpoints, err = c.store.PruneCheckpoints(ctx, p)
	}
	if err == nil && slices.Contains(request.Drop, "issued") {
		pruned.Issued, err = c.store.PruneIssues(ctx, p)
	}
	if err == nil && slices.Contains(request.Drop, "uploads") {
		pruned.Uploads, err = c.pruneUploads(ctx, p)
	}
	return pruned, err
}

func (c *Catalog) pruneUploads(ctx context.Context, p store.Pruning) (all store.Dropped, err error) {
	for page := (store.Page{Limit: 100}); ; {
		datasets, err := c.store.Datasets(ctx, page)
		if err != nil || len(datasets) == 0 {
			return all, err
		}
		for _, d := range datasets {
			dropped, err := c.pruneDataset(ctx, d, p)
			if err != nil {
				return all, err
			}
			all.Count += dropped.Count
			all.Bytes += dropped.Bytes
			page.Before = d.ID
		}
	}
}

// pruneDataset leaves a dataset alone unless all that it and its jobs read from its files has been stored.
func (c *Catalog) pruneDataset(ctx context.Context, d store.Dataset, p store.Pruning) (store.Dropped, error) {
	counted, err := c.store.PruneUploads(ctx, d.ID, d.Version, store.Pruning{Before: p.Before, DryRun: true})
	if err != nil || counted.Count == 0 {
		return counted, err
	}
	readings, err := c.readingsOf(ctx, d)
	for i := 0; i < len(readings) && err == nil; i++ {
		err = c.storeParts(ctx, readings[i])
	}
	switch {
	case err == nil:
		return c.store.PruneUploads(ctx, d.ID, d.Version, p)
	case fault.KindOf(err) == fault.Internal:
		return store.Dropped{}, err
	}
	return store.Dropped{}, nil
}

// readingsOf lists the ways in which a dataset is read: its own, and its jobs' of their versions and of the newest.
func (c *Catalog) readingsOf(ctx context.Context, d store.Dataset) ([]reading, error) {
	readings := []reading{ownReading(d)}
	for page := (store.Page{Limit: mostJobs}); ; {
		jobs, err := c.store.Jobs(ctx, d.ID, page)
		if err != nil || len(jobs) == 0 {
			return readings, err
		}
		for _, job := range jobs {
			s, err := Settings(job)
			if err != nil {
				return nil, err
			}
			attachment, err := c.storedAttachment(ctx, job)
			if err != nil {
				return nil, err
			}
			for _, version := range []int{job.DatasetVersion, d.Version} {
				readings = append(readings, reading{id: d.ID, version: version, config: s.ReadConfig(attachment)})
			}
			page.Before = job.ID
		}
	}
}

// storeParts fails unless every part of a reading is stored by the time that it returns.
func (c *Catalog) storeParts(ctx context.Context, r reading) error {
	isWhole, err := c.store.HasParts(ctx, r.id, r.version, r.configKey())
	if err != nil || isWhole {
		return err
	}
	if _, err := c.assemble(ctx, r); err != nil {
		return err
	}
	isWhole, err = c.store.HasParts(ctx, r.id, r.version, r.configKey())
	if err == nil && !isWhole {
		return fault.New(fault.Conflict, "the dataset still needs its files")
	}
	return err
}
