package gaussian

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

const stride = 2

// covariance is the kernel as its definition gives it, in float64.
func covariance(s shape, logs []float32, one stretch, i, j int) (sum float64) {
	exp := func(log float32) float64 { return math.Exp(float64(log)) }
	var apart float64
	for d := range s.inputs {
		a, b := float64(one.inputs.Row(d)[i]), float64(one.inputs.Row(d)[j])
		apart += exp(s.rates(logs)[d]) * (a - b) * (a - b)
		sum += exp(s.slopes(logs)[d]) * a * b
	}
	distance := math.Abs(float64(i-j) * stride)
	for term := range s.terms() {
		own := s.ofTerm(logs, term)
		exponent := distance / exp(own[1])
		for p, period := range s.periods {
			exponent += exp(own[2+p]) * math.Pow(math.Sin(math.Pi*distance/period), 2)
		}
		if term >= timeTerms {
			exponent += apart
		}
		sum += exp(own[0]) * math.Exp(-exponent)
		if i == j {
			sum += leastNoise * exp(own[0])
		}
	}
	if i == j {
		sum += exp(*s.noise(logs))
	}
	return sum
}

// minusLogLikelihood has the best scale put in.
func minusLogLikelihood(s shape, logs []float32, one stretch) float64 {
	n := len(one.values)
	k, y := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	for i := range n {
		y.SetVec(i, float64(one.values[i]))
		for j := i; j < n; j++ {
			k.SetSym(i, j, covariance(s, logs, one, i, j))
		}
	}
	var factors mat.Cholesky
	var alpha mat.VecDense
	if !factors.Factorize(k) || factors.SolveVecTo(&alpha, y) != nil {
		return math.NaN()
	}
	return (factors.LogDet() + float64(n)*math.Log(mat.Dot(y, &alpha))) / 2
}

func TestTheGradientIsThatOfTheMarginalLikelihood(t *testing.T) {
	t.Parallel()
	const steps, nudge = 90, 0.01
	r, s := rand.New(rand.NewPCG(1, 2)), shape{periods: []float64{7, 30.5}, inputs: 2}
	one := stretch{make([]float32, steps), newMatrix(s.inputs, steps)}
	for i := range one.inputs.Data {
		one.inputs.Data[i] = float32(r.NormFloat64())
		one.values[i%steps] += one.inputs.Data[i]/2 + float32(r.NormFloat64())/3
	}
	logs := s.start()
	grad := make([]float32, len(logs))
	newKernel(s, logs, steps, stride).addGradient(grad, one)
	for i, got := range grad {
		at := func(change float32) float64 {
			moved := slices.Clone(logs)
			moved[i] += change
			return minusLogLikelihood(s, moved, one)
		}
		if want := (at(nudge) - at(-nudge)) / (2 * nudge); !(math.Abs(float64(got)-want) < 0.01+0.01*math.Abs(want)) {
			t.Errorf("hyperparameter %d has a slope of %.4f, not %.4f", i, got, want)
		}
	}
}
