package learned

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

// process gives the normal distribution of the value that comes next.
type process func(past []float64) (mean, sd float64)

// The shipped weights are scored against the forecasts of one who knows each process.
func TestThePriorAloneComesCloseToTheBestPossibleForecast(t *testing.T) {
	t.Parallel()
	Slow(t)
	const series, steps = 400, 120
	last := func(past []float64) float64 { return past[len(past)-1] }
	season := func(past []float64) float64 { return math.Sin(2 * math.Pi * float64(len(past)) / 12) }
	for name, c := range map[string]struct {
		next process
		// most allows for what 120 steps leave unknown.
		most float64
	}{
		"noise":             {func([]float64) (float64, float64) { return 100, 5 }, 1.03},
		"a random walk":     {func(past []float64) (float64, float64) { return last(past), 1 }, 1.03},
		"an autoregression": {func(past []float64) (float64, float64) { return 40 + 0.6*last(past), 3 }, 1.05},
		"steady growth": {
			func(past []float64) (float64, float64) { return 1.02 * last(past), 0.01 * last(past) }, 1.07,
		},
		"a trend and a season": {
			func(past []float64) (float64, float64) { return 100 + float64(len(past))/2 + 20*season(past), 3 }, 1.16,
		},
	} {
		r := rand.New(rand.NewPCG(1, 2))
		var all []table.Series
		var best []distuv.Normal
		for k := range series {
			y := []float64{100}
			for len(y) < steps {
				mean, sd := c.next(y)
				y = append(y, mean+sd*r.NormFloat64())
			}
			mean, sd := c.next(y)
			best = append(best, distuv.Normal{Mu: mean, Sigma: sd})
			all = append(all, table.Series{Key: []string{strconv.Itoa(k)}, Numbers: [][]float64{y}})
		}
		var ratio, coverage float64
		priorAlone(t, all, func(i int, draws []float64) {
			// Quantiles of the best forecast stand for the outcome, which leaves little to chance.
			for k := range 100 {
				ratio += metric.Judge(draws, best[i].Quantile((float64(k)+0.5)/100)).CRPS / 100 /
					(best[i].Sigma / math.SqrtPi) / series
			}
			coverage += (best[i].CDF(metric.Quantile(draws, 0.95)) - best[i].CDF(metric.Quantile(draws, 0.05))) / series
		})
		if ratio > c.most || math.Abs(coverage-0.9) > 0.05 {
			t.Errorf("%s: %.3f of the best CRPS, and a coverage of %.3f", name, ratio, coverage)
		}
	}
}

// priorAlone visits each monthly series' sorted draws of its next value.
func priorAlone(t *testing.T, all []table.Series, visit func(series int, draws []float64)) {
	roles := forecast.Roles{Targets: []string{"y"}}
	task := Must(forecast.NewTask(Must(table.New(table.Numbered(), []string{"id"}, roles.Targets, all...)), roles))
	task.Horizon = 1
	task.Periods = []float64{12}
	f := Must(new(Model).New(task, 1))
	request := forecast.Request{
		Mixture: forecast.Mixture{Members: [][]float32{make([]float32, f.Layout().Size())}, Spread: 1},
		To:      len(all), DrawsEach: 512,
	}
	for series := range all {
		request.Origins = append(request.Origins, task.NewestOrigin(series))
	}
	Check(f.Draw(t.Context(), 0, request, func(series int, paths forecast.Paths) {
		slices.Sort(paths.Values)
		visit(series, paths.Values)
	}))
}
