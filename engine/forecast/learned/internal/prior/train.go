package prior

import (
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast/learned/internal/synthetic"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/optimize"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// A step's batch is made in shards, whose number does not depend on the number of threads.
const (
	shards          = 2
	originsInAShard = 128
)

// Phase is one run of AdamW on simulated series.
type Phase struct {
	Seed     random.Key
	Steps    int
	Rate     float64
	Simulate func(random.Key) synthetic.Series
}

// FirstWeights are random.
func FirstWeights(seed random.Key) []float32 {
	return smc.NewPrior(layout.PriorSD(), 0).Draws(1, seed.At(0))[0]
}

// Train takes some weights through the phase. It reports the mean loss of every thousand steps.
func (p Phase) Train(
	ctx context.Context, weights []float32, pool *parallel.Pool, report func(step int, loss float64),
) error {
	const warmUp, reportEvery = 200, 1000
	var all [shards]shard
	for i := range all {
		all[i].supply.simulate = p.Simulate
	}
	var moments optimize.Moments
	var loss, usualNorm float64
	for step := 1; step <= p.Steps; step++ {
		err := pool.Each(ctx, shards, func(_, i int) error {
			all[i].fill(p.Seed.At(step).At(i))
			all[i].differentiate(weights)
			return nil
		})
		if err != nil {
			return err
		}
		grad := all[0].grad
		for i := range all {
			loss += all[i].loss / (shards * reportEvery)
			if i > 0 {
				simd.Add(grad, grad, all[i].grad)
			}
		}
		usualNorm = clip(grad, usualNorm)
		adam := optimize.Adam{Steps: p.Steps, Rate: p.Rate * min(1, float64(step)/warmUp), Decay: 0.02}
		adam.Step(weights, grad, &moments)
		if step%reportEvery == 0 {
			report(step, loss)
			loss = 0
		}
	}
	return nil
}

// clip shortens a gradient that is far longer than usual, and returns the usual length with it taken in.
func clip(grad []float32, usual float64) float64 {
	var norm float64
	for _, g := range grad {
		norm += float64(g * g)
	}
	norm = math.Sqrt(norm)
	switch {
	case math.IsNaN(norm) || math.IsInf(norm, 0): // One batch in some hundred thousand overflows.
		clear(grad)
		return usual
	case usual == 0:
		return norm
	case norm > 1.5*usual:
		simd.Scale(grad, grad, float32(1.5*usual/norm))
		norm = 1.5 * usual
	}
	return 0.98*usual + 0.02*norm
}

// shard is one thread's part of a step.
type shard struct {
	examples
	supply  supply
	scratch nn.Scratch
	grad    []float32
	loss    float64
}

func (s *shard) fill(key random.Key) { s.supply.draw(&s.examples, originsInAShard, key) }

// emphasis makes up for the tails' small part in the CRPS.
var emphasis = [Knots]float32{12, 4, 1.8, 1.2, 1, 1, 1, 1, 1, 1.2, 1.8, 4, 12}

// differentiate weighs each lead by one over its forecast's own spread, held fixed, so that a series that can be
// forecast closely is not neglected. The loss that it reports is the matching one: the log of the spread, and more.
func (s *shard) differentiate(weights []float32) {
	const leastSpread, linkWeight, largestReported = 0.05, 0.3, 20
	s.scratch.Release(0)
	pass := Forward(&s.scratch, weights, &s.Batch)
	all := make([]decoded, len(s.Leads))
	by := make([]Distribution, len(s.Leads))
	s.loss = 0
	var earlier Scored
	for i, outcome := range s.outcomes {
		d, support := &all[i], &s.Supports[s.origins[i]]
		d.decode(pass.outputs.Row(i), &s.Leads[i])
		if !s.isScored[i] {
			continue
		}
		var loss float32
		loss, by[i].Odds = AtomLoss(d.Odds, support, outcome)
		if outcome.IsBetween() {
			spread := d.Spread() + leastSpread
			loss += min(Pinball(&by[i].Quantiles, &d.Quantiles, outcome.Value)/spread, largestReported)
			loss += float32(math.Log(float64(spread)))
			for k := range emphasis {
				by[i].Quantiles[k] *= emphasis[k] / spread
			}
		}
		scored := Scored{d.Link, s.Leads[i].Ahead, d.NormalScore(support, outcome)}
		if i > 0 && s.isScored[i-1] && s.origins[i-1] == s.origins[i] {
			_, byEarlier, byLater := LinkLoss(earlier, scored)
			by[i-1].Link.Share += linkWeight * byEarlier.Share
			by[i].Link = Link{linkWeight * byLater.Share, linkWeight * byLater.Fading}
		}
		earlier = scored
		s.loss += float64(loss) / float64(len(all))
	}

	// The loss ignores some outputs of each lead, and some sums of them. A pull to zero stops those from running away.
	const largestSlope, pull = 20, 2e-4
	byOutputs := s.scratch.Matrix(len(all), outputs)
	for i := range all {
		all[i].backward(byOutputs.Row(i), &by[i], &s.Leads[i])
	}
	simd.AddScaled(byOutputs.Data, byOutputs.Data, pass.outputs.Data, pull)
	simd.Clamp(byOutputs.Data, byOutputs.Data, -largestSlope, largestSlope)
	s.grad = slices.Grow(s.grad[:0], len(weights))[:len(weights)]
	clear(s.grad)
	pass.backward(&s.scratch, weights, s.grad, byOutputs)
}
