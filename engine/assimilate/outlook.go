package assimilate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/hierarchy"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/table"
)

// Outlook is the forecast of one series from its newest observation.
type Outlook struct {
	plan  Plan
	at    forecast.Origin
	paths forecast.Paths
	extra []float64 // the levels of its further quantiles
}

// Forecasts are the total and the open leads, for every target that has been observed. They go as far as the known
// covariates do.
func (o Outlook) Forecasts() []forecast.Summary {
	return o.plan.summarise(o.at, o.paths.Clone(), o.paths.Leads, o.extra)
}

// Totals are those of every such target over some leads, or over as many as there are.
func (o Outlook) Totals(leads int) []forecast.Summary {
	return o.plan.totals(o.at, o.paths, min(leads, o.paths.Leads), o.extra)
}

// leadsKnown counts those from a series' newest origin, up to the first at which a known covariate is lacking.
func (p Plan) leadsKnown(series int) int {
	s, origin := &p.Series[series], p.NewestOrigin(series).Step
	leads := min(max(s.Reach-origin, 0), p.Horizon)
	for k := 0; k < len(s.Known) && !p.FillsBlanks; k++ {
		if gap := slices.IndexFunc(s.Known[k].Between(origin, origin+leads), math.IsNaN); gap >= 0 {
			leads = gap
		}
	}
	return leads
}

// Obstacle says why a series cannot be forecast from its newest observation, or is nil.
func (p Plan) Obstacle(series int) error {
	first := p.NewestOrigin(series).Step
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
	for k, codes := range p.Series[series].Codes {
		if p.Categories[k].Ordinary != "" && codes.End() <= last {
			lacking = append(lacking, p.Categories[k].Name)
		}
	}
	if lacking == nil { // A group lacks what its members do.
		lacking = p.Settings.Known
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

// Outlook forecasts a series from its newest observation.
func (j *Job) Outlook(ctx context.Context, s State, series int) (Outlook, error) {
	if err := j.Obstacle(series); err != nil {
		return Outlook{}, err
	}
	outlookOf, err := j.outlooks(ctx, s, j.Settings.Quantiles)
	if err != nil {
		return Outlook{}, err
	}
	return outlookOf(ctx, series)
}

// outlooks returns the function that gives the outlook of any series with no Obstacle. The same path of each is one
// joint draw.
func (j *Job) outlooks(
	ctx context.Context, s State, extra []float64,
) (func(context.Context, int) (Outlook, error), error) {
	draws := j.drawsFor(extra)
	r := j.reconciler(s, draws, j.seed.At(forecastStream))
	pathsFrom := r.Unreconciled
	if j.Groupings != nil {
		reconciled, err := remembered(ctx, j, s, fmt.Sprint("groups ", draws), func() (*hierarchy.Outlook, error) {
			return r.Reconcile(ctx, j.Length, nil)
		})
		if err != nil {
			return nil, err
		}
		pathsFrom = reconciled.Paths
	}
	return func(ctx context.Context, series int) (Outlook, error) {
		at := j.NewestOrigin(series)
		paths, err := pathsFrom(ctx, at)
		paths.Leads = j.leadsKnown(series)
		return Outlook{j.Plan, at, paths, extra}, err
	}, nil
}

// mapOutlooks makes something of the outlook of each of some series, on all the threads, and visits those in order.
func mapOutlooks[T any](
	ctx context.Context, j *Job, s State, wanted []int, extra []float64, build func(Outlook) T, visit func(T) error,
) error {
	outlookOf, err := j.outlooks(ctx, s, extra)
	built := make([]T, j.pool.Size())
	for from := 0; from < len(wanted) && err == nil; from += len(built) {
		some := wanted[from:min(from+len(built), len(wanted))]
		err = parallel.Concurrently(ctx, len(some), func(ctx context.Context, i int) error {
			o, err := outlookOf(ctx, some[i])
			if err == nil {
				built[i] = build(o)
			}
			return err
		})
		for i := 0; i < len(some) && err == nil; i++ {
			err = visit(built[i])
		}
	}
	return err
}

// newest is the summary of one series' outlook.
type newest struct{ forecasts, totals []forecast.Summary }

// newestForecasts has one for each series that can be forecast. The totals are over a lead time, or with 0 the job's.
func (j *Job) newestForecasts(ctx context.Context, s State, leadTime int) ([]newest, error) {
	leadTime = j.leadTime(leadTime)
	return remembered(ctx, j, s, fmt.Sprint("forecasts ", leadTime), func() (all []newest, err error) {
		summarise := func(o Outlook) newest { return newest{o.Forecasts(), o.Totals(leadTime)} }
		err = mapOutlooks(ctx, j, s, j.Forecastable(), j.Settings.Quantiles, summarise, func(n newest) error {
			all = append(all, n)
			return nil
		})
		return all, err
	})
}

// scorable leaves out a total that falls short of the horizon, which cannot be scored as one over it.
func (p Plan) scorable(forecasts []forecast.Summary) []forecast.Summary {
	return slices.DeleteFunc(slices.Clone(forecasts), func(f forecast.Summary) bool {
		return f.Lead == forecast.Total && p.leadsKnown(f.Series) < p.Horizon
	})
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
	var paths forecast.Paths
	keep := func(_ int, drawn forecast.Paths) { paths.Set(drawn) }
	err := j.predictive(s)(ctx, []forecast.Origin{at}, j.Settings.ForecastDraws, key, keep)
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
	leads, draws := o.openLeads(target), float64(o.paths.Draws)
	each = make([]float64, len(leads))
	hasMet := make([]bool, o.paths.Draws)
	for k, lead := range leads {
		for i, v := range o.paths.Cell(lead, target) {
			if !meets(v) {
				continue
			}
			each[k]++
			if !hasMet[i] {
				hasMet[i] = true
				ever++
			}
		}
		each[k] /= draws
	}
	return each, ever / draws
}
