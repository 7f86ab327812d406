package assimilate

import (
	"cmp"
	"context"
	"maps"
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
	PastCRPS float64
}

// filterBanks lists each baseline's tunings. All run side by side, and each episode reports the one that has done best before it.
var filterBanks = map[string]struct{ inflations, tolerances []float64 }{
	"enkf":          {[]float64{1}, []float64{0}},
	"enkf-inflated": {[]float64{1, 1.2, 1.5, 2, 2.5, 3, 4}, []float64{0}},
	"wolf":          {[]float64{1, 1.5, 2, 3}, []float64{4, 16, 64}},
}

// runFilters takes the Kalman baselines through an episode, and scores their forecasts of it.
func (j *Job) runFilters(ctx context.Context, s *State, record *Record) error {
	before := s.Baselines.Filters
	s.Baselines.Filters = map[string][]Candidate{}
	for _, name := range slices.DeleteFunc(slices.Sorted(maps.Keys(filterBanks)), func(name string) bool { return !j.has(name) }) {
		bank := slices.Clone(before[name])
		if bank == nil {
			for _, inflation := range filterBanks[name].inflations {
				for _, tolerance := range filterBanks[name].tolerances {
					bank = append(bank, Candidate{EnKF: filter.EnKF{Inflation: inflation, Tolerance: tolerance}})
				}
			}
		}
		slices.SortStableFunc(bank, func(a, b Candidate) int { return cmp.Compare(a.PastCRPS, b.PastCRPS) })
		outcomes := make([][][]metric.Outcome, len(bank))
		err := j.pool.Each(ctx, len(bank), func(_, i int) error {
			bank[i].EnKF = bank[i].Clone()
			outcomes[i] = j.runFilter(&bank[i], s.Episode, j.seed.At(filterStream).At(s.Episode))
			return nil
		})
		if err != nil {
			return err
		}
		if s.Baselines.Filters[name] = bank; s.Episode > 1 {
			record.addMetric(name, "next", outcomes[0])
		}
	}
	return nil
}

func (j *Job) runFilter(c *Candidate, episode int, key random.Key) [][]metric.Outcome {
	stream, targets := key.Stream(), len(j.Settings.Targets)
	outcomes, observed := make([][]metric.Outcome, targets), make([]float64, targets)
	for step, end := j.StepsOf(episode); step < end; step++ {
		for target := range observed {
			observed[target] = j.Observation(0, target, step)
		}
		if c.Members == nil || !c.Predict(simulate.OneScale, &stream) {
			if c.Members != nil { // Blowing up rules a tuning out.
				c.PastCRPS += 1e100
			}
			c.Start(observed, j.Settings.FilterMembers, &stream)
			continue
		}
		for target, y := range observed {
			draws := make([]float64, len(c.Members))
			for i, member := range c.Members {
				draws[i] = member[target]
			}
			if draws = filter.Perturbed(draws, 1, &stream); features.Observed(y) {
				slices.Sort(draws)
				outcome := metric.Judge(draws, y)
				outcomes[target], c.PastCRPS = append(outcomes[target], outcome), c.PastCRPS+outcome.CRPS
			}
		}
		c.Update(observed, &stream)
	}
	return outcomes
}
