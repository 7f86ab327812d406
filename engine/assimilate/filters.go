package assimilate

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/features"
	"github.com/prequel/prequel/engine/filter"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/simulate"
)

// Candidate is one tuning of a Kalman baseline.
type Candidate struct {
	filter.EnKF
	PastCRPS, LogSpread float64
}

// filterBanks lists each baseline's tunings. All run side by side, and each episode reports the one that has done best before it.
var filterBanks = map[string]struct{ noises, inflations, tolerances []float64 }{
	"enkf":          {[]float64{1}, []float64{1}, []float64{0}},
	"enkf-inflated": {[]float64{1, 0.1}, []float64{1, 1.5, 2, 3, 4, 6}, []float64{0}},
	"wolf":          {[]float64{1, 0.1}, []float64{2, 3, 4}, []float64{4, 16}},
}

func newBank(name string) (bank []Candidate) {
	for _, noise := range filterBanks[name].noises {
		for _, inflation := range filterBanks[name].inflations {
			for _, tolerance := range filterBanks[name].tolerances {
				bank = append(bank, Candidate{EnKF: filter.EnKF{Noise: noise, Inflation: inflation, Tolerance: tolerance}})
			}
		}
	}
	return bank
}

// runFilters takes the Kalman baselines through an episode, and scores their forecasts of it.
func (j *Job) runFilters(ctx context.Context, out *Outcome) error {
	s := &out.State
	before := s.Baselines.Filters
	s.Baselines.Filters = map[string][]Candidate{}
	for _, name := range slices.DeleteFunc(slices.Sorted(maps.Keys(filterBanks)), func(name string) bool { return !j.has(name) }) {
		bank := slices.Clone(before[name])
		if bank == nil {
			bank = newBank(name)
		}
		slices.SortStableFunc(bank, func(a, b Candidate) int { return cmp.Compare(a.PastCRPS, b.PastCRPS) })
		outcomes := make([][][]metric.Outcome, len(bank))
		forecasts := make([][]Forecast, len(bank))
		err := j.pool.Each(ctx, len(bank), func(_, i int) error {
			bank[i].EnKF = bank[i].Clone()
			outcomes[i], forecasts[i] = j.runFilter(&bank[i], s.Episode, j.seed.At(filterStream).At(s.Episode))
			if len(bank) > 1 { // The tuned ones are recalibrated as the posterior is.
				bank[i].LogSpread = updateLogSpread(bank[i].LogSpread, outcomes[i])
			}
			return nil
		})
		if err != nil {
			return err
		}
		if s.Baselines.Filters[name] = bank; s.Episode > 1 {
			j.addMetric(&out.Record, name, "next", outcomes[0])
			out.BaselineBacktests = append(out.BaselineBacktests, BaselineBacktest{name, forecasts[0]})
		}
	}
	return nil
}

func (j *Job) runFilter(c *Candidate, episode int, key random.Key) (outcomes [][]metric.Outcome, forecasts []Forecast) {
	stream, targets := key.Stream(), len(j.Settings.Targets)
	outcomes = make([][]metric.Outcome, targets)
	for step, end := j.StepsOf(episode); step < end; step++ {
		observed, newest := make([]float64, targets), make([]float64, targets)
		for target := range observed {
			observed[target], newest[target] = j.Observation(0, target, step), j.Newest(0, target, step)
		}
		if c.Members == nil {
			c.Start(observed, j.Settings.FilterMembers, &stream)
			continue
		} else if !c.Predict(simulate.OneScale, &stream) { // It has blown up, so the last values stand as its forecast.
			c.Start(newest, j.Settings.FilterMembers, &stream)
		}
		for target, y := range observed {
			if draws := c.Forecast(target, math.Exp(c.LogSpread), &stream); features.Observed(y) {
				slices.Sort(draws)
				outcome := metric.Judge(draws, y)
				outcomes[target], c.PastCRPS = append(outcomes[target], outcome), c.PastCRPS+outcome.CRPS
				forecasts = append(forecasts, Forecast{
					Origin: step, Lead: 1, Target: target, Mean: outcome.Mean, Quantiles: quantilesOf(draws),
				})
			}
		}
		c.Update(observed, &stream)
	}
	return outcomes, forecasts
}
