package nn

import (
	"math"

	"github.com/prequel/prequel/engine/internal/simd"
)

// RaggedSet is a DeepSet for sets of any size. Its second perceptron is told the size too.
type RaggedSet struct{ each, whole Perceptron }

// sizeFeatures is how many numbers tell a set's size.
const sizeFeatures = 2

// NewRaggedSet adds a RaggedSet to a layout.
func NewRaggedSet(l *Layout, name string, columns, hidden, outputs int) *RaggedSet {
	return &RaggedSet{
		NewPerceptron(l, name+".each", columns, hidden, hidden, 2),
		NewPerceptron(l, name+".whole", hidden+sizeFeatures, hidden, outputs, 2),
	}
}

// Forward takes the sets' rows one set after another, and returns a row for each set. No size may be 0.
func (r *RaggedSet) Forward(s *Scratch, theta []float32, x simd.Matrix, sizes []int, pass *DeepSetPass) simd.Matrix {
	each := r.each.Forward(s, theta, x, Dropout{}, &pass.each)
	pooled := s.Zeros(len(sizes), each.Cols+sizeFeatures)
	var from int
	for i, size := range sizes {
		mean, n := pooled.Row(i)[:each.Cols], float64(size)
		simd.AddRows(mean, each.Slice(from, from+size))
		simd.Scale(mean, mean, float32(1/n))
		copy(pooled.Row(i)[each.Cols:], []float32{float32(math.Log(n) - 2), float32(4/math.Sqrt(n) - 1)})
		from += size
	}
	return r.whole.Forward(s, theta, pooled, Dropout{}, &pass.whole)
}

// Backward adds the weights' gradient to grad.
func (r *RaggedSet) Backward(s *Scratch, theta, grad []float32, sizes []int, pass *DeepSetPass, dy simd.Matrix) {
	dPooled := r.whole.Backward(s, theta, grad, &pass.whole, dy)
	dEach := s.Matrix(pass.each.inputs[0].Rows, dPooled.Cols-sizeFeatures)
	var row int
	for i, size := range sizes {
		for range size {
			simd.Scale(dEach.Row(row), dPooled.Row(i)[:dEach.Cols], 1/float32(size))
			row++
		}
	}
	r.each.Backward(s, theta, grad, &pass.each, dEach)
}
