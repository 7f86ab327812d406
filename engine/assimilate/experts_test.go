package assimilate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/note"
	. "github.com/prequel/prequel/internal/fixture"
)

func TestACovariateThatLeadsIsFoundAndItsExpertIsBelieved(t *testing.T) {
	t.Parallel()
	Slow(t)
	const steps, lag, noise = 400, 5, 0.1
	r, x := rand.New(rand.NewPCG(*seed, 3)), autoregression(steps+lag, 1)
	data := makeTable(t, steps, "x,y", func(step, column int) float64 {
		return []float64{x[step+lag], 20 + x[step] + noise*r.NormFloat64()}[column]
	})
	job := makeJob(t, data, 2, `{"targets": ["y"], "past": ["x"], "horizon": 5, "backtest_every": 50}`)
	outcomes, last := runJob(t, job)
	for _, f := range Must(job.Forecast(t.Context(), last, 0)).Forecasts()[1:] {
		// Without the covariate, the interval would be over 3 wide.
		if miss := f.Quantiles[9] - 20 - x[f.Step()]; math.Abs(miss) > 4*noise || f.Quantiles[18]-f.Quantiles[0] > 1.2 {
			t.Errorf("lead %d misses by %.2f, with the quantiles %.2f", f.Lead, miss, f.Quantiles)
		}
	}
	experts := outcomes[len(outcomes)-1].Record.Experts
	lasso := experts[slices.IndexFunc(experts, func(e assimilate.ExpertRecord) bool { return e.Name == "lasso" })]
	if lasso.Weights[0][0].Quantiles[0] < 0.5 || lasso.Error > 0.4 {
		t.Errorf("the regression has %+v", lasso)
	}
}

func TestUselessCovariatesCostARandomWalkLittle(t *testing.T) {
	t.Parallel()
	Slow(t)
	const steps = 300
	r, walks := newSource(), make([]float64, 7)
	data := makeTable(t, steps+5, "y,a,b,c,d,e,f", func(step, column int) float64 {
		walks[column] += r.NormFloat64()
		if column == 0 && step >= steps {
			return math.NaN()
		}
		return walks[column]
	})
	outcomes, _ := runJob(t, makeJob(t, data, 2, `{"horizon": 5, "baselines": ["naive"]}`))
	var ours, naive float64
	for _, out := range outcomes[2:] {
		ours += float64(out.Record.Metric("posterior", "next").CRPS)
		naive += float64(out.Record.Metric("naive", "next").CRPS)
	}
	if ours > 1.12*naive {
		t.Errorf("the error is %.3f of the last value's", ours/naive)
	}
}

func TestTheTailOfAVeryShortSeriesDoesNotCarryItsMeanAway(t *testing.T) {
	t.Parallel()
	y := []float64{48.3, 51, 47.2, 53.2, 45, 52.4, 55, 49.2, 54.6, 46.2, 50.5, 49.2, math.NaN(), math.NaN(), math.NaN()}
	x := []float64{-1.2, 1, -1.3, 0.5, -1.2, 0.7, 1.5, -0.1, 2.6, -0.8, 0.1, -0.3, -1.5, -1.5, -1.5}
	file := []byte("date,y,x\n")
	for day := range y {
		file = fmt.Appendf(file, "%s,%v,%v\n", Day(day), y[day], x[day])
	}
	data := Must(ingest.Read(file, ingest.Options{}))
	for _, f := range finalPaths(t, data, 0, `{"known": ["x"], "horizon": 3}`).Forecasts()[1:] {
		if f.Mean < 45 || f.Mean > 55 {
			t.Errorf("lead %d has a mean of %.0f", f.Lead, f.Mean)
		}
	}
}

func TestABlankInAKnownCovariateWidensTheForecastAndIsNoted(t *testing.T) {
	t.Parallel()
	Slow(t)
	const steps = 200
	r, row := newSource(), [3]float64{}
	data := makeTable(t, steps+3, "a,b,y", func(step, column int) float64 {
		if column == 0 {
			row = [3]float64{r.NormFloat64(), r.NormFloat64()}
			row[2] = 50 + 8*row[0] + 4*row[1] + r.NormFloat64()
		}
		if column == 2 && step >= steps || column == 1 && step == steps+1 {
			return math.NaN()
		}
		return row[column]
	})
	job := makeJob(t, data, 2, `{"targets": ["y"], "known": ["a", "b"], "horizon": 3}`)
	_, last := runJob(t, job)
	forecasts := Must(job.Forecast(t.Context(), last, 0)).Forecasts()[1:]
	isNoted := slices.ContainsFunc(job.Notes(), func(n note.Note) bool { return n.Code == "future_blank" })
	if len(forecasts) != 3 || !isNoted {
		t.Fatalf("there are %d leads, and the notes %v", len(forecasts), job.Notes())
	}
	for lead, sd := range []float64{1, math.Sqrt(17), 1} {
		q := forecasts[lead].Quantiles
		if ratio := (q[18] - q[0]) / (3.29 * sd); !(ratio > 0.6 && ratio < 1.7) {
			t.Errorf("lead %d has %.2f of the right width", lead+1, ratio)
		}
	}
}
