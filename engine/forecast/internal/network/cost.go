package network

import "github.com/prequel/prequel/engine/forecast"

// Seconds of one core for each unit of work, fitted to the runs in docs/reference/limits.md.
const (
	productSeconds = 18e-12  // a multiplication and its addition
	floatSeconds   = 0.22e-9 // all else that a forward pass does to one float of its footprint
	exampleSeconds = 60e-9
	backwardFactor = 2.7 // a gradient against a forward pass
)

// ForwardSeconds is the time of one example's forward pass.
func (f *Forecaster) ForwardSeconds(draws int) float64 {
	products := float64(f.network.Products(draws))
	floats := float64(f.network.Footprint(draws))
	return exampleSeconds + productSeconds*products + floatSeconds*floats
}

// Cost implements forecast.Forecaster.
func (f *Forecaster) Cost() forecast.Cost {
	encoder := f.Encoder.Cost()
	forward := f.ForwardSeconds(f.runners[0].Draws)
	cost := forecast.Cost{
		Loss: forward, Features: encoder.Prepare, HeldBytes: encoder.Bytes,
		Origin: func(members, draws int) float64 {
			return 2*encoder.Example + float64(members)*f.ForwardSeconds(max(1, draws/members))
		},
		ScratchBytes: func(draws int) float64 { return 4 * float64(f.network.Footprint(draws)) },
	}
	examples := f.task.Observations()
	if f.keepsExamples(examples) {
		cost.HeldBytes += float64(examples * f.Shape().cachedBytes())
		cost.Features += float64(examples) * encoder.Example
	} else {
		cost.Loss += encoder.Example
	}
	return cost
}

// GradientSeconds implements forecast.Differentiable. It adds a backward pass to the loss.
func (f *Forecaster) GradientSeconds() float64 {
	return f.Cost().Loss + (backwardFactor-1)*f.ForwardSeconds(f.runners[0].Draws)
}
