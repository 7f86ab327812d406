package boost

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/simd"
)

// binCount is a power of two. The first bin is for NaN.
const binCount = 64

// Table is rows of features, each cut into bins.
type Table struct {
	rows    int
	columns []column
}

type column struct {
	feature int
	// A value's bin is the number of thresholds below it. Those that are not needed are infinite.
	thresholds [binCount]float32
	bins       []uint8
}

// NewTable cuts each feature at its quantiles, and leaves out those that never vary.
func NewTable(features simd.Matrix) *Table {
	t := &Table{rows: features.Rows}
	byFeature := simd.Matrix{Rows: features.Cols, Cols: features.Rows, Data: make([]float32, len(features.Data))}
	simd.Transpose(byFeature, features)
	for feature := range features.Cols {
		values := byFeature.Row(feature)
		c := column{feature: feature, thresholds: thresholdsOf(values), bins: make([]uint8, len(values))}
		for i, v := range values {
			c.bins[i] = c.binOf(v)
		}
		if slices.ContainsFunc(c.bins, func(bin uint8) bool { return bin != c.bins[0] }) {
			t.columns = append(t.columns, c)
		}
	}
	return t
}

func (c *column) binOf(v float32) (bin uint8) {
	for half := uint8(binCount / 2); half > 0; half /= 2 {
		var step uint8
		if v > c.thresholds[(bin+half-1)%binCount] {
			step = half
		}
		bin += step
	}
	return bin
}

// thresholdsOf puts each threshold halfway from a quantile to the next value that differs.
func thresholdsOf(values []float32) (thresholds [binCount]float32) {
	const mostSampled = 2000
	var sample []float32
	for i := 0; i < len(values); i += 2*(len(values)/(2*mostSampled)) + 1 {
		if !math.IsNaN(float64(values[i])) {
			sample = append(sample, values[i])
		}
	}
	slices.Sort(sample)
	cuts := append(thresholds[:0], -math.MaxFloat32)
	// A cut waits for its share of the values that are left, so one that is common does not use up the bins.
	for i, since := 1, 0; i < len(sample) && len(cuts) < binCount-1; i++ {
		if sample[i] > sample[i-1] && (i-since)*(binCount-len(cuts)) >= len(sample)-since {
			cuts = append(cuts, sample[i-1]/2+sample[i]/2)
			since = i
		}
	}
	for i := len(cuts); i < binCount; i++ {
		thresholds[i] = float32(math.Inf(1))
	}
	return thresholds
}
