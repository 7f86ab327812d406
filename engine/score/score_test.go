package score

import (
	"math"
	"slices"
	"testing"

	"github.com/prequel/prequel/engine/internal/gradcheck"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/simd"
)

var nan = float32(math.NaN())

func matrix(cols int, data ...float32) simd.Matrix {
	return simd.Matrix{Rows: len(data) / cols, Cols: cols, Data: slices.Clone(data)}
}

func normals(key random.Key, n int) []float32 {
	values, stream := make([]float32, n), key.Stream()
	stream.Normals(values)
	return values
}

func TestWorkedExamples(t *testing.T) {
	for name, c := range map[string]struct {
		rule            Rule
		draws, observed simd.Matrix
		want            float64
	}{
		"energy":                 {Energy, matrix(2, 3, 4, 0, 4), matrix(2, 0, 0), 5 + 4 - 3},
		"energy, one component":  {Energy, matrix(1, 1, 2, 6), matrix(1, 0), 2*9.0/3 - 2*10.0/6},
		"energy, partly missing": {Energy, matrix(2, 3, 4, 1, 9), matrix(2, 0, nan), 3 + 1 - 2},
		"energy, wholly missing": {Energy, matrix(2, 3, 4, 1, 9), matrix(2, nan, nan), 0},
		"squared":                {Squared, matrix(3, 3, 4, 7), matrix(3, 1, 0, nan), (4 + 16) / 2},
	} {
		if got := c.rule(c.draws, c.observed, []float32{2}, nil); math.Abs(got-2*c.want) > 1e-5 {
			t.Errorf("%s: %g, want %g", name, got, 2*c.want)
		}
	}
}

// For standard normal draws and y = 0 the score is 2 sqrt(2/pi) - 2/sqrt(pi) at any m.
func TestEnergyIsUnbiased(t *testing.T) {
	const rows = 40000
	weights := slices.Repeat([]float32{1.0 / rows}, rows)
	for _, m := range []int{2, 8} {
		got := Energy(matrix(1, normals(1, m*rows)...), matrix(1, make([]float32, rows)...), weights, nil)
		// One row's score has an sd under 0.7.
		if want := 2*math.Sqrt(2/math.Pi) - 2/math.SqrtPi; math.Abs(got-want) > 4*0.7/math.Sqrt(rows) {
			t.Errorf("%d draws: %g, want %g", m, got, want)
		}
	}
}

func TestGradients(t *testing.T) {
	for _, c := range []struct {
		rule Rule
		m, d int
	}{{Energy, 4, 1}, {Energy, 3, 3}, {Squared, 1, 2}} {
		weights := []float32{1, 0.5, -2, 3}
		draws, observed := normals(1, c.m*4*c.d), matrix(c.d, normals(2, 4*c.d)...)
		observed.Data[1] = nan
		grad := normals(3, len(draws))
		c.rule(matrix(c.d, draws...), observed, weights, grad)
		gradcheck.Compare(t, func() float64 { return c.rule(matrix(c.d, draws...), observed, weights, nil) }, draws, grad)
	}
}

func TestDivergedDrawsGiveNoFiniteScore(t *testing.T) {
	for _, d := range []int{1, 2} {
		if got := Energy(matrix(d, nan, 1, 2, 3), matrix(d, make([]float32, d)...), []float32{1}, nil); !math.IsNaN(got) {
			t.Errorf("%d components: %g", d, got)
		}
	}
}
