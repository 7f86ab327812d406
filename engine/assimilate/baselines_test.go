package assimilate_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/simulate"
	. "github.com/prequel/prequel/internal/fixture"
)

func crpsOf(r assimilate.Record, method, split string) float64 {
	return float64(r.Metrics[slices.IndexFunc(r.Metrics, func(m assimilate.Metric) bool {
		return m.Method == method && m.Split == split
	})].CRPS)
}

// For y = 1 + 0.8 y[t-1] + N(0, 1), the best CRPS is 1/sqrt(pi), and a change has variance 2/1.8.
func TestBaselinesReachWhatTheyShouldAndLeaveThePosteriorAlone(t *testing.T) {
	t.Parallel()
	Slow(t)
	const holdout, settings = 2000, `{"features": "levels", "horizon": 1, "window": 2, "hidden": 4, "head": 8,
		"model": "gru", "holdout": 2000, "forecast_draws": 256, "allow_negative": true, "frozen_after": 2`
	table := tableOf(t, autoregression(600+holdout, 1))
	outcomes, last := runJob(t,
		makeJob(t, table, 2, settings+`, "baselines": ["naive", "frozen", "finetuned", "ensemble", "offline"]}`))
	final := outcomes[len(outcomes)-1].Record
	for method, want := range map[string]float64{
		"naive": math.Sqrt(2 / 1.8 / math.Pi), "finetuned": 1 / math.SqrtPi, "offline": 1 / math.SqrtPi,
		"ensemble": 1 / math.SqrtPi,
	} {
		if got := crpsOf(final, method, "holdout"); math.Abs(got/want-1) > 3*0.75/math.Sqrt(holdout)+0.02 {
			t.Errorf("%s: CRPS %.3f, want %.3f", method, got, want)
		}
	}
	if networks := last.Baselines.Ensemble.Members; len(networks) != len(last.Islands) ||
		slices.Equal(networks[0], networks[1]) {
		t.Errorf("the ensemble has %d networks, or they are alike", len(networks))
	}
	frozen := crpsOf(final, "frozen", "holdout")
	then := crpsOf(outcomes[1].Record, "posterior", "holdout")
	if frozen != then {
		t.Errorf("frozen scores %g, and the posterior after episode 2 scored %g", frozen, then)
	}
	_, alone := runJob(t, makeJob(t, table, 2, settings+`}`))
	if fmt.Sprint(alone.Islands) != fmt.Sprint(last.Islands) {
		t.Error("baselines changed the posterior")
	}
}

func TestTuningHelpsTheMisspecifiedFilter(t *testing.T) {
	t.Parallel()
	Slow(t)
	var file bytes.Buffer
	if err := simulate.Systems["lorenz96"].WriteCSV(t.Context(), &file, 200, 1); err != nil {
		t.Fatal(err)
	}
	table, err := ingest.Read(file.Bytes(), ingest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	outcomes, _ := runJob(t, makeJob(t, table, 2,
		`{"horizon": 1, "episode": 100, "baselines": ["enkf", "enkf-inflated", "wolf"], `+quick+`}`))
	r := outcomes[1].Record
	if !(crpsOf(r, "enkf-inflated", "next") < 0.8*crpsOf(r, "enkf", "next") &&
		crpsOf(r, "wolf", "next") < 0.8*crpsOf(r, "enkf", "next")) {
		t.Errorf("%+v", r.Metrics)
	}
}

// Under the log score the minimizer is the least-squares fit, and the limit has that fit's standard errors.
func TestTheMinimizerAndTheLimitMatchLeastSquares(t *testing.T) {
	t.Parallel()
	Slow(t)
	y := autoregression(800, 0.5)
	job := makeJob(t, tableOf(t, y), 2,
		`{"model": "linear", "features": "none", "score": "log", "window": 1, "horizon": 1, "episode": 400,
			"asymptotics": true}`)
	outcomes, _ := runJob(t, job)
	past, next := y[:799], y[1:]
	intercept, slope := stat.LinearRegression(past, next, nil, false)
	sd := math.Sqrt(stat.PopVariance(next, nil) * (1 - stat.RSquared(past, next, nil, intercept, slope)))
	slopeSD := sd / math.Sqrt(799*stat.PopVariance(past, nil))
	wantSD := []float64{slopeSD * math.Sqrt(stat.MomentAbout(2, past, 0, nil)), slopeSD, 1 / math.Sqrt(2*799)}
	a := outcomes[1].Record.Asymptotics
	for i, want := range []float64{intercept, slope, math.Log(sd)} {
		if math.Abs(a.Minimizer[i]-want) > 0.05*wantSD[i] || math.Abs(math.Sqrt(a.Covariance[i][i])/wantSD[i]-1) >
			0.03 || math.Abs(a.SD[i]/wantSD[i]-1) > 4/math.Sqrt(2*400) {
			t.Errorf("weight %d: minimizer %.4f, limit sd %.4f and posterior sd %.4f, want %.4f and %.4f",
				i, a.Minimizer[i], math.Sqrt(a.Covariance[i][i]), a.SD[i], want, wantSD[i])
		}
	}
}

// Far from zero, the intercept and the slope are almost one weight; a tight prior holds the posterior far from the
// minimizer.
func TestTheMinimizerIsFoundFarFromThePosterior(t *testing.T) {
	t.Parallel()
	Slow(t)
	for _, c := range []struct{ shift, prior float64 }{{50, 1}, {0, 0.01}} {
		y := autoregression(200, 1)
		floats.AddConst(c.shift, y)
		job := makeJob(t, tableOf(t, y), 2,
			fmt.Sprintf(`{"model": "linear", "features": "none", "score": "squared", "gamma": 1, "window": 1,
				"horizon": 1, "prior_scale": %g}`, c.prior))
		_, last := runJob(t, job)
		theta, err := job.Minimizer(t.Context(), last)
		intercept, slope := stat.LinearRegression(y[:199], y[1:], nil, false)
		slopeSD := 1 / math.Sqrt(199*stat.Variance(y, nil))
		if err != nil || math.Abs(float64(theta[1])-slope) > 0.05*slopeSD {
			t.Errorf("%+v: got %v and %v, want %.4f and %.4f", c, theta, err, intercept, slope)
		}
	}
}
