package score

import (
	"math"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// Patched is the energy score of a field, summed over square patches that overlap by half (Pacchiardi et al. 2024).
// It sees local structure, which the distance between whole fields hardly does. It is scaled to about the size of
// Energy.
func Patched(height, width, side int) Rule {
	var patches [][]int
	var roots float64
	for _, top := range patchStarts(height, side) {
		for _, left := range patchStarts(width, side) {
			var cells []int
			for y := top; y < min(top+side, height); y++ {
				for x := left; x < min(left+side, width); x++ {
					cells = append(cells, y*width+x)
				}
			}
			patches = append(patches, cells)
			roots += math.Sqrt(float64(len(cells)))
		}
	}
	scale := float32(math.Sqrt(float64(height*width)) / roots)
	zeros := make([]float32, height*width)
	return func(_ *nn.Scratch, draws, observed simd.Matrix, weights, grad []float32) (total float64) {
		toErrors(draws, observed)
		clear(grad)
		m := draws.Rows / observed.Rows
		dDraws := simd.Matrix{Cols: draws.Cols, Data: grad}
		// add scores the distances between two rows of draws; row -1 is the observation.
		add := func(a, b int, factor float32) {
			x, y := draws.Row(a), zeros
			if b >= 0 {
				y = draws.Row(b)
			}
			for _, cells := range patches {
				var square float32
				for _, k := range cells {
					square += (x[k] - y[k]) * (x[k] - y[k])
				}
				length := float32(math.Sqrt(float64(square)))
				total += float64(factor * length)
				if grad == nil {
					continue
				}
				pull := factor / (length + tiny)
				for _, k := range cells {
					dDraws.Row(a)[k] += pull * (x[k] - y[k])
					if b >= 0 {
						dDraws.Row(b)[k] -= pull * (x[k] - y[k])
					}
				}
			}
		}
		for r, weight := range weights {
			for i := range m {
				add(i*observed.Rows+r, -1, 2*scale*weight/float32(m))
				for j := range i {
					add(i*observed.Rows+r, j*observed.Rows+r, -2*scale*weight/float32(m*(m-1)))
				}
			}
		}
		return total
	}
}

// patchStarts ends with a patch that touches the far edge.
func patchStarts(length, side int) (starts []int) {
	for start := 0; start < length-side; start += max(1, side/2) {
		starts = append(starts, start)
	}
	return append(starts, max(0, length-side))
}

// Textured adds to a field's rule the energy score of the differences between neighbouring cells.
// Without it speckled draws score nearly as well as smooth ones.
func Textured(rule Rule, width int, weight float32) Rule {
	return func(s *nn.Scratch, draws, observed simd.Matrix, weights, grad []float32) float64 {
		total := rule(s, draws, observed, weights, grad)
		n := len(draws.Data)
		cells := draws.Cols
		gaps := s.Matrix(draws.Rows, cells)
		wanted := s.Matrix(observed.Rows, cells)
		dGaps := s.Vector(n)
		for axis, stride := range [2]int{1, width} {
			clear(gaps.Data)
			simd.Sub(gaps.Data[:n-stride], draws.Data[stride:], draws.Data) // The rule has left the errors there.
			simd.Scale(gaps.Data, gaps.Data, weight)
			for row := range observed.Rows {
				y, zeros := observed.Row(row), wanted.Row(row)
				simd.Sub(zeros[:cells-stride], y[stride:], y)
				simd.Scale(zeros, zeros, 0) // NaN stays.
				for k := range [2]int{cells / width, width}[axis] {
					// It has no neighbour that way.
					zeros[[2]int{k*width + width - 1, cells - width + k}[axis]] = float32(math.NaN())
				}
			}
			if grad == nil {
				total += Energy(s, gaps, wanted, weights, nil)
				continue
			}
			total += Energy(s, gaps, wanted, weights, dGaps)
			simd.AddScaled(grad[stride:], grad[stride:], dGaps, weight)
			simd.AddScaled(grad, grad, dGaps, -weight)
		}
		return total
	}
}

// Weighted has each component count in a rule's squared distances by a weight, such as its cell's area.
func Weighted(rule Rule, weights []float64) Rule {
	roots := make([]float32, len(weights))
	for k, weight := range weights {
		roots[k] = float32(math.Sqrt(weight))
	}
	scaleRows := func(to, from []float32) {
		for start := 0; start < len(from); start += len(roots) {
			simd.Mul(to[start:][:len(roots)], from[start:], roots)
		}
	}
	return func(s *nn.Scratch, draws, observed simd.Matrix, rowWeights, grad []float32) float64 {
		scaled := s.Matrix(observed.Rows, observed.Cols)
		scaleRows(scaled.Data, observed.Data)
		scaleRows(draws.Data, draws.Data)
		total := rule(s, draws, scaled, rowWeights, grad)
		scaleRows(grad, grad)
		return total
	}
}
