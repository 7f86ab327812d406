package filter

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// conditioner brings an ensemble into line with a step's observations. It keeps its memory for the next.
type conditioner struct {
	weights              []float64
	starts, order, picks []int
	drawn                []float64
}

func differs(column []float64) bool { return len(column) > 1 }

func isPossible(logWeight float64) bool { return !math.IsInf(logWeight, -1) }

// smoothly resamples by the columns that have a density, and takes in the others by the Kalman update. The members
// are sorted first, so that a small change in the weights swaps one for a near neighbour. An observation that no
// member could give is passed over.
func (c *conditioner) smoothly(e *formula.Ensemble, observed []float64, key random.Key) {
	leading := slices.IndexFunc(e.Carried(), differs)
	if leading < 0 {
		return
	}
	c.weights = c.weights[:0]
	for target, y := range observed {
		if table.Observed(y) && e.HasDensity(target) {
			if logs := e.LogDensities(target, y); slices.ContainsFunc(logs, isPossible) {
				c.add(logs)
			}
		}
	}
	if differs(c.weights) && slices.ContainsFunc(c.weights, isPossible) {
		c.normalise()
		c.sortBy(e.Carried()[leading])
		c.resample(e, e.Size, key)
	}
	for target, y := range observed {
		if table.Observed(y) && !e.HasDensity(target) {
			c.nudge(e, target, y)
		}
	}
}

// byLikelihood is a step of the bootstrap filter, and returns the log of its estimate of the observations' density.
// An ensemble doubles whenever that estimate has grown too noisy, which leaves the likelihood unbiased.
func (c *conditioner) byLikelihood(e *formula.Ensemble, observed []float64, first int, key random.Key) float64 {
	const mostVariance, mostGrowth = 0.35, 16
	c.weights = c.weights[:0]
	for target, y := range observed {
		if table.Observed(y) {
			c.add(e.LogDensities(target, y))
			if !slices.ContainsFunc(c.weights, isPossible) {
				e.Fail(e.LineOf(target), "the model cannot give the %g that %s has", y, e.Observed[target])
				return 0
			}
		}
	}
	if len(c.weights) == 0 {
		return 0
	}
	logMean := c.normalise()
	if !differs(c.weights) {
		return logMean
	}
	size := e.Size
	e.Variance += floats.Dot(c.weights, c.weights) - 1/float64(size)
	if e.Variance > mostVariance && size < mostGrowth*first {
		size *= 2
		e.Variance = 0
	}
	for i := range resize(&c.order, e.Size) {
		c.order[i] = i
	}
	c.resample(e, size, key)
	return logMean
}

// add takes more log weights, which may be one for all.
func (c *conditioner) add(logs []float64) {
	switch {
	case len(c.weights) == len(logs):
		floats.Add(c.weights, logs)
	case len(logs) == 1 && len(c.weights) > 0:
		floats.AddConst(logs[0], c.weights)
	default:
		shared := floats.Sum(c.weights)
		c.weights = append(c.weights[:0], logs...)
		floats.AddConst(shared, c.weights)
	}
}

// normalise turns the log weights into weights that sum to 1, and returns the log of their mean before.
func (c *conditioner) normalise() float64 {
	top := slices.Max(c.weights)
	var sum float64
	for i, log := range c.weights {
		c.weights[i] = math.Exp(log - top)
		sum += c.weights[i]
	}
	floats.Scale(1/sum, c.weights)
	return top + math.Log(sum/float64(len(c.weights)))
}

// sortBy deals the members into twice as many bins by their values, which leaves little for an insertion sort to do.
func (c *conditioner) sortBy(column []float64) {
	low, high := column[0], column[0]
	for _, v := range column {
		low = min(low, v)
		high = max(high, v)
	}
	perBin := float64(2*len(column)) / max(high-low, 1e-300)
	starts := resize(&c.starts, 2*len(column)+2)
	clear(starts)
	for _, v := range column {
		starts[1+int((v-low)*perBin)]++
	}
	for bin := 1; bin < len(starts); bin++ {
		starts[bin] += starts[bin-1]
	}
	order := resize(&c.order, len(column))
	for member, v := range column {
		start := &starts[int((v-low)*perBin)]
		order[*start] = member
		*start++
	}
	for i, member := range order {
		for ; i > 0 && column[order[i-1]] > column[member]; i-- {
			order[i] = order[i-1]
		}
		order[i] = member
	}
}

// resample is systematic, along the order.
func (c *conditioner) resample(e *formula.Ensemble, size int, key random.Key) {
	stream := key.Stream()
	reach := -stream.Float64()
	c.picks = c.picks[:0]
	for _, member := range c.order {
		reach += c.weights[member] * float64(size)
		for float64(len(c.picks)) < reach && len(c.picks) < size {
			c.picks = append(c.picks, member)
		}
	}
	if len(c.picks) < size { // Rounding left the sum short of 1.
		c.picks = append(c.picks, floats.MaxIdx(c.weights))
	}
	e.Select(c.picks)
}

// nudge is the ensemble Kalman update (Evensen 1994). Each column moves by its regression on the drawn observation.
func (c *conditioner) nudge(e *formula.Ensemble, target int, y float64) {
	if !differs(e.Drawn()[target]) {
		return
	}
	drawn := append(c.drawn[:0], e.Drawn()[target]...)
	c.drawn = drawn
	mean := stat.Mean(drawn, nil)
	floats.AddConst(-mean, drawn)
	squares := floats.Dot(drawn, drawn)
	if squares <= 1e-24*mean*mean {
		return
	}
	for _, column := range e.Columns() {
		if differs(column) {
			shift(column, drawn, y-mean, floats.Dot(column, drawn)/squares)
		}
	}
}

// shift keeps counts whole, and keeps a column that has no negative value from getting one.
func shift(column, drawn []float64, y, gain float64) {
	least, isWhole := column[0], true
	for _, v := range column {
		least = min(least, v)
		isWhole = isWhole && v == math.Floor(v)
	}
	floor := math.Inf(-1)
	if least >= 0 {
		floor = least / 100
	}
	for i := range column {
		column[i] = max(column[i]+gain*(y-drawn[i]), floor)
		if isWhole {
			column[i] = math.Round(column[i])
		}
	}
}
