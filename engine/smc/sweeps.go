package smc

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/prequel/prequel/engine/parallel"
)

// Parts divides a loss into terms that each read only some parameters, as the regions of a hierarchy do. One pass over
// the data then judges a proposal for every region, each by itself. The prior must be standard normal.
type Parts struct {
	// Losses returns the terms.
	Losses func(ctx context.Context, slot int, theta []float32, examples []int, weights []float32) ([]float64, error)
	// Sweeps are taken in turn. One that is not free counts as a step of the kernel.
	Sweeps []Sweep
	// Complete makes some parameters' values and their normal scores z agree. It keeps the values of those that are
	// held, and the scores of the others. It returns the log density of each held one under its prior.
	Complete func(z, values []float64, isHeld []bool) (logDensities []float64)
}

func (p *Parts) valuesOf(z []float64) []float64 {
	values := make([]float64, len(z))
	p.Complete(z, values, make([]bool, len(z)))
	return values
}

// Sweep proposes a move of some parameters in each of some groups, and accepts or rejects each group's.
type Sweep struct {
	Moved []int
	// GroupOfPart and GroupOfParameter say whose move each can be changed by. Groups are numbered as parts are.
	GroupOfPart, GroupOfParameter []int
	// HoldsValues keeps the values of the parameters that are not moved, and not their normal scores. The first suits
	// data that say much about them, and the second data that say little (Yu and Meng 2011).
	HoldsValues bool
	// IsFree says that no part reads what it changes.
	IsFree bool
}

// sweeper is one chain.
type sweeper struct {
	*Parts
	source *rand.Rand
	// guides are the values of the particles whose differences it steps along, and guideScores their normal scores.
	guides, guideScores [][]float64
	lossesAt            func(z []float64) ([]float64, error)

	z, losses          []float64
	accepted, proposed float64
}

func (p *Parts) move(ctx context.Context, m move, data weighted) ([][]float32, Tuning, Health, error) {
	var guides, guideScores [][]float64
	for _, theta := range m.island.Draws(m.Particles(), m.key.At(-1)) {
		guideScores = append(guideScores, converted[float64](theta))
		guides = append(guides, p.valuesOf(converted[float64](theta)))
	}
	chains, kept := make([]sweeper, len(m.ancestors)), make([][][]float32, len(m.ancestors))
	err := m.Pool.InTurns(ctx, len(chains), func(turn *parallel.Turn, i int) (err error) {
		chains[i] = sweeper{
			Parts: p, source: rand.New(new(m.key.At(i).Stream())), guides: guides, guideScores: guideScores,
			lossesAt: func(z []float64) ([]float64, error) {
				if err := turn.Pass(ctx); err != nil {
					return nil, err
				}
				return p.Losses(ctx, turn.Slot, converted[float32](z), data.examples, data.weights)
			},
		}
		kept[i], err = chains[i].run(m.ancestors[i], m.ChainLength, m.Thin)
		return err
	})
	var accepted, proposed float64
	for _, c := range chains {
		accepted += c.accepted
		proposed += c.proposed
	}
	return slices.Concat(kept...), Tuning{}, Health{Acceptance: accepted / max(proposed, 1)}, err
}

// run returns an ancestor and the states that it keeps after it.
func (c *sweeper) run(ancestor []float32, length, thin int) (kept [][]float32, err error) {
	const freeRepeats = 3
	kept = append(kept, ancestor)
	c.z = converted[float64](ancestor)
	c.losses, err = c.lossesAt(c.z)
	var steps int
	for i := c.source.IntN(len(c.Sweeps)); len(kept) < length && err == nil; i++ {
		sweep := &c.Sweeps[i%len(c.Sweeps)]
		if sweep.IsFree {
			for range freeRepeats {
				err = c.take(sweep)
			}
			continue
		}
		err = c.take(sweep)
		steps++
		if steps%thin == 0 {
			kept = append(kept, converted[float32](c.z))
		}
	}
	return kept, err
}

func (c *sweeper) take(sweep *Sweep) (err error) {
	proposal, logRatios := c.propose(sweep)
	losses := c.losses
	if !sweep.IsFree {
		if losses, err = c.lossesAt(proposal); err != nil {
			return err
		}
	}
	for part, group := range sweep.GroupOfPart {
		logRatios[group] += c.losses[part] - losses[part]
	}
	isAccepted := make([]bool, len(logRatios))
	for group, logRatio := range logRatios {
		isAccepted[group] = c.source.Float64() < math.Exp(logRatio)
	}
	for i, group := range sweep.GroupOfParameter {
		if isAccepted[group] {
			c.z[i] = proposal[i]
		}
	}
	for part, group := range sweep.GroupOfPart {
		if isAccepted[group] {
			c.losses[part] = losses[part]
			c.accepted += 1 / float64(len(c.losses))
		}
	}
	c.proposed++
	return nil
}

// propose returns new normal scores, and by how much they raise the log of each group's prior density.
func (c *sweeper) propose(sweep *Sweep) (proposal, logRatios []float64) {
	values := c.valuesOf(c.z)
	proposal, logRatios = slices.Clone(c.z), make([]float64, len(c.losses))
	sizes := make([]float64, len(logRatios))
	for _, i := range sweep.Moved {
		sizes[sweep.GroupOfParameter[i]]++
	}
	lengths := make([]float64, len(sizes))
	for group, size := range sizes { // The spread of a parameter given the others may be well below its own.
		lengths[group] = firstWalkStep(int(max(size, 1))) * math.Exp(0.4-1.6*c.source.Float64())
	}
	head, tail := c.guide(sweep, values), c.guide(sweep, values)
	for _, i := range sweep.Moved {
		const jitter = 0.2 // It reaches the directions that no difference has.
		group := sweep.GroupOfParameter[i]
		if step := lengths[group] * (head[i] - tail[i]) * (1 + jitter*c.source.NormFloat64()); finite(step) {
			proposal[i] = float64(float32(c.z[i] + step))
		}
		logRatios[group] += (c.z[i]*c.z[i] - proposal[i]*proposal[i]) / 2
	}
	if sweep.HoldsValues {
		c.hold(sweep, values, proposal, logRatios)
	}
	return proposal, logRatios
}

// guide returns the normal scores of a particle at random. Mostly they are those that its values of the moved
// parameters would have in this chain, since a group's value may be known far better than its score.
func (c *sweeper) guide(sweep *Sweep, values []float64) []float64 {
	chosen := c.source.IntN(len(c.guides))
	if !sweep.HoldsValues {
		return c.guideScores[chosen]
	}
	z, mixed := make([]float64, len(values)), slices.Clone(values)
	for _, i := range sweep.Moved {
		mixed[i] = c.guides[chosen][i]
	}
	c.Complete(z, mixed, slices.Repeat([]bool{true}, len(z)))
	return z
}

// hold gives the parameters that a sweep does not move the scores that keep their values.
func (c *sweeper) hold(sweep *Sweep, values, proposal, logRatios []float64) {
	isHeld := slices.Repeat([]bool{true}, len(values))
	for _, i := range sweep.Moved {
		isHeld[i] = false
	}
	was, z := slices.Clone(c.z), slices.Clone(proposal)
	before := c.Complete(was, slices.Clone(values), isHeld)
	after := c.Complete(z, slices.Clone(values), isHeld)
	for i, group := range sweep.GroupOfParameter {
		if !isHeld[i] || z[i] == was[i] && after[i] == before[i] {
			continue
		}
		logRatios[group] += after[i] - before[i]
		if finite(z[i]) {
			proposal[i] = float64(float32(z[i]))
		}
	}
}
