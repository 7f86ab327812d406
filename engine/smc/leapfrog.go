package smc

import (
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/parallel"
)

// WantedAcceptance is the mean chance of acceptance that HMC tunes its step to.
const WantedAcceptance = 0.8

// firstLeapfrogStep is the step that suits a normal target.
func firstLeapfrogStep(dimensions int) float64 { return math.Pow(float64(dimensions), -0.25) }

func nextLeapfrogStep(step, acceptance float64) float64 {
	return step * math.Exp(1.5*(acceptance-WantedAcceptance))
}

// massRoot is a matrix L whose L*Lᵀ is the inverse mass. Momenta are in the coordinates that L whitens.
type massRoot[F float] interface {
	// drift adds step times L v to z.
	drift(z []F, step F, v []F)
	// kick adds step times Lᵀ grad to v.
	kick(v []F, step F, grad []F)
}

// momentumSource gives a chain its random numbers.
type momentumSource[F float] interface {
	Normals(dst []F)
	Float64() float64
}

// hmcState is a position with its loss, its energy and the gradient of that energy.
type hmcState[F float] struct {
	z, grad      []F
	loss, energy float64
}

// newHMCState returns a state at a copy of z, which has yet to be evaluated.
func newHMCState[F float](z []F) *hmcState[F] {
	return &hmcState[F]{z: slices.Clone(z), grad: make([]F, len(z))}
}

// trajectory says how far a proposal goes. Each proposal takes a uniform share of the step, from leastShare to
// leastShare + shareRange, so that no period of the target can trap it.
type trajectory struct {
	leapfrogs                    int
	step, leastShare, shareRange float64
}

// hmcChain is one chain of Metropolis-adjusted Hamiltonian Monte Carlo (Neal 2011), in either precision.
type hmcChain[F float] struct {
	// evaluate fills in the rest of a state from its position.
	evaluate func(*hmcState[F])
	root     massRoot[F]
	source   momentumSource[F]

	current, proposal *hmcState[F]
	momentum          []F
}

func newHMCChain[F float](
	start []F, evaluate func(*hmcState[F]), root massRoot[F], source momentumSource[F],
) *hmcChain[F] {
	c := &hmcChain[F]{evaluate, root, source, newHMCState(start), newHMCState(start), make([]F, len(start))}
	evaluate(c.current)
	return c
}

// run returns the length - 1 states that follow the start, with thin calls of move between each and the next.
// They have no gradients.
func (c *hmcChain[F]) run(
	ctx context.Context, turn *parallel.Turn, length, thin int, move func(),
) (kept []hmcState[F], err error) {
	for range length - 1 {
		for range thin {
			if err := turn.Pass(ctx); err != nil {
				return nil, err
			}
			move()
		}
		kept = append(kept, hmcState[F]{z: slices.Clone(c.current.z), loss: c.current.loss, energy: c.current.energy})
	}
	return kept, nil
}

// follow proposes the end of one trajectory, and returns its chance of acceptance.
func (c *hmcChain[F]) follow(t trajectory) float64 {
	c.source.Normals(c.momentum)
	before := c.current.energy + dot(c.momentum, c.momentum)/2
	step := F(t.step * (t.leastShare + t.shareRange*c.source.Float64()))
	p := c.proposal
	copy(p.z, c.current.z)
	copy(p.grad, c.current.grad)
	for range t.leapfrogs {
		c.root.kick(c.momentum, -step/2, p.grad)
		c.root.drift(p.z, step, c.momentum)
		c.evaluate(p)
		if !finite(p.energy) {
			break
		}
		c.root.kick(c.momentum, -step/2, p.grad)
	}
	after := p.energy + dot(c.momentum, c.momentum)/2
	chance, _ := c.accept(before - after)
	return chance
}

// accept moves to the proposal with the chance that it returns. A log ratio that is not finite gives no chance.
func (c *hmcChain[F]) accept(logRatio float64) (chance float64, hasMoved bool) {
	if finite(logRatio) {
		chance = min(1, math.Exp(logRatio))
	}
	hasMoved = c.source.Float64() < chance
	if hasMoved {
		c.current, c.proposal = c.proposal, c.current
	}
	return chance, hasMoved
}
