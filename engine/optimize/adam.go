// Package optimize finds a point estimate, for comparison with the posterior.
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
	const beta1, beta2 = 0.9, 0.999
	theta, grad := slices.Clone(start), make([]float32, len(start))
	first, second := make([]float32, len(start)), make([]float32, len(start))
	for step := 1.0; step <= float64(a.Steps); step++ {
		if err := gradient(theta, grad); err != nil {
			return nil, err
		}
		rate := a.Rate * (1 + math.Cos(math.Pi*(step-1)/float64(a.Steps))) / 2
		unbiased, shrink := float32(rate*math.Sqrt(1-math.Pow(beta2, step))/(1-math.Pow(beta1, step))), float32(1-rate*a.Decay)
		for i, g := range grad {
			first[i], second[i] = beta1*first[i]+(1-beta1)*g, beta2*second[i]+(1-beta2)*g*g
			theta[i] = shrink*theta[i] - unbiased*first[i]/(float32(math.Sqrt(float64(second[i])))+1e-8)
		}
	}
	return theta, nil
}
