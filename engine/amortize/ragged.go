package amortize

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// raggedReader takes data sets of any length, with gaps and with their own inputs. It averages over rows. In a series
// a row also has its position and some earlier rows, as in a partially exchangeable network (Wiqvist et al. 2019), so
// the summary respects their order. Its scales are those of the observed columns, and then of the inputs.
type raggedReader struct {
	observed, inputs, longest int
	lags                      []int // nil unless the rows are in order
	summary                   *nn.RaggedSet
}

func newRaggedReader(l *nn.Layout, m *formula.Model, s Settings) *raggedReader {
	r := &raggedReader{observed: len(m.Observed), inputs: len(m.Inputs), longest: *s.MaxRows}
	if m.IsOrdered() {
		r.lags = slices.DeleteFunc([]int{1, 2, 3, 4, 7, 12}, func(lag int) bool { return lag > max(r.longest/3, 1) })
	}
	r.summary = nn.NewRaggedSet(l, "summary", r.observed+r.givenWidth(), 2*s.Hidden, s.Summary)
	return r
}

func (r *raggedReader) scaleCount() int { return r.observed + r.inputs }

func (r *raggedReader) rowCount() int { return (r.longest + 1) / 2 }

func (r *raggedReader) fitScales(examples []example) Scales {
	return append(
		fitScales(examples, r.observed, func(e example) []float64 { return e.Values }),
		fitScales(examples, r.inputs, func(e example) []float64 { return e.Inputs })...)
}

// givenWidth returns how many numbers describe a row besides its values: which values are there, and its inputs. In a
// series it has its position too, the inputs before it, and the values at each lag.
func (r *raggedReader) givenWidth() int {
	if r.lags == nil {
		return r.observed + r.inputs
	}
	return r.observed + 2*r.inputs + 2 + 2*r.observed*len(r.lags)
}

// scaled returns each row's values, a 1 for each that is missing, and its inputs. Whatever is missing is 0.
func (r *raggedReader) scaled(w *workspace, d formula.Data) simd.Matrix {
	rows := w.scratch.Zeros(d.Rows, 2*r.observed+r.inputs)
	for row := range d.Rows {
		to := rows.Row(row)
		for k, v := range part(d.Values, row, d.Rows) {
			if table.Observed(v) {
				to[k] = float32(w.Scales[k].apply(v))
			} else {
				to[r.observed+k] = 1
			}
		}
		for k, v := range part(d.Inputs, row, d.Rows) {
			if table.Observed(v) {
				to[2*r.observed+k] = float32(w.Scales[r.observed+k].apply(v))
			}
		}
	}
	return rows
}

// describe fills in givenWidth values for one of some scaled rows.
func (r *raggedReader) describe(to []float32, rows simd.Matrix, row int) {
	to = to[copy(to, rows.Row(row)[r.observed:]):]
	if r.lags == nil {
		return
	}
	to[0] = 3*float32(row)/float32(r.longest) - 1
	to[1] = 2 / float32(1+row)
	to = to[2:]
	to = to[copy(to, rows.Row(max(row-1, 0))[2*r.observed:]):]
	for _, lag := range r.lags {
		if lag <= row {
			copy(to, rows.Row(row - lag)[:2*r.observed])
		}
		for k := 0; k < r.observed && lag > row; k++ {
			to[k], to[r.observed+k] = 0, 1
		}
		to = to[2*r.observed:]
	}
}

// rowsWithValues lists the rows in which something was observed.
func rowsWithValues(d formula.Data) (rows []int) {
	for row := range d.Rows {
		if slices.ContainsFunc(part(d.Values, row, d.Rows), table.Observed) {
			rows = append(rows, row)
		}
	}
	return rows
}

