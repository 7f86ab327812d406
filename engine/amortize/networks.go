package amortize

import (
	"math"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/flow"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// architecture lays out a job's networks.
type architecture struct {
	layout     nn.Layout
	model      *formula.Model
	reader     reader
	posterior  *flow.Flow
	likelihood *flow.Flow // of one of the reader's rows; nil unless it is learned
	width      int        // of such a row
}

func newArchitecture(m *formula.Model, s Settings) *architecture {
	a := &architecture{model: m, width: len(m.Observed)}
	context, given := s.Summary, 0
	if *s.MaxRows > 0 {
		ragged := newRaggedReader(&a.layout, m, s)
		a.reader, given = ragged, ragged.givenWidth()
	} else {
		fixed, summary := newFixedReader(&a.layout, m, s)
		a.reader, a.width, context = fixed, fixed.width, summary
	}
	if *s.Moments && a.reader.rowCount() > 1 {
		moments := momentReader{a.reader, a.width}
		a.reader, context = moments, context+moments.count()
	}
	size := flow.Size{Layers: s.Layers, Hidden: s.Hidden, Bins: s.Bins}
	a.posterior = flow.New(&a.layout, "posterior", len(m.Parameters), context, size)
	if s.Method == "nple" {
		a.likelihood = flow.New(&a.layout, "likelihood", a.width, len(m.Parameters)+given, size)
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
	// These fields describe each data set in the last pass of the summary, and of the likelihood.
	setSizes       []int
	likelihoodSets []scaledRows
}

func (w *workspace) use(n *Network) *workspace {
	w.Network = n
	w.scratch.Release(0)
	return w
}

func (w *workspace) parameters(examples []example) simd.Matrix {
	z := w.scratch.Matrix(len(examples), len(w.model.Parameters))
	for i, e := range examples {
		copy(z.Row(i), e.z)
	}
	return z
}

// context is what the posterior is conditioned on: a row for each data set, so many times over.
func (w *workspace) context(examples []example, repeats int) simd.Matrix {
	return nn.Repeat(&w.scratch, w.reader.summarise(w, examples), repeats)
}

// posteriorBackward follows the posterior's LogDensity, on contexts that were each repeated.
func (w *workspace) posteriorBackward(grad, dLog []float32, repeats int) {
	dContext := w.posterior.Backward(&w.scratch, w.Weights, grad, &w.posteriorPass, dLog)
	w.reader.summaryBackward(w, grad, nn.SumRepeats(&w.scratch, dContext, repeats))
}

// condition is what the likelihood has of some parameters. A uniform one enters as itself, standardised, since a
// simulator is seldom simple in its normal score.
func (w *workspace) condition(z simd.Matrix) simd.Matrix {
	c := w.scratch.Matrix(z.Rows, z.Cols)
	copy(c.Data, z.Data)
	for i := range z.Cols {
		for k := i; w.model.Flat(i) && k < len(c.Data); k += z.Cols {
			c.Data[k] = float32(math.Sqrt(3) * math.Erf(float64(c.Data[k])/math.Sqrt2))
		}
	}
	return c
}

// learnedLogLikelihood returns the log likelihood of a data set at each row of z, in the data's units. Each data set
// has equally many rows of z, one after another. The dropout's stream, if it has one, adds the noise of training.
func (w *workspace) learnedLogLikelihood(examples []example, z simd.Matrix, dropout nn.Dropout) []float64 {
	repeats, sets := z.Rows/len(examples), make([]scaledRows, len(examples))
	var total int
	for i, e := range examples {
		sets[i] = w.reader.likelihoodRows(w, e.Data, dropout.Stream)
		total += repeats * sets[i].values.Rows
	}
	y, context := w.scratch.Matrix(total, w.width), w.scratch.Matrix(total, z.Cols+sets[0].given.Cols)
	conditions, sums := w.condition(z), make([]float64, z.Rows)
	w.likelihoodSets = w.likelihoodSets[:0]
	var at int
	for i := range sums {
		set := sets[i/repeats]
		copy(y.Data[at*y.Cols:], set.values.Data)
		for row := range set.values.Rows {
			copy(context.Row(at), conditions.Row(i))
			copy(context.Row(at)[z.Cols:], set.given.Row(row))
			at++
		}
		w.likelihoodSets = append(w.likelihoodSets, set)
	}
	logs := w.likelihood.LogDensity(&w.scratch, w.Weights, y, context, dropout, &w.likelihoodPass)
	for i, set := range w.likelihoodSets {
		sums[i] = set.logSlope
		for _, log := range logs[:set.values.Rows] {
			sums[i] += float64(log)
		}
		sums[i] *= set.weight
		logs = logs[set.values.Rows:]
	}
	return sums
}

func (w *workspace) likelihoodBackward(grad, dLog []float32) {
	var dRows []float32
	for i, set := range w.likelihoodSets {
		for range set.values.Rows {
			dRows = append(dRows, dLog[i]*float32(set.weight))
		}
	}
	w.likelihood.Backward(&w.scratch, w.Weights, grad, &w.likelihoodPass, dRows)
}

func logStandardNormal(z []float32) (log float64) {
	for _, v := range z {
		log -= (float64(v)*float64(v) + math.Log(2*math.Pi)) / 2
	}
	return log
}
