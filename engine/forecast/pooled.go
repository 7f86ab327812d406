package forecast

import (
	"context"

	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/smc"
)

// Pooled is a forecaster whose parameters say how to combine some experts, which it fits to the data as it goes. What
// they have learned is its Fit, which a job keeps beside the particles. The Fit gives the loss, so it needs no other.
type Pooled interface {
	// Advance takes a fit, which is nil at first, through the steps [from, to). It forgets those before since.
	Advance(ctx context.Context, pool *parallel.Pool, before Fit, since, from, to int) (Fit, error)
	// DecodeFit is the inverse of Fit.Encode.
	DecodeFit(data []byte) (Fit, error)
	// Gamma is the automatic weight of the loss.
	Gamma() float64
	// Experts names them.
	Experts() []string
	// Errors returns each expert's own loss on a fit's examples, over the first one's. It is NaN for one with none.
	Errors(fit Fit) []float64
	// Weights returns each expert's weight under each of some particles, for a target at a lead from 1.
	Weights(fit Fit, thetas [][]float32, target, ahead int) [][]float64
}

// Fit is what a Pooled forecaster has learned from the steps so far. It never changes.
type Fit interface {
	// Examples are forecasts that the experts made without their outcomes, oldest first. The last Advance has forgotten
	// those before the first number, and added those from the second up to the third.
	Examples() (forgotten, known, all int)
	// Loss is the loss of those examples. It has a gradient.
	Loss() smc.Loss
	Encode() ([]byte, error)
}
