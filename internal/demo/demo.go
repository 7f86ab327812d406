// Package demo shows a forecast that keeps itself up to date. It replays the last year of the example river, a day at
// a time, as an agency would publish it.
package demo

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/examples"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/store"
)

const (
	name = "A river, day by day"
	// firstDays are those whose flow is known at the start.
	firstDays = 730
	// daysAhead are those that each file has the weather for.
	daysAhead = 7
	// pause is the time that a day takes.
	pause = 4 * time.Second
)

// Demo is a following job, with the rows that are still to come.
type Demo struct {
	Job store.Job

	store   *store.Store
	catalog *catalog.Catalog
	header  string
	rows    []string
	days    int // whose flow has been published
	// heldUntil is in Unix milliseconds.
	heldUntil atomic.Int64
}

// Start goes on with a demonstration that an earlier server left unfinished, or else makes a new one.
func Start(ctx context.Context, db *store.Store, jobs *catalog.Catalog) (*Demo, error) {
	lines := strings.Fields(examples.Text("catchment.csv"))
	d := &Demo{store: db, catalog: jobs, header: lines[0], rows: lines[1:]}
	if isResumed, err := d.resume(ctx); isResumed || err != nil {
		return d, err
	}
	d.days = firstDays
	dataset, err := jobs.AddDataset(ctx, "A simulated river", d.file(0), false)
	if err != nil {
		return nil, err
	}
	d.Job, err = jobs.Submit(ctx, settings.Encode(map[string]any{
		"dataset": dataset.ID, "name": name, "targets": []string{"flow"}, "known": []string{"rain", "temperature"},
		"horizon": daysAhead, "follow": true,
	}), "")
	return d, err
}

func (d *Demo) resume(ctx context.Context) (bool, error) {
	recent, err := d.store.Jobs(ctx, "", store.Page{Limit: 100})
	if err != nil {
		return false, err
	}
	for _, job := range recent {
		if job.Name != name || !isAlive(job) {
			continue
		}
		// A clone has the name too, but only what this package uploaded may be added to.
		dataset, err := d.store.Dataset(ctx, job.Dataset)
		d.Job, d.days = job, dataset.Steps-daysAhead
		isOwn := d.days == firstDays+dataset.Version-1
		if err != nil || isOwn && !d.hasEnded() {
			return err == nil, err
		}
	}
	return false, nil
}

func isAlive(job store.Job) bool { return job.State.Active() || job.State == store.Succeeded }

func (d *Demo) hasEnded() bool { return d.days+daysAhead >= len(d.rows) }

// file has the rows from some day on, with only the weather in those that are still to come.
func (d *Demo) file(from int) ingest.Upload {
	lines := append([]string{d.header}, d.rows[from:d.days]...)
	for _, row := range d.rows[d.days : d.days+daysAhead] {
		cells := strings.Split(row, ",")
		cells[1] = ""
		lines = append(lines, strings.Join(cells, ","))
	}
	return ingest.Upload{File: []byte(strings.Join(lines, "\n") + "\n")}
}

// Feed publishes a day after each pause in which the job has caught up. It returns when the year is over, when the
// job has been deleted, or when ctx ends.
func (d *Demo) Feed(ctx context.Context) error {
	for !d.hasEnded() {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		err := d.publish(ctx)
		if ctx.Err() != nil || fault.KindOf(err) == fault.NotFound {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Hold keeps the next day back for a few seconds, while someone tries a what-if on the days ahead.
func (d *Demo) Hold() { d.heldUntil.Store(time.Now().Add(pause).UnixMilli()) }

func (d *Demo) publish(ctx context.Context) error {
	if time.Now().UnixMilli() < d.heldUntil.Load() {
		return nil
	}
	job, err := d.store.Job(ctx, d.Job.ID)
	if err != nil || job.State != store.Succeeded {
		return err
	}
	d.days++
	_, _, err = d.catalog.Append(ctx, job.Dataset, d.file(d.days-1), catalog.Consent{})
	return err
}
