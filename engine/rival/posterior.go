package rival

import (
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
)

// Posterior says how far each rival is believed beside a job's own forecast. The zero value believes none.
type Posterior struct {
	// Names are the rivals that it has met. Each has some parameters, in this order.
	Names  []string
	Island smc.Island
	// Examples are oldest first. Those that are Pending have no outcome yet.
	Examples, Pending []Example
}

// Example is one cell that some rival has forecast. Its numbers are distances from the job's own median, in its
// spreads.
type Example struct {
	Cell
	Median, Spread float64
	// Own are the job's quantiles at the scoredLevels.
	Own      []float64
	Opinions []Opinion
	Outcome  float64
}

// Opinion is one rival's point forecast.
type Opinion struct {
	Rival int // among a posterior's Names
	Shift float64
}

// The parameters of a rival. Each has a standard normal prior.
const (
	odds = iota
	oddsByLead
	width
	parameters
)

// scoredLevels are those whose pinball losses stand for the energy score.
var scoredLevels = [...]float64{0.1, 0.3, 0.5, 0.7, 0.9}

// farthest is how many spreads away an opinion or an outcome can count as being.
const farthest = 30

// spreadOf is about the sd, given the 5% and the 95% point.
func spreadOf(low, high float64) float64 { return (high - low) / 3.29 }

func distance(value, median, spread float64) float64 {
	return min(max((value-median)/spread, -farthest), farthest)
}

// opinionsOf leaves out the rivals that it has not met.
func (p *Posterior) opinionsOf(forecasts []*Forecast, median, spread float64) (all []Opinion) {
	for _, f := range forecasts {
		if k := slices.Index(p.Names, f.Rival); k >= 0 {
			all = append(all, Opinion{k, distance(f.Point, median, spread)})
		}
	}
	return all
}

// belief is one particle's view of the rivals, at one lead.
type belief struct {
	// odds are each one's weight over the job's own. widths are their errors' size over the job's own.
	odds, widths []float64
}

// beliefOf gives a rival about an eighth of the weight at the prior's centre.
func beliefOf(theta []float32, lead, horizon int) (b belief) {
	var lateness float64 // from -1 at the first lead to 1 at the last
	if horizon > 1 {
		lateness = 2*math.Log(float64(lead))/math.Log(float64(horizon)) - 1
	}
	for own := range slices.Chunk(theta, parameters) {
		b.odds = append(b.odds, math.Exp(-2+1.5*float64(own[odds])+0.5*lateness*float64(own[oddsByLead])))
		b.widths = append(b.widths, math.Exp(0.7*float64(own[width])))
	}
	return b
}

// combine returns how far the median moves, and the factor on distances from it. An absent rival has no weight.
func (b belief) combine(opinions []Opinion) (shift, factor float64) {
	total := 1.0
	factor = 1
	for _, o := range opinions {
		total += b.odds[o.Rival]
		shift += b.odds[o.Rival] * o.Shift
		factor += b.odds[o.Rival] * b.widths[o.Rival]
	}
	return shift / total, factor / total
}

// members are the particles that a forecast mixes.
func (p *Posterior) members() [][]float32 {
	const count = 32
	return p.Island.Draws(count, 0)
}

// Weights returns draws of each rival's weight at a lead, where all of them have a forecast.
func (p *Posterior) Weights(lead, horizon int) [][]float64 {
	weights := make([][]float64, len(p.Names))
	if p.Names == nil {
		return weights
	}
	for _, theta := range p.members() {
		b, total := beliefOf(theta, lead, horizon), 1.0
		for _, v := range b.odds {
			total += v
		}
		for k, v := range b.odds {
			weights[k] = append(weights[k], v/total)
		}
	}
	return weights
}

// Episode is what a posterior learns from next.
type Episode struct {
	Task *forecast.Task
	Set  *Set
	// Own are the job's forecasts from the episode's origins, with no rival in them.
	Own []forecast.Summary
	// End is the first step whose outcome is still unknown.
	End  int
	Pool *parallel.Pool
	Key  random.Key
}

// mostExamples is how many the posterior rests on.
const mostExamples = 2000

