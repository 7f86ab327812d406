package smc

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// Preconditioned is underdamped Langevin dynamics on mini-batch gradients, with a step for each
// coordinate that is frozen during a stage. A step's cost does not grow with the data.
// It is stochastic-gradient HMC (Chen, Fox and Guestrin 2014), whose friction C is Friction, and whose
// injected noise is less what the mini-batch brings. It is not Metropolis-adjusted, and so keeps its target only
// approximately.
type Preconditioned struct {
	Friction float64
	// StepScale bounds a squared step, as a fraction of the coordinate's estimated posterior variance.
	StepScale float64
	// StepCurvature bounds the top eigenvalue of step * Hessian * step.
	StepCurvature float64
}

const (
	kickLimit  = 2
	maxRetries = 6
)

var errChainDiverged = errors.New("the chains diverged even with much smaller steps")

// Exact implements Kernel.
func (Preconditioned) Exact() bool { return false }

// NeedsGradient implements Kernel.
func (Preconditioned) NeedsGradient() bool { return true }

// miniBatch estimates the gradient of the data's term, on one thread.
type miniBatch struct {
	weighted
	loss  Loss
	urn   *urn
	noise random.Key
	work  int // examples since the last turn began
}

func newMiniBatch(loss Loss, u *urn, size int) miniBatch {
	weights := slices.Repeat([]float32{float32(u.total / float64(size))}, size)
	return miniBatch{weighted: weighted{make([]int, size), weights}, loss: loss, urn: u}
}

func (b *miniBatch) redraw(stream *random.Stream) {
	b.urn.draw(stream, b.examples)
	b.noise = stream.Key()
}

// pace comes before each step of a chain. It keeps a long chain from holding up other jobs.
func (b *miniBatch) pace(ctx context.Context, turn *parallel.Turn) error {
	const examplesInATurn = 2048
	b.work += len(b.examples)
	if b.work <= examplesInATurn {
		return ctx.Err()
	}
	b.work = 0
	return turn.Pass(ctx)
}

func (b *miniBatch) gradient(slot int, theta, grad []float32) {
	b.loss(slot, theta, b.examples, b.weights, b.noise, grad)
}

func (k Preconditioned) move(ctx context.Context, m move) ([][]float32, Tuning, Health, error) {
	u := newUrn(m.blocks, m.temperature)
	if u.total == 0 { // Nothing is left but the prior.
		return m.Prior.Draws(m.Particles(), m.key.At(0)), m.island.Tuning, Health{}, nil
	}
	squares := m.island.Tuning.GradientSquares
	var step []float32
	err := m.Pool.Each(ctx, 1, func(slot, _ int) error {
		batch := newMiniBatch(m.Loss, &u, m.Batch)
		stream := m.key.At(0).Stream()
		if squares == nil {
			squares = gradientSquares(slot, m.ancestors, &batch, &stream)
		}
		step = k.stepSizes(m, squares, &u)
		m.AdamShift.freeze(step)
		top := topCurvature(slot, m.Prior, m.ancestors[0], step, &batch, &stream)
		if top > k.StepCurvature {
			simd.Scale(step, step, float32(math.Sqrt(k.StepCurvature/top)))
		}
		return nil
	})
	if err != nil {
		return nil, Tuning{}, Health{}, err
	}

	for retries := range maxRetries + 1 {
		injected := k.injectedNoise(step, squares, &u)
		chains := make([]langevinChain, len(m.ancestors))
		err := m.Pool.InTurns(ctx, len(chains), func(turn *parallel.Turn, i int) (err error) {
			stream := m.key.At(1 + retries).At(i).Stream()
			chains[i], err = k.run(ctx, turn, m, m.ancestors[i], step, injected,
				newMiniBatch(m.Loss, &u, m.Batch), &stream)
			return err
		})
		if errors.Is(err, errChainDiverged) {
			simd.Scale(step, step, 0.25)
			continue
		}
		if err != nil {
			return nil, Tuning{}, Health{}, err
		}
		var particles [][]float32
		health := Health{Retries: retries}
		blended := make([]float32, len(squares))
		simd.Scale(blended, squares, 0.5)
		for _, c := range chains {
			particles = append(particles, c.kept...)
			simd.AddScaled(blended, blended, c.squares, 0.5/float32(len(chains)))
			health.Kinetic += c.kinetic / float64(len(chains))
		}
		return particles, Tuning{GradientSquares: blended}, health, nil
	}
	return nil, Tuning{}, Health{}, errChainDiverged
}

