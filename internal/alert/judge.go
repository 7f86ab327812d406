package alert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/store"
)

// judgement gathers what is found about one alert.
type judgement struct {
	Alerts
	alert *store.Alert
	job   store.Job
	// rules are the rules of all the job's alerts.
	rules []store.Rule

	// findings are on the rule's condition, and obstacles on what keeps that from being judged.
	findings, obstacles []finding
	// pause is the time after which the alert may change by itself, or 0.
	pause time.Duration
}

// Judge does a store.JudgeTask, and returns the pause after which time alone may change the alert, or 0.
func (as Alerts) Judge(ctx context.Context, task *store.BackgroundTask) (time.Duration, error) {
	a, err := as.Store.Alert(ctx, task.Subject)
	if err != nil {
		return 0, err
	}
	j := &judgement{Alerts: as, alert: &a}
	j.job, err = as.Store.Job(ctx, a.Job)
	if err == nil {
		j.rules, err = as.Store.Rules(ctx, a.Job)
	}
	if err == nil {
		err = j.judge(ctx)
	}
	if err != nil {
		return 0, err
	}
	notices := j.conclude(time.Now().UTC())
	return j.pause, task.SaveAlert(ctx, a, notices)
}

// errCatchingUp means that the alert will be judged again when its job ends.
var errCatchingUp = errors.New("the job is taking in rows")

// judge fails only if the worker is stopping or the database does not answer. Any other error is an obstacle.
func (j *judgement) judge(ctx context.Context) error {
	const retryPause = time.Minute
	j.addStoppage(findingOfJob(j.job))
	err := j.judgeSource(ctx)
	if err == nil {
		err = j.judgeReadings(ctx)
	}
	if err == nil {
		err = j.judgeResults(ctx)
	}
	f := finding{subject: subject{cause: store.ServerCause}, level: met}
	switch {
	case err == nil:
		f.level = far
		f.text = "The job's results can be read again."
	case errors.Is(err, errCatchingUp):
		return nil
	case ctx.Err() != nil || store.IsOutage(err):
		return err
	case fault.KindOf(err) == fault.Internal:
		j.Log.Error("an alert could not be judged", "alert", j.alert.ID, "error", err)
		f.text = "The job's results cannot be read, and the server's log has the cause."
		j.pause = retryPause
	default:
		f.text = fmt.Sprintf("The job's results cannot be read: %v.", err)
	}
	j.obstacles = append(j.obstacles, f)
	return nil
}

// addStoppage takes a finding on something that can stop the whole job. A rule on failure fires for it, and it keeps
// any other rule from being judged.
func (j *judgement) addStoppage(f finding) {
	if j.alert.Failure {
		j.findings = append(j.findings, f)
	} else {
		j.obstacles = append(j.obstacles, f)
	}
}

// judgeResults waits for the job to catch up, so that a half-learned model raises and ends no alarm.
func (j *judgement) judgeResults(ctx context.Context) error {
	if j.job.State != store.Succeeded {
		return errCatchingUp
	}
	before := *j
	return j.Catalog.ReadNewest(ctx, j.job.ID, func(work *forecasting.Work, archive store.Archive) error {
		*j = before // This may be a second try.
		if archive.Job.State != store.Succeeded {
			return errCatchingUp
		}
		j.job = archive.Job
		r := work.Results(archive)
		j.endVanished(r.Job.SeriesNames())
		selection, err := r.Job.Select(j.alert.Series, j.alert.Target)
		if err != nil {
			return err
		}
		switch {
		case j.alert.Failure:
			j.addStoppage(findingOfForecasts(r.Job))
		case isThreshold(j.alert.Rule):
			j.addStoppage(findingOfForecasts(r.Job))
			err = j.judgeThreshold(ctx, r, selection)
		case j.alert.Surprise != 0:
			err = j.judgeSurprise(ctx, r, selection)
		}
		if err == nil {
			j.alert.SeenVersion = archive.Job.NewestVersion
		}
		return err
	})
}

// lastJudged is the job on the data that the alert last saw. What came before the rule was made is no news.
func (j *judgement) lastJudged(ctx context.Context, newest *query.Job) (*query.Job, error) {
	if j.alert.SeenVersion == 0 || j.alert.SeenVersion == j.job.NewestVersion {
		return newest, nil
	}
	earlier, err := j.Catalog.OpenEarlier(ctx, j.job, j.alert.SeenVersion)
	switch {
	case err == nil:
		return earlier.Job, nil
	case fault.KindOf(err) == fault.Internal:
		return nil, err
	}
	return newest, nil // That version would be refused for ever, and the newest readings can still be judged.
}

// endVanished ends the cases of series whose rows have been undone.
func (j *judgement) endVanished(names []string) {
	exists := map[string]bool{"": true}
	for _, name := range names {
		exists[name] = true
	}
	endings := func(cases []store.Case) (all []finding) {
		for _, c := range cases {
			if !exists[c.Series] {
				all = append(all, finding{subject: subjectOf(c), level: far, text: c.Series + " has left the dataset."})
			}
		}
		return all
	}
	j.findings = append(j.findings, endings(j.alert.Cases)...)
	j.obstacles = append(j.obstacles, endings(j.alert.Obstacles)...)
}

// conclude moves the alert on, and returns the notices that tell of it.
func (j *judgement) conclude(now time.Time) []any {
	a := j.alert
	fired, resolved := apply(a, j.findings, now)
	var risen, cleared []finding
	a.Obstacles, risen, cleared = advance(a.Obstacles, j.obstacles, now)
	cleared = slices.DeleteFunc(cleared, func(f finding) bool { return remaining(a.Obstacles, f) != "" })
	for i, f := range resolved {
		if other := remaining(a.Cases, f); other != "" {
			resolved[i].text += " The alert still fires for another cause. " + other
		}
	}
	return slices.Concat(
		j.notices(*a, judgedState, slices.DeleteFunc(cleared, j.isToldElsewhere), now),
		j.notices(*a, string(store.Firing), fired, now),
		j.notices(*a, string(store.Resolved), resolved, now),
		j.notices(*a, unjudgedState, slices.DeleteFunc(risen, j.isToldElsewhere), now),
	)
}

// remaining is the text of a case that makes an ended one no good news: one of the whole job, or of the same series.
func remaining(cases []store.Case, ended finding) string {
	for _, c := range cases {
		if c.Target == "" || c.Series == ended.series && c.Target == ended.target {
			return c.Text
		}
	}
	return ""
}

// isToldElsewhere is true of an obstacle that a rule on failure tells the same receivers of.
func (j *judgement) isToldElsewhere(obstacle finding) bool {
	isStoppage := obstacle.target == "" &&
		slices.Contains([]store.Cause{store.JobCause, store.SourceCause, store.ForecastCause}, obstacle.cause)
	return isStoppage && slices.ContainsFunc(j.rules, func(other store.Rule) bool {
		return other.Failure && other.Webhook == j.alert.Webhook && other.Email == j.alert.Email
	})
}
