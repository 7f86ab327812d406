package alert

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/overview"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/internal/duration"
	"github.com/prequel/prequel/store"
)

// findingOfJob takes a job that has been resumed as mended only once it has caught up.
func findingOfJob(job store.Job) finding {
	f := finding{subject: subject{cause: store.JobCause}, text: catalog.JobTrouble(job)}
	switch {
	case f.text != "":
		f.level = met
	case job.State == store.Succeeded:
		f.level = far
		f.text = "The job is taking in rows again."
	}
	return f
}

// judgeSource lets one failed fetch pass, since the next is soon. A rule on stale_after says itself how long a source
// may be down.
func (j *judgement) judgeSource(ctx context.Context) error {
	if j.alert.StaleAfter != "" {
		return nil
	}
	src, err := j.Store.Source(ctx, j.job.Dataset)
	f := finding{subject: subject{cause: store.SourceCause}}
	switch {
	case fault.KindOf(err) == fault.NotFound:
		f.level = far
		f.text = "Its source has been removed."
	case err != nil:
		return err
	case src.Error == "":
		f.level = far
		f.text = "Its source works again."
	case src.Failures >= 2 || src.Gone:
		f.level = met
		f.text = catalog.SourceTrouble(src.Error)
	}
	j.addStoppage(f)
	return nil
}

// findingOfForecasts is met if no series at all can be forecast.
func findingOfForecasts(job *query.Job) finding {
	f := finding{subject: subject{cause: store.ForecastCause}, level: far, text: "There is a forecast again."}
	if job.Forecastable() == nil {
		f.level = met
		f.text = fmt.Sprintf("There is no forecast: %v.", job.Obstacle(0))
	}
	return f
}

// judgeReadings finds whether they have stopped coming. That is the condition of a rule on stale_after, and an obstacle
// to the rules that wait for readings.
func (j *judgement) judgeReadings(ctx context.Context) error {
	if j.alert.Failure {
		return nil
	}
	o, age, err := j.newestOverview(ctx)
	if err != nil {
		return err
	}
	if j.alert.StaleAfter != "" {
		limit, err := duration.Parse("stale_after", j.alert.StaleAfter)
		j.findings = append(j.findings, findingsOfSilence(j.alert.Rule, o, age, limit)...)
		j.pause = max(limit-age, 0)
		return err
	}
	limit, err := catalog.LongestSilence(j.job, o, j.rules)
	if err != nil || limit == 0 {
		return err
	}
	for _, f := range findingsOfSilence(j.alert.Rule, o, age, limit) {
		f.cause = store.ReadingsCause
		j.obstacles = append(j.obstacles, f)
	}
	j.pause = max(limit-age, 0)
	return nil
}

// newestOverview also returns the time since its newest reading came.
func (j *judgement) newestOverview(ctx context.Context) (o *overview.Overview, age time.Duration, err error) {
	stamp, err := j.Store.OverviewStamp(ctx, j.job.ID)
	if err == nil && stamp.Version == 0 && j.job.State != store.Succeeded {
		err = errCatchingUp
	}
	if err == nil {
		o, err = j.Catalog.Overview(ctx, j.job)
	}
	if err == nil {
		stamp, err = j.Store.OverviewStamp(ctx, j.job.ID)
	}
	if err != nil {
		return nil, 0, err
	}
	if stamp.ArrivedAt == nil { // More rows came before the first overview was stored.
		return nil, 0, errCatchingUp
	}
	return o, time.Since(*stamp.ArrivedAt), nil
}

// findingsOfSilence has one finding for when any reading last came, and one for how far each series lags the others.
// A rule on the readings of a group depends on each of its members.
func findingsOfSilence(rule store.Rule, o *overview.Overview, age, limit time.Duration) []finding {
	whole := finding{level: far, text: "New readings have come, up to " + table.ShortLabel(o.Newest) + "."}
	if age >= limit {
		whole.level = met
		whole.text = catalog.SilenceInWords(age, o.Newest)
	}
	findings := []finding{whole}
	for _, row := range o.Rows {
		isInRule := rule.Series == "" || rule.StaleAfter == "" && slices.Contains(row.Above, rule.Series)
		isChosen := rule.Series == row.Series || isInRule && row.Members == 0
		if !isChosen || rule.Target != "" && rule.Target != row.Target {
			continue
		}
		f := finding{subject: subject{series: row.Series, target: row.Target}}
		f.text = fmt.Sprintf("The newest reading of %s is of %s", f.inWords(), table.ShortLabel(row.Newest))
		switch lag := o.Lag(row); {
		case lag >= limit:
			f.level = met
			f.text += ", " + duration.InWords(lag) + " behind the others"
		case lag <= limit/2:
			f.level = far
		}
		f.text += "."
		findings = append(findings, f)
	}
	return findings
}
