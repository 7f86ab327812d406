package filter

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/buffer"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
)

// conditioner brings an ensemble into line with a step's observations. It keeps its memory for the next step.
type conditioner struct {
	weights, logs []float64
	weighed       []int // the targets that the weights are by
	sorter        metric.Sorter
	ordered       []float64 // the weights, in the order of a column
	picks         []int
	drawn         []float64
	columns       [][]float64
	spans         []span
	transformer   transformer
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
	carried, most := e.Carried(), min(mostTransformed, e.Size/4)
	c.take(carried[:len(carried)-e.StateLags]...)
	isTooMany := len(c.columns) > most
	c.take(carried[len(carried)-e.StateLags:]...)
	if isTooMany || slices.ContainsFunc(c.spans, span.isCoarse) {
		c.normalise()
		c.resampleAlong(e, c.columns[0], key)
		return
	}
	power := c.flatten()
	for target, y := range observed {
		if power < 1 || !table.Observed(y) || !e.HasDensity(target) {
			c.take(e.Drawn()[target])
		}
	}
	if isWatched {
		c.take(e.Columns()[len(e.Carried()) : len(e.Columns())-len(observed)]...)
	}
	c.transformer.reset(most)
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

// flatten raises the weights to a power at which about a third of the members count, and normalises them.
// The power is continuous in the weights, which a search by bisection would not be.
func (c *conditioner) flatten() (power float64) {
	const tries = 6
	c.logs = append(c.logs[:0], c.weights...)
	wanted := float64(len(c.logs)) / 3
	_, top := simd.Extremes64(c.logs)
	power = 1
	for try := 1; ; try++ {
		exponentiate(c.weights, c.logs, top, power)
		effective := 1 / simd.Dot64(c.weights, c.weights)
		if effective >= wanted || try == tries {
			return power
		}
		power *= effective / wanted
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
	e.Variance += simd.Dot64(c.weights, c.weights) - 1/float64(size)
	if e.Variance > mostVariance && size < mostGrowth*first {
		size *= 2
		e.Variance = 0
	}
	c.resample(e, size, key)
	return logMean
}

// add takes more log weights, which may be one value for all members.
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
	_, top := simd.Extremes64(c.weights)
	return top + math.Log(exponentiate(c.weights, c.weights, top, 1)/float64(len(c.weights)))
}

// exponentiate sets weights that sum to 1 from a power of some log weights. It returns their sum before, in units of
// the highest.
func exponentiate(weights, logs []float64, highest, power float64) (sum float64) {
	simd.Affine64(weights, logs, 1, -highest)
	simd.Affine64(weights, weights, power, 0)
	simd.Exp64(weights, weights)
	sum = floats.Sum(weights)
	simd.Affine64(weights, weights, 1/sum, 0)
	return sum
}

// resample replaces the members by size copies of them, each about as often as its weight says.
func (c *conditioner) resample(e *formula.Ensemble, size int, key random.Key) {
	stream := key.Stream()
	smc.Systematic(buffer.Resize(&c.picks, size), c.weights, stream.Float64())
	e.Select(c.picks)
}

// resampleAlong resamples in the order of a column, so that a small change in the weights swaps a member for a near
// neighbour.
func (c *conditioner) resampleAlong(e *formula.Ensemble, column []float64, key random.Key) {
	order := c.sorter.Order(column)
	ordered := buffer.Resize(&c.ordered, len(order))
	for i, member := range order {
		ordered[i] = c.weights[member]
	}
	stream := key.Stream()
	smc.Systematic(buffer.Resize(&c.picks, e.Size), ordered, stream.Float64())
	for i, place := range c.picks {
		c.picks[i] = order[place]
	}
	e.Select(c.picks)
}
