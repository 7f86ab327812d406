package cholesky

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prequel/prequel/engine/internal/simd"
)

const memory = 0.8

// autoregression is the covariance of a process that keeps a share of itself at each step, and has a variance of 1.
func autoregression(n int) simd.Matrix {
	k := simd.Matrix{Rows: n, Cols: n, Data: make([]float32, n*n)}
	for i := range n {
		for j := i; j < n; j++ {
			k.Row(i)[j] = float32(max(math.Pow(memory, float64(j-i)), 1e-9))
		}
	}
	return k
}

// precision is an entry of that covariance's inverse, which has a closed form.
func precision(n, i, j int) float64 {
	switch {
	case i == j && (i == 0 || i == n-1):
		return 1 / (1 - memory*memory)
	case i == j:
		return (1 + memory*memory) / (1 - memory*memory)
	case i == j+1 || j == i+1:
		return -memory / (1 - memory*memory)
	}
	return 0
}

func TestTheInverseAndTheSolutionMatchTheirClosedForms(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{2, 35, 36, 37, 130} {
		factor, y := New(autoregression(n), 1e-6), make([]float32, n)
		for i := range y {
			y[i] = float32(r.NormFloat64())
		}
		inverse, solution := factor.Inverse(), slices.Clone(y)
		factor.Solve(solution)
		for i := range n {
			var want float64
			for j := range n {
				want += precision(n, i, j) * float64(y[j])
				if j >= i && math.Abs(float64(inverse.Row(i)[j])-precision(n, i, j)) > 1e-4 {
					t.Fatalf("of %d rows, the inverse has %g at %d, %d", n, inverse.Row(i)[j], i, j)
				}
			}
			if math.Abs(float64(solution[i])-want) > 1e-4 {
				t.Fatalf("of %d rows, the solution has %g at %d, not %g", n, solution[i], i, want)
			}
		}
	}
}

func TestTheFirstRowsDoNotDependOnTheLaterOnes(t *testing.T) {
	t.Parallel()
	small, large := New(autoregression(53), 1e-6), New(autoregression(120), 1e-6)
	for i := range small.Rows {
		if !slices.Equal(small.Row(i), large.Row(i)[:small.Cols]) {
			t.Fatalf("row %d differs", i)
		}
	}
}

func TestAGapTakesTheValueThatWasExpected(t *testing.T) {
	t.Parallel()
	factor := New(autoregression(3), 1e-6)
	gappy, filled := []float32{2, float32(math.NaN()), 1}, []float32{2, 2 * memory, 1}
	if got, want := factor.Solve(gappy), factor.Solve(filled); !(math.Abs(got-want) < 1e-5) {
		t.Errorf("got %g, want %g", got, want)
	}
}

func BenchmarkCholesky(b *testing.B) {
	const n = 1000
	k := autoregression(n)
	for i := range k.Data {
		k.Data[i]++
	}
	for b.Loop() {
		New(simd.Matrix{Rows: n, Cols: n, Data: slices.Clone(k.Data)}, 1e-6)
	}
	b.ReportMetric(n*n*n/3*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
}
