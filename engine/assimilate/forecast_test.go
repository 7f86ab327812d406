package assimilate_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/ingest"
	. "github.com/prequel/prequel/internal/fixture"
)

// Lead by lead, independent noise and a random walk can look alike. Their totals do not.
func TestIntervalsForTheTotalCover(t *testing.T) {
	t.Parallel()
	Slow(t)
	const steps, horizon = 2400, 8
	for name, persistence := range map[string]float64{"independent noise": 0, "a random walk": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, y := newSource(), []float64{-1}
			for len(y) < steps {
				y = append(y, persistence*y[len(y)-1]+r.NormFloat64())
			}
			_, _, outcomes := finalForecast(t, tableOf(t, y),
				`{"model": "gru", "horizon": 8, "episode": 200, "backtest_every": 8, "window": 4,
					"forecast_draws": 256}`)
			// The true sd of the total, and so the true coverage of each interval, are known.
			var variance, coverage, n float64
			for lead := 1.0; lead <= horizon; lead++ {
				variance += (1 + persistence*(lead-1)) * (1 + persistence*(lead-1))
			}
			for _, out := range outcomes[len(outcomes)/2:] {
				for _, f := range out.Backtest {
					if f.Lead == forecast.Total {
						total := distuv.Normal{Mu: persistence * horizon * y[f.Origin-1], Sigma: math.Sqrt(variance)}
						coverage = coverage + total.CDF(f.Quantiles[18]) - total.CDF(f.Quantiles[0])
						n++
					}
				}
			}
			// The model has seen some 200 independent totals, which fix their sd to about 5%, and so the coverage
			// to about 0.02.
			if math.Abs(coverage/n-0.9) > 0.05 {
				t.Errorf("90%% intervals cover %.3f", coverage/n)
			}
		})
	}
}

func TestMemoryForgetsAnOldRegime(t *testing.T) {
	t.Parallel()
	Slow(t)
	r, y := newSource(), []float64{0}
	for len(y) < 1000 {
		slope := 0.8
		if len(y) >= 600 {
			slope = -0.8
		}
		y = append(y, slope*y[len(y)-1]+r.NormFloat64())
	}
	job := makeJob(t, tableOf(t, y), 2,
		`{"model": "linear", "features": "none", "score": "squared", "gamma": 1, "window": 1, "horizon": 1,
			"memory": 3, "chains": 8, "chain_length": 16}`)
	_, last := runJob(t, job)

	// The closed form on the last three episodes alone, with the intercept integrated out.
	var n, sx, sy, sxx, sxy, got float64
	for step := 700; step < 1000; step++ {
		n++
		sx += y[step-1]
		sy += y[step]
		sxx += y[step-1] * y[step-1]
		sxy += y[step-1] * y[step]
	}
	precision := sxx + 1 - sx*sx/(n+1)
	draws := slices.Concat(job.Posterior(last)...)
	for _, theta := range draws {
		got += float64(theta[1]) / float64(len(draws))
	}
	if want := (sxy - sx*sy/(n+1)) / precision; math.Abs(got-want) > 4/math.Sqrt(precision*100) {
		t.Errorf("lag[1] is %.4f, want %.4f", got, want)
	}
}

