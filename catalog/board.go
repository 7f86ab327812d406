package catalog

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/overview"
	"github.com/prequel/prequel/store"
)

// BoardEntry is the newest forecast of one target of one series of a following job. A job that has no forecast yet has
// one entry, with no times.
type BoardEntry struct {
	Job     string `json:"job"`
	JobName string `json:"job_name"`
	Dataset string `json:"dataset"`
	overview.SeriesRow
	UpToDate   bool         `json:"up_to_date" doc:"Whether it is from the dataset's newest version."`
	ArrivedAt  *time.Time   `json:"arrived_at" doc:"When the job's newest reading was uploaded."`
	AgeSeconds metric.Value `json:"age_seconds" doc:"The time since then, and as much more as this series lags."`
	Trouble    string       `json:"trouble,omitempty" doc:"Why the job or its source has stopped."`
	Alerts     []BoardAlert `json:"alerts" doc:"Those that fire for it."`
}

// BoardAlert is one that fires.
type BoardAlert struct {
	ID    string    `json:"id"`
	Name  string    `json:"name,omitempty"`
	Text  string    `json:"text"`
	Since time.Time `json:"since"`
}

// NeedsAttention is true of one that has an alert, trouble, or a poor record.
func (e *BoardEntry) NeedsAttention() bool { return e.urgency() > 0 }

func (e *BoardEntry) urgency() int {
	switch {
	case len(e.Alerts) > 0:
		return 3
	case e.Trouble != "":
		return 2
	case e.Concern != "":
		return 1
	}
	return 0
}

// Board has an entry for every forecast that is kept up to date, those in need of attention first. It opens no job.
func (c *Catalog) Board(ctx context.Context) ([]*BoardEntry, error) {
	followers, err := c.reviewedFollowers(ctx)
	if err != nil {
		return nil, err
	}
	alerts, err := c.store.FiringAlerts(ctx)
	if err != nil {
		return nil, err
	}
	firing := map[[3]string][]BoardAlert{} // by job, series and target
	for _, a := range alerts {
		for _, c := range a.Cases {
			key := [3]string{a.Job, c.Series, c.Target}
			firing[key] = append(firing[key], BoardAlert{a.ID, a.Name, c.Text, c.Since})
		}
	}
	var board []*BoardEntry
	for _, f := range followers {
		entries, err := c.entriesOf(ctx, f)
		if err != nil {
			return nil, err
		}
		for i, e := range entries {
			e.Alerts = append(e.Alerts, firing[[3]string{e.Job, e.Series, e.Target}]...)
			if i == 0 && e.Target != "" { // What fires for the whole job is shown once.
				e.Alerts = append(e.Alerts, firing[[3]string{e.Job}]...)
			}
		}
		board = append(board, entries...)
	}
	slices.SortStableFunc(board, func(a, b *BoardEntry) int {
		return cmp.Or(b.urgency()-a.urgency(), cmp.Compare(max(b.Severity, 1), max(a.Severity, 1)),
			cmp.Compare(a.JobName, b.JobName))
	})
	return board, nil
}

// reviewedFollowers waits a moment for the overviews of jobs that have just caught up, so that a script which has seen
// a job succeed finds its forecast.
func (c *Catalog) reviewedFollowers(ctx context.Context) ([]store.Follower, error) {
	const patience, pause = 2 * time.Second, 25 * time.Millisecond
	isAwaited := func(f store.Follower) bool {
		return f.IsOverviewDue && f.Job.State == store.Succeeded && f.Overview.Version < f.Job.NewestVersion
	}
	for start := time.Now(); ; time.Sleep(pause) {
		followers, err := c.store.Followers(ctx)
		if err != nil || !slices.ContainsFunc(followers, isAwaited) || time.Since(start) > patience {
			return followers, err
		}
	}
}

// entriesOf gives the job's trouble to the first alone.
func (c *Catalog) entriesOf(ctx context.Context, f store.Follower) (entries []*BoardEntry, err error) {
	o := &overview.Overview{Rows: []overview.SeriesRow{overview.Blank()}}
	if f.Overview.Version > 0 {
		o, err = c.storedOverview(ctx, f.Job.ID, f.Overview.Version)
	}
	if fault.KindOf(err) == fault.NotFound { // It has just been deleted.
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for _, row := range o.Rows {
		e := &BoardEntry{
			Job: f.Job.ID, JobName: f.Job.Name, Dataset: f.Job.Dataset, SeriesRow: row, Alerts: []BoardAlert{},
			UpToDate: f.Overview.Version == f.Job.NewestVersion, ArrivedAt: f.Overview.ArrivedAt,
			AgeSeconds: metric.Value(math.NaN()),
		}
		if e.ArrivedAt != nil {
			e.AgeSeconds = metric.Value(math.Round((time.Since(*e.ArrivedAt) + o.Lag(row)).Seconds()))
		}
		entries = append(entries, e)
	}
	entries[0].Trouble = troubleOf(f)
	return entries, nil
}

func troubleOf(f store.Follower) string {
	switch {
	case f.Job.State == store.Failed:
		return "The job failed: " + f.Job.Error + "."
	case f.Job.State == store.Cancelled:
		return "The job was cancelled, and takes in no rows until it is resumed."
	case f.SourceError != "":
		return "Its source failed: " + f.SourceError + "."
	}
	return ""
}
