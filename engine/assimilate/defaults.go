package assimilate

import (
	"cmp"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/features"
	"github.com/prequel/prequel/engine/table"
)

// FewestSteps is the length below which nothing useful can be learned.
const FewestSteps = 20

// fitLength fills in what follows from the number of time steps, and checks that there are enough.
func (s *Settings) fitLength(data *table.Table, steps, series int) error {
	if steps < FewestSteps {
		return fault.Invalidf("too few rows: the targets span %d time steps, and at least %d are needed", steps, FewestSteps)
	}
	training := steps - s.Holdout
	if training < FewestSteps {
		return fault.Invalidf("holdout is %d of %d time steps, which leaves too few rows to learn from; lower it to %d or less", s.Holdout, steps, steps-FewestSteps)
	}
	s.Window = cmp.Or(s.Window, min(16, training/5))
	s.Episode = cmp.Or(s.Episode, min(100, max(10, training/5)))
	s.Horizon = cmp.Or(s.Horizon, DefaultHorizon(data, training))
	s.BacktestEvery = cmp.Or(s.BacktestEvery, backtestSpacing(training*series*len(s.Targets), s.Horizon))
	s.ForecastDraws, s.Batch, s.MaxStages = cmp.Or(s.ForecastDraws, 1024), cmp.Or(s.Batch, 32), cmp.Or(s.MaxStages, 16)
	if s.Horizon > 1 {
		s.Draws = cmp.Or(s.Draws, 4)
	}
	s.Draws = cmp.Or(s.Draws, 8)
	s.Bandwidth = cmp.Or(s.Bandwidth, math.Sqrt(float64(len(s.Targets))))
	s.FrozenAfter = cmp.Or(s.FrozenAfter, max(1, training/s.Episode/10))
	s.Baselines = append([]string{}, s.Baselines...) // Recorded as [], it overrides a preset's.
	if needed := s.Window + s.Horizon + FewestSteps/2; training < needed {
		return fault.Invalidf("too few rows: window %d and horizon %d need %d time steps, and there are %d; lower window or horizon, or add rows",
			s.Window, s.Horizon, needed, training)
	}
	return nil
}

// DefaultHorizon is the shortest calendar cycle, or a quarter of a long one, or 3 for a grid; within a tenth of the data.
func DefaultHorizon(data *table.Table, steps int) int {
	horizon, cycles := 10, data.Timeline.Cycles()
	if data.Grid != nil {
		horizon = 3
	} else if i := slices.IndexFunc(cycles, func(cycle float64) bool { return cycle > 4 }); i >= 0 && cycles[i] <= 48 {
		horizon = int(math.Round(cycles[i]))
	} else if i >= 0 {
		horizon = min(24, int(math.Round(cycles[i]/4)))
	} else if len(cycles) > 0 {
		horizon = int(math.Round(cycles[0]))
	}
	return max(1, min(horizon, steps/10))
}

// backtestSpacing keeps the backtest near 50,000 rows, but leaves no step without a forecast. A
// prime spacing lets origins fall at every point of the calendar's cycles.
func backtestSpacing(values, horizon int) int {
	for _, spacing := range []int{1, 5, 11, 23, 47, 97, 199, 499} {
		if spacing <= horizon && values*horizon/spacing <= 50_000 {
			return spacing
		}
	}
	return horizon
}

// fitPeriods fills in the seasonal cycles. To find one without a calendar it looks only at the
// start of the first target, so that most of the backtest owes nothing to hindsight.
func (s *Settings) fitPeriods(timeline table.Timeline, steps int, first []float64) error {
	if len(s.Periods) > features.MostPeriods {
		return fault.Invalidf("periods takes up to %d numbers", features.MostPeriods)
	} else if s.Periods != nil {
		return nil
	}
	s.Periods = []float64{}
	if s.Features != "auto" {
		return nil
	}
	cycles := timeline.Cycles()
	if !timeline.IsCalendar() {
		cycles = []float64{features.FindPeriod(first[:min(steps, max(100, steps/3), 3000)])}
	}
	for _, cycle := range cycles {
		if cycle >= 2 && 2*cycle <= float64(steps) && cycle <= 1e6 {
			s.Periods = append(s.Periods, cycle)
		}
	}
	return nil
}

// fitSampler fills in what follows from the number of parameters, and checks that the particles fit in memory.
func (s *Settings) fitSampler(parameters int) error {
	if s.Kernel == "" {
		s.Kernel = "preconditioned"
		if s.Model == "linear" && parameters <= 64 {
			s.Kernel = "hmc"
		}
	}
	if s.Asymptotics && (s.Kernel != "hmc" || parameters < 2 || parameters > 200) {
		return fault.Invalidf("asymptotics needs an exact posterior of 2 to 200 parameters; use model=linear with kernel=hmc, or turn it off")
	}
	if s.Kernel == "hmc" || s.Islands == 1 {
		s.Spread = cmp.Or(s.Spread, 1)
	}
	// A network learns by the length of its chains, and hardly by their number.
	usual := map[string][3]int{"preconditioned": {2, 16, 3}, "santa": {4, 8, 6}, "hmc": {16, 32, 1}}[s.Kernel]
	s.Chains, s.ChainLength, s.Thin = cmp.Or(s.Chains, usual[0]), cmp.Or(s.ChainLength, usual[1]), cmp.Or(s.Thin, usual[2])
	if particles := s.Islands * s.Chains * s.ChainLength; float64(particles)*float64(parameters) > maxValues {
		return fault.Invalidf("%d particles of %d parameters are more than the limit of %d values; lower islands, chains, chain_length, hidden or head",
			particles, parameters, maxValues)
	}
	return nil
}

// maxValues bounds the floats in the particles, and in the work on any one example.
const maxValues = 50_000_000