func TestSeriesOfAnySizeShareOneModel(t *testing.T) {
	t.Parallel()
	Slow(t)
	r, file := newSource(), []byte("t,shop,sales,offer\n")
	sizes, starts, ends := []float64{1, 1000, 30}, []int{0, 0, 260}, []int{300, 280, 300}
	for step := range 302 {
		for shop, size := range sizes {
			offer := float64(r.IntN(2))
			if step >= ends[shop] {
				offer = float64((step - ends[shop]) % 2)
			}
			sales := fmt.Sprint(size * (10 + 4*offer + 0.3*r.NormFloat64()))
			if step >= ends[shop] {
				sales = ""
			}
			if step >= starts[shop] {
				file = fmt.Appendf(file, "%d,shop %d,%s,%g\n", step, shop, sales, offer)
			}
		}
	}
	table, err := ingest.Read(append(file, "299,new,900,0\n300,new,,0\n301,new,,0\n"...), ingest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	job := makeJob(t, table, 2, `{"known": "offer", "horizon": 2}`)
	_, last := runJob(t, job)
	drawn, err := job.Forecast(t.Context(), last, 3)
	if err != nil || drawn.Forecasts()[1].Quantiles[18]-drawn.Forecasts()[1].Quantiles[0] < 50 {
		t.Errorf("one reading gave the confident forecast %v, %v", drawn.Forecasts(), err)
	}
	for shop, size := range sizes {
		drawn, err := job.Forecast(t.Context(), last, shop)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range drawn.Forecasts()[1:] {
			if want := 10 + 4*float64(f.Lead-1); f.Origin != ends[shop] || math.Abs(f.Mean/size-want) > 1 {
				t.Errorf("%s from %d, lead %d: %.1f times its size, want %g",
					job.Series[shop].Name, f.Origin, f.Lead, f.Mean/size, want)
			}
		}
	}
}

func TestChancesAndPathsAgreeWithTheQuantiles(t *testing.T) {
	t.Parallel()
	job := makeJob(t, tableOf(t, autoregression(200, 1)), 2, `{"horizon": 4, "max_stages": 3, "paths": 10}`)
	_, last := runJob(t, job)
	drawn, err := job.Forecast(t.Context(), last, 0)
	if err != nil {
		t.Fatal(err)
	}
	threshold := drawn.Forecasts()[3].Quantiles[15]
	each, ever := drawn.Chance(0, func(v float64) bool { return v > threshold })
	if math.Abs(each[2]-0.2) > 2.0/1024 || ever <= slices.Max(each) || ever >= each[0]+each[1]+each[2]+each[3] {
		t.Errorf("chances %v, and %g at any lead", each, ever)
	}
	var mean float64
	for _, path := range drawn.Paths(0, 5000) {
		mean += (path[0] + path[1] + path[2] + path[3]) / 1024
	}
	if total := drawn.Forecasts()[0]; total.Lead != forecast.Total || math.Abs(mean-total.Mean) > 1e-9 {
		t.Errorf("the paths' totals average %g, and the forecast says %g", mean, total.Mean)
	}
}

func TestDefaultHorizonsFollowTheTimeStep(t *testing.T) {
	t.Parallel()
	for times, want := range map[string]int{
		"2024-01-01T00:00 2024-01-01T01:00": 24, "2024-01-01T00:00 2024-01-01T00:15": 24, "2024-01-05 2024-01-06": 7,
		"2024-01-01 2024-01-08": 13, "2024-01 2024-02": 12, "2024-01 2024-04": 4, "1 2": 10,
	} {
		var first, second string
		_, _ = fmt.Sscan(times, &first, &second)
		table, err := ingest.Read(fmt.Appendf(nil, "time,y\n%s,1\n%s,2\n", first, second), ingest.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := assimilate.DefaultHorizon(table, 1000); got != want {
			t.Errorf("%s: horizon %d, want %d", times, got, want)
		}
	}
}

func TestFindPeriod(t *testing.T) {
	t.Parallel()
	var walk float64
	for want, value := range map[float64]func(step, noise float64) float64{
		7:  func(step, noise float64) float64 { return step/10 + 5*math.Sin(2*math.Pi*step/7) + noise },
		24: func(step, noise float64) float64 { return 10*math.Cos(2*math.Pi*step/24) + noise/2 },
		0: func(_, noise float64) float64 {
			walk += noise
			return walk
		},
	} {
		source, values := newSource(), make([]float64, 600)
		for step := range values {
			values[step] = value(float64(step), source.NormFloat64())
			if source.Float64() < 0.05 {
				values[step] = math.NaN()
			}
		}
		if got := append(makeJob(t, tableOf(t, slices.Repeat(values, 3)), 1, `{}`).Periods, 0)[0]; got != want {
			t.Errorf("found %g, want %g", got, want)
		}
	}
}

func TestSpreadMultipliesDistancesFromTheMean(t *testing.T) {
	t.Parallel()
	Slow(t)
	data := tableOf(t, autoregression(200, 1))
	const quickly = `{"allow_negative": true, "gamma": 1, ` + quick + `, "spread": `
	_, plain, _ := finalForecast(t, data, quickly+`1}`)
	_, wide, _ := finalForecast(t, data, quickly+`2.5}`)
	for i, f := range plain {
		for k, q := range f.Quantiles {
			if want := f.Mean + 2.5*(q-f.Mean); math.Abs(wide[i].Quantiles[k]-want) > 1e-6 {
				t.Fatalf("lead %d, quantile %d: %g, want %g", f.Lead, k, wide[i].Quantiles[k], want)
			}
		}
	}
}
