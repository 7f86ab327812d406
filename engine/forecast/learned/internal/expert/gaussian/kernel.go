package gaussian

import (
	"math"

	"github.com/prequel/prequel/engine/internal/cholesky"
	"github.com/prequel/prequel/engine/internal/simd"
)

// shape is the form of a kernel. That is a sum of terms, each a·exp(-|Δt|/l - Σ_p w_p sin²(πΔt/p)) over the periods p.
// The last few are multiplied by exp(-Σ_d r_d Δx_d²), over the inputs x that come from the known covariates. Then come
// Σ_d s_d x_d x'_d, and noise. The hyperparameters are the logs of each term's a, l and w, then of the r and the s, and
// last of the noise.
type shape struct {
	periods []float64
	inputs  int
}

// timeTerms is the number of terms that depend on time alone, and inputTerms the number of the others.
const timeTerms, inputTerms = 4, 2

// leastNoise is a share of the terms' variance. It keeps the factorisation within what a float32 can hold.
const leastNoise = 1e-3

func (s shape) terms() int {
	if s.inputs == 0 {
		return timeTerms
	}
	return timeTerms + inputTerms
}

// ofTerm, rates, slopes and noise pick parts of the hyperparameters, or of their gradient.
func (s shape) ofTerm(all []float32, term int) []float32 {
	return all[term*(2+len(s.periods)):][:2+len(s.periods)]
}
func (s shape) rates(all []float32) []float32  { return all[len(all)-1-2*s.inputs:][:s.inputs] }
func (s shape) slopes(all []float32) []float32 { return all[len(all)-1-s.inputs:][:s.inputs] }
func (s shape) noise(all []float32) *float32   { return &all[len(all)-1] }

// start has a short term, a long one, a cycle that drifts and a steady one, and then a steady and a short one for the
// inputs.
func (s shape) start() (logs []float32) {
	first, last := 10.0, 10.0
	if len(s.periods) > 0 {
		first = s.periods[0]
		last = s.periods[len(s.periods)-1]
	}
	add := func(values ...float64) {
		for _, v := range values {
			logs = append(logs, float32(math.Log(v)))
		}
	}
	terms := [timeTerms + inputTerms]struct{ size, length, first, others float64 }{
		{0.1, 4, 0.01, 0.01}, {0.3, 20 * first, 0.01, 0.01}, {0.1, 8 * first, 4, 0.1}, {0.3, 20 * last, 3, 2},
		{0.2, 100 * first, 0.1, 0.01}, {0.03, 4 * first, 0.5, 0.01},
	}
	for _, term := range terms[:s.terms()] {
		add(term.size, term.length)
		for k := range s.periods {
			add([]float64{term.first, term.others}[min(k, 1)])
		}
	}
	for _, size := range []float64{0.2, 0.05} {
		for range s.inputs {
			add(size / float64(s.inputs))
		}
	}
	add(0.05)
	return logs
}

// kernel is a shape with its hyperparameters, tabulated by the distance in time.
type kernel struct {
	shape
	// stride is the number of steps from one place to the next.
	stride int
	values []float32 // of the hyperparameters, and not their logs
	// byTerm has a row for each term. alone sums those of time alone, and withInputs the others.
	byTerm            simd.Matrix
	alone, withInputs []float32
	// waves has sin²(πΔt/p) for each period.
	waves [][]float32
}

func newKernel(s shape, logs []float32, distances, stride int) *kernel {
	k := &kernel{
		shape: s, stride: stride, values: make([]float32, len(logs)), byTerm: newMatrix(s.terms(), distances),
		alone: make([]float32, distances), withInputs: make([]float32, distances),
	}
	simd.Exp(k.values, logs)
	for _, period := range s.periods {
		wave := make([]float32, distances)
		for distance := range wave {
			sin := math.Sin(math.Pi * float64(distance*stride) / period)
			wave[distance] = float32(sin * sin)
		}
		k.waves = append(k.waves, wave)
	}
	for term := range s.terms() {
		row, own := k.byTerm.Row(term), s.ofTerm(k.values, term)
		for distance := range row {
			row[distance] = -float32(distance*stride) / own[1]
		}
		for p, wave := range k.waves {
			simd.AddScaled(row, row, wave, -own[2+p])
		}
		simd.Clamp(row, row, leastExponent, 0)
		simd.Exp(row, row)
		simd.Scale(row, row, own[0])
		sum := k.alone
		if term >= timeTerms {
			sum = k.withInputs
		}
		simd.Add(sum, sum, row)
	}
	return k
}

// leastExponent keeps products of covariances clear of slow subnormal numbers.
const leastExponent = -18

func newMatrix(rows, cols int) simd.Matrix {
	return simd.Matrix{Rows: rows, Cols: cols, Data: make([]float32, rows*cols)}
}

// likeness sets dst to exp(-Σ r Δx²), between the step at a place and those from another on. The inputs have a row for
// each input. It overwrites spare.
func (k *kernel) likeness(dst, spare []float32, inputs simd.Matrix, place, from int) {
	// With the square multiplied out, each input takes two passes.
	var own float32
	clear(dst)
	spare = spare[:len(dst)]
	for d, rate := range k.rates(k.values) {
		x := inputs.Row(d)
		own -= rate * x[place] * x[place]
		simd.Mul(spare, x[from:], x[from:])
		simd.AddScaled(spare, spare, x[from:], -2*x[place])
		simd.AddScaled(dst, dst, spare, -rate)
	}
	simd.Clamp(dst, dst, leastExponent-own, -own)
	for i := range dst {
		dst[i] += own
	}
	simd.Exp(dst, dst)
}

// covariances sets dst to the covariances between the step at a place and those from another on, without the noise. It
// takes the tables of time as they run along those steps, and overwrites spare.
func (k *kernel) covariances(dst, spare, alone, withInputs []float32, inputs simd.Matrix, place, from int) {
	if k.inputs == 0 {
		copy(dst, alone)
		return
	}
	k.likeness(dst, spare, inputs, place, from)
	simd.MulAdd(dst, dst, withInputs, alone)
	for d, slope := range k.slopes(k.values) {
		x := inputs.Row(d)
		simd.AddScaled(dst, dst, x[from:], slope*x[place])
	}
}

func (k *kernel) noiseVariance() float32 {
	return *k.noise(k.values) + leastNoise*(k.alone[0]+k.withInputs[0])
}

// factor factorises the covariances of the first few steps, with the noise.
func (k *kernel) factor(inputs simd.Matrix, steps int) cholesky.Factor {
	m, spare := newMatrix(steps, steps), make([]float32, steps)
	for i := range steps {
		row := m.Row(i)[i:]
		k.covariances(row, spare, k.alone, k.withInputs, inputs, i, i)
		row[0] += k.noiseVariance()
	}
	return cholesky.New(m, k.noiseVariance())
}
