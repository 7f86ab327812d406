package assimilate

import (
	"context"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/features"
)

// Outlook is the forecast of one series from its newest observation.
type Outlook struct {
	// Forecasts has every lead and the total, for every target that has been observed.
	Forecasts []Forecast
	paths     paths
}

// Origin is the number of steps up to a series' newest observation.
func (j *Job) Origin(series int) int { return j.series[series].end }

// Known returns a known covariate's value at a step, or NaN.
func (j *Job) Known(series, covariate, step int) float64 {
	return features.At(j.series[series].Known[covariate], step)
}

// Doubts reports whether a target's newest reading is passed over as an outlier.
func (j *Job) Doubts(series, target int) bool {
	_, chance := j.examples.Doubt(features.Origin{Series: series, Step: j.Origin(series)}, target)
	return chance > 0
}

// Obstacle says why a series cannot be forecast from its newest observation, or is nil.
func (j *Job) Obstacle(series int) error {
	of := j.ofSeries(series)
	first, last := j.Origin(series), j.Origin(series)+j.Settings.Horizon-1
	if first == 0 {
		return fault.Invalidf("no target has been observed%s", of)
	}
	var lacking []string
	for k, name := range j.Settings.Known {
		for step := first; step <= last; step++ {
			if !features.Observed(j.Known(series, k, step)) {
				lacking = append(lacking, name)
				break
			}
		}
	}
	if lacking == nil {
		return nil
	}
	when := "at " + j.Timeline.Label(first)
	if last > first {
		when = fmt.Sprintf("from %s to %s", j.Timeline.Label(first), j.Timeline.Label(last))
	}
	return fault.Coded("future_lacking", fault.Invalidf("future values of %s are lacking%s %s; add rows that give them and leave the targets empty, or send them with a forecast request",
		fault.List(lacking), of, when))
}

// Forecastable lists the series that have no Obstacle.
func (j *Job) Forecastable() (all []int) {
	for series := range j.series {
		if j.Obstacle(series) == nil {
			all = append(all, series)
		}
	}
	return all
}

// Outlook forecasts a series from its newest observation.
func (j *Job) Outlook(ctx context.Context, s State, series int) (o Outlook, err error) {
	if err := j.Obstacle(series); err != nil {
		return o, err
	}
	at := features.Origin{Series: series, Step: j.Origin(series)}
	err = j.sample(ctx, j.predictive(s), []features.Origin{at}, j.Settings.ForecastDraws, j.seed.At(forecastStream).At(series), func(_ int, p paths) {
		o.paths = p
		o.paths.values = slices.Clone(p.values)
		o.Forecasts = j.summarise(at, p, j.Settings.Horizon)
	})
	return o, err
}

// Paths returns up to n joint paths of a target, spread evenly over the particles. Path i of
// every target belongs to the same draw.
func (o Outlook) Paths(target, n int) [][]float64 {
	all := make([][]float64, min(n, o.paths.draws))
	for i := range all {
		for lead := range o.paths.leads() {
			all[i] = append(all[i], o.paths.cell(lead, target)[i*o.paths.draws/len(all)])
		}
	}
	return all
}

// Chance returns the probability that a target's value meets a condition at each lead, and at any.
func (o Outlook) Chance(target int, meets func(float64) bool) (each []float64, ever float64) {
	counts, paths, n := make([]int, o.paths.leads()), 0, float64(o.paths.draws)
	for _, path := range o.Paths(target, o.paths.draws) {
		for lead, v := range path {
			if meets(v) {
				counts[lead]++
			}
		}
		if slices.ContainsFunc(path, meets) {
			paths++
		}
	}
	for _, count := range counts {
		each = append(each, float64(count)/n)
	}
	return each, float64(paths) / n
}
