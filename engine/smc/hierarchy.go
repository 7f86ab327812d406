package smc

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// Hierarchy is what a StaticSampler needs to move many coordinates at once, by HMC (Neal 2011).
//
// Standard normal coordinates make a hierarchical model non-centred, so there is no funnel where the data says little
// of each group. Where it says much they make another, and the steps of HMC grow short. Each trajectory is then
// followed by moves of the shared coordinates, the hyperparameters, which take the groups with them.
type Hierarchy struct {
	// Gradient returns the loss, and overwrites grad with its gradient. It is called concurrently.
	Gradient func(z, grad []float64) float64
	// Shared are the coordinates that any other may be correlated with. They should be a few dozen at most.
	Shared []int
}

// hierarchicalHMC is the mover of a StaticSampler that has a Hierarchy.
type hierarchicalHMC struct {
	StaticSampler
	// step is the length of a leapfrog, and hyperStep the length of a move of hyperparameters, in units of the cloud.
	step, hyperStep float64

	// These fields belong to one stage. A chain takes the shape of the half of the cloud that it did not come from,
	// or else its own place would steer it, and bias the evidence.
	halves      [2]arrowhead
	temperature float64
}

func newHierarchicalHMC(s StaticSampler) *hierarchicalHMC {
	return &hierarchicalHMC{StaticSampler: s, step: firstLeapfrogStep(s.Dimensions), hyperStep: 1}
}

func (h *hierarchicalHMC) move(
	ctx context.Context, ancestors []point, cloud [][]float64, temperature float64, key random.Key,
) ([]point, error) {
	const mostTrials, trialChains, trialLength, leeway = 12, 6, 3, 0.2
	for i := range h.halves {
		h.halves[1-i] = newArrowhead(cloud[i*len(cloud)/2:(i+1)*len(cloud)/2], h.Hierarchy.Shared)
	}
	shrinkTogether(h.halves[0], h.halves[1])
	h.temperature = temperature
	// A stage with a wrong step would leave little but the ancestors, so the step is tried first.
	var some []point
	for i := range trialChains {
		some = append(some, ancestors[i*len(ancestors)/trialChains])
	}
	for trial := range mostTrials {
		_, acceptance, err := h.run(ctx, some, trialLength, 1, key.At(-3-trial))
		if err != nil {
			return nil, err
		}
		if acceptance > WantedAcceptance-leeway {
			break
		}
	}
	points, _, err := h.run(ctx, ancestors, h.ChainLength, h.Thin, key)
	return points, err
}

// isCramped is true where the steps are far shorter than a normal target of as many dimensions would need.
func (h *hierarchicalHMC) isCramped() bool {
	shared := len(h.Hierarchy.Shared)
	return shared > 0 && shared < h.Dimensions && h.step < 0.3*firstLeapfrogStep(h.Dimensions)
}

// run returns the chains' states and the trajectories' mean chance of acceptance, and then tunes the steps.
func (h *hierarchicalHMC) run(
	ctx context.Context, ancestors []point, length, thin int, key random.Key,
) ([]point, float64, error) {
	const wantedHyperAcceptance = 0.35
	path := h.trajectory()
	isCramped := h.isCramped()
	kept := make([][]point, len(ancestors))
	chances, hyperChances := make([]float64, len(ancestors)), make([]float64, len(ancestors))
	err := h.Pool.InTurns(ctx, len(ancestors), func(turn *parallel.Turn, i int) error {
		chain := h.newChain(ancestors[i].z, h.halves[2*i/len(ancestors)], key.At(i))
		states, err := chain.run(ctx, turn, length, thin, func() {
			chances[i] += chain.follow(path)
			if isCramped {
				hyperChances[i] += chain.moveHyperparameters(h.hyperStep)
			}
		})
		kept[i] = []point{ancestors[i]}
		for _, s := range states {
			kept[i] = append(kept[i], point{s.z, s.loss})
		}
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	moves := float64(len(ancestors) * (length - 1) * thin)
	if isCramped {
		h.hyperStep = min(h.hyperStep*math.Exp(3*(floats.Sum(hyperChances)/moves-wantedHyperAcceptance)), 2)
	}
	acceptance := floats.Sum(chances) / moves
	h.step = min(nextLeapfrogStep(h.step, acceptance), 1)
	return slices.Concat(kept...), acceptance, nil
}

// trajectory lasts about a quarter of the period that a normal cloud would have. Some of its steps are short enough
// for the narrowest places.
func (h *hierarchicalHMC) trajectory() trajectory {
	const duration, mostLeapfrogs = 1.6, 32
	leapfrogs := min(int(math.Ceil(duration/h.step)), mostLeapfrogs)
	return trajectory{leapfrogs: leapfrogs, step: h.step, leastShare: 0.4, shareRange: 1}
}

// hierarchicalChain is a chain of HMC that can also move its hyperparameters.
type hierarchicalChain struct {
	*hmcChain[float64]
	shape  arrowhead
	source *rand.Rand
}

func (h *hierarchicalHMC) newChain(start []float64, shape arrowhead, key random.Key) hierarchicalChain {
	evaluate := func(s *hmcState[float64]) {
		s.loss = h.Hierarchy.Gradient(s.z, s.grad)
		s.energy = h.temperature*s.loss + floats.Dot(s.z, s.z)/2
		floats.AddScaledTo(s.grad, s.z, h.temperature, s.grad)
	}
	source := rand.New(new(key.Stream()))
	return hierarchicalChain{newHMCChain(start, evaluate, shape, doubleSource{source}), shape, source}
}

// doubleSource is a momentumSource in float64.
type doubleSource struct{ *rand.Rand }

func (s doubleSource) Normals(dst []float64) {
	for i := range dst {
		dst[i] = s.NormFloat64()
	}
}
