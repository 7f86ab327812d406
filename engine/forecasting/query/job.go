// Package query answers questions to a job that forecasts: what comes next, why, what if, and how far to trust it.
// It only reads what package assimilate has learned.
package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// Job is a job that can be asked questions. It is safe for concurrent use.
type Job struct {
	*assimilate.Job
	// Mechanism is the Forecaster if that is a mechanism, and otherwise nil.
	Mechanism forecast.Mechanism

	data *table.Table
	memo *memo
}

// NewJob takes the table that the job was made from.
func NewJob(job *assimilate.Job, data *table.Table) *Job {
	mechanism, _ := job.Forecaster.(forecast.Mechanism)
	return &Job{Job: job, Mechanism: mechanism, data: data, memo: newMemo()}
}

// HasCoefficients reports whether the model's parameters can be read one by one.
func (j *Job) HasCoefficients() bool {
	_, ok := j.Forecaster.(forecast.Readable)
	return ok
}

// withTable returns the same job on a changed table.
func (j *Job) withTable(data *table.Table) (*Job, error) {
	job, err := assimilate.New(j.Settings, j.Seed, data, j.Pool)
	if err != nil {
		return nil, err
	}
	return NewJob(job, data), nil
}

// Results gives access to the forecasts in an archive of the job's episodes.
func (j *Job) Results(archive report.Archive) Results { return Results{Job: j, Archive: archive} }

// Select finds a series and a target by their names; empty means the first.
func (j *Job) Select(series, target string) (s report.Selection, err error) {
	find := func(role, name string, names []string) int {
		if name != "" && !slices.Contains(names, name) {
			err = fault.Invalidf("the job has no %s %s%s", role, fault.Quote(name), fault.Suggest(name, names))
		}
		return max(0, slices.Index(names, name))
	}
	if j.Grid != nil && target == j.Grid.Variable {
		target = ""
	}
	s.Series = find("series", series, j.SeriesNames())
	s.Target = find("target", target, j.Targets)
	s.OneSeries = series != ""
	s.OneTarget = target != ""
	return s, err
}

// LastOfTotal is the last step in a series' total over a lead time.
func (j *Job) LastOfTotal(series, leadTime int) int {
	return j.NewestOrigin(series).Step + min(j.leadTime(leadTime), j.LeadsKnown(series)) - 1
}

// scorable leaves out a total that falls short of the horizon, which cannot be scored as one over it.
func (j *Job) scorable(forecasts []forecast.Summary) []forecast.Summary {
	return slices.DeleteFunc(slices.Clone(forecasts), func(f forecast.Summary) bool {
		return f.Lead == forecast.Total && j.LeadsKnown(f.Series) < j.Horizon
	})
}

// chosenSeries returns all the series, unless a selection names one.
func (j *Job) chosenSeries(s report.Selection) (chosen []int) {
	for series := range j.Series {
		if !s.OneSeries || series == s.Series {
			chosen = append(chosen, series)
		}
	}
	return chosen
}

// chosenTargets returns all the targets, unless a selection names one.
func (j *Job) chosenTargets(s report.Selection) (chosen []int) {
	for target := range j.Targets {
		if !s.OneTarget || target == s.Target {
			chosen = append(chosen, target)
		}
	}
	return chosen
}

// leadTime is the steps that a total is over: those asked for, or else the job's own.
func (j *Job) leadTime(asked int) int { return cmp.Or(asked, j.Settings.LeadTime, j.Horizon) }

// Issue implements kind.Work. It is the forecast from the newest observation, if there can be one.
func (j *Job) Issue(ctx context.Context, checkpoint []byte) ([]byte, error) {
	if !j.Settings.Follow || j.Forecastable() == nil {
		return nil, nil
	}
	state, err := j.DecodeState(checkpoint)
	if err != nil {
		return nil, err
	}
	all, err := j.newestForecasts(ctx, state, 0)
	if err != nil {
		return nil, err
	}
	var forecasts []forecast.Summary
	for _, of := range all {
		forecasts = append(forecasts, j.scorable(of.Forecasts)...)
	}
	return j.EncodeIssue(forecasts)
}
