package amortize

import (
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// reader is how the networks see a data set.
type reader interface {
	fitScales(examples []example) Scales
	scaleCount() int
	// summarise returns what the posterior is conditioned on, for each data set, and summaryBackward follows it.
	summarise(w *workspace, examples []example) simd.Matrix
	summaryBackward(w *workspace, grad []float32, dContext simd.Matrix)
	// likelihoodRows returns the rows of a data set that the likelihood scores. Noise, unless it is nil, makes them fit
	// to train on, and may pick only some.
	likelihoodRows(w *workspace, d formula.Data, noise *random.Stream) scaledRows
	// drawLike returns the values of a data set like d from the learned likelihood, given what that has of the
	// parameters.
	drawLike(w *workspace, d formula.Data, condition []float32, stream *random.Stream) []float64
	// place is where a data set lies in an Atlas. Its last ofInputs values tell of the inputs.
	place(scales Scales, d formula.Data) (at []float32, ofInputs int)
	// rowCount is about how many rows of a simulation the networks work through.
	rowCount() int
}

// scaledRows are what a learned likelihood is the density of, with what each is given besides the parameters.
type scaledRows struct {
	values, given simd.Matrix
	// logSlope turns the sum of their log densities into the log density of the data, in its own units.
	logSlope float64
	// weight is how many rows of the data each of these rows stands for.
	weight float64
}

// fixedReader takes data sets of one design. Each is some exchangeable rows of one width or, if its own rows are not
// exchangeable, one row that holds them all.
type fixedReader struct {
	rows, width int
	summary     *nn.DeepSet // nil where the data is its own summary
}

func newFixedReader(l *nn.Layout, m *formula.Model, s Settings) (r *fixedReader, context int) {
	r = &fixedReader{rows: 1, width: m.Design.Rows * len(m.Observed)}
	if m.Exchangeable() {
		r.rows, r.width = m.Design.Rows, len(m.Observed)
	}
	if r.rows == 1 && r.width <= s.Summary {
		return r, r.width
	}
	r.summary = nn.NewDeepSet(l, "summary", r.rows, r.width, 2*s.Hidden, s.Summary)
	return r, s.Summary
}

func (r *fixedReader) scaleCount() int { return r.width }

func (r *fixedReader) rowCount() int { return r.rows }

func (r *fixedReader) fitScales(examples []example) Scales {
	return fitScales(examples, r.width, func(e example) []float64 { return e.Values })
}

func (r *fixedReader) summarise(w *workspace, examples []example) simd.Matrix {
	y := w.scratch.Matrix(len(examples)*r.rows, r.width)
	for i, e := range examples {
		w.Scales[:r.width].apply(y.Slice(i*r.rows, (i+1)*r.rows).Data, e.Values)
	}
	if r.summary == nil {
		return y
	}
	return r.summary.Forward(&w.scratch, w.Weights, y, &w.summaryPass)
}

func (r *fixedReader) summaryBackward(w *workspace, grad []float32, dContext simd.Matrix) {
	if r.summary != nil {
		r.summary.Backward(&w.scratch, w.Weights, grad, &w.summaryPass, dContext)
	}
}

func (r *fixedReader) likelihoodRows(w *workspace, d formula.Data, noise *random.Stream) scaledRows {
	rows := scaledRows{values: w.scratch.Matrix(r.rows, r.width), given: simd.Matrix{Rows: r.rows}, weight: 1}
	for k, v := range d.Values {
		scaled, logSlope := w.Scales[k%r.width].forDensity(v, noise)
		rows.values.Data[k] = scaled
		rows.logSlope += logSlope
	}
	return rows
}

func (r *fixedReader) drawLike(w *workspace, _ formula.Data, condition []float32, stream *random.Stream) []float64 {
	context := nn.Repeat(&w.scratch, simd.Matrix{Rows: 1, Cols: len(condition), Data: condition}, r.rows)
	y, _ := w.likelihood.Sample(&w.scratch, w.Weights, context, stream, &w.likelihoodPass)
	values := make([]float64, len(y.Data))
	for k, v := range y.Data {
		values[k] = w.Scales[k%r.width].undo(float64(v))
	}
	return values
}

// place is a data set's scaled values or, where its rows are exchangeable, a few order statistics of each column.
func (r *fixedReader) place(scales Scales, d formula.Data) (at []float32, ofInputs int) {
	for k := range r.width {
		at = append(at, orderStatistics(scales[k].column(d.Values, k, r.width), min(r.rows, placeStatistics))...)
	}
	return at, 0
}
