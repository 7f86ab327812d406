package model

import (
	"github.com/prequel/prequel/engine/nn"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/score"
	"github.com/prequel/prequel/engine/simd"
)

// chunkFloats bounds the working memory of one pass, so that it stays in the processor's cache.
const chunkFloats = 200_000

// Runner scores and samples one forecaster on one thread.
type Runner struct {
	forecaster Forecaster
	rule       score.Rule
	draws      int
	scratch    nn.Scratch
	batch      Batch
}

// NewRunner returns a runner that estimates the score from that many draws.
func NewRunner(f Forecaster, rule score.Rule, draws int) *Runner {
	return &Runner{forecaster: f, rule: rule, draws: draws}
}

// Loss returns the weighted sum of the examples' losses; an example's loss is its mean score
// over leads. Unless grad is nil, it is overwritten with the gradient, the noise held fixed.
func (r *Runner) Loss(theta []float32, from Examples, examples []int, weights []float32, noise random.Key, grad []float32) float64 {
	clear(grad)
	s, shape := &r.scratch, from.Shape()
	chunk := max(1, chunkFloats/r.forecaster.Footprint(r.draws))
	var total float64
	for start := 0; start < len(examples); start += chunk {
		part := examples[start:min(start+chunk, len(examples))]
		s.Release(0)
		r.batch.load(s, from, shape, part)
		z := newNoise(s, noise, part, shape, r.forecaster.Latent(), r.draws)
		draws := r.forecaster.Forward(s, theta, &r.batch, z)

		leadWeights := s.Vector(len(part) * shape.Horizon)
		for i, weight := range weights[start:][:len(part)] {
			for h := range shape.Horizon {
				leadWeights[i*shape.Horizon+h] = weight / float32(shape.Horizon)
			}
		}
		if grad == nil {
			total += r.rule(draws, r.batch.Observed, leadWeights, nil)
			continue
		}
		dDraws := s.Matrix(draws.Rows, draws.Cols)
		total += r.rule(draws, r.batch.Observed, leadWeights, dDraws.Data)
		r.forecaster.Backward(s, theta, grad, &r.batch, z, dDraws)
	}
	return total
}

// Mixture is a predictive distribution: an equal mix of forecasters with different weights.
type Mixture struct {
	Members [][]float32
	// ExtraNoise is the sd of noise added to every draw. It spreads a point forecaster.
	ExtraNoise float32
}

// Sample returns each member's draws for some examples. There is one row for each example, lead
// and target, in that order, and one column for each draw; a column is a joint path.
// The result is valid until the runner's next call.
func (r *Runner) Sample(mix Mixture, from Examples, examples []int, drawsEach int, noise random.Key) simd.Matrix {
	s, shape := &r.scratch, from.Shape()
	s.Release(0)
	r.batch.load(s, from, shape, examples)
	cells := len(r.batch.Observed.Data)
	all := s.Matrix(cells, len(mix.Members)*drawsEach)
	mark := s.Mark()
	for member, theta := range mix.Members {
		s.Release(mark)
		z := newNoise(s, noise.At(member), examples, shape, r.forecaster.Latent(), drawsEach)
		draws := r.forecaster.Forward(s, theta, &r.batch, z).Data
		simd.AddScaled(draws, draws, z.Added.Data, mix.ExtraNoise)
		for cell := range cells {
			row := all.Row(cell)[member*drawsEach:][:drawsEach]
			for draw := range row {
				row[draw] = draws[draw*cells+cell]
			}
		}
	}
	return all
}
