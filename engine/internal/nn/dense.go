package nn

import (
	"math"

	"github.com/prequel/prequel/engine/internal/simd"
)

// BiasSD is the usual prior scale of a bias.
const BiasSD = 0.3

// FanInSD is the usual prior scale of the weights of a layer with that many inputs.
func FanInSD(inputs int) float64 { return 1 / math.Sqrt(float64(max(inputs, 1))) }

// AddProduct adds x*W to y.
func (w Weights) AddProduct(y, x simd.Matrix, theta []float32) { simd.AddProduct(y, x, w.In(theta)) }

// Backward adds to grad the gradient of W, given the gradient dy of y = x*W.
func (w Weights) Backward(grad []float32, x, dy simd.Matrix) {
	simd.AddTransposedProduct(w.In(grad), x, dy)
}

// AddInputGradient adds to dx the gradient of x, given the gradient dy of y = x*W.
func (w Weights) AddInputGradient(s *Scratch, dx, dy simd.Matrix, theta []float32) {
	simd.AddProduct(dx, dy, s.Transposed(w.In(theta)))
}

// Dense is the layer y = x*W + bias, with one row of x for each input.
type Dense struct {
	Weights
	Bias Weights
}

// NewDense adds a dense layer to a layout.
func NewDense(l *Layout, name string, inputs, outputs Axis, weightSD, biasSD float64) Dense {
	return Dense{
		Weights: l.Add(name+".weight", weightSD, Axes{inputs}, Axes{outputs}),
		Bias:    l.Add(name+".bias", biasSD, nil, Axes{outputs}),
	}
}

// Forward returns y.
func (d Dense) Forward(s *Scratch, theta []float32, x simd.Matrix) simd.Matrix {
	y := s.Matrix(x.Rows, d.Cols)
	simd.Affine(y, x, d.In(theta), d.Bias.In(theta).Data)
	return y
}

// Backward adds to grad the gradients of the weights and the bias, given the gradient dy of y.
func (d Dense) Backward(grad []float32, x, dy simd.Matrix) {
	d.Weights.Backward(grad, x, dy)
	simd.AddRows(d.Bias.In(grad).Data, dy)
}
