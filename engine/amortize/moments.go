package amortize

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/table"
)

// momentReader adds each column's mean and spread, and their correlations, to another reader's summary. A network that
// averages over rows is slow to learn a spread that is small beside the mean. Its scales follow the other reader's
// scales.
type momentReader struct {
	reader
	columns int
}

// mostCorrelated is how many columns may have their pairs taken.
const mostCorrelated = 6

func (r momentReader) count() int {
	paired := min(r.columns, mostCorrelated)
	return 2*r.columns + paired*(paired-1)/2
}

// momentsOf returns a data set's moments, with NaN for any that the rows are too few or too alike to give.
func (r momentReader) momentsOf(d formula.Data) []float64 {
	moments := make([]float64, 0, r.count())
	for k := range r.columns {
		values, _ := pairedValues(d, k, k)
		mean, sd := stat.MeanStdDev(values, nil)
		moments = append(moments, mean, math.Log(sd))
		for other := 0; other < k && k < mostCorrelated; other++ {
			x, y := pairedValues(d, k, other)
			correlation := math.NaN()
			if len(x) > 2 {
				correlation = stat.Correlation(x, y, nil)
			}
			moments = append(moments, math.Atanh(correlation))
		}
	}
	for i, moment := range moments {
		if math.IsInf(moment, 0) {
			moments[i] = math.NaN()
		}
	}
	return moments
}

// pairedValues returns the values of two columns, in the rows that have both.
func pairedValues(d formula.Data, first, second int) (x, y []float64) {
	x = make([]float64, 0, d.Rows)
	y = make([]float64, 0, d.Rows)
	for row := range d.Rows {
		values := part(d.Values, row, d.Rows)
		if table.Observed(values[first] + values[second]) {
			x = append(x, values[first])
			y = append(y, values[second])
		}
	}
	return x, y
}

func (r momentReader) scaleCount() int { return r.reader.scaleCount() + r.count() }

func (r momentReader) fitScales(examples []example) Scales {
	own := fitScales(examples, r.count(), func(e example) []float64 { return r.momentsOf(e.Data) })
	return append(r.reader.fitScales(examples), own...)
}

func (r momentReader) summarise(w *workspace, examples []example) simd.Matrix {
	learned, scales := r.reader.summarise(w, examples), w.Scales[r.reader.scaleCount():]
	context := w.scratch.Zeros(len(examples), learned.Cols+r.count())
	for i, e := range examples {
		copy(context.Row(i), learned.Row(i))
		for k, moment := range r.momentsOf(e.Data) {
			if table.Observed(moment) {
				context.Row(i)[learned.Cols+k] = float32(scales[k].apply(moment))
			}
		}
	}
	return context
}

func (r momentReader) summaryBackward(w *workspace, grad []float32, dContext simd.Matrix) {
	dLearned := w.scratch.Matrix(dContext.Rows, dContext.Cols-r.count())
	for i := range dContext.Rows {
		copy(dLearned.Row(i), dContext.Row(i))
	}
	r.reader.summaryBackward(w, grad, dLearned)
}
