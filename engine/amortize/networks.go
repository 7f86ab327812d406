package amortize

import (
	"math"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/flow"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// architecture lays out a job's networks. A data set is some exchangeable rows of one width: if its
// own rows are not exchangeable, then one row that holds them all.
type architecture struct {
	layout      nn.Layout
	model       *formula.Model
	rows, width int
	summary     *nn.DeepSet // nil where the data is its own summary
	posterior   *flow.Flow
	likelihood  *flow.Flow // of one row; nil unless it is learned
}

func newArchitecture(m *formula.Model, s Settings) *architecture {
	a := &architecture{model: m, rows: 1, width: m.Design.Rows * len(m.Observed)}
	if m.Exchangeable() {
		a.rows, a.width = m.Design.Rows, len(m.Observed)
	}
	size := flow.Size{Layers: s.Layers, Hidden: s.Hidden, Bins: s.Bins}
	context := a.width
	if a.rows > 1 || a.width > s.Summary {
		a.summary = nn.NewDeepSet(&a.layout, "summary", a.rows, a.width, 2*s.Hidden, s.Summary)
		context = s.Summary
	}
	a.posterior = flow.New(&a.layout, "posterior", len(m.Parameters), context, size)
	if s.Method == "nple" {
		a.likelihood = flow.New(&a.layout, "likelihood", a.width, len(m.Parameters), size)
	}
	return a
}

func (a *architecture) initialWeights(key random.Key) []float32 {
	weights := make([]float32, a.layout.Size())
	stream := key.Stream()
	stream.Normals(weights)
	simd.Mul(weights, weights, a.layout.PriorSD())
	return weights
}

// Network is all that training leaves.
type Network struct {
	Weights []float32
	Scales  Scales
	Atlas   Atlas
}

// workspace is one thread's memory. Its results last until the next use.
type workspace struct {
	*architecture
	*Network
	scratch                       nn.Scratch
	summaryPass                   nn.DeepSetPass
	posteriorPass, likelihoodPass flow.Pass
}

func (w *workspace) use(n *Network) *workspace {
	w.Network = n
	w.scratch.Release(0)
	return w
}

// scaled has a row for each data set.
func (w *workspace) scaled(examples []example) simd.Matrix {
	y := w.scratch.Matrix(len(examples), w.rows*w.width)
	for i, e := range examples {
		w.Scales.apply(y.Row(i), e.Values)
	}
	return y
}

func (w *workspace) parameters(examples []example) simd.Matrix {
	z := w.scratch.Matrix(len(examples), len(w.model.Parameters))
	for i, e := range examples {
		copy(z.Row(i), e.z)
	}
	return z
}

func (w *workspace) byRow(y simd.Matrix) simd.Matrix {
	return simd.Matrix{Rows: y.Rows * w.rows, Cols: w.width, Data: y.Data}
}

// context is what the posterior is conditioned on, for each data set.
func (w *workspace) context(y simd.Matrix) simd.Matrix {
	if w.summary == nil {
		return y
	}
	return w.summary.Forward(&w.scratch, w.Weights, w.byRow(y), &w.summaryPass)
}

// posteriorBackward follows the posterior's LogDensity, on contexts that were each repeated.
func (w *workspace) posteriorBackward(grad, dLog []float32, repeats int) {
	if dContext := w.posterior.Backward(&w.scratch, w.Weights, grad, &w.posteriorPass, dLog); w.summary != nil {
		w.summary.Backward(&w.scratch, w.Weights, grad, &w.summaryPass, nn.SumRepeats(&w.scratch, dContext, repeats))
	}
}

// condition is what the likelihood is conditioned on, for each row. A uniform parameter enters as
// itself, standardised, since a simulator is seldom simple in its normal score.
func (w *workspace) condition(z simd.Matrix) simd.Matrix {
	c := w.scratch.Matrix(z.Rows, z.Cols)
	copy(c.Data, z.Data)
	for i := range z.Cols {
		for k := i; w.model.Flat(i) && k < len(c.Data); k += z.Cols {
			c.Data[k] = float32(math.Sqrt(3) * math.Erf(float64(c.Data[k])/math.Sqrt2))
		}
	}
	return nn.Repeat(&w.scratch, c, w.rows)
}

// learnedLogLikelihood is that of each scaled data set, given the same row of z.
func (w *workspace) learnedLogLikelihood(y, z simd.Matrix, dropout nn.Dropout) []float32 {
	logs := w.likelihood.LogDensity(&w.scratch, w.Weights, w.byRow(y), w.condition(z), dropout, &w.likelihoodPass)
	return nn.SumRepeats(&w.scratch, simd.Matrix{Rows: len(logs), Cols: 1, Data: logs}, w.rows).Data
}

func (w *workspace) likelihoodBackward(grad, dLog []float32) {
	w.likelihood.Backward(&w.scratch, w.Weights, grad, &w.likelihoodPass,
		nn.Repeat(&w.scratch, simd.Matrix{Rows: len(dLog), Cols: 1, Data: dLog}, w.rows).Data)
}

func logStandardNormal(z []float32) (log float64) {
	for _, v := range z {
		log -= (float64(v)*float64(v) + math.Log(2*math.Pi)) / 2
	}
	return log
}