// gradientSquares is the first estimate of Tuning.GradientSquares, from a few batches at each particle.
func gradientSquares(slot int, particles [][]float32, batch *miniBatch, stream *random.Stream) []float32 {
	const batches = 4
	squares := make([]float32, len(particles[0]))
	grad := make([]float32, len(particles[0]))
	for i := range batches * len(particles) {
		batch.redraw(stream)
		batch.gradient(slot, particles[i/batches], grad)
		simd.Scale(grad, grad, float32(1/batch.urn.total))
		simd.MulAdd(squares, grad, grad, squares)
	}
	simd.Scale(squares, squares, 1/float32(batches*len(particles)))
	return squares
}

// variance turns an entry of Tuning.GradientSquares into the mean square of a mini-batch gradient.
func (u *urn) variance(square float32) float64 { return float64(square)*u.total*u.total + 1e-12 }

// stepSizes keeps the mini-batch's noise within what friction removes, and each step well
// inside the posterior's width, which it judges by the Fisher information.
func (k Preconditioned) stepSizes(m move, squares []float32, u *urn) []float32 {
	step := make([]float32, len(squares))
	for i, square := range squares {
		v := u.variance(square)
		precision := v*float64(m.Batch)/u.effective + float64(m.Prior.precision[i])
		step[i] = float32(math.Sqrt(min(2*k.Friction/v, k.StepScale/precision)))
	}
	return step
}

// injectedNoise is the sd of the noise that the mini-batch does not already bring.
func (k Preconditioned) injectedNoise(step, squares []float32, u *urn) []float32 {
	sd := make([]float32, len(step))
	for i, s := range step {
		sd[i] = float32(math.Sqrt(max(2*k.Friction-float64(s)*float64(s)*u.variance(squares[i]), 0)))
	}
	return sd
}

// topCurvature estimates the top eigenvalue of step * Hessian * step by power iteration, on
// differences of gradients over one batch.
func topCurvature(slot int, prior Prior, theta, step []float32, batch *miniBatch, stream *random.Stream) float64 {
	const iterations, reach = 5, 3
	base := make([]float32, len(theta))
	v := make([]float32, len(theta))
	displaced := make([]float32, len(theta))
	batch.redraw(stream)
	batch.gradient(slot, theta, base)
	prior.addGradient(base, theta)
	stream.Normals(v)
	length := math.Sqrt(dot(v, v))
	for i := 0; i < iterations && length > 0; i++ {
		simd.Scale(v, v, float32(reach/length))
		simd.MulAdd(displaced, step, v, theta)
		batch.gradient(slot, displaced, v)
		prior.addGradient(v, displaced)
		simd.Sub(v, v, base)
		simd.Mul(v, v, step)
		length = math.Sqrt(dot(v, v))
	}
	return length / reach
}

type langevinChain struct {
	kept    [][]float32
	squares []float32 // this chain's estimate of Tuning.GradientSquares
	kinetic float64
}

func (k Preconditioned) run(
	ctx context.Context, turn *parallel.Turn, m move, start, step, injected []float32, batch miniBatch,
	stream *random.Stream,
) (langevinChain, error) {
	vector := func() []float32 { return make([]float32, len(start)) }
	theta := slices.Clone(start)
	momentum := vector()
	force := vector()
	pull := vector()
	noise := vector()
	halfStep := vector()
	chain := langevinChain{kept: [][]float32{start}, squares: vector()}
	decay := float32(math.Exp(-k.Friction / 2))
	simd.Scale(halfStep, step, 0.5)
	stream.Normals(momentum)

	for range m.ChainLength - 1 {
		for range m.Thin {
			if err := batch.pace(ctx, turn); err != nil {
				return chain, err
			}
			simd.MulAdd(theta, halfStep, momentum, theta)
			batch.redraw(stream)
			batch.gradient(turn.Slot, theta, force)
			clear(pull)
			m.Prior.addGradient(pull, theta)
			stream.Normals(noise)
			simd.Kick(theta, momentum, chain.squares, force, pull, step, noise, injected, float32(1/batch.urn.total),
				decay, kickLimit)
		}
		chain.kept = append(chain.kept, slices.Clone(theta))
		chain.kinetic += m.AdamShift.meanSquare(momentum) / float64(m.ChainLength-1)
	}
	if !finite(dot(theta, theta) + dot(chain.squares, chain.squares)) {
		return chain, errChainDiverged
	}
	simd.Scale(chain.squares, chain.squares, 1/float32((m.ChainLength-1)*m.Thin))
	return chain, nil
}
