package catalog

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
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
	Trouble    string       `json:"trouble,omitempty" doc:"What stops the watching: the job, its source, silent readings, or alerts that cannot be judged or delivered."`
	Alerts     []BoardAlert `json:"alerts" doc:"Those that fire for it."`
}

// BoardAlert is an alert that fires.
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
// It takes all the alerts, as the reader may see them. Only the owner is shown a source's error.
func (c *Catalog) Board(ctx context.Context, alerts []store.Alert, isOwner bool) ([]*BoardEntry, error) {
	followers, err := c.reviewedFollowers(ctx)
	if err != nil {
		return nil, err
	}
	alertsOf := map[string][]store.Alert{}
	firing := map[[3]string][]BoardAlert{} // by job, series and target
	for _, a := range alerts {
		alertsOf[a.Job] = append(alertsOf[a.Job], a)
		for _, c := range a.Cases {
			key := [3]string{a.Job, c.Series, c.Target}
			firing[key] = append(firing[key], BoardAlert{a.ID, a.Name, c.Text, c.Since})
		}
	}
	var board []*BoardEntry
	for _, f := range followers {
		entries, err := c.entriesOf(ctx, f, alertsOf[f.Job.ID])
		if err != nil {
			return nil, err
		}
		if len(entries) > 0 { // The whole job's trouble is shown once.
			troubles := append(troublesOf(f, alertsOf[f.Job.ID], isOwner), entries[0].Trouble)
			entries[0].Trouble = strings.TrimSpace(strings.Join(troubles, " "))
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

// entriesOf gives each entry only the trouble of its own series.
func (c *Catalog) entriesOf(
	ctx context.Context, f store.Follower, alerts []store.Alert,
) (entries []*BoardEntry, err error) {
	o := &overview.Overview{Rows: []overview.SeriesRow{overview.Blank()}}
	if f.Overview.Version > 0 {
		o, err = c.storedOverview(ctx, f.Job, f.Overview.Version)
	}
	if fault.KindOf(err) == fault.NotFound { // It has just been deleted.
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var rules []store.Rule
	for _, a := range alerts {
		rules = append(rules, a.Rule)
	}
	longestSilence, err := LongestSilence(f.Job, o, rules)
	for _, row := range o.Rows {
		e := &BoardEntry{
			Job: f.Job.ID, JobName: f.Job.Name, Dataset: f.Job.Dataset, SeriesRow: row, Alerts: []BoardAlert{},
			UpToDate: f.Overview.Version == f.Job.NewestVersion, ArrivedAt: f.Overview.ArrivedAt,
			AgeSeconds: metric.Value(math.NaN()),
		}
		entries = append(entries, e)
		if e.ArrivedAt == nil {
			continue
		}
		age := time.Since(*e.ArrivedAt) + o.Lag(row)
		e.AgeSeconds = metric.Value(math.Round(age.Seconds()))
		if longestSilence > 0 && age >= longestSilence && row.Newest != "" {
			e.Trouble = SilenceInWords(age, row.Newest)
		}
	}
	return entries, err
}

// troublesOf lists what stops the watching of a whole job, but for silence.
func troublesOf(f store.Follower, alerts []store.Alert, isOwner bool) []string {
	troubles := []string{JobTrouble(f.Job)}
	switch {
	case f.SourceError != "" && isOwner:
		troubles = append(troubles, SourceTrouble(f.SourceError))
	case f.SourceError != "":
		troubles = append(troubles, store.SourceFailed)
	}
	if i := slices.IndexFunc(alerts, func(a store.Alert) bool { return a.DeliveryError != "" }); i >= 0 {
		troubles = append(troubles, "An alert's messages cannot be delivered: "+alerts[i].DeliveryError+".")
	}
	for _, a := range alerts {
		for _, obstacle := range a.Obstacles {
			if obstacle.Cause == store.ServerCause { // The board shows the other causes by itself.
				return append(troubles, "An alert cannot be judged. "+obstacle.Text)
			}
		}
	}
	return troubles
}
