package amortize

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/nn"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// proposals are draws from the network's posterior of one data set.
type proposals struct {
	z                     [][]float32
	logPosterior, learned []float64 // learned is the log likelihood, where one was learned
}

// drawsAtOnce keeps the work on some draws in the processor's cache.
const drawsAtOnce = 250

func (w *workspace) draw(n *Network, d formula.Data, count int, stream *random.Stream) (p proposals) {
	for len(p.z) < count {
		y := w.use(n).scaled([]example{{Data: d}})
		rows := min(drawsAtOnce, count-len(p.z))
		z, logs := w.posterior.Sample(&w.scratch, w.Weights, nn.Repeat(&w.scratch, w.context(y), rows), stream, &w.posteriorPass)
		p.z = slices.AppendSeq(p.z, slices.Chunk(slices.Clone(z.Data), z.Cols))
		for _, log := range logs {
			p.logPosterior = append(p.logPosterior, float64(log))
		}
		if w.likelihood != nil {
			units := w.Scales.logSlope(d.Values)
			for _, log := range w.learnedLogLikelihood(nn.Repeat(&w.scratch, y, rows), z, nn.Dropout{}) {
				p.learned = append(p.learned, float64(log)+units)
			}
		}
	}
	return p
}

// ratios gives f at each draw, or nil without log likelihoods.
func (p proposals) ratios(logLikelihoods []float64) (f []float64) {
	for i, log := range logLikelihoods {
		f = append(f, logRatio(p.z[i], log, p.logPosterior[i]))
	}
	return f
}

func (p proposals) exact(m *formula.Model, d formula.Data) (logLikelihoods []float64) {
	for _, z := range p.z {
		logLikelihoods = append(logLikelihoods, exactLogLikelihood(m, z, d))
	}
	return logLikelihoods
}

// central95 is the central interval of f. A draw with no likelihood at all counts as infinitely low.
func central95(f []float64) (low, high float64) {
	sorted := slices.Sorted(slices.Values(f))
	if low = metric.Quantile(sorted, 0.025); math.IsNaN(low) {
		low = math.Inf(-1)
	}
	return low, metric.Quantile(sorted, 0.975)
}

// sampled is what SMC has found for one data set.
type sampled struct {
	z                  [][]float32
	logEvidence, error float64
	agreed             bool
}

const islands, chains = 4, 16

// particlesFor is how many each island has.
func particlesFor(samples int) int { return chains * max(32, 2*samples/(islands*chains)) }

// sample runs SMC on the model's likelihood, and again with more work if its islands disagree.
func (j *Job) sample(ctx context.Context, d formula.Data, samples int, key random.Key) (s sampled, err error) {
	for _, effort := range []int{1, 5} {
		sampler := smc.Sampler{
			Prior: smc.NewPrior(slices.Repeat([]float32{1}, len(j.Model.Parameters)), 0), Kernel: smc.Evolution{}, Pool: j.pool,
			Chains: chains * effort, ChainLength: particlesFor(samples) / chains, Thin: j.Settings.Thin * min(effort, 2), ESSTarget: 0.5,
			Loss: func(_ int, z []float32, _ []int, weights []float32, _ random.Key, _ []float32) float64 {
				if len(weights) == 0 {
					return 0
				}
				return -float64(weights[0]) * exactLogLikelihood(j.Model, z, d)
			},
		}
		key := key.At(effort)
		all, err := sampler.Temper(ctx, sampler.Start(islands, key.At(0)), []smc.Block{{From: 0, To: 1, End: 1}}, 0, key.At(1), func(smc.Stage) {})
		if err != nil {
			return s, err
		}
		if s = pool(all, samples, key.At(2)); s.agreed {
			break
		}
	}
	return s, nil
}

// pool takes equal shares from the islands. They agree if their evidence does, and their means lie close for the posterior's width.
func pool(all []smc.Island, samples int, key random.Key) (s sampled) {
	var evidence []float64
	for i, island := range all {
		s.z, evidence = append(s.z, island.Draws((samples+i)/islands, key.At(i))...), append(evidence, island.LogEvidence)
	}
	mean, variance := stat.MeanVariance(evidence, nil)
	s.logEvidence, s.error, s.agreed = mean+min(variance/2, 0.5), math.Sqrt(variance/islands), variance < 1
	for k := range s.z[0] {
		values, means := column(s.z, k), make([]float64, islands)
		for i := range means {
			means[i] = stat.Mean(part(values, i, islands), nil)
		}
		s.agreed = s.agreed && stat.Variance(means, nil) < 0.1*stat.Variance(values, nil)
	}
	stream := key.At(-1).Stream()
	shuffle(s.z, &stream)
	return s
}

func column[T float32 | float64](rows [][]T, k int) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = float64(row[k])
	}
	return values
}
