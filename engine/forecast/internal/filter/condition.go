package filter

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// conditioner brings an ensemble into line with a step's observations. It keeps its memory for the next.
type conditioner struct {
	weights, logs        []float64
	weighed              []int // the targets that the weights are by
	starts, order, picks []int
	drawn                []float64
	columns              [][]float64
	spans                []span
	transformer          transformer
}

func differs(column []float64) bool { return len(column) > 1 }

func isPossible(logWeight float64) bool { return !math.IsInf(logWeight, -1) }

// smoothly weighs the members by the columns that have a density, and takes in the others by the Kalman update.
// An observation that no member could give is passed over. Unless isWatched, the draws may be left as they are.
func (c *conditioner) smoothly(e *formula.Ensemble, observed []float64, isWatched bool, key random.Key) {
	if !slices.ContainsFunc(e.Carried(), differs) {
		return
	}
	c.weights = c.weights[:0]
	c.weighed = c.weighed[:0]
	for target, y := range observed {
		if table.Observed(y) && e.HasDensity(target) {
			if logs := e.LogDensities(target, y); slices.ContainsFunc(logs, isPossible) {
				c.add(logs)
				c.weighed = append(c.weighed, target)
			}
		}
	}
	if differs(c.weights) && slices.ContainsFunc(c.weights, isPossible) {
		c.weigh(e, observed, isWatched, key)
	}
	for target, y := range observed {
		if table.Observed(y) && !e.HasDensity(target) {
			c.nudge(e, target, y, 1, math.Inf(1), key.At(-1-target))
		}
	}
}

// weigh transforms the members or, if their states are too coarse or too many for that, resamples them.
// Where few members would have any weight, it takes only a power of the density so, and the rest by the Kalman
// update (Frei and Künsch 2013). That goes only so far towards one wild observation, but follows a second.
func (c *conditioner) weigh(e *formula.Ensemble, observed []float64, isWatched bool, key random.Key) {
	const farthest = 4 // sds
	c.columns = c.columns[:0]
	c.spans = c.spans[:0]
	c.take(e.Carried()...)
	if len(c.columns) > min(mostTransformed, e.Size/4) || slices.ContainsFunc(c.spans, span.isCoarse) {
		c.normalise()
		c.sortBy(c.columns[0]) // A small change in the weights then swaps a member for a near neighbour.
		c.resample(e, e.Size, key)
		return
	}
	power := c.temper()
	for target, y := range observed {
		if power < 1 || !table.Observed(y) || !e.HasDensity(target) {
			c.take(e.Drawn()[target])
		}
	}
	if isWatched {
		c.take(e.Columns()[len(e.Carried()) : len(e.Columns())-len(observed)]...)
	}
	c.transformer.reset()
	for i, column := range c.columns {
		c.transformer.move(column, c.weights, c.spans[i], key.At(i))
	}
	reach := farthest + e.Unfollowed
	e.Unfollowed = 0
	for i := 0; i < len(c.weighed) && power < 1; i++ {
		target := c.weighed[i]
		left := c.nudge(e, target, observed[target], 1-power, reach, key.At(-1-target))
		e.Unfollowed = max(e.Unfollowed, (1-power)*left)
	}
}

// take lists some more columns to transform.
func (c *conditioner) take(columns ...[]float64) {
	for _, column := range columns {
		if differs(column) {
			c.columns = append(c.columns, column)
			c.spans = append(c.spans, spanOf(column))
		}
	}
}

// temper normalises a power of the weights at which about a third of the members count. It is continuous in them.
func (c *conditioner) temper() (power float64) {
	const tries = 6
	c.logs = append(c.logs[:0], c.weights...)
	wanted := float64(len(c.logs)) / 3
	power = 1
	for try := 1; ; try++ {
		c.normalise()
		effective := 1 / floats.Dot(c.weights, c.weights)
		if effective >= wanted || try == tries {
			return power
		}
		power *= effective / wanted
		floats.ScaleTo(c.weights, power, c.logs)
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
	s := spanOf(column)
	low, perBin := s.low, float64(2*len(column))/max(s.high-s.low, 1e-300)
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
