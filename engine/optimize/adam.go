// Package optimize minimises losses, for point estimates and to train flows.
package optimize

import (
	"math"
	"slices"
)

// Adam is AdamW with a learning rate that falls to zero along half a cosine.
type Adam struct {
	Steps       int
	Rate, Decay float64
}

// Minimise returns where the steps end. gradient overwrites grad with an estimate at theta.
func (a Adam) Minimise(start []float32, gradient func(theta, grad []float32) error) ([]float32, error) {
	theta, grad := slices.Clone(start), make([]float32, len(start))
	var moments Moments
	for range a.Steps {
		if err := gradient(theta, grad); err != nil {
			return nil, err
		}
		a.Step(theta, grad, &moments)
	}
	return theta, nil
}

// Moments are what Adam carries from step to step. The zero value comes before the first.
type Moments struct {
	Steps         int
	First, Second []float32
}

// Step moves theta.
func (a Adam) Step(theta, grad []float32, m *Moments) {
	const beta1, beta2 = 0.9, 0.999
	if m.Steps++; m.First == nil {
		m.First, m.Second = make([]float32, len(theta)), make([]float32, len(theta))
	}
	step, first, second := float64(m.Steps), m.First[:len(grad)], m.Second[:len(grad)]
	rate := a.Rate * (1 + math.Cos(math.Pi*(step-1)/float64(a.Steps))) / 2
	unbiased, shrink := float32(rate*math.Sqrt(1-math.Pow(beta2, step))/(1-math.Pow(beta1, step))), float32(1-rate*a.Decay)
	for i, g := range grad {
		// The tiny terms keep an idle weight's moments clear of slow subnormal numbers.
		first[i], second[i] = beta1*first[i]+(1-beta1)*g+1e-30, beta2*second[i]+(1-beta2)*g*g+1e-30
		theta[i] = shrink*theta[i] - unbiased*first[i]/(float32(math.Sqrt(float64(second[i])))+1e-8)
	}
}
