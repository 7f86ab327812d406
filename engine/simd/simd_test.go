package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func normals(rng *rand.Rand, n int, sd float64) []float32 {
	v := make([]float32, n)
	for i := range v {
		v[i] = float32(sd * rng.NormFloat64())
	}
	return v
}

func near(got, want float32, tolerance float64) bool {
	return math.Abs(float64(got-want)) <= tolerance*(1+math.Abs(float64(want)))
}

func TestElementwiseKernelsMatchThePortableOnes(t *testing.T) {
	t.Logf("path: %s", Path())
	operations := map[string]func(k kernels, dst, x, y, z []float32){
		"add":             func(k kernels, dst, x, y, _ []float32) { k.add(dst, x, y) },
		"sub":             func(k kernels, dst, x, y, _ []float32) { k.sub(dst, x, y) },
		"mul":             func(k kernels, dst, x, y, _ []float32) { k.mul(dst, x, y) },
		"mulAdd":          func(k kernels, dst, x, y, z []float32) { k.mulAdd(dst, x, y, z) },
		"scale":           func(k kernels, dst, x, _, _ []float32) { k.scale(dst, x, -1.5) },
		"addScaled":       func(k kernels, dst, x, y, _ []float32) { k.addScaled(dst, x, y, 0.3) },
		"clamp":           func(k kernels, dst, x, _, _ []float32) { k.clamp(dst, x, -2, 3) },
		"relu":            func(k kernels, dst, x, _, _ []float32) { k.relu(dst, x) },
		"sigmoid":         func(k kernels, dst, x, _, _ []float32) { k.sigmoid(dst, x) },
		"tanh":            func(k kernels, dst, x, _, _ []float32) { k.tanh(dst, x) },
		"exp":             func(k kernels, dst, x, _, _ []float32) { k.exp(dst, x) },
		"silu":            func(k kernels, dst, x, _, _ []float32) { k.silu(dst, x) },
		"siluBackward":    func(k kernels, dst, x, y, _ []float32) { k.siluBackward(dst, y, x) },
		"softplus":        func(k kernels, dst, x, _, _ []float32) { k.softplus(dst, x) },
		"reluBackward":    func(k kernels, dst, x, y, _ []float32) { k.reluBackward(dst, x, y) },
		"sigmoidBackward": func(k kernels, dst, x, y, _ []float32) { k.sigmoidBackward(dst, y, x) },
		"tanhBackward":    func(k kernels, dst, x, y, _ []float32) { k.tanhBackward(dst, y, x) },
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for name, apply := range operations {
		for n := range 70 {
			x, y, z := normals(rng, n, []float64{0.01, 2, 60}[n%3]), normals(rng, n, 1), normals(rng, n, 1)
			got := normals(rng, n+8, 1) // The extra elements must stay untouched.
			want := slices.Clone(got)
			apply(active, got[:n], x, y, z)
			apply(portable, want[:n], x, y, z)
			for i := range got {
				if !near(got[i], want[i], 1e-6) {
					t.Fatalf("%s, length %d, element %d: got %g, want %g", name, n, i, got[i], want[i])
				}
			}
		}
	}
}

func TestActivationsKeepNaN(t *testing.T) {
	for _, k := range []kernels{active, portable} {
		clamp := func(dst, x []float32) { k.clamp(dst, x, -1, 1) }
		for i, f := range []func(dst, x []float32){k.relu, k.sigmoid, k.tanh, k.softplus, clamp} {
			v := []float32{float32(math.NaN())}
			if f(v, v); !math.IsNaN(float64(v[0])) {
				t.Errorf("%s activation %d turned NaN into %g", k.name, i, v[0])
			}
		}
	}
}

func TestUniformToNormalMatchesTheQuantileFunction(t *testing.T) {
	x := []float32{1 - 0x1p-23, -1 + 0x1p-23, 0.9999, 0x1p-23}
	for u := float32(-0.9995); u < 1; u += 0.001 {
		x = append(x, u)
	}
	got, want := make([]float32, len(x)), make([]float32, len(x))
	UniformToNormal(got, x)
	portable.uniformToNormal(want, x)
	for i := range x {
		if !near(got[i], want[i], 2e-6) {
			t.Fatalf("at %g: got %g, want %g", x[i], got[i], want[i])
		}
	}
}

func TestProductsMatchTheirDefinition(t *testing.T) {
	defer func(k kernels) { active = k }(active)
	rng := rand.New(rand.NewPCG(2, 2))
	matrix := func(rows, cols int) Matrix { return Matrix{rows, cols, normals(rng, rows*cols, 1)} }
	for _, active = range []kernels{active, portable} {
		for range 400 {
			m, n, k := rng.IntN(24), rng.IntN(45), rng.IntN(12)
			a, b, start, bias, aT := matrix(m, k), matrix(k, n), matrix(m, n), normals(rng, n, 1), matrix(k, m)
			Transpose(aT, a)
			affine, added, transposed := matrix(m, n), Matrix{m, n, slices.Clone(start.Data)}, Matrix{m, n, slices.Clone(start.Data)}
			rowSum := slices.Clone(bias)
			Affine(affine, a, b, bias)
			AddProduct(added, a, b)
			AddTransposedProduct(transposed, aT, b)
			AddRows(rowSum, b)
			for at := range m * n {
				i, j := at/n, at%n
				var dot, column float32
				for l := range k {
					dot += a.Row(i)[l] * b.Row(l)[j]
					column += b.Row(l)[j]
				}
				if !near(affine.Data[at], dot+bias[j], 1e-5) || !near(added.Data[at], dot+start.Data[at], 1e-5) ||
					!near(transposed.Data[at], dot+start.Data[at], 1e-5) || !near(rowSum[j], column+bias[j], 1e-5) {
					t.Fatalf("%s: a %d×%d×%d product is wrong at (%d, %d)", active.name, m, k, n, i, j)
				}
			}
		}
	}
}
