package assimilate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
)

func levelName(level float64) string { return fmt.Sprintf("q%g", level) }

// withQuantiles adds the names of the usual ones to a header.
func withQuantiles(header ...string) []string {
	for i := range forecast.QuantileCount {
		header = append(header, levelName(forecast.QuantileLevel(i)))
	}
	return header
}

// quantileNames are those of a summary's Quantiles and then of its Extra ones, which are at some levels.
func quantileNames(extra []float64) []string {
	names := withQuantiles()
	for _, level := range extra {
		names = append(names, levelName(level))
	}
	return names
}

// quantilesOf lists a summary's in the order of their names.
func quantilesOf(s forecast.Summary) []float64 { return append(s.Quantiles[:], s.Extra...) }

// atLevels picks, from the quantiles at some levels, those at the wanted ones.
func atLevels(quantiles, levels, wanted []float64) (picked []float64) {
	for _, level := range wanted {
		picked = append(picked, quantiles[slices.Index(levels, level)])
	}
	return picked
}

// extraLevels puts some in order, and leaves out repeats and the usual ones.
func extraLevels(levels []float64) ([]float64, error) {
	const most, farthest = 100, 0.001
	isTooFar := func(p float64) bool { return p < farthest || p > 1-farthest }
	if len(levels) > most || slices.ContainsFunc(levels, isTooFar) {
		return nil, fault.Invalidf("quantiles takes up to %d levels from %g to %g", most, farthest, 1-farthest)
	}
	usual := withQuantiles()
	levels = slices.Compact(slices.Sorted(slices.Values(levels)))
	return slices.DeleteFunc(levels, func(p float64) bool { return slices.Contains(usual, levelName(p)) }), nil
}

// drawsFor is how many the newest forecast takes, so that enough lie beyond each of some rising extra levels.
func (p Plan) drawsFor(extra []float64) int {
	const beyond = 16
	draws := p.Settings.ForecastDraws
	for len(extra) > 0 && math.Round(float64(draws)*min(extra[0], 1-extra[len(extra)-1])) < beyond {
		draws *= 2
	}
	return draws
}

// leadTime is the steps that a total is over: those asked for, or else the job's own.
func (p Plan) leadTime(asked int) int { return cmp.Or(asked, p.Settings.LeadTime, p.Horizon) }

// withLevel returns the results of the job as it would be with one more quantile, unless that is 0.
func (r Results) withLevel(level float64) (Results, error) {
	if level == 0 {
		return r, nil
	}
	j := r.Job
	levels, err := extraLevels(append(slices.Clone(j.Settings.Quantiles), level))
	if err != nil || len(levels) == len(j.Settings.Quantiles) {
		return r, err
	}
	r.Job = new(*j)
	r.Job.Settings.Quantiles = levels
	r.Job.memo = new(memo)
	return r, r.Job.checkForecastSize()
}
