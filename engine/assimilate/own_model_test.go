package assimilate_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/forecasting/resultfile"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
)

// simulatedJob forecasts y = a + b y[t-1] + exp(c) N(0, 1), by a function that has no gradient.
func simulatedJob(t *testing.T, y []float64, slope string) *query.Job {
	values := kind.MustParse(`{"horizon": 2, "episode": 200, "chains": 8}`)
	s := Must(assimilate.Decode(settings.WithDefaults(values, assimilate.Keys())))
	s.OwnModel = forecast.Simulator{
		Parameters: []forecast.Parameter{{Name: "a", SD: 3}, {Name: slope, SD: 1}, {Name: "c", SD: 1}},
		Lags:       1,
		Next: func(theta, lags []float64, source *rand.Rand) float64 {
			return theta[0] + theta[1]*lags[0] + math.Exp(theta[2])*source.NormFloat64()
		},
	}
	return Must(newJob(s, tableOf(t, y), parallel.NewPool(2)))
}

func TestAForecasterWithNoGradientGetsAWholeJob(t *testing.T) {
	t.Parallel()
	Slow(t)
	y := autoregression(400, 0.5)
	job := simulatedJob(t, y, "b")
	outcomes, last := runJob(t, job)
	var slopes []float64
	for _, theta := range slices.Concat(job.Posterior(last)...) {
		slopes = append(slopes, float64(theta[1]))
	}
	mean, sd := stat.MeanStdDev(slopes, nil)
	_, want := stat.LinearRegression(y[:399], y[1:], nil, false)
	wantSD := 0.5 / math.Sqrt(399*stat.Variance(y, nil))
	if job.Settings.Kernel != "metropolis" || math.Abs(mean-want) > 2*wantSD || sd < wantSD/2 || sd > 2*wantSD {
		t.Errorf("%s gives %.3f ± %.3f, and least squares %.3f ± %.3f", job.Settings.Kernel, mean, sd, want, wantSD)
	}
	coverage := outcomes[1].Record.Metric("posterior", "next").Coverage90
	if math.Abs(float64(coverage)-0.9) > 4*0.3/math.Sqrt(200) {
		t.Errorf("90%% intervals cover %.3f", coverage)
	}
	if _, err := resultfile.Catalogue(job.Results(nil)).Find("minimizer.csv"); err == nil {
		t.Error("it offers a minimizer")
	}
}

func TestWeightsAreNeverReadByAnotherForecaster(t *testing.T) {
	t.Parallel()
	y := autoregression(60, 0.5)
	job := simulatedJob(t, y, "b")
	_, last := runJob(t, job)
	checkpoint := Must(job.EncodeState(last))
	Must(simulatedJob(t, y, "b").DecodeState(checkpoint))
	if _, err := simulatedJob(t, y, "other").DecodeState(checkpoint); !errors.Is(err, kind.ErrOtherForecaster) {
		t.Errorf("one with as many parameters gave %v", err)
	}
}
