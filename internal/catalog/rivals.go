package catalog

import (
	"cmp"
	"context"
	"errors"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/rival/rivalfile"
	"github.com/prequel/prequel/store"
)

// AddRivals gives a job the forecasts in some files, or none of them. The job then goes over the episodes that they
// bear on. The answer is of the first file.
func (c *Catalog) AddRivals(ctx context.Context, id string, uploads ...ingest.Upload) (rivalfile.Reading, error) {
	release, err := c.reserveToRead(ctx, uploads...)
	if err != nil {
		return rivalfile.Reading{}, err
	}
	defer release()
	for {
		reading, err := c.tryAddingRivals(ctx, id, uploads)
		if !errors.Is(err, store.ErrRevised) {
			return reading, err
		}
	}
}

func (c *Catalog) tryAddingRivals(
	ctx context.Context, id string, uploads []ingest.Upload,
) (first rivalfile.Reading, err error) {
	stored, err := c.Job(ctx, id)
	if err != nil {
		return first, err
	}
	before, err := c.Open(ctx, stored, stored.WantedVersion())
	if err != nil {
		return first, err
	}
	after := before
	for i, upload := range uploads {
		var reading rivalfile.Reading
		if after, reading, err = after.WithRivals(upload); err != nil {
			return first, err
		}
		if i == 0 {
			first = reading
		}
	}
	content, err := after.Attachment().Encode()
	if err != nil {
		return first, err
	}
	last := after.Episodes()
	changesResults := after.Settings.Links().Combine || after.InputHash(last) != before.InputHash(last)
	return first, c.store.ReviseAttachment(ctx, stored, content, changesResults)
}

// AddRivalJob makes a rival of another job's backtest and newest forecast, as they are now. It has that job's name
// unless it is given one.
func (c *Catalog) AddRivalJob(ctx context.Context, id, other, name string) (rivalfile.Reading, error) {
	var uploads []ingest.Upload
	err := c.Read(ctx, other, func(job *engine.Job, archive store.Archive) (err error) {
		uploads, err = job.AsRival(ctx, archive, cmp.Or(name, archive.Job.Name))
		return err
	})
	if err != nil {
		return rivalfile.Reading{}, ofSetting("from_job", err)
	}
	return c.AddRivals(ctx, id, uploads...)
}
