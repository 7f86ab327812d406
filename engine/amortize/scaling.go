package amortize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/random"
)

// Scale brings one column of the data to about a standard normal.
type Scale struct {
	// Unless Bend is 0, a value first becomes asinh((value - Centre) / Bend), which draws heavy tails in.
	Centre, Bend float64
	Mean, SD     float64
	Whole        bool // the column has only whole numbers
}

func fitScale(values []float64) (s Scale) {
	if len(values) < 2 {
		return Scale{SD: 1}
	}
	slices.Sort(values)
	s.Whole = !slices.ContainsFunc(values, func(v float64) bool { return v != math.Floor(v) })
	switch {
	case s.Whole && values[0] >= 0: // A step from 0 to 1 then looks as large as a high count's Poisson noise.
		s.Bend = max(1, math.Sqrt(metric.Quantile(values, 0.9)))
	case isMultiplicative(values): // So far above the bend, asinh is a logarithm.
		s.Bend = values[0] / 1e6
	case values[0] < values[len(values)-1] && !(stat.ExKurtosis(values, nil) < 2):
		s.Centre = metric.Quantile(values, 0.5)
		for tail := 0.25; s.Bend == 0; tail /= 2 {
			s.Bend = (metric.Quantile(values, 1-tail) - metric.Quantile(values, tail)) / 2
		}
	}
	s.SD = 1
	for i, v := range values {
		values[i] = s.apply(v)
	}
	s.Mean, s.SD = stat.MeanStdDev(values, nil)
	if !(s.SD > 1e-14*math.Abs(s.Mean)) {
		s.SD = 1
	}
	return s
}

// isMultiplicative is true of rising values that are positive, skewed, and less skewed as logarithms. On any other
// scale the smallest would all look alike.
func isMultiplicative(values []float64) bool {
	const tiniest = 1e-100
	if values[0] < tiniest {
		return false
	}
	logs := make([]float64, len(values))
	for i, v := range values {
		logs[i] = math.Log(v)
	}
	return stat.Skew(values, nil) > max(1, math.Abs(stat.Skew(logs, nil)))
}

func (s Scale) apply(v float64) float64 {
	if s.Bend > 0 {
		v = math.Asinh((v - s.Centre) / s.Bend)
	}
	return min(max((v-s.Mean)/s.SD, -1e4), 1e4)
}

func (s Scale) undo(scaled float64) float64 {
	v := s.Mean + s.SD*scaled
	if s.Bend > 0 {
		v = s.Centre + s.Bend*math.Sinh(v)
	}
	if s.Whole {
		return math.Round(v)
	}
	return v
}

// logSlope is the log of apply's derivative.
func (s Scale) logSlope(v float64) float64 {
	if s.Bend > 0 {
		return -math.Log(s.SD * math.Hypot(v-s.Centre, s.Bend))
	}
	return -math.Log(s.SD)
}

// forDensity returns a scaled value with its logSlope. Noise, unless it is nil, first spreads a count over its unit
// interval, where its density equals its probability.
func (s Scale) forDensity(v float64, noise *random.Stream) (scaled float32, logSlope float64) {
	if s.Whole && noise != nil {
		v += noise.Float64() - 0.5
	}
	return float32(s.apply(v)), s.logSlope(v)
}

// column scales the observed values of column k, in rows of some width.
func (s Scale) column(values []float64, k, width int) (scaled []float32) {
	for ; k < len(values); k += width {
		if !math.IsNaN(values[k]) {
			scaled = append(scaled, float32(s.apply(values[k])))
		}
	}
	return scaled
}

// Scales has a Scale for each column that a reader sees.
type Scales []Scale

func fitScales(examples []example, width int, valuesOf func(example) []float64) Scales {
	columns := make([][]float64, width)
	for _, e := range examples {
		for k, v := range valuesOf(e) {
			if !math.IsNaN(v) {
				columns[k%width] = append(columns[k%width], v)
			}
		}
	}
	scales := make(Scales, width)
	for k, column := range columns {
		scales[k] = fitScale(column)
	}
	return scales
}

func (all Scales) apply(to []float32, values []float64) {
	for k, v := range values {
		to[k] = float32(all[k%len(all)].apply(v))
	}
}
