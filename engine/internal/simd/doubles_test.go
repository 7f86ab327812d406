package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDoubleKernelsMatchThePortableOnes(t *testing.T) {
	t.Parallel()
	operations := map[string]func(k doubles, dst, x, y []float64){
		"add":           func(k doubles, dst, x, y []float64) { k.add(dst, x, y) },
		"sub":           func(k doubles, dst, x, y []float64) { k.sub(dst, x, y) },
		"mul":           func(k doubles, dst, x, y []float64) { k.mul(dst, x, y) },
		"div":           func(k doubles, dst, x, y []float64) { k.div(dst, x, y) },
		"min":           func(k doubles, dst, x, y []float64) { k.min(dst, x, y) },
		"max":           func(k doubles, dst, x, y []float64) { k.max(dst, x, y) },
		"addSquaredGap": func(k doubles, dst, x, y []float64) { k.addSquaredGap(dst, x, y) },
		"addScaled":     func(k doubles, dst, x, y []float64) { k.addScaled(dst, x, y, 0.3) },
		"affine":        func(k doubles, dst, x, _ []float64) { k.affine(dst, x, -1.5, 2) },
		"clamp":         func(k doubles, dst, x, _ []float64) { k.clamp(dst, x, -1, 0.5) },
		"fill":          func(k doubles, dst, _, _ []float64) { k.fill(dst, 7) },
		"sqrt":          func(k doubles, dst, x, _ []float64) { k.sqrt(dst, x) },
		"dot":           func(k doubles, dst, x, y []float64) { dst[:1][0] = k.dot(x, y) },
	}
	const spare = 8 // Elements beyond the end must stay untouched.
	run := func(k doubles, name string, n int) []float64 {
		rng, all := rand.New(rand.NewPCG(1, uint64(n))), make([]float64, 3*(n+spare))
		for i := range all {
			all[i] = rng.NormFloat64()
		}
		if n%2 == 1 && n > 10 {
			all[n+spare+rng.IntN(2*(n+spare))] = math.NaN()
		}
		v := slices.Collect(slices.Chunk(all, n+spare))
		operations[name](k, v[0][:n], v[1][:n], v[2][:n])
		return all
	}
	for _, k := range available() {
		for name := range operations {
			for n := range 40 {
				got, want := run(k.doubles, name, n), run(portableDoubles, name, n)
				for i := range got {
					if math.Abs(got[i]-want[i]) > 1e-13 || math.IsNaN(got[i]) != math.IsNaN(want[i]) {
						t.Fatalf("%s %s, length %d, element %d: got %g, want %g", k.name, name, n, i, got[i], want[i])
					}
				}
			}
		}
	}
}

func TestExtremesAreFoundAtAnyPlace(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 2))
	for _, k := range available() {
		for n := range 2000 {
			x := Widened(normals(rng, 8+n%30, 1))
			if low, high := k.doubles.extremes(x); low != slices.Min(x) || high != slices.Max(x) {
				t.Fatalf("%s finds %g and %g in %v", k.name, low, high, x)
			}
		}
	}
}

func TestExpAndLogAreRightToTheLastFewBits(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 2))
	x := []float64{0, math.Copysign(0, -1), 1, -1, 709, 710, -800, 1e300, math.Inf(1), math.Inf(-1), math.NaN()}
	for range 5000 {
		x = append(x, 1400*rng.Float64()-700, math.Exp(1400*rng.Float64()-700), 1+1e-9*rng.NormFloat64())
	}
	got := make([]float64, len(x))
	for _, k := range available() {
		check := func(name string, exact func(float64) float64) {
			for i, v := range x {
				want := exact(v)
				isNear := !math.IsInf(want, 0) && math.Abs(got[i]-want) <= 1e-15*math.Abs(want)
				if !isNear && got[i] != want && (!math.IsNaN(got[i]) || !math.IsNaN(want)) {
					t.Fatalf("%s: %s(%g) is %g, not %g", k.name, name, v, got[i], want)
				}
			}
		}
		k.doubles.exp(got, x)
		check("exp", math.Exp)
		k.doubles.log(got, x)
		check("log", math.Log)
	}
}
