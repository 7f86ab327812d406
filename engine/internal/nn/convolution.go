package nn

import "github.com/prequel/prequel/engine/internal/simd"

// Convolution is a 3 by 3 layer, with zeros beyond the edges. Its weights' rows run over the
// kernel's rows, its columns and the input channels.
type Convolution struct {
	Weights
	Bias Weights
	// Wraps makes each row's last pixel the neighbour of its first.
	Wraps bool
}

// NewConvolution adds a convolution to a layout.
func NewConvolution(l *Layout, name string, inputs, outputs int, gain, biasSD float64) Convolution {
	return Convolution{
		Weights: l.Add(name+".weight", gain*FanInSD(9*inputs), Axes{Count(3), Count(3), Count(inputs)},
			Axes{Count(outputs)}),
		Bias: l.Add(name+".bias", biasSD, nil, Axes{Count(outputs)}),
	}
}

// correlate adds the correlation of x with a kernel to y. The three pixels under a row of the kernel are next to each
// other in memory, so each such row takes one matrix product, with nothing copied.
func (c Convolution) correlate(s *Scratch, y, x Images, kernel simd.Matrix) {
	for row := range 3 {
		simd.AddStridedProduct(y.Matrix, x.neighbours(row), x.Cols, kernel.Slice(3*row*x.Cols, 3*(row+1)*x.Cols))
	}
	c.acrossTheSeam(s, x, func(tap, column int, neighbours simd.Matrix) {
		sums := s.Zeros(neighbours.Rows, y.Cols)
		simd.AddProduct(sums, neighbours, kernel.Slice(tap*x.Cols, (tap+1)*x.Cols))
		for line := range sums.Rows {
			pixel := y.Row(line*(y.Width+1) + column)
			simd.Add(pixel, pixel, sums.Row(line))
		}
	})
	y.ClearEdges()
}

// acrossTheSeam visits each tap of the kernel that reaches round from the first or the last column, with the pixel of
// x that it meets in every line. It does nothing unless the layer wraps.
func (c Convolution) acrossTheSeam(s *Scratch, x Images, visit func(tap, column int, neighbours simd.Matrix)) {
	if !c.Wraps {
		return
	}
	for side, column := range [2]int{0, x.Width - 1} {
		opposite := x.column(s, x.Width-1-column)
		for row := range 3 {
			visit(3*row+2*side, column, opposite.Slice(row, opposite.Rows-2+row))
		}
	}
}

// Forward returns the layer's output.
func (c Convolution) Forward(s *Scratch, theta []float32, x Images) Images {
	y := s.Images(x.Count, x.Height, x.Width, c.Cols)
	for done := copy(y.Data, c.Bias.In(theta).Data); done < len(y.Data); {
		done += copy(y.Data[done:], y.Data[:done])
	}
	c.correlate(s, y, x, c.In(theta))
	return y
}

// Backward adds to grad the gradients of the weights and the bias, given the gradient of the output, whose edges must
// be clear.
func (c Convolution) Backward(s *Scratch, grad []float32, x, dy Images) {
	const pixelsAtOnce = 256 // which stay in the fastest cache
	for from := 0; from < dy.Rows; from += pixelsAtOnce {
		part := dy.Slice(from, min(from+pixelsAtOnce, dy.Rows))
		for row := range 3 {
			simd.AddStridedTransposedProduct(c.In(grad).Slice(3*row*x.Cols, 3*(row+1)*x.Cols),
				x.neighbours(row)[from*x.Cols:], x.Cols, part)
		}
	}
	c.acrossTheSeam(s, x, func(tap, column int, neighbours simd.Matrix) {
		dSums := dy.column(s, column).Slice(1, 1+neighbours.Rows)
		simd.AddTransposedProduct(c.In(grad).Slice(tap*x.Cols, (tap+1)*x.Cols), neighbours, dSums)
	})
	simd.AddRows(c.Bias.In(grad).Data, dy.Matrix)
}

// InputGradient returns the gradient of the input, given the gradient of the output.
func (c Convolution) InputGradient(s *Scratch, theta []float32, dy Images) Images {
	inputs := c.Rows / 9
	dx := s.Blank(dy.Count, dy.Height, dy.Width, inputs)
	mirrored := s.Matrix(9*c.Cols, inputs)
	for tap := range 9 {
		simd.Transpose(mirrored.Slice((8-tap)*c.Cols, (9-tap)*c.Cols), c.In(theta).Slice(tap*inputs, (tap+1)*inputs))
	}
	c.correlate(s, dx, dy, mirrored)
	return dx
}
