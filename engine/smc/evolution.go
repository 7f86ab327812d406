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

// Evolution tempers a standard normal prior into one posterior. Its moves are those of Metropolis, which need
// no gradient, unless it has a Hierarchy.
//
// Unlike a Sampler it works in float64, since data can narrow a parameter to a billionth of its prior.
type Evolution struct {
	Dimensions int
	// Loss is minus the log likelihood. It is called concurrently.
	Loss func(z []float64) float64
	Pool *parallel.Pool
	// These are as in a Sampler.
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
	// Variance is that of LogEvidence, as the chains of each stage differ in weight (Dau and Chopin 2022). It leaves
	// out what one stage's error hands on to the next.
	Variance float64
}

// Draws returns n particles of equal weight. They share storage with the sample.
func (s Sample) Draws(n int, key random.Key) [][]float64 {
	return Resample(s.Particles, s.LogWeights, n, key)
}

// Run returns a sample from each of some independent islands.
func (e Evolution) Run(ctx context.Context, islands int, key random.Key) ([]Sample, error) {
	samples := make([]Sample, islands)
	err := parallel.Concurrently(ctx, islands, func(ctx context.Context, i int) (err error) {
		samples[i], err = e.runIsland(ctx, key.At(i))
		return err
	})
	return samples, err
}

// energy is that under a standard normal prior.
func (p point) energy(temperature float64) float64 {
	energy := temperature * p.loss
	for _, v := range p.z {
		energy += v * v / 2
	}
	return energy
}

func (e Evolution) runIsland(ctx context.Context, key random.Key) (Sample, error) {
	points, err := e.drawPrior(ctx, key.At(-1))
	if err != nil {
		return Sample{}, err
	}
	var stage Stage
	var variance float64
	move := e.newWalker()
	if e.Hierarchy != nil {
		move = newGlider(e).move
	}
	for {
		sample := Sample{LogWeights: equalLogWeights(len(points)), LogEvidence: stage.LogEvidence, Variance: variance}
		var losses []float64
		for _, p := range points {
			sample.Particles = append(sample.Particles, p.z)
			losses = append(losses, p.loss)
		}
		if stage.Temperature == 1 {
			return sample, nil
		}
		stage, sample.LogWeights, err = heat(stage, sample.LogWeights, losses, e.ESSTarget, 0)
		if err != nil {
			return Sample{}, err
		}
		variance += e.varianceOf(sample.LogWeights)
		sample.LogEvidence, sample.Variance = stage.LogEvidence, variance
		if stage.Temperature == 1 && e.Hierarchy == nil { // A random walk would gain less than it costs.
			return sample, nil
		}
		stageKey := key.At(stage.Stage)
		ancestors := Resample(points, sample.LogWeights, e.Chains, stageKey.At(-1))
		points, err = move(ctx, ancestors, sample.Draws(len(points), stageKey.At(-2)), stage.Temperature, stageKey)
		if err != nil {
			return Sample{}, err
		}
	}
}

// varianceOf is that of the log of the total weight, from normalised weights that come chain by chain.
func (e Evolution) varianceOf(logWeights []float64) float64 {
	var shares []float64
	for chain := range slices.Chunk(logWeights, e.ChainLength) {
		shares = append(shares, math.Exp(floats.LogSumExp(chain)))
	}
	return float64(len(shares)) * stat.Variance(shares, nil)
}

// mover runs a chain from each ancestor. The cloud is the stage's particles, of equal weight. It tunes itself from
// one stage to the next.
type mover func(
	ctx context.Context, ancestors []point, cloud [][]float64, temperature float64, key random.Key,
) ([]point, error)

func (e Evolution) newWalker() mover {
	stepSize := firstWalkStep(e.Dimensions)
	return func(
		ctx context.Context, ancestors []point, cloud [][]float64, temperature float64, key random.Key,
	) ([]point, error) {
		w := walk{
			pool: e.Pool, chainLength: e.ChainLength, thin: e.Thin, proposer: newProposer(cloud, stepSize), abreast: 1,
			losses: func(_ context.Context, _ int, z [][]float64) ([]float64, error) {
				return []float64{e.Loss(z[0])}, nil
			},
			energy: func(p point) float64 { return p.energy(temperature) },
		}
		points, acceptance, err := w.run(ctx, ancestors, key)
		stepSize = nextWalkStep(stepSize, acceptance)
		return points, err
	}
}

func (e Evolution) drawPrior(ctx context.Context, key random.Key) ([]point, error) {
	points := make([]point, e.Chains*e.ChainLength)
	err := e.Pool.Each(ctx, len(points), func(_, i int) error {
		source := rand.New(new(key.At(i).Stream()))
		z := make([]float64, e.Dimensions)
		for k := range z {
			z[k] = source.NormFloat64()
		}
		points[i] = point{z, e.Loss(z)}
		return nil
	})
	return points, err
}
