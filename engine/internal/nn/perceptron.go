package nn

import (
	"math"

	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// Perceptron has two hidden layers with SiLU, and a linear output.
type Perceptron [3]Dense

// NewPerceptron adds a perceptron to a layout. The last layer's weights have lastSD times the usual scale.
func NewPerceptron(l *Layout, name string, inputs, hidden, outputs int, lastSD float64) Perceptron {
	return Perceptron{
		NewDense(l, name+".1", Count(inputs), Count(hidden), FanInSD(inputs), BiasSD),
		NewDense(l, name+".2", Count(hidden), Count(hidden), FanInSD(hidden), BiasSD/3),
		NewDense(l, name+".3", Count(hidden), Count(outputs), lastSD*FanInSD(hidden), 0),
	}
}

// Dropout silences hidden units at random. The zero value silences none.
type Dropout struct {
	Rate   float64
	Stream *random.Stream
}

// mask draws the gaps between silenced units, since those are few.
func (d Dropout) mask(s *Scratch, n int) []float32 {
	mask, perUnit := s.Vector(n), math.Log1p(-d.Rate)
	for i := range mask {
		mask[i] = float32(1 / (1 - d.Rate))
	}
	for at := -1.0; ; mask[int(at)] = 0 {
		at += 1 + math.Floor(math.Log(1-d.Stream.Float64())/perUnit)
		if at >= float64(n) {
			return mask
		}
	}
}

// PerceptronPass is what Backward needs of a forward pass.
type PerceptronPass struct {
	inputs [3]simd.Matrix
	sums   [2]simd.Matrix
	masks  [2][]float32
}

// Forward returns the outputs, one row for each row of x.
func (p *Perceptron) Forward(
	s *Scratch, theta []float32, x simd.Matrix, dropout Dropout, pass *PerceptronPass,
) simd.Matrix {
	for i := range pass.sums {
		pass.inputs[i] = x
		pass.sums[i] = p[i].Forward(s, theta, x)
		pass.masks[i] = nil
		x = s.Matrix(x.Rows, p[i].Cols)
		simd.SiLU(x.Data, pass.sums[i].Data)
		if dropout.Rate > 0 {
			pass.masks[i] = dropout.mask(s, len(x.Data))
			simd.Mul(x.Data, x.Data, pass.masks[i])
		}
	}
	pass.inputs[2] = x
	return p[2].Forward(s, theta, x)
}

// Backward adds the weights' gradient to grad, unless that is nil, and returns the gradient of x.
func (p *Perceptron) Backward(s *Scratch, theta, grad []float32, pass *PerceptronPass, dy simd.Matrix) simd.Matrix {
	for i := len(p) - 1; i >= 0; i-- {
		if grad != nil {
			p[i].Backward(grad, pass.inputs[i], dy)
		}
		dx := s.Zeros(dy.Rows, p[i].Rows)
		p[i].AddInputGradient(s, dx, dy, theta)
		if i > 0 {
			if pass.masks[i-1] != nil {
				simd.Mul(dx.Data, dx.Data, pass.masks[i-1])
			}
			simd.SiLUBackward(dx.Data, dx.Data, pass.sums[i-1].Data)
		}
		dy = dx
	}
	return dy
}
