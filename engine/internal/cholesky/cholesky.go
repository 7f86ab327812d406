// Package cholesky factorises large covariance matrices in float32, on the vector kernels.
package cholesky

import (
	"math"

	"github.com/prequel/prequel/engine/internal/simd"
)

// panelRows is how many rows one matrix product brings up to date. The kernels take them six at a time.
const panelRows = 36

// Factor is a matrix K = UᵀU. It holds U in its upper triangle.
// Its first rows and columns are, to the bit, the factor of the first rows and columns of K.
type Factor struct{ simd.Matrix }

// New overwrites a matrix, of which it reads the upper triangle. No pivot's square is less than leastVariance, so
// rounding cannot make it fail.
func New(k simd.Matrix, leastVariance float32) Factor {
	n := k.Rows
	above := make([]float32, n*panelRows)
	for from := 0; from < n; from += panelRows {
		to := min(from+panelRows, n)
		minusAbove := columnsOf(above, k.Slice(0, from), from, to, -1)
		simd.AddTransposedProductWithin(k.Slice(from, to), minusAbove, k.Slice(0, from), from, n)
		for i := from; i < to; i++ {
			row := k.Row(i)[i:]
			for j := from; j < i; j++ {
				earlier := k.Row(j)[i:]
				simd.AddScaled(row, row, earlier, -earlier[0])
			}
			row[0] = max(row[0], leastVariance)
			simd.Scale(row, row, float32(1/math.Sqrt(float64(row[0]))))
		}
	}
	return Factor{k}
}

// columnsOf copies the columns [from, to) of a matrix into some memory, times a factor.
func columnsOf(memory []float32, m simd.Matrix, from, to int, factor float32) simd.Matrix {
	part := simd.Matrix{Rows: m.Rows, Cols: to - from, Data: memory[:m.Rows*(to-from)]}
	for i := range m.Rows {
		simd.Scale(part.Row(i), m.Row(i)[from:], factor)
	}
	return part
}

// Solve replaces y with K⁻¹y, by as many of the first rows and columns of K as y has values. A NaN in y stands for the
// value that those before it lead one to expect. It returns yᵀK⁻¹y.
func (f Factor) Solve(y []float32) (squares float64) {
	squares = f.Whiten(y)
	f.SolveWhitened(y)
	return squares
}

// Whiten is the first half of Solve. It leaves each value's surprise after those before it, in standard deviations.
func (f Factor) Whiten(y []float32) (squares float64) {
	n := len(y)
	expected := make([]float32, n)
	for i, v := range y {
		row := f.Row(i)[i:n]
		y[i] = 0
		if !math.IsNaN(float64(v)) {
			y[i] = (v - expected[i]) / row[0]
		}
		squares += float64(y[i] * y[i])
		simd.AddScaled(expected[i:], expected[i:], row, y[i])
	}
	return squares
}

// SolveWhitened is the second half of Solve.
func (f Factor) SolveWhitened(y []float32) {
	n := len(y)
	for i := n - 1; i >= 0; i-- {
		row := f.Row(i)
		y[i] = (y[i] - simd.Dot(y[i+1:], row[i+1:n])) / row[i]
	}
}

// Inverse returns a matrix whose upper triangle is that of K⁻¹.
func (f Factor) Inverse() simd.Matrix {
	n := f.Rows
	memory := make([]float32, n*panelRows)
	root := f.inverseOfLower(memory)
	inverse := simd.Matrix{Rows: n, Cols: n, Data: make([]float32, n*n)}
	for from := 0; from < n; from += panelRows {
		to := min(from+panelRows, n)
		below := root.Slice(from, n)
		simd.AddTransposedProductWithin(inverse.Slice(from, to), columnsOf(memory, below, from, to, 1), below, from, n)
	}
	return inverse
}

// inverseOfLower returns the inverse of Uᵀ.
func (f Factor) inverseOfLower(memory []float32) simd.Matrix {
	n := f.Rows
	root := simd.Matrix{Rows: n, Cols: n, Data: make([]float32, n*n)}
	for from := 0; from < n; from += panelRows {
		to := min(from+panelRows, n)
		minusAbove := columnsOf(memory, f.Slice(0, from), from, to, -1)
		simd.AddTransposedProductWithin(root.Slice(from, to), minusAbove, root.Slice(0, from), 0, from)
		for i := from; i < to; i++ {
			row := root.Row(i)[:i+1]
			row[i] = 1
			for j := from; j < i; j++ {
				simd.AddScaled(row[:j+1], row, root.Row(j), -f.Row(j)[i])
			}
			simd.Scale(row, row, 1/f.Row(i)[i])
		}
	}
	return root
}
