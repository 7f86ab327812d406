package smc

import (
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/optimize"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// AdamShift moves an island as a whole, by Adam on the posterior's energy, before the last move of each episode.
// A Langevin chain's steps shrink as the data grows, so by itself it falls behind the mode of a large network. After
// the shift it only has to set the spread. The zero value shifts nothing.
type AdamShift struct {
	Steps int
	Rate  float64
	// Shared has a 1 for each coordinate on which all of an island's particles agree, and which only the shift moves.
	// Among few other coordinates the particles' weights stay even. It is nil if there is none.
	Shared []float32
}

// share gives all particles the first one's shared coordinates.
func (a AdamShift) share(particles [][]float32) {
	for _, theta := range particles {
		for k, isShared := range a.Shared {
			if isShared == 1 {
				theta[k] = particles[0][k]
			}
		}
	}
}

// freeze takes away a kernel's step along the shared coordinates.
func (a AdamShift) freeze(step []float32) {
	for k, isShared := range a.Shared {
		step[k] *= 1 - isShared
	}
}

// meanSquare returns the mean square of the values at the coordinates that a kernel moves.
func (a AdamShift) meanSquare(values []float32) float64 {
	if a.Shared == nil {
		return dot(values, values) / float64(len(values))
	}
	var sum, count float64
	for k, isShared := range a.Shared {
		sum += float64((1 - isShared) * values[k] * values[k])
		count += float64(1 - isShared)
	}
	return sum / count
}

// mostPasses bounds Adam's passes over the data in one episode, lest it learn a few examples by heart. Where its
// steps make fewer, the learning rate falls with their root, since the mode then moves less.
const mostPasses = 20

// shiftBy returns the run of Adam that carries an island on an urn's examples.
func (s *Sampler) shiftBy(u *urn) optimize.Adam {
	mostSteps := mostPasses * u.count / float64(s.Batch)
	steps := min(s.AdamShift.Steps, int(mostSteps))
	return optimize.Adam{Steps: steps, Rate: s.AdamShift.Rate * math.Sqrt(float64(steps)/mostSteps)}
}

// shift moves all ancestors by as much as Adam moves the first. If that diverges, they stay.
func (s *Sampler) shift(
	ctx context.Context, blocks []Block, ancestors [][]float32, key random.Key,
) ([][]float32, error) {
	u := newUrn(blocks, 1)
	adam := s.shiftBy(&u)
	if adam.Steps == 0 {
		return ancestors, nil
	}
	theta, grad := slices.Clone(ancestors[0]), make([]float32, len(ancestors[0]))
	err := s.Pool.InTurns(ctx, 1, func(turn *parallel.Turn, _ int) error {
		batch, stream := newMiniBatch(s.Loss, &u, s.Batch), key.Stream()
		var moments optimize.Moments
		for range adam.Steps {
			if err := batch.pace(ctx, turn); err != nil {
				return err
			}
			batch.redraw(&stream)
			batch.gradient(turn.Slot, theta, grad)
			s.Prior.addGradient(grad, theta)
			simd.Scale(grad, grad, float32(1/u.total))
			adam.Step(theta, grad, &moments)
		}
		return nil
	})
	if err != nil || !finite(dot(theta, theta)) {
		return ancestors, err
	}
	simd.Sub(theta, theta, ancestors[0])
	shifted := make([][]float32, len(ancestors))
	for i, ancestor := range ancestors {
		shifted[i] = make([]float32, len(theta))
		simd.Add(shifted[i], ancestor, theta)
	}
	return shifted, nil
}
