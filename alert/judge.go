package alert

import (
	"context"
	"errors"
	"time"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/store"
)

// errCatchingUp means that the alert will be judged again when its job ends.
var errCatchingUp = errors.New("the job is taking in rows")

// Judge does a store.JudgeChore, and returns the pause after which time alone may change the alert, or 0.
func (as Alerts) Judge(ctx context.Context, chore *store.Chore) (pause time.Duration, err error) {
	a, err := as.Store.Alert(ctx, chore.Subject)
	if err != nil {
		return 0, err
	}
	job, err := as.Store.Job(ctx, a.Job)
	if err != nil {
		return 0, err
	}
	a.Problem = ""
	var findings []finding
	switch {
	case a.StaleAfter != "":
		findings, pause, err = as.judgeAge(ctx, job, a.Rule)
	case a.Failure:
		findings, err = as.judgeHealth(ctx, job)
	default:
		findings, err = as.judgeForecasts(ctx, job, &a)
	}
	switch {
	case errors.Is(err, errCatchingUp):
		return 0, nil
	case err != nil && fault.KindOf(err) == fault.Internal:
		return 0, err
	case err != nil:
		a.Problem = err.Error()
	}
	now := time.Now().UTC()
	fired, resolved := advance(&a, findings, now)
	notices := append(as.notices(a, store.Firing, fired, now), as.notices(a, store.Resolved, resolved, now)...)
	return pause, chore.SaveAlert(ctx, a, notices)
}

// checkCaughtUp keeps a half-learned model from raising or ending an alarm.
func checkCaughtUp(job store.Job) error {
	switch job.State {
	case store.Succeeded:
		return nil
	case store.Failed:
		return fault.New(fault.Conflict, "the job has failed")
	case store.Cancelled:
		return fault.New(fault.Conflict, "the job is cancelled")
	}
	return errCatchingUp
}

func (as Alerts) readCaughtUp(ctx context.Context, job store.Job, use func(assimilate.Results) error) error {
	if err := checkCaughtUp(job); err != nil {
		return err
	}
	return as.Catalog.ReadNewest(ctx, job.ID, func(work *assimilate.Work, archive store.Archive) error {
		if err := checkCaughtUp(archive.Job); err != nil {
			return err
		}
		return use(work.Results(archive))
	})
}

// judgeForecasts judges a threshold or a surprise, and moves the alert's SeenSteps on. It may give findings and an
// error that says which it lacks.
func (as Alerts) judgeForecasts(ctx context.Context, job store.Job, a *store.Alert) (findings []finding, err error) {
	err = as.readCaughtUp(ctx, job, func(r assimilate.Results) error {
		selection, err := r.Job.Select(a.Series, a.Target)
		if err != nil {
			return err
		}
		if isThreshold(a.Rule) {
			risks, err := r.Risks(ctx, selection, meets(a.Rule))
			if err != nil {
				return err
			}
			for _, risk := range risks {
				findings = append(findings, findingOfRisk(a.Rule, risk))
			}
			return checkCovered(a.Cases, findings)
		}
		if a.SeenSteps == 0 { // What came before the rule is no news.
			a.SeenSteps = r.Job.Length
		}
		readings, err := r.Readings(ctx, selection, a.SeenSteps)
		if err != nil {
			return err
		}
		findings = findingsOfReadings(a.Rule, readings)
		a.SeenSteps = r.Job.Length
		return nil
	})
	return findings, err
}

// checkCovered names a case that goes on firing only because it can no longer be forecast.
func checkCovered(cases []store.Case, findings []finding) error {
	isFound := map[[2]string]bool{}
	for _, f := range findings {
		isFound[[2]string{f.series, f.target}] = true
	}
	for _, c := range cases {
		if !isFound[[2]string{c.Series, c.Target}] {
			return fault.New(fault.Conflict, "there is no forecast of %s", subjectOf(c.Series, c.Target))
		}
	}
	return nil
}
