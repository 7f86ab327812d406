package smc

import "math"

// conditional is a normal approximation to the other coordinates, given the shared ones, at which it has no spread.
type conditional struct{ centre, spread []float64 }

// conditionalAt takes a few steps of Newton's method from the cloud's mean, so it depends on z's shared coordinates
// alone. All others are nudged at once to find their curvatures, which is exact where the groups are independent.
func (c hierarchicalChain) conditionalAt(z []float64) conditional {
	const iterations, nudge, leastCurvature, longestStep = 3, 1e-5, 0.5, 3
	here, nudged := newHMCState(c.shape.mean), newHMCState(c.shape.mean)
	centre := here.z
	for _, k := range c.shape.shared {
		centre[k] = z[k]
	}
	spread := make([]float64, len(z))
	for range iterations {
		for k, v := range centre {
			nudged.z[k] = v
			if !c.shape.isShared(k) {
				nudged.z[k] += nudge
			}
		}
		c.evaluate(here)
		c.evaluate(nudged)
		if !finite(here.loss + nudged.loss) {
			return conditional{}
		}
		for k := range centre {
			if !c.shape.isShared(k) {
				curvature := max((nudged.grad[k]-here.grad[k])/nudge, leastCurvature)
				centre[k] -= min(max(here.grad[k]/curvature, -longestStep), longestStep)
				spread[k] = 1 / math.Sqrt(curvature)
			}
		}
	}
	return conditional{centre, spread}
}

// moveHyperparameters makes some random-walk moves of the shared coordinates, in which each other coordinate keeps
// its standardised place in its conditional. If the conditionals were exact, this would be a walk on the marginal
// posterior. It returns the mean chance of acceptance.
func (c hierarchicalChain) moveHyperparameters(step float64) (acceptance float64) {
	const moves = 3
	from := c.conditionalAt(c.current.z)
	direction := make([]float64, len(c.current.z))
	for i := 0; i < moves && from.centre != nil; i++ {
		for _, k := range c.shape.shared {
			direction[k] = c.source.NormFloat64()
		}
		z := c.proposal.z
		copy(z, c.current.z)
		c.shape.drift(z, step, direction)
		to := c.conditionalAt(z)
		if to.centre == nil {
			continue
		}
		var logJacobian float64
		for k, v := range c.current.z {
			if !c.shape.isShared(k) {
				stretch := to.spread[k] / from.spread[k]
				z[k] = to.centre[k] + stretch*(v-from.centre[k])
				logJacobian += math.Log(stretch)
			}
		}
		c.evaluate(c.proposal)
		chance, hasMoved := c.accept(c.current.energy - c.proposal.energy + logJacobian)
		acceptance += chance / moves
		if hasMoved {
			from = to
		}
	}
	return acceptance
}
