package query

import (
	"context"
	"fmt"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/hierarchy"
	"github.com/prequel/prequel/engine/parallel"
)

// SeriesForecast is the forecast of one series from its newest observation.
type SeriesForecast struct {
	plan  assimilate.Plan
	At    forecast.Origin
	paths forecast.Paths
	extra []float64 // the levels of its further quantiles
}

// Forecasts are the total and the open leads, for every target that has been observed. They go as far as the known
// covariates do.
func (sf SeriesForecast) Forecasts() []forecast.Summary {
	return sf.plan.Summarise(sf.At, sf.paths.Clone(), sf.paths.Leads, sf.extra)
}

// Totals summarises the sum of every observed target over some leads, or over as many as there are.
func (sf SeriesForecast) Totals(leads int) []forecast.Summary {
	return sf.plan.Totals(sf.At, sf.paths, min(leads, sf.paths.Leads), sf.extra)
}

// OpenLeads lists the leads of a target that are forecast, from 0.
func (sf SeriesForecast) OpenLeads(target int) (leads []int) {
	for lead := range sf.paths.Leads {
		if !sf.paths.IsClosed(lead, target) {
			leads = append(leads, lead)
		}
	}
	return leads
}

// Paths returns up to n joint paths of a target, spread evenly over the particles. Path i of
// every target belongs to the same draw.
func (sf SeriesForecast) Paths(target, n int) [][]float64 {
	all := make([][]float64, min(n, sf.paths.Draws))
	leads := sf.OpenLeads(target)
	for i := range all {
		all[i] = make([]float64, len(leads))
		for k, lead := range leads {
			all[i][k] = sf.paths.Cell(lead, target)[i*sf.paths.Draws/len(all)]
		}
	}
	return all
}

// Chance returns the probability that a target's value meets a condition at each lead, and at any.
func (sf SeriesForecast) Chance(target int, meets func(float64) bool) (each []float64, ever float64) {
	leads, draws := sf.OpenLeads(target), float64(sf.paths.Draws)
	each = make([]float64, len(leads))
	hasMet := make([]bool, sf.paths.Draws)
	for k, lead := range leads {
		for i, v := range sf.paths.Cell(lead, target) {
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

// Forecast forecasts a series from its newest observation.
func (j *Job) Forecast(ctx context.Context, s assimilate.State, series int) (SeriesForecast, error) {
	if err := j.Obstacle(series); err != nil {
		return SeriesForecast{}, err
	}
	forecastOf, err := j.forecastFunc(ctx, s, j.Settings.Quantiles)
	if err != nil {
		return SeriesForecast{}, err
	}
	return forecastOf(ctx, series)
}

// forecastFunc returns the function that gives the forecast of any series with no Obstacle. The same path of each is
// one joint draw.
func (j *Job) forecastFunc(
	ctx context.Context, s assimilate.State, extra []float64,
) (func(context.Context, int) (SeriesForecast, error), error) {
	draws := j.DrawsFor(extra)
	r := j.Reconciler(s, draws, j.Seed.At(assimilate.ForecastStream))
	pathsFrom := r.Unreconciled
	if j.Groupings != nil {
		reconciled, err := remembered(ctx, j, s, fmt.Sprint("groups ", draws), func() (*hierarchy.Reconciled, error) {
			return r.Reconcile(ctx, j.Length, nil)
		})
		if err != nil {
			return nil, err
		}
		pathsFrom = reconciled.Paths
	}
	return func(ctx context.Context, series int) (SeriesForecast, error) {
		at := j.NewestOrigin(series)
		paths, err := pathsFrom(ctx, at)
		paths.Leads = j.LeadsKnown(series)
		return SeriesForecast{j.Plan, at, paths, extra}, err
	}, nil
}

// mapForecasts makes something of the forecast of each of some series, on all the threads, and visits the results in
// order.
func mapForecasts[T any](
	ctx context.Context, j *Job, s assimilate.State, wanted []int, extra []float64,
	build func(SeriesForecast) T, visit func(T) error,
) error {
	forecastOf, err := j.forecastFunc(ctx, s, extra)
	built := make([]T, j.Pool.Size())
	for from := 0; from < len(wanted) && err == nil; from += len(built) {
		some := wanted[from:min(from+len(built), len(wanted))]
		err = parallel.Concurrently(ctx, len(some), func(ctx context.Context, i int) error {
			sf, err := forecastOf(ctx, some[i])
			if err == nil {
				built[i] = build(sf)
			}
			return err
		})
		for i := 0; i < len(some) && err == nil; i++ {
			err = visit(built[i])
		}
	}
	return err
}

// Newest is the summary of one series' forecast.
type Newest struct{ Forecasts, Totals []forecast.Summary }

// newestForecasts returns a summary for each series that can be forecast. The totals are over a lead time, or with 0
// the job's own lead time.
func (j *Job) newestForecasts(ctx context.Context, s assimilate.State, leadTime int) ([]Newest, error) {
	leadTime = j.leadTime(leadTime)
	return remembered(ctx, j, s, fmt.Sprint("forecasts ", leadTime), func() (all []Newest, err error) {
		summarise := func(sf SeriesForecast) Newest { return Newest{sf.Forecasts(), sf.Totals(leadTime)} }
		err = mapForecasts(ctx, j, s, j.Forecastable(), j.Settings.Quantiles, summarise, func(n Newest) error {
			all = append(all, n)
			return nil
		})
		return all, err
	})
}
