package history

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/table"
)

// autoregression predicts each change of a series from its earlier ones.
// All is in the warped values' units.
type autoregression struct {
	forecasts []float64 // by lead
	// growth is how much each lead's error has grown since the first.
	growth []float64
	// miss is the mean size of its recent one-step errors, and newestMiss the last of them.
	miss, newestMiss float64
}

// tracks are what an autoregression reads of its own series.
type tracks struct {
	// fromMean and fromRecent are the value's distances from its mean, and from a fading mean.
	change, fromMean, fromRecent []float32
}

// set records the value at a step, about its mean.
func (k *tracks) set(t int, v float32) {
	const kept = 0.9
	k.fromMean[t] = v
	if t > 0 {
		k.change[t] = v - k.fromMean[t-1]
		k.fromRecent[t] = kept * (k.fromRecent[t-1] + k.change[t])
	}
}

// term is a regressor: a track at a lag.
type term struct {
	track []float32
	lag   int
}

func (a *Analysis) newTracks(n int) tracks {
	all := a.scratch.Zeros(3, n)
	return tracks{all.Row(0), all.Row(1), all.Row(2)}
}

// ownTerms are more for a longer series.
func (a *Analysis) ownTerms(k tracks) []term {
	terms := append(make([]term, 0, 32), term{k.fromMean, 1}, term{k.fromRecent, 1})
	for lag := 1; lag <= min(6, a.steps/12); lag++ {
		terms = append(terms, term{k.change, lag})
	}
	for _, c := range a.cycles {
		if c.lag > 6 && 3*c.lag < a.steps && c.period == float64(c.lag) {
			terms = append(terms, term{k.change, c.lag}, term{k.fromRecent, c.lag}, term{k.fromRecent, c.lag - 1})
		}
	}
	return terms
}

// regress fits a second autoregression, to the values as they are, where there are covariates. Their effect may
// add and then fade, as rain's does on a river.
func (a *Analysis) regress() {
	a.warpedRegression = a.autoregress(a.adjusted, func(_ int, v float64) float64 { return v })
	a.plainRegression = a.warpedRegression
	if a.covariates.effect == nil || a.Warp.Width == 0 {
		return
	}
	plain := a.floats.zeros(a.steps)
	for t, v := range a.adjusted {
		plain[t] = math.Exp(v + a.covariates.effect[t])
	}
	least := math.Inf(1)
	for _, v := range plain {
		if v < least {
			least = v
		}
	}
	a.plainRegression = a.autoregress(plain, func(t int, v float64) float64 {
		return math.Log(max(v, least/2)) - a.covariates.effect[t]
	})
}

// autoregress takes a function that turns a value of the series at a step into an adjusted one.
func (a *Analysis) autoregress(series []float64, adjust func(int, float64) float64) autoregression {
	horizon := a.past.Horizon
	own := a.newTracks(a.steps + horizon)
	mean, size := fillTracks(own, series)
	ones := a.scratch.Vector(a.steps + horizon)
	for t := range ones {
		ones[t] = 1
	}
	terms := append(a.ownTerms(own), term{ones, 0})

	first := min(a.steps, slices.MaxFunc(terms, func(x, y term) int { return x.lag - y.lag }).lag)
	r := a.newRegression(a.steps-first, len(terms))
	for t := first; t < a.steps; t++ {
		r.setOutcome(t-first, (series[t]-series[t-1])/size)
	}
	for j, term := range terms {
		copy(r.columns.Row(j), term.track[max(first-term.lag, 0):])
	}
	coefficients := a.solve(&r)

	fit := autoregression{forecasts: a.floats.zeros(horizon), growth: a.errorGrowth(coefficients)}
	const judged = 120
	from := max(first, a.steps-judged)
	fitted := a.scratch.Zeros(1, a.steps-from).Data
	for j, term := range terms {
		simd.AddScaled(fitted, fitted, term.track[max(from-term.lag, 0):], float32(coefficients[j]))
	}
	var count float64
	for i, change := range fitted {
		t := from + i
		if table.Observed(series[t]) {
			fit.newestMiss = a.adjusted[t] - adjust(t, mean+size*float64(own.fromMean[t-1]+change))
			fit.miss += math.Abs(fit.newestMiss)
			count++
		}
	}
	fit.miss = ratio(fit.miss, count)

	// It may go beyond the range that it has seen, but no faster than by its largest change at each step.
	low, high := extremes(own.fromMean[:a.steps])
	fall, rise := extremes(own.change)
	fastest := max(rise, -fall)
	for t := a.newest + 1; t < a.steps+horizon; t++ {
		slack := fastest * float64(t-a.newest)
		v := clamp(float64(own.fromMean[t-1])+predict(terms, coefficients, t), low-slack, high+slack)
		own.set(t, float32(v))
		if t >= a.steps {
			fit.forecasts[t-a.steps] = adjust(t, mean+size*v)
		}
	}
	return fit
}

// extremes is several times as fast as slices.Min and slices.Max, which look out for NaN.
func extremes(values []float32) (low, high float64) {
	least, most := values[0], values[0]
	for _, v := range values {
		if v < least {
			least = v
		} else if v > most {
			most = v
		}
	}
	return float64(least), float64(most)
}

// fillTracks carries the newest value over gaps. It works about the series' mean, in units of its mean distance.
func fillTracks(k tracks, series []float64) (mean, size float64) {
	var count float64
	for _, v := range series {
		if table.Observed(v) {
			mean += v
			count++
		}
	}
	mean /= count
	for _, v := range series {
		size += math.Abs(orZero(v-mean)) / count
	}
	if size == 0 {
		size = 1
	}
	last := series[slices.IndexFunc(series, table.Observed)]
	for t, v := range series {
		if table.Observed(v) {
			last = v
		}
		k.set(t, float32((last-mean)/size))
	}
	return mean, size
}

func predict(terms []term, coefficients []float64, t int) (change float64) {
	for j, term := range terms {
		if t >= term.lag {
			change += coefficients[j] * float64(term.track[t-term.lag])
		}
	}
	return change
}

// errorGrowth follows one error through the leads.
func (a *Analysis) errorGrowth(coefficients []float64) []float64 {
	const largest = 100
	growth := a.floats.zeros(a.past.Horizon)
	k := a.newTracks(len(growth) + 1)
	terms := a.ownTerms(k)
	response, squares := 1.0, 0.0
	for lead := range growth {
		if lead > 0 {
			response = clamp(response+predict(terms, coefficients, lead+1), -largest, largest)
		}
		k.set(lead+1, float32(response))
		squares += response * response
		growth[lead] = math.Sqrt(squares)
	}
	return growth
}
