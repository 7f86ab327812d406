package score

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/internal/gradcheck"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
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
		"energy, long rows":      {Energy, matrix(3, 3, 4, 1, 0, 4, 1), matrix(3, 0, 0, 1), 5 + 4 - 3},
		"energy, one component":  {Energy, matrix(1, 1, 2, 6), matrix(1, 0), 2*9.0/3 - 2*10.0/6},
		"energy, partly missing": {Energy, matrix(2, 3, 4, 1, 9), matrix(2, 0, nan), 3 + 1 - 2},
		"energy, wholly missing": {Energy, matrix(2, 3, 4, 1, 9), matrix(2, nan, nan), 0},
		"one patch":              {Patched(1, 2, 4), matrix(2, 3, 4, 0, 4), matrix(2, 0, 0), 5 + 4 - 3},
		"a patch for each cell": {
			Patched(2, 1, 1), matrix(2, 3, 4, 1, 4), matrix(2, 0, 0), (3 + 1 - 2 + 4 + 4) / math.Sqrt2,
		},
		"texture": {
			Textured(Energy, 2, 3), matrix(4, 1, 5, 3, 7, 1, 5, 3, 7), matrix(4, 1, 1, 0, nan), 2*5 + 3*2*(4+3),
		},
		"weighted":          {Weighted(Energy, []float64{9, 4}), matrix(2, 1, 2, 0, 2), matrix(2, 0, 0), 5 + 4 - 3},
		"kernel":            {Kernel(1), matrix(1, 1, 1), matrix(1, 0), 2 - 2*math.Exp(-0.5)},
		"energy to a power": {EnergyPower(0.5), matrix(1, 9, 25), matrix(1, 0), 3 + 5 - 4},
		"variogram":         {Variogram(0), matrix(2, 0, 4, 0, 9), matrix(2, 0, 1), (2 - 1) * (3 - 1)},
		"squared":           {Squared, matrix(3, 3, 4, 7), matrix(3, 1, 0, nan), (4 + 16) / 2},
	} {
		if got := c.rule(new(nn.Scratch), c.draws, c.observed, []float32{2}, nil); math.Abs(got-2*c.want) > 1e-5 {
			t.Errorf("%s: %g, want %g", name, got, 2*c.want)
		}
	}
}

// For standard normal draws and y = 0 the score is 2 sqrt(2/pi) - 2/sqrt(pi) at any m.
func TestEnergyIsUnbiased(t *testing.T) {
	const rows = 40000
	weights := slices.Repeat([]float32{1.0 / rows}, rows)
	for _, m := range []int{2, 8} {
		got := Energy(new(nn.Scratch), matrix(1, normals(1, m*rows)...),
			matrix(1, make([]float32, rows)...), weights, nil)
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
	}{
		{Energy, 4, 1}, {Energy, 3, 3}, {Energy, 3, 40}, {Squared, 1, 2}, {EnergyPower(1.4), 3, 2},
		{Kernel(1.5), 3, 2}, {Variogram(0.5), 3, 3},
	} {
		weights := []float32{1, 0.5, -2, 3}
		draws, observed := normals(1, c.m*4*c.d), matrix(c.d, normals(2, 4*c.d)...)
		observed.Data[1] = nan
		grad := normals(3, len(draws))
		c.rule(new(nn.Scratch), matrix(c.d, draws...), observed, weights, grad)
		gradcheck.Compare(t, func() float64 {
			return c.rule(new(nn.Scratch), matrix(c.d, draws...), observed, weights, nil)
		}, draws, grad)
	}
}

func TestDivergedDrawsGiveNoFiniteScore(t *testing.T) {
	for _, d := range []int{1, 2} {
		got := Energy(new(nn.Scratch), matrix(d, nan, 1, 2, 3), matrix(d, make([]float32, d)...), []float32{1}, nil)
		if !math.IsNaN(got) {
			t.Errorf("%d components: %g", d, got)
		}
	}
}

func TestLogScoreAndItsGradient(t *testing.T) {
	draws, observed, weights := []float32{1, 5, 3, 6}, matrix(2, 2, nan), []float32{3}
	grad := make([]float32, 4)
	got := Log(nil, matrix(2, draws...), observed, weights, grad)
	want := -3 * (distuv.Normal{Mu: 1, Sigma: 2}).LogProb(2)
	if math.Abs(got-want) > 1e-6 {
		t.Errorf("%g, want %g", got, want)
	}
	gradcheck.Compare(t, func() float64 { return Log(nil, matrix(2, draws...), observed, weights, nil) }, draws, grad)
}

// The truth is a pair of unit normals with correlation 0.6. Every forecast is scored on the same
// observations and noise, and each wrong one must lose by three standard errors of the difference.
func TestEachScoreIsLowestForTheTrueDistribution(t *testing.T) {
	const batches, rows, m = 20, 2000, 4
	type forecast struct{ shift, sd, correlation float32 }
	truth := forecast{0, 1, 0.6}
	shifted := forecast{0.4, 1, 0.6}
	narrow := forecast{0, 0.65, 0.6}
	wide := forecast{0, 1.5, 0.6}
	independent := forecast{0, 1, -0.2}
	sample := func(f forecast, key random.Key, n int) simd.Matrix {
		z := normals(key, 2*n)
		for i := 0; i < len(z); i += 2 {
			second := f.correlation*z[i] + float32(math.Sqrt(float64(1-f.correlation*f.correlation)))*z[i+1]
			z[i], z[i+1] = f.shift+f.sd*z[i], f.sd*second
		}
		return matrix(2, z...)
	}
	drawn := func(f forecast, key random.Key) simd.Matrix { return sample(f, key, m*rows) }
	mean := func(f forecast, _ random.Key) simd.Matrix {
		return matrix(2, slices.Repeat([]float32{f.shift, 0}, rows)...)
	}
	moments := func(f forecast, _ random.Key) simd.Matrix {
		return matrix(2, append(mean(f, 0).Data, slices.Repeat([]float32{f.shift + f.sd, f.sd}, rows)...)...)
	}
	all := []forecast{shifted, narrow, wide, independent}
	for name, c := range map[string]struct {
		rule  Rule
		draws func(forecast, random.Key) simd.Matrix
		wrong []forecast
	}{
		"energy": {Energy, drawn, all}, "beta 0.5": {EnergyPower(0.5), drawn, all},
		"beta 1.5": {EnergyPower(1.5), drawn, all},
		"kernel":   {Kernel(1), drawn, all}, "variogram alone": {Variogram(0), drawn, all[1:]},
		"variogram": {Variogram(1), drawn, all},
		"squared":   {Squared, mean, all[:1]}, "log": {Log, moments, all[:3]},
	} {
		for _, wrong := range c.wrong {
			losses := make([]float64, batches)
			for b := range losses {
				key, weights := random.Key(b), slices.Repeat([]float32{1}, rows)
				observed := sample(truth, key.At(0), rows)
				losses[b] = c.rule(new(nn.Scratch), c.draws(wrong, key.At(1)), observed, weights, nil) -
					c.rule(new(nn.Scratch), c.draws(truth, key.At(1)), observed, weights, nil)
			}
			if loss, sd := stat.MeanStdDev(losses, nil); !(loss > 3*sd/math.Sqrt(batches)) {
				t.Errorf("%s: %+v scores %.1f ± %.1f more than the truth", name, wrong, loss, sd/math.Sqrt(batches))
			}
		}
	}
}
