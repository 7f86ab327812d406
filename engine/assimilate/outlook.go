package assimilate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// Outlook is the forecast of one series from its newest observation.
type Outlook struct {
	plan  Plan
	at    forecast.Origin
	paths forecast.Paths
}

// Forecasts are the total and the open leads, for every target that has been observed. They go as far as the known
// covariates do.
func (o Outlook) Forecasts() []forecast.Summary {
	return o.plan.summarise(o.at, clonePaths(o.paths), o.paths.Leads)
}

// leadsKnown counts those from a series' newest observation, up to the first at which a known covariate is lacking.
func (p Plan) leadsKnown(series int) int {
	s, leads := &p.Series[series], p.Horizon
	if p.FillsBlanks {
		return min(max(s.Reach-s.End, 0), leads)
	}
	for _, known := range s.Known {
		if gap := slices.IndexFunc(known.Between(s.End, s.End+leads), math.IsNaN); gap >= 0 {
			leads = gap
		}
	}
	return leads
}

// Obstacle says why a series cannot be forecast from its newest observation, or is nil.
func (p Plan) Obstacle(series int) error {
	first := p.Series[series].End
	last := first + p.Horizon - 1
	if first == 0 {
		return fault.Invalidf("no target has been observed%s", p.forSeries(series))
	}
	if p.leadsKnown(series) > 0 {
		return nil
	}
	var lacking []string
	for k, name := range p.Known {
		future := p.Series[series].Known[k].Between(first, last+1)
		if slices.ContainsFunc(future, func(v float64) bool { return !table.Observed(v) }) {
			lacking = append(lacking, name)
		}
	}
	when := "at " + p.Timeline.Label(first)
	if last > first {
		when = fmt.Sprintf("from %s to %s", p.Timeline.Label(first), p.Timeline.Label(last))
	}
	return fault.Coded("future_lacking", fault.Invalidf("future values of %s are lacking%s %s; add rows that give "+
		"them and leave the targets empty, or send them with a forecast request",
		fault.List(lacking), p.forSeries(series), when))
}

// forSeries names one in a sentence, unless it is the only one.
func (p Plan) forSeries(series int) string {
	if len(p.Series) == 1 {
		return ""
	}
	return " for " + fault.Quote(p.Series[series].Name)
}

// Forecastable lists the series that have no Obstacle.
func (p Plan) Forecastable() (all []int) {
	for series := range p.Series {
		if p.Obstacle(series) == nil {
			all = append(all, series)
		}
	}
	return all
}

// pathsFrom returns paths that are the caller's to keep.
func (j *Job) pathsFrom(ctx context.Context, s State, at forecast.Origin, key random.Key) (forecast.Paths, error) {
	var kept forecast.Paths
	err := j.predictive(s)(ctx, []forecast.Origin{at}, j.Settings.ForecastDraws, key,
		func(_ int, paths forecast.Paths) {
			kept = clonePaths(paths)
		})
	return kept, err
}

func clonePaths(paths forecast.Paths) forecast.Paths {
	paths.Values = slices.Clone(paths.Values)
	paths.Closed = slices.Clone(paths.Closed)
	return paths
}

// Outlook forecasts a series from its newest observation.
func (j *Job) Outlook(ctx context.Context, s State, series int) (Outlook, error) {
	if err := j.Obstacle(series); err != nil {
		return Outlook{}, err
	}
	at := j.NewestOrigin(series)
	paths, err := j.pathsFrom(ctx, s, at, j.seed.At(forecastStream).At(series))
	if err != nil {
		return Outlook{}, err
	}
	paths.Leads = j.leadsKnown(series)
	return Outlook{j.Plan, at, paths}, nil
}

// openLeads lists those of a target that are forecast, from 0.
func (o Outlook) openLeads(target int) (leads []int) {
	for lead := range o.paths.Leads {
		if !o.paths.IsClosed(lead, target) {
			leads = append(leads, lead)
		}
	}
	return leads
}

// Draws are forecasts of every target of the first series at one step, by target and draw; nil for a target
// not yet observed. They come from the step before it, or from the newest observation where that is earlier.
func (j *Job) Draws(ctx context.Context, s State, step int) ([][]float64, error) {
	at := forecast.Origin{Step: min(step, j.Length)}
	key := j.seed.At(forecastStream).At(0)
	if step < j.Length {
		key = j.seed.At(holdoutStream).At(-1 - step)
	}
	paths, err := j.pathsFrom(ctx, s, at, key)
	if err != nil {
		return nil, err
	}
	draws := make([][]float64, paths.Targets)
	for target := range draws {
		if j.HasBegun(at, target) {
			draws[target] = paths.Cell(step-at.Step, target)
		}
	}
	return draws, nil
}

// Paths returns up to n joint paths of a target, spread evenly over the particles. Path i of
// every target belongs to the same draw.
func (o Outlook) Paths(target, n int) [][]float64 {
	all := make([][]float64, min(n, o.paths.Draws))
	leads := o.openLeads(target)
	for i := range all {
		all[i] = make([]float64, len(leads))
		for k, lead := range leads {
			all[i][k] = o.paths.Cell(lead, target)[i*o.paths.Draws/len(all)]
		}
	}
	return all
}

// Chance returns the probability that a target's value meets a condition at each lead, and at any.
func (o Outlook) Chance(target int, meets func(float64) bool) (each []float64, ever float64) {
	each = make([]float64, len(o.openLeads(target)))
	for _, path := range o.Paths(target, o.paths.Draws) {
		for lead, v := range path {
			if meets(v) {
				each[lead]++
			}
		}
		if slices.ContainsFunc(path, meets) {
			ever++
		}
	}
	for lead := range each {
		each[lead] /= float64(o.paths.Draws)
	}
	return each, ever / float64(o.paths.Draws)
}
