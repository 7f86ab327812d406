package metric

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Ratios u^-k of uniform u have a Pareto tail of shape k, and a mean of 1/(1-k).
func TestSmoothingFindsTheTailsShapeAndTheMean(t *testing.T) {
	t.Parallel()
	r, logs := rand.New(rand.NewPCG(1, 2)), make([]float64, 40000)
	for _, k := range []float64{0, 0.3, 1.2} {
		for i := range logs {
			logs[i] = 700 - k*math.Log(r.Float64())
		}
		got := Smooth(logs)
		if math.Abs(got.K-k) > 4*(1+k)/math.Sqrt(600) ||
			k < 0.5 && math.Abs(got.LogMean-700+math.Log(1-k)) > 4*got.Error+1e-9 {
			t.Errorf("shape %g: got %g, with log mean %g ± %g", k, got.K, got.LogMean, got.Error)
		}
	}
	for i := range logs[1:] {
		logs[i] = math.Inf(-1)
	}
	if got := Smooth(logs); !(got.K > 0.7) {
		t.Errorf("one draw with all the weight gives %g", got.K)
	}
}

func TestMMDOfTwoPointsMatchesItsKernel(t *testing.T) {
	t.Parallel()
	var want float64
	for _, width := range []float64{0.03, 0.09, 0.27, 0.81, 2.43} {
		want += 2 * 0.25 / (width*width + 0.25) / 5
	}
	got := SquaredMMD([][]float64{{0, 0}, {0, 0}}, [][]float64{{0.3, 0.4}, {0.3, 0.4}, {0.3, 0.4}})
	if math.Abs(got-want) > 1e-12 {
		t.Errorf("%g, want %g", got, want)
	}
}

func TestTheBandHoldsUniformRanksAndNoOthers(t *testing.T) {
	t.Parallel()
	const trials = 2000
	r, ranks, alarms := rand.New(rand.NewPCG(1, 2)), make([]float64, 500), 0.0
	for range trials {
		for i := range ranks {
			ranks[i] = r.Float64()
		}
		if !CheckRanks(ranks).Inside {
			alarms++
		}
	}
	for i := range ranks {
		ranks[i] = 0.1 + 0.8*ranks[i]
	}
	wide := CheckRanks(ranks)
	if math.Abs(alarms/trials-0.01) > 4*math.Sqrt(0.01/trials) || wide.Inside || wide.Error < 0.05 {
		t.Errorf("%g alarms; a posterior that is too wide has error %g", alarms, wide.Error)
	}
}
