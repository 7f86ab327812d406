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

// Hierarchy is what an Evolution needs to move many coordinates at once, by HMC (Neal 2011).
//
// Standard normal coordinates make a hierarchical model non-centred, so there is no funnel where the data says little
// of each group. Where it says much they make another, and the steps of HMC grow short. Each trajectory is then
// followed by moves of the shared coordinates that haul the groups along.
type Hierarchy struct {
	// Gradient returns the loss, and overwrites grad with its gradient. It is called concurrently.
	Gradient func(z, grad []float64) float64
	// Shared are the coordinates that any other may be correlated with. They should be a few dozen at most.
	Shared []int
}

// glider is the mover of an Evolution that has a Hierarchy.
type glider struct {
	Evolution
	// step is that of a leapfrog, and haulStep that of the shared coordinates, both in units of the cloud.
	step, haulStep float64

	// These are a stage's. A chain takes the shape of the half of the cloud that it did not come from, or else its
	// own place would steer it, and bias the evidence.
	halves      [2]arrowhead
	temperature float64
}

// duration is that of a trajectory: about a quarter of the period that a normal cloud would have.
const duration = 1.6

func newGlider(e Evolution) *glider {
	return &glider{Evolution: e, step: math.Pow(float64(e.Dimensions), -0.25), haulStep: 1}
}

func (g *glider) move(
	ctx context.Context, ancestors []point, cloud [][]float64, temperature float64, key random.Key,
) ([]point, error) {
	const mostTrials, trialChains, trialLength, leeway = 12, 6, 3, 0.2
	for i := range g.halves {
		g.halves[1-i] = newArrowhead(cloud[i*len(cloud)/2:(i+1)*len(cloud)/2], g.Hierarchy.Shared)
	}
	shrinkTogether(g.halves[0], g.halves[1])
	g.temperature = temperature
	// A stage with a wrong step would leave little but the ancestors, so the step is tried first.
	var some []point
	for i := range trialChains {
		some = append(some, ancestors[i*len(ancestors)/trialChains])
	}
	for trial := range mostTrials {
		_, acceptance, err := g.run(ctx, some, trialLength, 1, key.At(-3-trial))
		if err != nil {
			return nil, err
		}
		if acceptance > WantedAcceptance-leeway {
			break
		}
	}
	points, _, err := g.run(ctx, ancestors, g.ChainLength, g.Thin, key)
	return points, err
}

// isCramped is true where the steps are far shorter than a normal target of as many dimensions would need.
func (g *glider) isCramped() bool {
	shared := len(g.Hierarchy.Shared)
	return shared > 0 && shared < g.Dimensions && g.step < 0.3*math.Pow(float64(g.Dimensions), -0.25)
}

// run returns the chains' states and the trajectories' mean chance of acceptance, and then tunes the steps.
func (g *glider) run(
	ctx context.Context, ancestors []point, length, thin int, key random.Key,
) ([]point, float64, error) {
	const wantedOfHauls = 0.35
	kept := make([][]point, len(ancestors))
	glides, hauls := make([]float64, len(ancestors)), make([]float64, len(ancestors))
	err := g.Pool.InTurns(ctx, len(ancestors), func(turn *parallel.Turn, i int) error {
		c := flight{g, g.halves[2*i/len(ancestors)], ancestors[i], rand.New(new(key.At(i).Stream()))}
		kept[i] = []point{c.at}
		for step := 1; len(kept[i]) < length; step++ {
			if err := turn.Pass(ctx); err != nil {
				return err
			}
			glides[i] += c.glide()
			if g.isCramped() {
				hauls[i] += c.haul()
			}
			if step%thin == 0 {
				kept[i] = append(kept[i], c.at)
			}
		}
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	moves := float64(len(ancestors) * (length - 1) * thin)
	if g.isCramped() {
		g.haulStep = min(g.haulStep*math.Exp(3*(floats.Sum(hauls)/moves-wantedOfHauls)), 2)
	}
	acceptance := floats.Sum(glides) / moves
	g.step = min(g.step*math.Exp(1.5*(acceptance-WantedAcceptance)), 1)
	return slices.Concat(kept...), acceptance, nil
}

// flight is one of a glider's chains.
type flight struct {
	*glider
	shape  arrowhead
	at     point
	source *rand.Rand
}

// accept moves to a proposal with the chance that it returns. The gain is what the log ratio has besides the energies.
func (c *flight) accept(proposal point, gain float64) (chance float64, hasMoved bool) {
	logRatio := c.at.energy(c.temperature) - proposal.energy(c.temperature) + gain
	if !finite(logRatio) {
		return 0, false
	}
	chance = min(1, math.Exp(logRatio))
	hasMoved = c.source.Float64() < chance
	if hasMoved {
		c.at = proposal
	}
	return chance, hasMoved
}

// force overwrites grad with the gradient of the energy, and returns the loss.
func (c *flight) force(z, grad []float64) float64 {
	loss := c.Hierarchy.Gradient(z, grad)
	floats.AddScaledTo(grad, z, c.temperature, grad)
	return loss
}

// glide follows one trajectory, and returns its chance of acceptance.
func (c *flight) glide() float64 {
	const mostLeapfrogs = 32
	z, grad, momentum := slices.Clone(c.at.z), make([]float64, c.Dimensions), make([]float64, c.Dimensions)
	for k := range momentum {
		momentum[k] = c.source.NormFloat64()
	}
	kinetic := floats.Dot(momentum, momentum) / 2
	step := c.step * (0.4 + c.source.Float64()) // Some steps are short enough for the narrowest places.
	leapfrogs := min(int(math.Ceil(duration/c.step)), mostLeapfrogs)
	var loss float64
	for i := 0; i <= leapfrogs; i++ {
		loss = c.force(z, grad)
		if !finite(loss) {
			return 0
		}
		if i == 0 || i == leapfrogs {
			c.shape.kick(momentum, -step/2, grad)
		} else {
			c.shape.kick(momentum, -step, grad)
		}
		if i < leapfrogs {
			c.shape.drift(z, step, momentum)
		}
	}
	chance, _ := c.accept(point{z, loss}, kinetic-floats.Dot(momentum, momentum)/2)
	return chance
}
