package metric

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// Outcomes are standard normal, and forecasts are normal with some sd. The factor must come to undo that sd.
func TestRecalibrationFindsTheFactorThatMakesForecastsHonest(t *testing.T) {
	t.Parallel()
	const rounds, outcomes, draws = 40, 1000, 199
	source := rand.New(rand.NewPCG(1, 2))
	for sd, want := range map[float64]float64{1: 1, 1.6: 1 / 1.6, 0.8: 1 / 0.8, 0.1: 1.5} {
		var logSpread float64
		for range rounds {
			forecast := make([]float64, draws)
			for i := range forecast {
				forecast[i] = sd * math.Exp(logSpread) * distuv.UnitNormal.Quantile((float64(i)+0.5)/draws)
			}
			judged := make([]Outcome, outcomes)
			for i := range judged {
				judged[i] = Judge(forecast, source.NormFloat64())
			}
			logSpread = Recalibrate(logSpread, [][]Outcome{judged})
		}
		// A round's mean surprise is known to about 1/sqrt(outcomes), and the factor remembers some nine rounds.
		if miss := logSpread - math.Log(want); math.Abs(miss) > 4/math.Sqrt(9*outcomes) {
			t.Errorf("for an sd of %g the factor is %.3f, want %.3f", sd, math.Exp(logSpread), want)
		}
	}
}
