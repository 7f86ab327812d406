package nn

import "github.com/prequel/prequel/engine/internal/simd"

// Scratch hands out working memory to one thread. Once it has grown to fit a computation,
// repeating that computation allocates nothing. The zero value is ready to use.
type Scratch struct {
	memory []float32
	used   int
}

const cacheLine = 16

// NewScratch returns a Scratch with just the room for that many values, in that many parts.
func NewScratch(values, parts int) *Scratch {
	return &Scratch{memory: make([]float32, values+parts*cacheLine)}
}

// Mark returns the present position, for Release.
func (s *Scratch) Mark() int { return s.used }

// Release takes back everything handed out since the mark. Release(0) takes back all.
func (s *Scratch) Release(mark int) { s.used = mark }

// Vector returns n values of unspecified content.
func (s *Scratch) Vector(n int) []float32 {
	start := s.used
	s.used += (n + cacheLine - 1) / cacheLine * cacheLine
	if s.used > len(s.memory) {
		// What was handed out before lives on in the old array.
		s.memory = make([]float32, 2*s.used)
	}
	return s.memory[start : start+n : start+n]
}

// Matrix returns a matrix of unspecified content.
func (s *Scratch) Matrix(rows, cols int) simd.Matrix {
	return simd.Matrix{Rows: rows, Cols: cols, Data: s.Vector(rows * cols)}
}

// Zeros returns a matrix of zeros.
func (s *Scratch) Zeros(rows, cols int) simd.Matrix {
	m := s.Matrix(rows, cols)
	clear(m.Data)
	return m
}

// Transposed returns a transposed copy of m.
func (s *Scratch) Transposed(m simd.Matrix) simd.Matrix {
	t := s.Matrix(m.Cols, m.Rows)
	simd.Transpose(t, m)
	return t
}
