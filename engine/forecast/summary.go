package forecast

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/random"
)

// QuantileCount is the number of a Summary's quantiles: those at 0.05, 0.1, ..., 0.95.
const QuantileCount = 19

// Quantiles are the usual quantiles of one Summary.
type Quantiles = [QuantileCount]float64

// QuantileLevel is the probability of quantile i.
func QuantileLevel(i int) float64 { return float64(i+1) / (QuantileCount + 1) }

// QuantilesOf returns the usual quantiles of some draws, which it reorders.
func QuantilesOf(draws []float64, sorter *metric.Sorter) (quantiles Quantiles) {
	for i := range quantiles {
		quantiles[i] = QuantileLevel(i)
	}
	sorter.Quantiles(draws, quantiles[:])
	return quantiles
}

// ExtraQuantiles returns the quantiles at some rising levels, or nil if there are none. It reorders the draws.
func ExtraQuantiles(draws, levels []float64, sorter *metric.Sorter) []float64 {
	if len(levels) == 0 {
		return nil
	}
	quantiles := slices.Clone(levels)
	sorter.Quantiles(draws, quantiles)
	return quantiles
}

// Summary is the predictive distribution of one target at one step, in the data's units.
type Summary struct {
	Series, Origin int
	Lead           int // from 1, or Total
	Target         int
	Mean           float64
	Quantiles      Quantiles
	// Extra are the quantiles at any further levels that the job asks for.
	Extra []float64
	// Disagreement is the share of the variance that lies between the islands' means.
	Disagreement float64
}

// Total is the Lead of a forecast of the sum over the whole horizon.
const Total = 0

// Step is the step that is forecast.
func (s Summary) Step() int { return s.Origin + s.Lead - 1 }

// At is the origin that it is forecast from.
func (s Summary) At() Origin { return Origin{Series: s.Series, Step: s.Origin} }

// Outcome is what a forecast is about: the value at its lead, or the total over the horizon. It may be NaN.
func (t *Task) Outcome(s Summary) (total float64) {
	if s.Lead != Total {
		return t.Observation(s.Series, s.Target, s.Step())
	}
	for step := s.Origin; step < s.Origin+t.Horizon; step++ {
		total += t.Observation(s.Series, s.Target, step)
	}
	return total
}

// IsBound reports whether a forecast's Outcome is only a lower bound.
func (t *Task) IsBound(s Summary) bool {
	series := &t.Series[s.Series]
	if s.Lead != Total {
		return series.IsCensored(s.Step())
	}
	for step := s.Origin; step < s.Origin+t.Horizon; step++ {
		if series.IsCensored(step) {
			return true
		}
	}
	return false
}

// Judged is the Outcome or, where that is only a lower bound, a value that the forecast holds possible beyond it.
// To score the bound itself would favour a forecast of sales over one of demand.
func (t *Task) Judged(s Summary) float64 {
	if !t.IsBound(s) {
		return t.Outcome(s)
	}
	return Beyond(s.Quantiles[:], t.Outcome(s), s.At(), s.Lead)
}

// Beyond picks one of some sorted values that reach a bound, or else the bound. The same lead of the same origin always
// picks alike.
func Beyond(sorted []float64, bound float64, at Origin, lead int) float64 {
	first, _ := slices.BinarySearch(sorted, bound)
	if first == len(sorted) || math.IsNaN(bound) {
		return bound
	}
	choice := uint64(random.Key(at.Series).At(at.Step).At(lead))
	return sorted[first+int(choice%uint64(len(sorted)-first))]
}
