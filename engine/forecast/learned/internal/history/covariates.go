package history

import (
	"math"

	"github.com/prequel/prequel/engine/table"
)

const (
	// mostCovariates bounds the covariates that are regressed on. The experts read all.
	mostCovariates = 16
	// A state is the values of the first few covariates that have only two.
	mostFlags  = 3
	stateCount = 1 << mostFlags
)

// covariates are the known covariates, to the horizon.
type covariates struct {
	values [][]float64 // standardised
	states []int32     // nil if there is no flag
	effect []float64   // nil with no covariate
	// explained is the share of the changes' variance that the effect accounts for.
	explained float64
}

// Standardise fills dst with values in units of the sd of the first few, about their mean. Gaps are filled forward.
// A value is held to just beyond the range of those few, so that its effect cannot overshoot. It returns how many
// different values they have, up to 3.
func Standardise(dst, values []float64, seen int) (different int) {
	const margin = 0.25
	var count, mean, squares, first float64
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range values[:seen] {
		if !table.Observed(v) {
			continue
		}
		if count == 0 {
			first = v
		}
		count++
		mean += v - first
		squares += (v - first) * (v - first)
		if v != low && v != high && different < 3 {
			different++
		}
		if v < low {
			low = v
		}
		if v > high {
			high = v
		}
	}
	if different < 2 {
		clear(dst)
		return different
	}
	mean /= count
	perSD := 1 / math.Sqrt(squares/count-mean*mean)
	beyond := margin * (high - low)
	var last float64
	for t, v := range values {
		if table.Observed(v) {
			last = (clamp(v, low-beyond, high+beyond) - first - mean) * perSD
		}
		dst[t] = last
	}
	return different
}

func (a *Analysis) readCovariates() {
	c := covariates{values: a.covariates.values[:0]}
	var flags int
	for _, known := range a.past.Known {
		values := a.floats.zeros(len(known))
		different := Standardise(values, known, a.steps)
		if different < 2 || len(c.values) == mostCovariates {
			continue
		}
		c.values = append(c.values, values)
		if different > 2 || flags == mostFlags {
			continue
		}
		if flags == 0 {
			c.states = a.indices.zeros(len(values))
		}
		for t, v := range values {
			if v > 0 {
				c.states[t] |= 1 << flags
			}
		}
		flags++
	}
	a.covariates = c
}

// fitCovariates regresses the changes over a lag on theirs, which leaves out the trend and the first cycle.
func (a *Analysis) fitCovariates(lag int) {
	c := &a.covariates
	if len(c.values) == 0 || a.steps <= lag {
		return
	}
	r := a.newRegression(a.steps-lag, len(c.values))
	for t := lag; t < a.steps; t++ {
		r.setOutcome(t-lag, a.adjusted[t]-a.adjusted[t-lag])
	}
	for k, values := range c.values {
		column := r.columns.Row(k)
		for i := range column {
			column[i] = float32(values[i+lag] - values[i])
		}
	}
	c.effect = a.floats.zeros(len(a.effect))
	for k, coefficient := range a.solve(&r) {
		for t, v := range c.values[k] {
			c.effect[t] += coefficient * v
		}
	}
	c.explained = r.explained
	a.takeOut(c.effect)
}
