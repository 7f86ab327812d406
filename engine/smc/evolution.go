package smc

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// Evolution tempers a standard normal prior into one posterior, and needs no gradient. Its moves are
// Metropolis with differential-evolution proposals (ter Braak 2006): along the difference of two of
// the island's particles, and now and then by all of it, from mode to mode.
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
}

// Sample is what one island has found.
type Sample struct {
	Particles   [][]float64
	LogWeights  []float64
	LogEvidence float64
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

// point is a particle with its loss.
type point struct {
	z    []float64
	loss float64
}

func (p point) energy(temperature float64) float64 {
	energy := temperature * p.loss
	for _, v := range p.z {
		energy += v * v / 2
	}
	return energy
}

func (e Evolution) runIsland(ctx context.Context, key random.Key) (Sample, error) {
	const wantedAcceptance = 0.3
	points, err := e.drawPrior(ctx, key.At(-1))
	if err != nil {
		return Sample{}, err
	}
	var stage Stage
	stepSize := 1.7 / math.Sqrt(float64(e.Dimensions))
	for {
		var sample Sample
		var losses []float64
		for _, p := range points {
			sample.Particles = append(sample.Particles, p.z)
			losses = append(losses, p.loss)
		}
		stage, sample.LogWeights, err = heat(stage, equalLogWeights(len(points)), losses, e.ESSTarget, 0)
		sample.LogEvidence = stage.LogEvidence
		if err != nil || stage.Temperature == 1 {
			return sample, err
		}

		stageKey := key.At(stage.Stage)
		ancestors := Resample(points, sample.LogWeights, e.Chains, stageKey.At(-1))
		proposer := newProposer(sample.Draws(len(points), stageKey.At(-2)), stepSize)
		var acceptance float64
		points, acceptance, err = e.move(ctx, ancestors, proposer, stage.Temperature, stageKey)
		if err != nil {
			return Sample{}, err
		}
		stepSize = min(1, stepSize*math.Exp(3*(acceptance-wantedAcceptance)))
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

// move runs a chain from each ancestor. It returns their kept states, and the share of proposals that they took.
func (e Evolution) move(
	ctx context.Context, ancestors []point, proposer proposer, temperature float64, key random.Key,
) ([]point, float64, error) {
	const stepsInATurn = 32
	steps := (e.ChainLength - 1) * e.Thin
	kept := make([][]point, len(ancestors))
	acceptance := make([]float64, len(ancestors))
	err := e.Pool.InTurns(ctx, len(ancestors), func(turn *parallel.Turn, i int) error {
		source := rand.New(new(key.At(i).Stream()))
		current := ancestors[i]
		kept[i] = []point{current}
		for done := 1; done <= steps; done++ {
			if done%stepsInATurn == 0 {
				if err := turn.Pass(ctx); err != nil {
					return err
				}
			}
			z := proposer.from(current.z, source)
			proposed := point{z, e.Loss(z)}
			if source.Float64() < math.Exp(current.energy(temperature)-proposed.energy(temperature)) {
				current = proposed
				acceptance[i] += 1 / float64(steps)
			}
			if done%e.Thin == 0 {
				kept[i] = append(kept[i], current)
			}
		}
		return nil
	})
	return slices.Concat(kept...), stat.Mean(acceptance, nil), err
}

// proposer makes the symmetric proposals of one stage.
type proposer struct {
	guides   [][]float64 // the particles whose differences it steps along
	stepSize float64
	// noise is the sd of what is added to each coordinate, to reach the directions that no difference has.
	noise []float64
}

func newProposer(guides [][]float64, stepSize float64) proposer {
	p := proposer{guides: guides, stepSize: stepSize}
	values := make([]float64, len(guides))
	for k := range guides[0] {
		for i, guide := range guides {
			values[i] = guide[k]
		}
		p.noise = append(p.noise, stat.StdDev(values, nil)*stepSize/200)
	}
	return p
}

func (p proposer) from(z []float64, source *rand.Rand) []float64 {
	const leapShare = 0.15
	length := p.stepSize * math.Exp(2*source.Float64()-1)
	if source.Float64() < leapShare {
		length = 1
	}
	head := p.guides[source.IntN(len(p.guides))]
	tail := p.guides[source.IntN(len(p.guides))]
	proposal := make([]float64, len(z))
	for k, v := range z {
		proposal[k] = v + length*(head[k]-tail[k]) + p.noise[k]*source.NormFloat64()
	}
	return proposal
}
