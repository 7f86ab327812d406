package filter

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/buffer"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// nudge is a share of the ensemble Kalman update (Evensen 1994): each column moves by its regression on the drawn
// observation. It takes y to lie within some sds of the draws' mean, and returns how many more it is away.
func (c *conditioner) nudge(e *formula.Ensemble, target int, y, share, reach float64, key random.Key) (left float64) {
	if !differs(e.Drawn()[target]) {
		return 0
	}
	drawn := buffer.Resize(&c.drawn, e.Size)
	copy(drawn, e.Drawn()[target])
	mean := stat.Mean(drawn, nil)
	simd.Affine64(drawn, drawn, 1, -mean)
	squares := simd.Dot64(drawn, drawn)
	if squares <= 1e-24*mean*mean {
		return 0
	}
	sd := math.Sqrt(squares / float64(e.Size))
	gap := min(max(y-mean, -reach*sd), reach*sd)
	for i, column := range e.Columns() {
		if differs(column) {
			shift(column, drawn, gap, share*simd.Dot64(column, drawn)/squares, key.At(i))
		}
	}
	return math.Abs(y-mean-gap) / sd
}

// shift keeps a column within its limits, and keeps counts whole.
func shift(column, drawn []float64, y, gain float64, key random.Key) {
	before := spanOf(column)
	floor, ceiling := before.limits()
	simd.AddScaled64(column, column, drawn, -gain)
	simd.Affine64(column, column, 1, gain*y)
	simd.Clamp64(column, column, floor, ceiling)
	if before.isWhole {
		roundFairly(column, key)
	}
}
