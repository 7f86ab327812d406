package smc

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/simd"
)

// Evolution is Metropolis with differential-evolution proposals, which need no gradient. It steps
// along the difference of two of the island's particles, and now and then by all of it, from mode to mode.
type Evolution struct{}

func (Evolution) exact() bool { return true }

func (Evolution) move(ctx context.Context, m move) ([][]float32, Tuning, Health, error) {
	const wantedAcceptance, leapShare = 0.3, 0.15
	step := m.island.Tuning.EvolutionStep
	if step == 0 {
		step = 1.7 / math.Sqrt(float64(len(m.Prior.scale)))
	}
	data := listExamples(m.blocks, func(b Block) float64 { return b.weightAt(m.temperature) })
	guides, root := m.island.Draws(len(m.island.Particles), m.key.At(-1)), newCovarianceRoot(m.island, m.Prior)
	kept, acceptance := make([][][]float32, len(m.ancestors)), make([]float64, len(m.ancestors))
	err := m.Pool.InTurns(ctx, len(kept), func(turn *parallel.Turn, i int) error {
		energy := func(theta []float32) float64 {
			return m.Loss(turn.Slot, theta, data.examples, data.weights, m.FixedNoise, nil) + m.Prior.energy(theta)
		}
		theta, stream, steps := m.ancestors[i], m.key.At(i).Stream(), (m.ChainLength-1)*m.Thin
		guide := func() []float32 { return guides[int(stream.Float64()*float64(len(guides)))] }
		current := energy(theta)
		kept[i] = [][]float32{theta}
		for done := 1; done <= steps; done++ {
			if done%32 == 0 {
				if err := turn.Pass(ctx); err != nil {
					return err
				}
			}
			length := float32(step * math.Exp(2*stream.Float64()-1))
			if stream.Float64() < leapShare {
				length = 1
			}
			// A little noise reaches the directions that no difference has.
			proposal := make([]float32, len(theta))
			stream.Normals(proposal)
			simd.Mul(proposal, proposal, root.diagonal)
			simd.AddScaled(proposal, theta, proposal, float32(step/200))
			simd.AddScaled(proposal, proposal, guide(), length)
			simd.AddScaled(proposal, proposal, guide(), -length)
			if proposed := energy(proposal); stream.Float64() < math.Exp(current-proposed) {
				theta, current, acceptance[i] = proposal, proposed, acceptance[i]+1/float64(steps)
			}
			if done%m.Thin == 0 {
				kept[i] = append(kept[i], theta)
			}
		}
		return nil
	})
	mean := stat.Mean(acceptance, nil)
	return slices.Concat(kept...), Tuning{EvolutionStep: min(1, step*math.Exp(3*(mean-wantedAcceptance)))}, Health{Acceptance: mean}, err
}
