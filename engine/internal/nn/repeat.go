package nn

import "github.com/prequel/prequel/engine/internal/simd"

// Tile returns n copies of x, one under the other. It may return x itself.
func Tile(s *Scratch, x simd.Matrix, n int) simd.Matrix {
	if n == 1 {
		return x
	}
	y := s.Matrix(n*x.Rows, x.Cols)
	for i := range n {
		copy(y.Data[i*len(x.Data):], x.Data)
	}
	return y
}

// SumTiles is the gradient of Tile: the sum of dy's n blocks of rows. It may return dy itself.
func SumTiles(s *Scratch, dy simd.Matrix, n int) simd.Matrix {
	if n == 1 {
		return dy
	}
	dx := s.Zeros(dy.Rows/n, dy.Cols)
	simd.AddRows(dx.Data, simd.Matrix{Rows: n, Cols: len(dx.Data), Data: dy.Data})
	return dx
}

// Repeat returns x with each row n times over. It may return x itself.
func Repeat(s *Scratch, x simd.Matrix, n int) simd.Matrix {
	if n == 1 {
		return x
	}
	y := s.Matrix(n*x.Rows, x.Cols)
	for i := range x.Rows {
		// Doubling takes a few long copies where the rows would take many short ones.
		run := y.Slice(i*n, (i+1)*n).Data
		for done := copy(run, x.Row(i)); done < len(run); {
			done += copy(run[done:], run[:done])
		}
	}
	return y
}

// SumRepeats is the gradient of Repeat: the sum of each run of n rows. It may return dy itself.
func SumRepeats(s *Scratch, dy simd.Matrix, n int) simd.Matrix {
	if n == 1 {
		return dy
	}
	dx := s.Zeros(dy.Rows/n, dy.Cols)
	for i := range dx.Rows {
		simd.AddRows(dx.Row(i), dy.Slice(i*n, (i+1)*n))
	}
	return dx
}
