package network

import (
	"math"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/score"
)

// chunkFloats bounds the working memory of one pass, so that it stays in the processor's cache.
const chunkFloats = 200_000

// Scoring says how an example's loss is taken: the mean of its leads' scores, plus TotalWeight
// times the score of the path's mean. Only the second term trains how leads depend on each other.
type Scoring struct {
	Rule        score.Rule
	Draws       int
	TotalWeight float32
	// Moments gives the rule the mean and the mean plus one sd, as its two draws.
	Moments bool
}

// Runner scores and samples one network on one thread.
type Runner struct {
	Scoring
	network Network
	scratch nn.Scratch
	batch   Batch
	cut     []int
}

// NewRunner returns a runner of a network under a scoring.
func NewRunner(n Network, scoring Scoring) *Runner {
	return &Runner{Scoring: scoring, network: n}
}

// Loss returns the weighted sum of the examples' losses. Unless grad is nil, it is overwritten
// with the gradient, the noise held fixed.
func (r *Runner) Loss(
	theta []float32, from Examples, examples []int, weights []float32, noise random.Key, grad []float32,
) float64 {
	clear(grad)
	s, shape := &r.scratch, from.Shape()
	chunk := max(1, chunkFloats/r.network.Footprint(r.Draws))
	var total float64
	for start := 0; start < len(examples); start += chunk {
		part := examples[start:min(start+chunk, len(examples))]
		s.Release(0)
		r.batch.load(s, from, shape, part)
		z := newNoise(s, noise, part, shape, r.network.Latent(), r.Draws)
		if r.Moments {
			z.setToMoments()
			r.batch.floors = r.batch.floors[:0]
		}
		draws := r.network.Forward(s, theta, &r.batch, z)
		r.cut = r.batch.cutOff(draws.Data, r.cut[:0])

		var dDraws simd.Matrix
		if grad != nil {
			dDraws = s.Matrix(draws.Rows, draws.Cols)
		}
		shares := s.Matrix(len(part), 1)
		simd.Scale(shares.Data, weights[start:], 1/float32(shape.Horizon))
		total += r.Rule(s, draws, r.batch.Observed, nn.Repeat(s, shares, shape.Horizon).Data, dDraws.Data)
		if shape.Horizon > 1 && r.TotalWeight > 0 {
			simd.Scale(shares.Data, weights[start:], r.TotalWeight)
			total += r.scorePathMeans(draws, shares.Data, dDraws.Data)
		}
		if grad != nil {
			for _, k := range r.cut {
				dDraws.Data[k] = 0
			}
			r.network.Backward(s, theta, grad, &r.batch, z, dDraws)
		}
	}
	return total
}

// scorePathMeans scores each path's mean error, and adds the gradient to dErrors unless that is nil.
func (r *Runner) scorePathMeans(errors simd.Matrix, weights, dErrors []float32) float64 {
	s, observed := &r.scratch, r.batch.Observed
	horizon := observed.Rows / r.batch.Size
	means := nn.SumRepeats(s, errors, horizon)
	simd.Scale(means.Data, means.Data, 1/float32(horizon))
	if dErrors == nil {
		return r.Rule(s, means, s.Zeros(r.batch.Size, means.Cols), weights, nil)
	}
	dMeans := s.Matrix(means.Rows, means.Cols)
	total := r.Rule(s, means, s.Zeros(r.batch.Size, means.Cols), weights, dMeans.Data)
	shares := s.Matrix(observed.Rows, observed.Cols)
	for k, y := range observed.Data {
		shares.Data[k] = 1 / float32(horizon)
		if math.IsNaN(float64(y)) { // An unobserved lead has no error.
			shares.Data[k] = 0
		}
	}
	simd.MulAdd(dErrors, nn.Repeat(s, dMeans, horizon).Data, nn.Tile(s, shares, r.Draws).Data, dErrors)
	return total
}

// Sample returns each member's draws for some examples. There is one row for each example, lead
// and target, in that order, and one column for each draw; a column is a joint path.
// The result is valid until the runner's next call.
func (r *Runner) Sample(
	mix forecast.Mixture, from Examples, examples []int, drawsEach int, noise random.Key,
) simd.Matrix {
	s, shape := &r.scratch, from.Shape()
	s.Release(0)
	r.batch.load(s, from, shape, examples)
	cells := len(r.batch.Observed.Data)
	byDraw := s.Matrix(len(mix.Members)*drawsEach, cells)
	mark := s.Mark()
	for member, theta := range mix.Members {
		s.Release(mark)
		z := newNoise(s, noise.At(member), examples, shape, r.network.Latent(), drawsEach)
		draws := r.network.Forward(s, theta, &r.batch, z).Data
		simd.AddScaled(draws, draws, z.Added[0].Data, mix.Noise)
		copy(byDraw.Data[member*len(draws):], draws)
	}
	s.Release(mark)
	return s.Transposed(byDraw)
}
