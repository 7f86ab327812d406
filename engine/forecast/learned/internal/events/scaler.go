package events

import (
	"math"
	"math/rand/v2"
)

// scaler multiplies the rate behind some values. Counts are thinned or added to, so that three times the demand for a
// slow item is no longer zero as often, and is not always a multiple of three.
type scaler struct {
	mean    float64
	isCount bool
	// telling is the share of a count's distance from the mean that its rate has too.
	telling float64
}

func newScaler(values belief, isWhole bool) scaler {
	const leastDispersion, mostCount = 0.6, 1000
	s := scaler{mean: values.mean}
	s.isCount = isWhole && values.mean < mostCount && values.variance >= leastDispersion*values.mean
	if values.variance > values.mean {
		s.telling = 1 - values.mean/values.variance
	}
	return s
}

func (s scaler) scale(v, factor float64, source *rand.Rand) float64 {
	rate := (factor - 1) * (s.mean + s.telling*(v-s.mean))
	switch {
	case !s.isCount || v < 0 || factor == 0:
		return v * factor
	case factor < 1 && v > 0:
		return binomial(v, factor, source)
	case factor > 1 && rate > 0:
		return v + poisson(rate, source)
	}
	return v
}

// normalVariance is the variance from which a count is drawn as a rounded normal value. An exact draw takes ten times
// as long, which would be a quarter of a job's time.
const normalVariance = 6

func poisson(rate float64, source *rand.Rand) float64 {
	if rate > normalVariance {
		return max(math.Round(rate+math.Sqrt(rate)*source.NormFloat64()), 0)
	}
	return invert(math.Exp(-rate), func(k float64) float64 { return rate / k }, source)
}

func binomial(trials, chance float64, source *rand.Rand) float64 {
	if variance := trials * chance * (1 - chance); variance > normalVariance {
		return min(max(math.Round(trials*chance+math.Sqrt(variance)*source.NormFloat64()), 0), trials)
	}
	if chance > 0.5 {
		return trials - binomial(trials, 1-chance, source)
	}
	odds := chance / (1 - chance)
	none := math.Exp(trials * math.Log1p(-chance))
	return min(invert(none, func(k float64) float64 { return odds * (trials - k + 1) / k }, source), trials)
}

// invert draws a count, given the chance of 0 and that of each count over the one before.
func invert(chance float64, ratio func(count float64) float64, source *rand.Rand) (count float64) {
	for left := source.Float64() - chance; left > 0 && chance > 0; left -= chance {
		count++
		chance *= ratio(count)
	}
	return count
}
