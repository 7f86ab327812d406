package amortize

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// Losses are the terms of the training loss, for one simulation on average. A term that is off is NaN.
type Losses struct {
	// Posterior is minus the log of how much denser the posterior is than the prior at the true parameters.
	Posterior float64
	// Likelihood is minus the learned log likelihood, in the data's units.
	Likelihood  float64
	Consistency float64
}

func (l *Losses) add(other Losses, share float64) {
	l.Posterior += share * other.Posterior
	l.Likelihood += share * other.Likelihood
	l.Consistency += share * other.Consistency
}

// fit returns the sums of the maximum-likelihood terms. Unless grad is nil, it adds weight times their gradient.
func (w *workspace) fit(
	examples []example, dropout nn.Dropout, weight float32, grad []float32,
) (posterior, likelihood float64) {
	z, context := w.parameters(examples), w.context(examples, 1)
	dLog := w.scratch.Vector(len(examples))
	for i, log := range w.posterior.LogDensity(&w.scratch, w.Weights, z, context, dropout, &w.posteriorPass) {
		posterior = posterior + logStandardNormal(z.Row(i)) - float64(log)
		dLog[i] = -weight
	}
	if grad != nil {
		w.posteriorBackward(grad, dLog, 1)
	}
	if w.likelihood == nil {
		return posterior, math.NaN()
	}
	likelihood = -floats.Sum(w.learnedLogLikelihood(examples, z, dropout))
	if grad != nil {
		w.likelihoodBackward(grad, dLog)
	}
	return posterior, likelihood
}

// propose returns k parameter values for each example: its true one, if it has that, and draws from the posterior.
func (w *workspace) propose(examples []example, k int, stream *random.Stream) simd.Matrix {
	z, _ := w.posterior.Sample(&w.scratch, w.Weights, w.context(examples, k), stream, &w.posteriorPass)
	for i, e := range examples {
		copy(z.Row(i*k), e.z)
	}
	return z
}

// logRatio is f, the log of prior times likelihood over posterior. For the exact posterior it is the log evidence
// at any z.
func logRatio(z []float32, logLikelihood, logPosterior float64) float64 {
	if f := logStandardNormal(z) + logLikelihood - logPosterior; !math.IsNaN(f) && !math.IsInf(f, 1) {
		return f
	}
	return math.Inf(-1)
}

func exactLogLikelihood(m *formula.Model, z []float32, d formula.Data) float64 {
	return m.LogLikelihood(m.FromNormal(convert[float64](z)), d)
}

// consistency returns the sum over the examples of the variance of f over their rows of z. Unless
// grad is nil, it adds weight times the gradient, z held fixed.
func (w *workspace) consistency(examples []example, z simd.Matrix, weight float32, grad []float32) (sum float64) {
	k := z.Rows / len(examples)
	logPosterior := w.posterior.LogDensity(&w.scratch, w.Weights, z, w.context(examples, k), nn.Dropout{},
		&w.posteriorPass)
	var learned []float64
	if w.likelihood != nil {
		learned = w.learnedLogLikelihood(examples, z, nn.Dropout{})
	}
	f, dF := make([]float64, k), w.scratch.Vector(z.Rows)
	for i, e := range examples {
		for draw := range f {
			if row := i*k + draw; learned != nil {
				f[draw] = logRatio(z.Row(row), learned[row], float64(logPosterior[row]))
			} else {
				f[draw] = logRatio(z.Row(row), exactLogLikelihood(w.model, z.Row(row), e.Data),
					float64(logPosterior[row]))
			}
		}
		sum += variance(f, dF[i*k:][:k])
	}
	simd.Scale(dF, dF, weight)
	if grad != nil {
		if learned != nil {
			w.likelihoodBackward(grad, dF)
		}
		simd.Scale(dF, dF, -1)
		w.posteriorBackward(grad, dF, k)
	}
	return sum
}

// depth bounds how far a value of f counts as lying below the highest. Under a sharp likelihood one
// stray draw would otherwise drown the whole batch, and an impossible one would have no variance at all.
const depth = 10

// variance returns the variance of f. It overwrites dF with the gradient, in which a value below the depth is still
// pushed up.
func variance(f []float64, dF []float32) (v float64) {
	top := math.Inf(-1)
	mean := 0.0
	n := float64(len(f))
	for _, value := range f {
		top = max(top, value)
	}
	clear(dF)
	if math.IsInf(top, -1) {
		return 0
	}
	for _, value := range f {
		mean += max(value, top-depth) / n
	}
	for i, value := range f {
		gap := max(value, top-depth) - mean
		v, dF[i] = v+gap*gap/(n-1), float32(2*gap/(n-1))
	}
	return v
}
