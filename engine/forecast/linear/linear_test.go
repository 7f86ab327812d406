package linear

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/forecast/internal/networktest"
	"github.com/prequel/prequel/engine/score"
)

func TestGradients(t *testing.T) {
	lags, paths := networktest.Lags, networktest.Paths
	networktest.CheckGradient(t, newLinear(lags, 2), lags, networktest.Energy(3))
	networktest.CheckGradient(t, newLinear(paths, 2), paths, networktest.Energy(2))
	networktest.CheckGradient(t, newLinear(lags, 1), lags, network.Scoring{Rule: score.Log, Draws: 2, Moments: true})
	networktest.CheckGradient(t, newLinear(lags, 0), lags, networktest.Squared)
}

// With zero coefficients a path is a rescaled random walk: variance 1, and correlation sqrt(1/h) with lead 1.
func TestSampledPathsAreRandomWalks(t *testing.T) {
	t.Parallel()
	const draws = 20000
	f := newLinear(networktest.Paths, 2)
	from := networktest.Examples{Of: networktest.Paths}
	theta := make([]float32, f.Layout().Size())
	theta[slices.Index(f.Layout().Names(), "log_white_noise[flat]")] = -50
	mix := forecast.Mixture{Members: [][]float32{theta, theta}}
	all := network.NewRunner(f, networktest.Energy(2)).Sample(mix, from, []int{4}, draws/2, 1)
	lead := func(h int) (values []float64) {
		for _, v := range all.Row(h - 1) {
			values = append(values, float64(v))
		}
		return values
	}
	for h := 1; h <= from.Of.Horizon; h++ {
		if v := stat.Variance(lead(h), nil); math.Abs(v-1) > 4*math.Sqrt(2.0/draws) {
			t.Errorf("lead %d has variance %g", h, v)
		}
		if c := stat.Correlation(lead(1), lead(h), nil); math.Abs(c-1/math.Sqrt(float64(h))) > 4/math.Sqrt(draws) {
			t.Errorf("lead %d has correlation %g with lead 1", h, c)
		}
	}
}
