package smc

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/parallel"
)

// HMC is Metropolis-adjusted Hamiltonian Monte Carlo (Neal 2011) on all the data. Its inverse mass is the
// particles' covariance, and its step is tuned between stages.
type HMC struct {
	Leapfrogs int
}

// Exact implements Kernel.
func (HMC) Exact() bool { return true }

// NeedsGradient implements Kernel.
func (HMC) NeedsGradient() bool { return true }

func (k HMC) move(ctx context.Context, m move) ([][]float32, Tuning, Health, error) {
	step := cmp.Or(m.island.Tuning.LeapfrogStep, firstLeapfrogStep(len(m.Prior.scale)))
	data := listExamples(m.blocks, func(b Block) float64 { return b.weightAt(m.temperature) })
	root := newCovarianceRoot(m.island, m.Prior)
	kept := make([][][]float32, len(m.ancestors))
	acceptance := make([]float64, len(m.ancestors))
	err := m.Pool.InTurns(ctx, len(kept), func(turn *parallel.Turn, i int) error {
		evaluate := func(s *hmcState[float32]) {
			s.loss = m.Loss(turn.Slot, s.z, data.examples, data.weights, m.FixedNoise, s.grad)
			s.energy = s.loss + m.Prior.energy(s.z)
			m.Prior.addGradient(s.grad, s.z)
		}
		chain := newHMCChain(m.ancestors[i], evaluate, root.withOwnMemory(), new(m.key.At(i).Stream()))
		path := trajectory{leapfrogs: k.Leapfrogs, step: step, leastShare: 0.6, shareRange: 0.8}
		states, err := chain.run(ctx, turn, m.ChainLength, m.Thin, func() { acceptance[i] += chain.follow(path) })
		acceptance[i] /= float64((m.ChainLength - 1) * m.Thin)
		kept[i] = [][]float32{m.ancestors[i]}
		for _, s := range states {
			kept[i] = append(kept[i], s.z)
		}
		return err
	})
	mean := stat.Mean(acceptance, nil)
	// A trajectory of half a period would only mirror the particle, so the step stays short of that.
	step = min(nextLeapfrogStep(step, mean), 2/float64(k.Leapfrogs))
	return slices.Concat(kept...), Tuning{LeapfrogStep: step}, Health{Acceptance: mean}, err
}

// covarianceRoot is an L whose L*Lᵀ is the particles' covariance, or only the diagonal of that.
type covarianceRoot struct {
	diagonal     []float32
	lower, upper simd.Matrix // L and Lᵀ; empty where the diagonal has to do
	product      []float32   // working memory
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

// withOwnMemory returns a copy of the root for one chain to use.
func (r covarianceRoot) withOwnMemory() massRoot[float32] {
	r.product = make([]float32, len(r.diagonal))
	return &r
}

func (r *covarianceRoot) drift(z []float32, step float32, v []float32) {
	simd.AddScaled(z, z, r.rowTimes(v, r.upper), step)
}

func (r *covarianceRoot) kick(v []float32, step float32, grad []float32) {
	simd.AddScaled(v, v, r.rowTimes(grad, r.lower), step)
}

// rowTimes returns the product of the row v and one of the root's matrices. The next call overwrites it.
func (r *covarianceRoot) rowTimes(v []float32, m simd.Matrix) []float32 {
	if m.Rows == 0 {
		simd.Mul(r.product, v, r.diagonal)
		return r.product
	}
	clear(r.product)
	simd.AddProduct(simd.Matrix{Rows: 1, Cols: len(v), Data: r.product}, simd.Matrix{Rows: 1, Cols: len(v), Data: v}, m)
	return r.product
}
