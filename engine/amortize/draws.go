package amortize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/random"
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
		examples := []example{{Data: d}}
		rows := min(drawsAtOnce, count-len(p.z))
		if w.likelihood != nil {
			rows = min(rows, 1+20*drawsAtOnce/d.Rows)
		}
		z, logs := w.posterior.Sample(&w.scratch, n.Weights, w.use(n).context(examples, rows), stream, &w.posteriorPass)
		p.z = slices.AppendSeq(p.z, slices.Chunk(slices.Clone(z.Data), z.Cols))
		for _, log := range logs {
			p.logPosterior = append(p.logPosterior, float64(log))
		}
		if w.likelihood != nil {
			p.learned = append(p.learned, w.learnedLogLikelihood(examples, z, nn.Dropout{})...)
		}
	}
	return p
}

// ratios returns the logRatio at each draw, or nil without log likelihoods.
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

// stopShort is true if the posterior is still dense just beyond the furthest proposal along some axis.
// No weight can show that, since no proposal lies there. It takes the proposals' exact log ratios.
func (p proposals) stopShort(f []float64, exact exactPosterior) bool {
	const leastFall = 2.5 // of the log density, which for a normal is at 2.2 sds
	densest := floats.MaxIdx(floats.AddTo(make([]float64, len(f)), f, p.logPosterior))
	centre := convert[float64](p.z[densest])
	lowest := exact.energy(centre)
	for k := range centre {
		values := column(p.z, k)
		low, high := floats.Min(values), floats.Max(values)
		margin := (high - low) / 100
		for _, edge := range []float64{low - margin, high + margin} {
			beyond := slices.Clone(centre)
			beyond[k] = edge
			if exact.energy(beyond) < lowest+leastFall {
				return true
			}
		}
	}
	return false
}

// central95 is the central 95% interval of the log ratios f. A draw with no likelihood at all counts as infinitely low.
func central95(f []float64) (low, high float64) {
	sorted := slices.Sorted(slices.Values(f))
	low = metric.Quantile(sorted, 0.025)
	if math.IsNaN(low) {
		low = math.Inf(-1)
	}
	return low, metric.Quantile(sorted, 0.975)
}

func column[T float32 | float64](rows [][]T, k int) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = float64(row[k])
	}
	return values
}

// convert changes the precision of some scores. The networks work in float32, and all else in float64.
func convert[To, From float32 | float64](z []From) []To {
	converted := make([]To, len(z))
	for k, v := range z {
		converted[k] = To(v)
	}
	return converted
}

// spaced picks n of some items evenly, and repeats them if there are fewer.
func spaced[T any](items []T, n int) []T {
	picked := make([]T, n)
	for i := range picked {
		picked[i] = items[i*len(items)/n]
	}
	return picked
}

func widened(rows [][]float32) [][]float64 {
	wide := make([][]float64, len(rows))
	for i, z := range rows {
		wide[i] = convert[float64](z)
	}
	return wide
}
