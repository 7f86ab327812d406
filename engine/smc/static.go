package smc

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// StaticSampler tempers a standard normal prior into one fixed posterior. Unless it has a Hierarchy, it moves its
// particles as the kernel Metropolis does, with no gradient.
//
// Unlike a Sampler it works in float64, since data can narrow a parameter to a billionth of its prior.
type StaticSampler struct {
	Dimensions int
	// Loss is minus the log likelihood. It is called concurrently.
	Loss func(z []float64) float64
	Pool *parallel.Pool
	// These fields mean what they do in a Size.
	Chains, ChainLength, Thin int
	ESSTarget                 float64
	// Hierarchy, unless it is nil, makes the moves Hamiltonian.
	Hierarchy *Hierarchy
}

// Sample is what one island has found.
type Sample struct {
	Particles   [][]float64
	LogWeights  []float64
	LogEvidence float64
	// Variance estimates the variance of LogEvidence from how the chains of each stage differ in weight (Dau and
	// Chopin 2022). It leaves out what one stage's error hands on to the next.
	Variance float64
}

// Draws returns n particles of equal weight. They share storage with the sample.
func (s Sample) Draws(n int, key random.Key) [][]float64 {
	return Resample(s.Particles, s.LogWeights, n, key)
}

// Run returns a sample from each of some independent islands.
func (s StaticSampler) Run(ctx context.Context, islands int, key random.Key) ([]Sample, error) {
	samples := make([]Sample, islands)
	err := parallel.Concurrently(ctx, islands, func(ctx context.Context, i int) (err error) {
		samples[i], err = s.runIsland(ctx, key.At(i))
		return err
	})
	return samples, err
}

// energy returns the point's energy at a temperature, under a standard normal prior.
func (p point) energy(temperature float64) float64 {
	energy := temperature * p.loss
	for _, v := range p.z {
		energy += v * v / 2
	}
	return energy
}

func (s StaticSampler) runIsland(ctx context.Context, key random.Key) (Sample, error) {
	points, err := s.drawPrior(ctx, key.At(-1))
	if err != nil {
		return Sample{}, err
	}
	move := s.newWalker()
	if s.Hierarchy != nil {
		move = newHierarchicalHMC(s).move
	}
	var variance float64
	t := tempering[point]{essTarget: s.ESSTarget}
	t.losses = func(_ context.Context, _ int, points []point) ([]float64, error) {
		losses := make([]float64, len(points))
		for i, p := range points {
			losses[i] = p.loss
		}
		return losses, nil
	}
	t.needsMove = func(stage Stage) bool {
		return stage.Temperature < 1 || s.Hierarchy != nil // A last random walk would gain less than it costs.
	}
	t.move = func(ctx context.Context, stage Stage, from population[point]) ([]point, Health, error) {
		stageKey := key.At(stage.Stage)
		ancestors := Resample(from.particles, from.logWeights, s.Chains, stageKey.At(-1))
		cloud := Resample(positions(from.particles), from.logWeights, len(from.particles), stageKey.At(-2))
		moved, err := move(ctx, ancestors, cloud, stage.Temperature, stageKey)
		return moved, Health{}, err
	}
	t.report = func(_ Stage, logWeights []float64) { variance += s.varianceOf(logWeights) }
	p, err := t.run(ctx, population[point]{particles: points, logWeights: equalLogWeights(len(points))})
	return Sample{positions(p.particles), p.logWeights, p.logEvidence, variance}, err
}

func positions(points []point) [][]float64 {
	all := make([][]float64, len(points))
	for i, p := range points {
		all[i] = p.z
	}
	return all
}

// varianceOf estimates the variance of the log of the total weight, from normalised weights that come chain by chain.
func (s StaticSampler) varianceOf(logWeights []float64) float64 {
	var shares []float64
	for chain := range slices.Chunk(logWeights, s.ChainLength) {
		shares = append(shares, math.Exp(floats.LogSumExp(chain)))
	}
	return float64(len(shares)) * stat.Variance(shares, nil)
}

// mover runs a chain from each ancestor. The cloud is the stage's particles, of equal weight. It tunes itself from
// one stage to the next.
type mover func(
	ctx context.Context, ancestors []point, cloud [][]float64, temperature float64, key random.Key,
) ([]point, error)

func (s StaticSampler) newWalker() mover {
	stepSize := firstWalkStep(s.Dimensions)
	return func(
		ctx context.Context, ancestors []point, cloud [][]float64, temperature float64, key random.Key,
	) ([]point, error) {
		w := walk{
			pool: s.Pool, chainLength: s.ChainLength, thin: s.Thin, proposer: newProposer(cloud, stepSize), abreast: 1,
			losses: func(_ context.Context, _ int, z [][]float64) ([]float64, error) {
				return []float64{s.Loss(z[0])}, nil
			},
			energy: func(p point) float64 { return p.energy(temperature) },
		}
		points, record, err := w.run(ctx, ancestors, key)
		stepSize = nextWalkStep(stepSize, record.walked)
		return points, err
	}
}

func (s StaticSampler) drawPrior(ctx context.Context, key random.Key) ([]point, error) {
	points := make([]point, s.Chains*s.ChainLength)
	err := s.Pool.Each(ctx, len(points), func(_, i int) error {
		source := rand.New(new(key.At(i).Stream()))
		z := make([]float64, s.Dimensions)
		for k := range z {
			z[k] = source.NormFloat64()
		}
		points[i] = point{z, s.Loss(z)}
		return nil
	})
	return points, err
}
