// Package optimize minimises losses, for point estimates and to train flows.
package optimize

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/simd"
)

// Adam is AdamW (Loshchilov and Hutter 2019), with a learning rate that falls to zero along half a cosine.
type Adam struct {
	Steps       int
	Rate, Decay float64
}

// Minimise returns where the steps end. gradient overwrites grad with an estimate at theta.
func (a Adam) Minimise(start []float32, gradient func(theta, grad []float32) error) ([]float32, error) {
	theta := slices.Clone(start)
	grad := make([]float32, len(start))
	var moments Moments
	for range a.Steps {
		if err := gradient(theta, grad); err != nil {
			return nil, err
		}
		a.Step(theta, grad, &moments)
	}
	return theta, nil
}

// Moments are what Adam carries from step to step. The zero value comes before the first step.
type Moments struct {
	Steps         int
	First, Second []float32
}

// Step moves theta.
func (a Adam) Step(theta, grad []float32, m *Moments) {
	m.Steps++
	if m.First == nil {
		m.First = make([]float32, len(theta))
		m.Second = make([]float32, len(theta))
	}
	step := float64(m.Steps)
	rate := a.Rate * (1 + math.Cos(math.Pi*(step-1)/float64(a.Steps))) / 2
	unbiased := rate * math.Sqrt(1-math.Pow(simd.AdamSecond, step)) / (1 - math.Pow(simd.AdamFirst, step))
	simd.Adam(theta, m.First, m.Second, grad, float32(unbiased), float32(1-rate*a.Decay))
}

// Clip bounds a gradient's length by 1, so that one wild batch cannot undo much. It reports whether the length was
// finite.
func Clip(grad []float32) bool {
	var square float64
	for _, g := range grad {
		square += float64(g) * float64(g)
	}
	if square > 1 {
		simd.Scale(grad, grad, float32(1/math.Sqrt(square)))
	}
	return square < math.Inf(1)
}
