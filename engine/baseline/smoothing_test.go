package baseline

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// A level wanders by steps with an sd of 1, under a weekly pattern and noise with an sd of 2. The Kalman filter's error
// one step ahead then has the variance 4 + (1 + sqrt(17))/2.
func TestSmoothingComesNearTheKalmanFilterAndSeesNothingLater(t *testing.T) {
	const steps = 2000
	r, level, values := rand.New(rand.NewPCG(1, 2)), 0.0, make([]float64, steps)
	for step := range values {
		level += r.NormFloat64()
		values[step] = level + 10*float64(step%7/5) + 2*r.NormFloat64()
	}
	task := &forecast.Task{
		Series: []forecast.Series{{Targets: []table.Values{{Data: values}}}}, Periods: []float64{7},
	}
	fitted := smooth(task, 0, 0)
	var variance float64
	for step := steps / 2; step < steps; step++ {
		variance += math.Pow(values[step]-fitted.guess(step, 1), 2) / (steps / 2)
	}
	// The filter knows the pattern, for which a tenth is allowed.
	if best := 4 + (1+math.Sqrt(17))/2; math.Abs(variance/best-1) > 3*math.Sqrt(2.0/(steps/2))+0.1 {
		t.Errorf("the error's variance is %.2f, and the filter's %.2f", variance, best)
	}
	clear(values[1500:])
	for lead := 1; lead <= 9; lead++ {
		if got, was := smooth(task, 0, 0).guess(1500, lead), fitted.guess(1500, lead); got != was {
			t.Errorf("later values change the guess at lead %d from %g to %g", lead, was, got)
		}
	}
}
