package smc

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// HMC is Metropolis-adjusted Hamiltonian Monte Carlo (Neal 2011) on all the data. Its inverse mass is the
// particles' covariance, and its step is tuned between stages.
type HMC struct {
	Leapfrogs int
}

// WantedAcceptance is what HMC tunes its step to.
const WantedAcceptance = 0.8

// Exact implements Kernel.
func (HMC) Exact() bool { return true }

// NeedsGradient implements Kernel.
func (HMC) NeedsGradient() bool { return true }

func (k HMC) move(ctx context.Context, m move) ([][]float32, Tuning, Health, error) {
	step := m.island.Tuning.LeapfrogStep
	if step == 0 {
		step = math.Pow(float64(len(m.Prior.scale)), -0.25)
	}
	data := listExamples(m.blocks, func(b Block) float64 { return b.weightAt(m.temperature) })
	root := newCovarianceRoot(m.island, m.Prior)
	kept := make([][][]float32, len(m.ancestors))
	acceptance := make([]float64, len(m.ancestors))
	err := m.Pool.InTurns(ctx, len(kept), func(turn *parallel.Turn, i int) (err error) {
		energy := func(theta, grad []float32) float64 {
			loss := m.Loss(turn.Slot, theta, data.examples, data.weights, m.FixedNoise, grad)
			m.Prior.addGradient(grad, theta)
			return loss + m.Prior.energy(theta)
		}
		kept[i], acceptance[i], err = k.run(ctx, turn, m, m.ancestors[i], energy, root, step, m.key.At(i))
		return err
	})
	mean := stat.Mean(acceptance, nil)
	// A trajectory of half a period would only mirror the particle, so the step stays short of that.
	step = min(step*math.Exp(1.5*(mean-WantedAcceptance)), 2/float64(k.Leapfrogs))
	return slices.Concat(kept...), Tuning{LeapfrogStep: step}, Health{Acceptance: mean}, err
}

// run returns a chain's kept states and its mean chance of acceptance.
func (k HMC) run(
	ctx context.Context, turn *parallel.Turn, m move, start []float32, energy func(theta, grad []float32) float64,
	root covarianceRoot, step float64, key random.Key,
) ([][]float32, float64, error) {
	vector := func() []float32 { return make([]float32, len(start)) }
	theta := slices.Clone(start)
	grad := vector()
	proposal := vector()
	proposalGrad := vector()
	momentum := vector()
	work := vector()
	stream, current := key.Stream(), energy(theta, grad)
	kept := [][]float32{start}
	var accepted float64
	for range m.ChainLength - 1 {
		for range m.Thin {
			if err := turn.Pass(ctx); err != nil {
				return nil, 0, err
			}
			stream.Normals(momentum)
			before := current + dot(momentum, momentum)/2
			jittered := float32(step * (0.6 + 0.8*stream.Float64()))
			copy(proposal, theta)
			copy(proposalGrad, grad)
			var proposed float64
			for range k.Leapfrogs {
				simd.AddScaled(momentum, momentum, root.transposeTimes(work, proposalGrad), -jittered/2)
				simd.AddScaled(proposal, proposal, root.times(work, momentum), jittered)
				proposed = energy(proposal, proposalGrad)
				simd.AddScaled(momentum, momentum, root.transposeTimes(work, proposalGrad), -jittered/2)
			}
			var chance float64
			if after := proposed + dot(momentum, momentum)/2; finite(after) {
				chance = min(1, math.Exp(before-after))
			}
			accepted += chance
			if stream.Float64() < chance {
				theta, proposal = proposal, theta
				grad, proposalGrad = proposalGrad, grad
				current = proposed
			}
		}
		kept = append(kept, slices.Clone(theta))
	}
	return kept, accepted / float64((m.ChainLength-1)*m.Thin), nil
}

// covarianceRoot is an L whose L*Lᵀ is the particles' covariance, or only the diagonal of that.
type covarianceRoot struct {
	diagonal     []float32
	lower, upper simd.Matrix // L and Lᵀ; empty where the diagonal has to do
}

func newCovarianceRoot(island Island, prior Prior) covarianceRoot {
	n, dim := len(island.Particles), len(prior.scale)
	weights := normalised(island.LogWeights)
	points := mat.NewDense(n, dim, nil)
	root := covarianceRoot{diagonal: make([]float32, dim)}
	for j := range dim {
		var mean, variance float64
		for i, theta := range island.Particles {
			mean += weights[i] * float64(theta[j])
		}
		for i, theta := range island.Particles {
			v := math.Sqrt(weights[i]) * (float64(theta[j]) - mean)
			points.Set(i, j, v)
			variance += v * v
		}
		// The floor lets particles that have collapsed into one spread again.
		root.diagonal[j] = max(float32(math.Sqrt(variance)), 1e-7*prior.scale[j])
	}
	if effectiveSize(island.LogWeights) < 2*float64(dim) {
		return root
	}
	var covariance mat.SymDense
	var factors mat.Cholesky
	covariance.SymOuterK(1, points.T())
	if !factors.Factorize(&covariance) {
		return root
	}
	root.lower = simd.Matrix{Rows: dim, Cols: dim, Data: make([]float32, dim*dim)}
	root.upper = simd.Matrix{Rows: dim, Cols: dim, Data: make([]float32, dim*dim)}
	for i := range dim {
		for j := i; j < dim; j++ {
			root.upper.Row(i)[j] = float32(factors.RawU().At(i, j))
		}
	}
	simd.Transpose(root.lower, root.upper)
	return root
}

// times sets dst = L v and returns dst.
func (r covarianceRoot) times(dst, v []float32) []float32 { return r.rowTimes(dst, v, r.upper) }

// transposeTimes sets dst = Lᵀ v and returns dst.
func (r covarianceRoot) transposeTimes(dst, v []float32) []float32 {
	return r.rowTimes(dst, v, r.lower)
}

func (r covarianceRoot) rowTimes(dst, v []float32, m simd.Matrix) []float32 {
	if m.Rows == 0 {
		simd.Mul(dst, v, r.diagonal)
		return dst
	}
	clear(dst)
	simd.AddProduct(simd.Matrix{Rows: 1, Cols: len(dst), Data: dst}, simd.Matrix{Rows: 1, Cols: len(v), Data: v}, m)
	return dst
}
