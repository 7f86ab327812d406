// Package metric judges forecasts, given as sorted draws, against what was then observed.
package metric

import (
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Outcome is one forecast of one number, set against its observation.
type Outcome struct {
	Origin               int // the step that the forecast was made from, where that matters
	Observed, Mean, CRPS float64
	Covered90            bool
	// The observation's rank among the draws, as a probability, lies between these two values. Ties widen the range.
	RankFrom, RankTo float64
}

// Surprise is the mean of |z| over the range of ranks, where z is the rank's standard normal
// quantile, over its mean for calibrated forecasts. Where normal errors are r times as wide as forecast, it averages r.
func (o Outcome) Surprise() float64 {
	integral := func(u float64) float64 { // from 1/2
		return math.Copysign(1-distuv.UnitNormal.Prob(distuv.UnitNormal.Quantile(u))/distuv.UnitNormal.Prob(0),
			u-0.5) / 2
	}
	return (integral(o.RankTo) - integral(o.RankFrom)) / (o.RankTo - o.RankFrom)
}

// shareWithin is the part of the range of ranks that lies in the central interval of a level.
func (o Outcome) shareWithin(level float64) float64 {
	return max(0, min(o.RankTo, (1+level)/2)-max(o.RankFrom, (1-level)/2)) / (o.RankTo - o.RankFrom)
}

// coverageGains is how much more of the outcomes each of some even levels, up to 1, covers than the level before.
func coverageGains(outcomes []Outcome, levels int) []float64 {
	gains := make([]float64, levels)
	for _, o := range outcomes {
		nearest := max(0, o.RankFrom-0.5, 0.5-o.RankTo)
		before := 0.0
		for i := int(2 * nearest * float64(levels)); i < levels && before < 1; i++ {
			share := o.shareWithin(float64(i+1) / float64(levels))
			gains[i], before = gains[i]+share-before, share
		}
	}
	return gains
}

// Judge scores an observation against two or more sorted draws.
func Judge(sorted []float64, observed float64) Outcome {
	n := float64(len(sorted))
	var sum, miss, spread, below, upTo float64
	for i, x := range sorted {
		x -= observed
		sum += x
		miss += math.Abs(x)
		spread += (2*float64(i) - n + 1) * x
		if x < 0 {
			below++
		}
		if x <= 0 {
			upTo++
		}
	}
	return Outcome{
		Observed:  observed,
		Mean:      observed + sum/n,
		CRPS:      max(miss/n-spread/(n*(n-1)), 0),
		Covered90: Quantile(sorted, 0.05) <= observed && observed <= Quantile(sorted, 0.95),
		RankFrom:  below / (n + 1),
		RankTo:    (upTo + 1) / (n + 1),
	}
}

// Quantile returns the value below which a further draw falls with probability p.
func Quantile(sorted []float64, p float64) float64 {
	i, share := quantilePlace(len(sorted), p)
	return min(sorted[i]+share*(sorted[i+1]-sorted[i]), sorted[i+1])
}

// quantilePlace is a share of the way from one of n sorted values to the next.
func quantilePlace(n int, p float64) (i int, share float64) {
	place := min(max(p*float64(n+1)-1, 0), float64(n-1))
	i = min(int(place), n-2)
	return i, place - float64(i)
}

// Value is a score that may be NaN, which JSON writes as null.
type Value float64

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(v))
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = Value(math.NaN())
	return json.Unmarshal(data, (*float64)(v))
}

// Scores summarise many outcomes. NRMSE and R2 are NaN where the observations do not vary.
type Scores struct {
	CRPS             Value `json:"crps"`
	CalibrationError Value `json:"calibration_error"` // the median over levels 0.01, ..., 1 of |level - coverage|
	NRMSE            Value `json:"nrmse"`             // the mean's RMSE over the observations' range
	R2               Value `json:"r2"`
	Coverage90       Value `json:"coverage90"`
}

// Summarise scores each target's outcomes and averages over targets. It reports false if there are none.
// The targets' weights may be nil.
func Summarise(byTarget [][]Outcome, weights []float64) (Scores, bool) {
	weights = evenIfNil(weights, len(byTarget))
	var all []Scores
	var shares []Value
	for target, outcomes := range byTarget {
		if len(outcomes) > 0 {
			all = append(all, summariseOne(outcomes))
			shares = append(shares, Value(weights[target]))
		}
	}
	mean := func(of func(Scores) Value) Value {
		var sum, n Value
		for i, s := range all {
			if v := of(s); !math.IsNaN(float64(v)) {
				sum, n = sum+shares[i]*v, n+shares[i]
			}
		}
		return sum / n
	}
	return MeanScores(mean), all != nil
}

// MeanScores takes each score from a mean of that score.
func MeanScores(mean func(of func(Scores) Value) Value) Scores {
	return Scores{
		CRPS:             mean(func(s Scores) Value { return s.CRPS }),
		CalibrationError: mean(func(s Scores) Value { return s.CalibrationError }),
		NRMSE:            mean(func(s Scores) Value { return s.NRMSE }),
		R2:               mean(func(s Scores) Value { return s.R2 }),
		Coverage90:       mean(func(s Scores) Value { return s.Coverage90 }),
	}
}

// NoScores returns scores that are all NaN.
func NoScores() Scores {
	return MeanScores(func(func(Scores) Value) Value { return Value(math.NaN()) })
}

func summariseOne(outcomes []Outcome) Scores {
	n := float64(len(outcomes))
	observed := make([]float64, len(outcomes))
	var crps, mse, covered float64
	for i, o := range outcomes {
		observed[i] = o.Observed
		if o.Covered90 {
			covered++
		}
		crps += o.CRPS / n
		mse += (o.Mean - o.Observed) * (o.Mean - o.Observed) / n
	}
	gaps, covering := make([]float64, 100), 0.0
	for i, gained := range coverageGains(outcomes, len(gaps)) {
		covering += gained
		gaps[i] = math.Abs(float64(i+1)/100 - covering/n)
	}
	slices.Sort(gaps)

	nrmse, r2 := math.NaN(), math.NaN()
	if span := floats.Max(observed) - floats.Min(observed); span > 0 {
		nrmse = math.Sqrt(mse) / span
		r2 = 1 - mse/stat.PopVariance(observed, nil)
	}
	return Scores{Value(crps), Value(gaps[49]+gaps[50]) / 2, Value(nrmse), Value(r2), Value(covered / n)}
}
