package assimilate

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/random"
)

// Summaries summarises the forecasts of the first leads from each origin, as far as the known covariates reach.
func (p Plan) Summaries(
	ctx context.Context, source forecast.Source, origins []forecast.Origin, leads int, key random.Key,
) ([]forecast.Summary, error) {
	byOrigin := make([][]forecast.Summary, len(origins))
	err := source(ctx, origins, p.Settings.ForecastDraws, key, func(i int, paths forecast.Paths) {
		at := origins[i]
		byOrigin[i] = p.Summarise(at, paths, min(leads, p.Series[at.Series].Reach-at.Step), p.Settings.Quantiles)
	})
	return slices.Concat(byOrigin...), err
}

// Summarise adds the totals where the leads make up a whole path. It reorders the draws.
func (p Plan) Summarise(at forecast.Origin, paths forecast.Paths, leads int, extra []float64) []forecast.Summary {
	all := make([]forecast.Summary, 0, max(leads+1, 0)*paths.Targets)
	if leads > 1 && leads == paths.Leads {
		all = append(all, p.Totals(at, paths, leads, extra)...)
	}
	for lead := range leads {
		for target := range paths.Targets {
			if p.HasBegun(at, target) && !paths.IsClosed(lead, target) {
				s := forecast.Summary{Series: at.Series, Origin: at.Step, Lead: lead + 1, Target: target}
				all = append(all, p.Summary(s, paths.Cell(lead, target), extra))
			}
		}
	}
	return all
}

// Totals summarises the sums over the first leads, of each target that has begun.
func (p Plan) Totals(at forecast.Origin, paths forecast.Paths, leads int, extra []float64) (all []forecast.Summary) {
	totals := make([]float64, paths.Draws)
	for target := range paths.Targets {
		if !p.HasBegun(at, target) {
			continue
		}
		clear(totals)
		for lead := range leads {
			floats.Add(totals, paths.Cell(lead, target))
		}
		s := forecast.Summary{Series: at.Series, Origin: at.Step, Lead: forecast.Total, Target: target}
		all = append(all, p.Summary(s, totals, extra))
	}
	return all
}

// Summary fills a summary in from some draws, which it reorders.
func (p Plan) Summary(s forecast.Summary, draws, extra []float64) forecast.Summary {
	sorter := sorters.Get().(*metric.Sorter)
	defer sorters.Put(sorter)
	s.Mean, s.Disagreement = meanAndDisagreement(draws, p.Settings.Islands)
	s.Quantiles = forecast.QuantilesOf(draws, sorter)
	s.Extra = forecast.ExtraQuantiles(draws, extra, sorter)
	return s
}

// meanAndDisagreement takes draws that are in the order of their islands.
func meanAndDisagreement(draws []float64, islands int) (mean, share float64) {
	if !slices.ContainsFunc(draws, func(v float64) bool { return v != draws[0] }) {
		return draws[0], 0
	}
	mean, variance := stat.PopMeanVariance(draws, nil)
	for part := range slices.Chunk(draws, len(draws)/islands) {
		gap := stat.Mean(part, nil) - mean
		share += gap * gap / variance / float64(islands)
	}
	return mean, share
}

// HoldoutForecasts visits the forecasts one step ahead of every held-out step, in order and some at a time.
func (j *Job) HoldoutForecasts(ctx context.Context, s State, visit func([]forecast.Summary) error) error {
	const forecastsAtOnce = 100_000
	holdout := j.holdoutSplit()
	key := holdout.key
	for origins := range slices.Chunk(j.Origins(holdout.from, holdout.to, 1), max(8, forecastsAtOnce/len(j.Targets))) {
		summaries, err := j.Summaries(ctx, j.published(s, nil), origins, 1, key)
		if err != nil {
			return err
		}
		if err := visit(summaries); err != nil {
			return err
		}
		key = key.At(-1)
	}
	return nil
}
