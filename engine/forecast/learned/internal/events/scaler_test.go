package events

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Thinning a Poisson count, or adding another to it, gives a Poisson count.
func TestAScaledPoissonCountIsPoisson(t *testing.T) {
	t.Parallel()
	const draws = 40_000
	source := rand.New(rand.NewPCG(1, 2))
	for _, rate := range []float64{0.3, 4, 80} {
		for _, factor := range []float64{0.2, 0.8, 3} {
			s, values, zeros := newScaler(belief{rate, rate}, true), make([]float64, draws), 0.0
			for i := range values {
				values[i] = s.scale(distuv.Poisson{Lambda: rate, Src: source}.Rand(), factor, source)
				if values[i] == 0 {
					zeros += 1.0 / draws
				}
			}
			want := rate * factor
			mean, variance := stat.MeanVariance(values, nil)
			const rounding = 1.0 / 12
			if math.Abs(mean-want) > 4*math.Sqrt(want/draws) ||
				math.Abs(variance-want) > 4*math.Sqrt((want+2*want*want)/draws)+rounding ||
				math.Abs(zeros-math.Exp(-want)) > 4*math.Sqrt(0.25/draws) {
				t.Errorf("%g times %g has a mean of %.3f, a variance of %.3f and %.3f zeros",
					factor, rate, mean, variance, zeros)
			}
		}
	}
}

func TestAnEffectWithinChanceIsShrunkAsByBayesAndAFarOneIsKept(t *testing.T) {
	t.Parallel()
	prior := belief{0.1, 0.01}
	got := shrunk(tally{0.3, 1 / 0.03}, prior, 1)
	if math.Abs(got.mean-0.15) > 1e-12 || math.Abs(got.variance-0.0075) > 1e-12 {
		t.Errorf("the normal posterior is %+v", got)
	}
	if got := shrunk(tally{-1, 1 / 0.001}, prior, 1); got.mean > -0.99 {
		t.Errorf("a closure, measured well, is shrunk to %g", got.mean)
	}
}
