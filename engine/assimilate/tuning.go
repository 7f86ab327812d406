package assimilate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
)

// gamma is the weight of the next episode's losses.
func (j stepper) gamma(s State) float64 {
	if f, ok := j.Forecaster.(forecast.Pooled); ok && j.Settings.Gamma == 0 {
		return f.Gamma()
	}
	if f, ok := j.Forecaster.(forecast.Weighted); ok && j.Settings.Gamma == 0 {
		return f.ExampleWorth() * j.stepGamma(s)
	}
	return j.stepGamma(s)
}

// stepGamma is the weight at which one step's loss says as much as a normal likelihood would.
func (p Plan) stepGamma(s State) float64 {
	score, targets := p.Scoring.Score, float64(len(p.Targets))
	// The floors keep gamma finite on a series that is forecast exactly.
	switch {
	case p.Settings.Gamma != 0:
		return float64(p.Settings.Gamma)
	case score == "log", score == "squared" && s.TypicalLoss == 0:
		return 1
	case score == "squared":
		return targets / (2 * max(s.TypicalLoss, 1e-6))
	case s.TypicalLoss == 0:
		return math.Sqrt(targets / 2)
	case score == "energy":
		return targets / (p.Scoring.Beta * max(s.TypicalLoss, 1e-3))
	}
	return targets / max(s.TypicalLoss, 1e-3)
}

// pointNoise is the sd that a point forecaster's gamma stands for. It is 0 for any other.
func (p Plan) pointNoise(s State) float32 {
	if p.Scoring.Score != "squared" {
		return 0
	}
	return float32(1 / math.Sqrt(p.stepGamma(s)))
}

// spread multiplies every forecast's distance from its mean.
func (p Plan) spread(s State) float64 {
	return cmp.Or(float64(p.Settings.Spread), math.Exp(s.LogSpread))
}

// updateTypicalLoss blends in the particles' mean loss on the next episode.
func (j stepper) updateTypicalLoss(ctx context.Context, s State) (float64, error) {
	const kept = 0.8
	l, leads := j.learning(), j.Forecaster.Traits().Leads
	var examples []int
	var observed float64
	for example := l.episodeEnds[s.Episode]; example < l.episodeEnds[s.Episode+1]; example++ {
		examples = append(examples, example)
		observed += float64(observedLeads(j.Task, l.examples[example], leads)) / float64(leads)
	}
	members := j.Mixture(s, j.Members()).Members
	weights := slices.Repeat([]float32{1}, len(examples))
	losses, err := l.Losses(ctx, members, examples, weights, j.Seed.At(gammaStream).At(s.Episode).At)
	if is[forecast.Fallible](j.Forecaster) { // Particles that fail are about to lose their weight.
		losses = slices.DeleteFunc(losses, func(loss float64) bool { return math.IsInf(loss, 1) })
	}
	var mean float64
	for _, loss := range losses {
		mean += loss / observed / float64(len(losses))
	}
	if math.IsNaN(mean) || math.IsInf(mean, 0) || len(losses) == 0 {
		return s.TypicalLoss, err
	}
	// The bound forgets at once a loss from before the model had found the data's scale.
	return min(kept*cmp.Or(s.TypicalLoss, mean)+(1-kept)*mean, 4*mean), err
}
