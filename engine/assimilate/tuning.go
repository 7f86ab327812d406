package assimilate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/metric"
)

// decay is how much of a running mean over episodes is kept at each one.
const decay = 0.8

// gamma is the weight of the next episode's losses.
func (j *Job) gamma(s State) float64 {
	switch {
	case j.Settings.Gamma != 0:
	case j.Grid != nil: // Neighbouring cells are far from independent.
		return j.stepGamma(s) / 4
	case j.trainedLeads() > 1: // A path says more than one of its steps does, but far less than that many independent ones.
		return 2 * j.stepGamma(s)
	}
	return j.stepGamma(s)
}

// stepGamma is the weight at which one step's loss says as much as a normal likelihood would.
func (j *Job) stepGamma(s State) float64 {
	d := float64(len(j.Settings.Targets))
	// The floors keep gamma finite on a series that is forecast exactly.
	switch squared := j.Settings.Score == "squared"; {
	case j.Settings.Gamma != 0:
		return float64(j.Settings.Gamma)
	case j.Settings.Score == "log", squared && s.TypicalLoss == 0:
		return 1
	case squared:
		return d / (2 * max(s.TypicalLoss, 1e-6))
	case s.TypicalLoss == 0:
		return math.Sqrt(d / 2)
	case j.Settings.Score == "energy":
		return d / (j.Settings.Beta * max(s.TypicalLoss, 1e-3))
	default:
		return d / max(s.TypicalLoss, 1e-3)
	}
}

// updateTypicalLoss blends in the particles' mean loss on the next episode.
func (j *Job) updateTypicalLoss(ctx context.Context, s State) (float64, error) {
	var examples []int
	var observed float64
	for example := j.episodeEnds[s.Episode]; example < j.episodeEnds[s.Episode+1]; example++ {
		examples = append(examples, example)
		observed += float64(j.observedLeads(j.examples.Origins[example])) / float64(j.trainedLeads())
	}
	members, weights := j.predictive(s).Members, slices.Repeat([]float32{1}, len(examples))
	losses := make([]float64, len(members))
	err := j.pool.Each(ctx, len(members), func(slot, i int) error {
		losses[i] = j.sampler.Loss(slot, members[i], examples, weights, j.seed.At(gammaStream).At(s.Episode).At(i), nil)
		return nil
	})
	var mean float64
	for _, loss := range losses {
		mean += loss / observed / float64(len(losses))
	}
	if math.IsNaN(mean) || math.IsInf(mean, 0) {
		return s.TypicalLoss, err
	}
	// The bound forgets at once a loss from before the model had found the data's scale.
	return min(decay*cmp.Or(s.TypicalLoss, mean)+(1-decay)*mean, 4*mean), err
}

// spread multiplies every forecast's distance from its mean.
func (j *Job) spread(s State) float64 {
	return cmp.Or(float64(j.Settings.Spread), math.Exp(s.LogSpread))
}

// updateLogSpread moves the spread towards what would have calibrated an episode's forecasts.
//
// Each island learns noise as wide as its own errors. Pooling cancels part of those errors and
// also adds the islands' disagreement to the spread, so the plain mixture is too wide.
func updateLogSpread(logSpread float64, groups [][]metric.Outcome) float64 {
	const doubt = 30 // outcomes' worth of belief that the spread is right as it is
	surprise, n := float64(doubt), float64(doubt)
	for _, o := range slices.Concat(groups...) {
		surprise, n = surprise+o.Surprise(), n+1
	}
	return min(max(logSpread+(1-decay)*math.Log(surprise/n), math.Log(0.5)), math.Log(1.5))
}
