package smc

import (
	"math"
	"slices"
)

// conditional is a normal approximation to the other coordinates, given the shared ones, at which it has no spread.
type conditional struct{ centre, spread []float64 }

// conditionalAt takes a few steps of Newton's method from the cloud's mean, so it depends on z's shared coordinates
// alone. All others are nudged at once to find their curvatures, which is exact where the groups are independent.
func (c *flight) conditionalAt(z []float64) conditional {
	const iterations, nudge, leastCurvature, longestStep = 3, 1e-5, 0.5, 3
	centre := slices.Clone(c.shape.mean)
	for _, k := range c.shape.shared {
		centre[k] = z[k]
	}
	spread, nudged := make([]float64, len(z)), make([]float64, len(z))
	grad, further := make([]float64, len(z)), make([]float64, len(z))
	for range iterations {
		for k, v := range centre {
			nudged[k] = v
			if !c.shape.isShared(k) {
				nudged[k] += nudge
			}
		}
		if !finite(c.force(centre, grad) + c.force(nudged, further)) {
			return conditional{}
		}
		for k := range centre {
			if !c.shape.isShared(k) {
				curvature := max((further[k]-grad[k])/nudge, leastCurvature)
				centre[k] -= min(max(grad[k]/curvature, -longestStep), longestStep)
				spread[k] = 1 / math.Sqrt(curvature)
			}
		}
	}
	return conditional{centre, spread}
}

// haul makes some random-walk moves of the shared coordinates, in which each other keeps its standardised place in its
// conditional. If those were exact, it would be a walk on the marginal posterior.
// It returns the mean chance of acceptance.
func (c *flight) haul() (acceptance float64) {
	const moves = 3
	from := c.conditionalAt(c.at.z)
	for i := 0; i < moves && from.centre != nil; i++ {
		z, direction := slices.Clone(c.at.z), make([]float64, c.Dimensions)
		for _, k := range c.shape.shared {
			direction[k] = c.source.NormFloat64()
		}
		c.shape.drift(z, c.haulStep, direction)
		to := c.conditionalAt(z)
		if to.centre == nil {
			continue
		}
		var logJacobian float64
		for k, v := range c.at.z {
			if !c.shape.isShared(k) {
				stretch := to.spread[k] / from.spread[k]
				z[k] = to.centre[k] + stretch*(v-from.centre[k])
				logJacobian += math.Log(stretch)
			}
		}
		chance, hasMoved := c.accept(point{z, c.Loss(z)}, logJacobian)
		acceptance += chance / moves
		if hasMoved {
			from = to
		}
	}
	return acceptance
}