// Learn returns the posterior after an episode.
func (p Posterior) Learn(ctx context.Context, e Episode) (Posterior, error) {
	sampler := &smc.Sampler{
		Kernel: smc.Metropolis{}, Pool: e.Pool,
		Size: smc.Size{Islands: 1, Chains: 16, ChainLength: 12, Thin: 3, ESSTarget: 0.5},
	}
	p.meet(e, sampler.Particles())
	var settled []Example
	settled, p.Pending = settle(e, slices.Concat(p.Pending, p.examplesOf(e)))
	if settled == nil {
		return p, nil
	}
	known, all := len(p.Examples), slices.Concat(p.Examples, settled)
	forgotten := max(len(all)-mostExamples, 0)
	p.Examples = all[forgotten:]

	// The loss is near 1.1 for the job alone. The leads of one origin share much of their error.
	gamma := 1 / float64(min(e.Task.Horizon, 4))
	sampler.Prior = standardPrior(len(p.Names))
	sampler.Loss = lossOf(all, e.Task.Horizon)
	blocks := []smc.Block{
		{To: forgotten, Start: gamma}, {From: forgotten, To: known, Start: gamma, End: gamma},
		{From: known, To: len(all), End: gamma},
	}
	islands, _, err := sampler.Temper(ctx, smc.Plan{Blocks: blocks, Key: e.Key.At(-1)}, []smc.Island{p.Island}, nil)
	if err == nil {
		p.Island = islands[0]
	}
	return p, err
}

func standardPrior(rivals int) smc.Prior {
	return smc.NewPrior(slices.Repeat([]float32{1}, rivals*parameters), 0)
}

// meet gives each new rival its parameters. No example has told of them, so they are draws from the prior.
func (p *Posterior) meet(e Episode, particles int) {
	for _, own := range e.Own {
		for _, f := range e.Set.At(CellOf(own)) {
			if slices.Contains(p.Names, f.Rival) {
				continue
			}
			added := standardPrior(1).Draws(particles, e.Key.At(len(p.Names)))
			for i, theta := range p.Island.Particles {
				added[i] = slices.Concat(theta, added[i])
			}
			if p.Names == nil {
				p.Island.LogWeights = slices.Repeat([]float64{-math.Log(float64(particles))}, particles)
			}
			p.Island.Particles = added
			p.Names = append(slices.Clip(p.Names), f.Rival)
		}
	}
}

// examplesOf takes an even sample of an episode that has more than half of what the posterior rests on.
func (p *Posterior) examplesOf(e Episode) (all []Example) {
	for _, own := range e.Own {
		q := &own.Quantiles
		x := Example{Cell: CellOf(own), Median: q[len(q)/2], Spread: spreadOf(q[0], q[len(q)-1])}
		x.Opinions = p.opinionsOf(e.Set.At(x.Cell), x.Median, x.Spread)
		if x.Spread == 0 || x.Opinions == nil {
			continue
		}
		for _, level := range scoredLevels {
			x.Own = append(x.Own, distance(q[int(math.Round(level*float64(len(q)+1)))-1], x.Median, x.Spread))
		}
		all = append(all, x)
	}
	stream, share := e.Key.At(-2).Stream(), mostExamples/2/float64(len(all))
	return slices.DeleteFunc(all, func(Example) bool { return stream.Float64() > share })
}

// settle gives examples their outcomes. It drops those whose step is a gap, or only a lower bound.
func settle(e Episode, examples []Example) (settled, pending []Example) {
	for _, x := range examples {
		step := x.Origin + x.Lead - 1
		if step >= e.End {
			pending = append(pending, x)
			continue
		}
		if y := e.Task.Observation(x.Series, x.Target, step); table.Observed(y) &&
			!e.Task.Series[x.Series].IsCensored(step) {
			x.Outcome = distance(y, x.Median, x.Spread)
			settled = append(settled, x)
		}
	}
	return settled[max(len(settled)-mostExamples, 0):], pending
}

// lossOf is the energy score of the combined forecast.
func lossOf(all []Example, horizon int) smc.Loss {
	return func(_ int, theta []float32, examples []int, weights []float32, _ random.Key, _ []float32) (loss float64) {
		beliefs := make([]belief, horizon+1)
		for i, example := range examples {
			x := &all[example]
			if beliefs[x.Lead].odds == nil {
				beliefs[x.Lead] = beliefOf(theta, x.Lead, horizon)
			}
			shift, factor := beliefs[x.Lead].combine(x.Opinions)
			var pinball float64
			for k, level := range scoredLevels {
				miss := x.Outcome - shift - factor*x.Own[k]
				pinball += max(level*miss, (level-1)*miss)
			}
			loss += float64(weights[i]) * 4 * pinball / float64(len(scoredLevels))
		}
		return loss
	}
}
