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
	t.Parallel()
	type slices = [][]float32
	positive := func(x []float32) []float32 { portable.mul(x, x, x); return x }
	operations := map[string]func(k kernels, v slices){
		"add":          func(k kernels, v slices) { k.add(v[0], v[1], v[2]) },
		"sub":          func(k kernels, v slices) { k.sub(v[0], v[1], v[2]) },
		"mul":          func(k kernels, v slices) { k.mul(v[1], v[1], v[2]) },
		"mulAdd":       func(k kernels, v slices) { k.mulAdd(v[0], v[1], v[2], v[3]) },
		"scale":        func(k kernels, v slices) { k.scale(v[0], v[1], -1.5) },
		"addScaled":    func(k kernels, v slices) { k.addScaled(v[0], v[1], v[2], 0.3) },
		"clamp":        func(k kernels, v slices) { k.clamp(v[0], v[1], -2, 3) },
		"dot":          func(k kernels, v slices) { v[0][:1][0] = k.dot(v[2], v[3]) },
		"relu":         func(k kernels, v slices) { k.relu(v[0], v[1]) },
		"sigmoid":      func(k kernels, v slices) { k.sigmoid(v[0], v[1]) },
		"exp":          func(k kernels, v slices) { k.exp(v[0], v[1]) },
		"silu":         func(k kernels, v slices) { k.silu(v[0], v[1]) },
		"siluBackward": func(k kernels, v slices) { k.siluBackward(v[0], v[2], v[1]) },
		"softplus":     func(k kernels, v slices) { k.softplus(v[0], v[1]) },
		"reluBackward": func(k kernels, v slices) { k.reluBackward(v[0], v[1], v[2]) },
		"uniforms": func(k kernels, v slices) {
			k.uniforms(v[0], math.Float32frombits(1<<32-20), math.Float32frombits(0x7f800001))
		},
		"gates":          func(k kernels, v slices) { k.gates(v[0], v[1]) },
		"blend":          func(k kernels, v slices) { k.blend(v[1], v[0], v[2], v[3], v[4], v[5]) },
		"gruBackward":    func(k kernels, v slices) { k.gruBackward(v[0], v[2], v[3], v[4], v[5], v[6]) },
		"addSquaredGap":  func(k kernels, v slices) { k.addSquaredGap(v[0], v[1], v[2]) },
		"addWeightedGap": func(k kernels, v slices) { k.addWeightedGap(v[0], v[1], v[2], v[3]) },
		"addRoot":        func(k kernels, v slices) { k.addRoot(v[0], positive(v[1]), v[2], -0.7) },
		"addPinball": func(k kernels, v slices) {
			k.addPinball(v[0], v[2], v[3], v[1], v[4], v[5], -0.3, 0.7)
		},
		"kick": func(k kernels, v slices) {
			k.kick(v[0], v[2], v[3], v[1], v[4], v[5], v[6], v[7], 0.3, 0.9, 2)
		},
		"adam": func(k kernels, v slices) { k.adam(v[0], v[2], positive(v[3]), v[1], 0.01, 0.99) },
	}
	const spare = 16 // Elements beyond the end must stay untouched.
	run := func(k kernels, name string, n int) (all []float32) {
		rng, v := rand.New(rand.NewPCG(1, uint64(n))), make(slices, 8)
		for i := range v {
			v[i] = normals(rng, n+spare, 1)[:n]
		}
		portable.scale(v[1], v[1], []float32{0.01, 2, 60}[n%3])
		operations[name](k, v)
		for _, values := range v {
			all = append(all, values[:n+spare]...)
		}
		return all
	}
	for _, k := range available() {
		t.Log(k.name)
		for name := range operations {
			for n := range 70 {
				got, want := run(k, name, n), run(portable, name, n)
				for i := range got {
					if !near(got[i], want[i], 3e-6) {
						t.Fatalf("%s %s, length %d, element %d: got %g, want %g", k.name, name, n, i, got[i], want[i])
					}
				}
			}
		}
	}
}

func TestActivationsKeepNaN(t *testing.T) {
	t.Parallel()
	for _, k := range available() {
		clamp := func(dst, x []float32) { k.clamp(dst, x, -1, 1) }
		for i, f := range []func(dst, x []float32){k.relu, k.sigmoid, k.gates, k.softplus, clamp} {
			v := []float32{float32(math.NaN())}
			f(v, v)
			if !math.IsNaN(float64(v[0])) {
				t.Errorf("%s activation %d turned NaN into %g", k.name, i, v[0])
			}
		}
	}
}

func TestUniformToNormalMatchesTheQuantileFunction(t *testing.T) {
	t.Parallel()
	x := []float32{1 - 0x1p-23, -1 + 0x1p-23, 0.9999, 0x1p-23}
	for u := float32(-0.9995); u < 1; u += 0.001 {
		x = append(x, u)
	}
	got, want := make([]float32, len(x)), make([]float32, len(x))
	portable.uniformToNormal(want, x)
	for _, k := range available() {
		k.uniformToNormal(got, x)
		for i := range x {
			if !near(got[i], want[i], 2e-6) {
				t.Fatalf("%s at %g: got %g, want %g", k.name, x[i], got[i], want[i])
			}
		}
	}
}

func TestProductsMatchTheirDefinition(t *testing.T) {
	defer func(k kernels) { active = k }(active)
	rng := rand.New(rand.NewPCG(2, 2))
	matrix := func(rows, cols int) Matrix { return Matrix{rows, cols, normals(rng, rows*cols, 1)} }
	for _, active = range available() {
		for range 400 {
			m, n, k := rng.IntN(30), rng.IntN(120), rng.IntN(12)
			a := matrix(m, k)
			b := matrix(k, n)
			start := matrix(m, n)
			bias := normals(rng, n, 1)
			aT := matrix(k, m)
			Transpose(aT, a)
			affine := matrix(m, n)
			added := Matrix{m, n, slices.Clone(start.Data)}
			transposed := Matrix{m, n, slices.Clone(start.Data)}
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
