package amortize

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// sampled is what SMC has found for one data set.
type sampled struct {
	z                  [][]float64
	logEvidence, error float64
	// agreed says that the islands tell one story, and that a search along the axes has found no other.
	agreed bool
	// collapsed says that some parameter has come down to the last digits of a float.
	collapsed bool
}

const islands, chains = 4, 16

// usesGradient is true where a random walk would be too slow, and the model has a gradient.
func usesGradient(m *formula.Model) bool {
	const mostForAWalk = 10
	return m.HasGradient() && (m.IsIndexed() || len(m.Parameters) > mostForAWalk)
}

// particlesFor returns how many particles each island has.
func particlesFor(samples int) int { return chains * max(32, 2*samples/(islands*chains)) }

// exactPosterior is the posterior of one data set, over the parameters' normal scores.
type exactPosterior struct {
	*Job
	data formula.Data
}

// energy is minus the log density, up to a constant.
func (p exactPosterior) energy(z []float64) float64 {
	return floats.Dot(z, z)/2 - p.Model.LogLikelihood(p.Model.FromNormal(z), p.data)
}

// sample runs SMC from the prior. If that is in doubt, it runs again with more work, from a start
// that is wide enough to cover wherever the posterior seems to lie.
func (j *Job) sample(ctx context.Context, d formula.Data, samples int, key random.Key) (sampled, error) {
	const moreEffort, blindWidth = 5, 10
	p := exactPosterior{j, d}
	widths := slices.Repeat([]float64{1}, len(j.Model.Parameters))
	s, reach, err := p.temper(ctx, widths, samples, 1, key.At(1))
	switch {
	case errors.Is(err, smc.ErrDiverged): // Nothing in the prior's bulk can give the data.
		floats.Scale(blindWidth, widths)
	case err != nil || s.agreed:
		return s, err
	}
	for k, furthest := range reach {
		widths[k] = max(1, furthest/2)
	}
	s, _, err = p.temper(ctx, widths, samples, moreEffort, key.At(moreEffort))
	return s, err
}

// temper runs the static sampler from centred normals of some widths. It also returns how far out each score seems to
// reach.
func (p exactPosterior) temper(
	ctx context.Context, widths []float64, samples, effort int, key random.Key,
) (s sampled, reach []float64, err error) {
	var logVolume float64
	for _, width := range widths {
		logVolume += math.Log(width)
	}
	scoresAt := func(standard []float64) []float64 {
		return floats.MulTo(make([]float64, len(widths)), standard, widths)
	}
	sampler := smc.StaticSampler{
		Dimensions: len(widths), Pool: p.pool, ESSTarget: 0.5,
		Chains: chains * effort, ChainLength: particlesFor(samples) / chains, Thin: p.Settings.Thin * min(effort, 2),
		Loss: func(standard []float64) float64 {
			return p.energy(scoresAt(standard)) - floats.Dot(standard, standard)/2 - logVolume
		},
	}
	if usesGradient(p.Model) { // Its chains forget quickly, so they can be more and shorter.
		sampler.Hierarchy = p.hierarchy(widths, logVolume)
		sampler.Chains = 2 * chains * min(effort, 2)
		sampler.ChainLength /= 2
	}
	all, err := sampler.Run(ctx, islands, key.At(0))
	if err != nil {
		return s, nil, err
	}
	s = pool(all, samples, key.At(1))
	for i, standard := range s.z {
		s.z[i] = scoresAt(standard)
	}

	reach = make([]float64, len(widths))
	missed, shared := make([]bool, len(widths)), p.Model.Shared()
	err = p.pool.Each(ctx, len(shared), func(_, i int) error {
		k := shared[i]
		reach[k], missed[k] = p.searchAxis(s.z, k)
		return nil
	})
	s.agreed = s.agreed && !slices.Contains(missed, true)
	return s, reach, err
}

// hierarchy describes the model to the sampler, over the scores divided by some widths.
func (p exactPosterior) hierarchy(widths []float64, logVolume float64) *smc.Hierarchy {
	return &smc.Hierarchy{
		Shared: p.Model.Shared(),
		Gradient: func(standard, grad []float64) float64 {
			z := floats.MulTo(make([]float64, len(widths)), standard, widths)
			logLikelihood := p.Model.Gradient(z, p.data, grad)
			for k, slope := range grad {
				grad[k] = (z[k]-slope)*widths[k] - standard[k]
			}
			return (floats.Dot(z, z)-floats.Dot(standard, standard))/2 - logLikelihood - logVolume
		},
	}
}

// searchAxis looks beyond the draws, along one score, for parameters that are likelier than most of them. Tempering
// never gets there if the likelihood is flat over the prior's bulk. It returns the size of the furthest such score, or
// else of the furthest score among the draws.
func (p exactPosterior) searchAxis(draws [][]float64, k int) (reach float64, missed bool) {
	const stride, furthest = 0.5, 40
	values := column(draws, k)
	likelier := func(a, b []float64) int { return cmp.Compare(p.energy(a), p.energy(b)) }
	z := slices.Clone(slices.MinFunc(spaced(draws, 10), likelier))
	toBeat := p.energy(z)
	edges := [2]float64{slices.Min(values), slices.Max(values)}
	reach = max(-edges[0], edges[1])
	for side, step := range []float64{-stride, stride} {
		for z[k] = edges[side] + step; math.Abs(z[k]) < furthest; z[k] += step {
			energy := p.energy(z)
			if math.IsInf(energy, 1) { // Further out the model would only fail again, and equations fail slowly.
				break
			}
			if energy < toBeat {
				reach = max(reach, math.Abs(z[k]))
				missed = true
			}
		}
	}
	return reach, missed
}

// pool takes equal shares from the islands, one after another. They agree if their evidence does, and their means lie
// close for the posterior's width.
func pool(all []smc.Sample, samples int, key random.Key) (s sampled) {
	var evidence []float64
	var ownVariance float64
	for i, island := range all {
		s.z = append(s.z, island.Draws((samples+i)/islands, key.At(i))...)
		evidence = append(evidence, island.LogEvidence)
		ownVariance += island.Variance / islands
	}
	mean, spread := stat.MeanVariance(evidence, nil)
	variance := max(spread, ownVariance) // So few islands often lie close by chance.
	s.logEvidence = mean + min(variance/2, 0.5)
	s.error = math.Sqrt(variance / islands)
	s.agreed = spread < max(1, float64(len(s.z[0]))/100) // Its noise grows with the parameters.
	for k := range s.z[0] {
		values := column(s.z, k)
		means := make([]float64, islands)
		for i := range means {
			means[i] = stat.Mean(part(values, i, islands), nil)
		}
		s.agreed = s.agreed && stat.Variance(means, nil) < 0.1*stat.Variance(values, nil)
		slices.Sort(values)
		s.collapsed = s.collapsed || len(slices.Compact(values)) < samples/20
	}
	return s
}