// summarise implements reader. It passes over a row with no values, unless its inputs may bear on later rows.
func (r *raggedReader) summarise(w *workspace, examples []example) simd.Matrix {
	var most, used int
	for _, e := range examples {
		most += e.Rows
	}
	x := w.scratch.Matrix(most, r.observed+r.givenWidth())
	w.setSizes = w.setSizes[:0]
	for _, e := range examples {
		rows, first := r.scaled(w, e.Data), used
		for row := range e.Rows {
			if r.lags != nil && r.inputs > 0 || slices.Contains(rows.Row(row)[r.observed:2*r.observed], 0) {
				copy(x.Row(used), rows.Row(row)[:r.observed])
				r.describe(x.Row(used)[r.observed:], rows, row)
				used++
			}
		}
		w.setSizes = append(w.setSizes, used-first)
	}
	return r.summary.Forward(&w.scratch, w.Weights, x.Slice(0, used), w.setSizes, &w.summaryPass)
}

func (r *raggedReader) summaryBackward(w *workspace, grad []float32, dContext simd.Matrix) {
	r.summary.Backward(&w.scratch, w.Weights, grad, w.setSizes, &w.summaryPass, dContext)
}

// mostToTrainOn is how many rows of a simulation the likelihood learns from at once.
const mostToTrainOn = 8

// likelihoodRows implements reader. It gives standard normal noise for a missing value, whose own density is taken out
// again.
func (r *raggedReader) likelihoodRows(w *workspace, d formula.Data, noise *random.Stream) scaledRows {
	all, used := r.scaled(w, d), rowsWithValues(d)
	count := len(used)
	if noise != nil && count > mostToTrainOn {
		shuffle(used, noise)
		used = used[:mostToTrainOn]
	}
	rows := scaledRows{values: w.scratch.Zeros(len(used), r.observed),
		given: w.scratch.Matrix(len(used), r.givenWidth())}
	rows.weight = float64(count) / float64(len(used))
	for i, row := range used {
		r.describe(rows.given.Row(i), all, row)
		for k, v := range part(d.Values, row, d.Rows) {
			value := rows.values.Row(i)[k:][:1]
			if table.Observed(v) {
				scaled, logSlope := w.Scales[k].forDensity(v, noise)
				value[0] = scaled
				rows.logSlope += logSlope
				continue
			}
			if noise != nil {
				noise.Normals(value)
			}
			rows.logSlope -= logStandardNormal(value)
		}
	}
	return rows
}

// drawLike implements reader. It goes a row at a time, since each row may be given the rows before it. It keeps the
// gaps.
func (r *raggedReader) drawLike(w *workspace, d formula.Data, condition []float32, stream *random.Stream) []float64 {
	rows, values := r.scaled(w, d), slices.Clone(d.Values)
	context := w.scratch.Matrix(1, len(condition)+r.givenWidth())
	copy(context.Data, condition)
	for _, row := range rowsWithValues(d) {
		r.describe(context.Data[len(condition):], rows, row)
		y, _ := w.likelihood.Sample(&w.scratch, w.Weights, context, stream, &w.likelihoodPass)
		for k, v := range y.Data {
			if cell := &values[row*r.observed+k]; table.Observed(*cell) {
				*cell = w.Scales[k].undo(float64(v))
				rows.Row(row)[k] = float32(w.Scales[k].apply(*cell))
			}
		}
	}
	return values
}

// place implements reader. A place has the length, order statistics of each column and, in a series, of its changes,
// and each input's range.
func (r *raggedReader) place(scales Scales, d formula.Data) (at []float32, ofInputs int) {
	at = []float32{float32(math.Log(float64(len(rowsWithValues(d)))))}
	for k := range r.observed {
		values := scales[k].column(d.Values, k, r.observed)
		var changes []float32
		for i := 1; i < len(values) && r.lags != nil; i++ {
			changes = append(changes, values[i]-values[i-1])
		}
		at = slices.Concat(at, orderStatistics(values, placeStatistics), orderStatistics(changes, 5))
	}
	for k := range r.inputs {
		at = append(at, orderStatistics(scales[r.observed+k].column(d.Inputs, k, r.inputs), 2)...)
	}
	return at, 2 * r.inputs
}
