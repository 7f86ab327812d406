package alert

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/internal/duration"
	"github.com/prequel/prequel/store"
)

// judgeAge has one finding for when any reading last came, and one for how far each series lags the others. It returns
// the time until the first would fire, or 0.
func (as Alerts) judgeAge(
	ctx context.Context, job store.Job, rule store.Rule,
) (findings []finding, pause time.Duration, err error) {
	limit, err := duration.Parse("stale_after", rule.StaleAfter)
	if err != nil {
		return nil, 0, err
	}
	stamp, err := as.Store.OverviewStamp(ctx, job.ID)
	if err == nil && stamp.Version == 0 {
		err = checkCaughtUp(job)
	}
	if err != nil {
		return nil, 0, err
	}
	o, err := as.Catalog.Overview(ctx, job)
	if err == nil {
		stamp, err = as.Store.OverviewStamp(ctx, job.ID)
	}
	if err == nil && stamp.ArrivedAt == nil {
		err = errors.New("the job's overview could not be stored")
	}
	if err != nil {
		return nil, 0, err
	}
	age := time.Since(*stamp.ArrivedAt)
	whole := finding{level: far, text: "New readings have come, up to " + table.ShortLabel(o.Newest) + "."}
	if age >= limit {
		whole.level = met
		whole.text = fmt.Sprintf("No new reading has come for %s. The newest is of %s.",
			duration.InWords(age), table.ShortLabel(o.Newest))
	}
	findings = append(findings, whole)
	for _, row := range o.Rows {
		isChosen := rule.Series == row.Series || rule.Series == "" && row.Members == 0
		if !isChosen || rule.Target != "" && rule.Target != row.Target {
			continue
		}
		f := finding{series: row.Series, target: row.Target, level: near}
		f.text = fmt.Sprintf("The newest reading of %s is of %s", subjectOf(row.Series, row.Target),
			table.ShortLabel(row.Newest))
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
	return findings, max(limit-age, 0), nil
}

// judgeHealth has one finding, for the whole job. One failed fetch does not fire it, since the next is soon.
func (as Alerts) judgeHealth(ctx context.Context, job store.Job) ([]finding, error) {
	src, err := as.Store.Source(ctx, job.Dataset)
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return nil, err
	}
	switch {
	case job.State == store.Failed:
		return []finding{{level: met, text: "The job failed: " + job.Error + "."}}, nil
	case job.State == store.Cancelled:
		return []finding{{level: met, text: "The job was cancelled, and takes in no rows until it is resumed."}}, nil
	case src.Error != "" && src.Failures >= 2:
		return []finding{{level: met, text: "Its source failed: " + src.Error + "."}}, nil
	}
	f := finding{level: far, text: "Nothing is amiss with the job or its source any longer."}
	if src.Error != "" {
		f = finding{level: near}
	}
	err = as.readCaughtUp(ctx, job, func(r assimilate.Results) error {
		if r.Job.Forecastable() == nil {
			f = finding{level: met, text: fmt.Sprintf("There is no forecast: %v.", r.Job.Obstacle(0))}
		} else if warning := r.Job.Extrapolation(); warning != "" {
			f = finding{level: met, text: warning}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return []finding{f}, nil
}
