package assimilate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

// finalForecast runs a job, and returns the first series' total and then its leads.
func finalForecast(
	t *testing.T, data *table.Table, settings string,
) (*query.Job, []forecast.Summary, []assimilate.Outcome) {
	t.Helper()
	job := makeJob(t, data, 2, settings)
	outcomes, last := runJob(t, job)
	drawn, err := job.Forecast(t.Context(), last, 0)
	if err != nil {
		t.Fatal(err)
	}
	return job, drawn.Forecasts(), outcomes
}

// Each case gives the true median and the true width of the 90% interval one step ahead, which
// the forecast must match to within half that width and a factor of two.
func TestAwkwardSeriesGetSensibleForecastsUnderDefaults(t *testing.T) {
	t.Parallel()
	Slow(t)
	const width = 2 * 1.645
	noisy := func(r *rand.Rand) float64 { return 50 + r.NormFloat64() }
	except := func(from, to int, instead float64) func(*rand.Rand, int, float64) float64 {
		return func(r *rand.Rand, step int, _ float64) float64 {
			if step >= from && step < to {
				return instead
			}
			return noisy(r)
		}
	}
	for name, c := range map[string]struct {
		next          func(r *rand.Rand, step int, previous float64) float64
		median, width float64 // a NaN median stands for the last value
	}{
		"a constant": {func(*rand.Rand, int, float64) float64 { return 0.1 }, 0.1, 0},
		"near 7e9, by units": {
			func(r *rand.Rand, _ int, y float64) float64 { return y + r.NormFloat64() }, math.NaN(), width,
		},
		"starts missing":         {except(0, 230, math.NaN()), 50, width},
		"misses whole episodes":  {except(150, 420, math.NaN()), 50, width},
		"a wild outlier":         {except(300, 301, 1e9), 50, width},
		"an outlier comes first": {except(0, 1, 1e9), 50, width},
		"an outlier comes last":  {except(499, 500, 1e9), 50, width},
		"constant at first":      {except(0, 130, 50), 50, width},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, y := newSource(), make([]float64, 500)
			previous := 7e9
			for step := range y {
				y[step] = c.next(r, step, previous)
				previous = y[step]
			}
			job, forecasts, _ := finalForecast(t, tableOf(t, y), `{}`)
			if math.IsNaN(c.median) {
				c.median = previous
			}
			q := forecasts[1].Quantiles
			if !(math.Abs(q[9]-c.median) <= c.width/2 && q[18]-q[0] >= c.width/2 && q[18]-q[0] <= 2*c.width) {
				t.Errorf("median %f in %f to %f", q[9], q[0], q[18])
			}
			said := strings.Contains(fmt.Sprint(job.Notes()), "outlier_doubted")
			if said != (name == "an outlier comes last") {
				t.Errorf("notes %v", job.Notes())
			}
		})
	}
}

func TestALastingJumpIsFollowed(t *testing.T) {
	t.Parallel()
	Slow(t)
	for _, c := range []struct {
		to    float64
		since int
	}{{300, 2}, {300, 10}, {70, 3}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			r, y := newSource(), make([]float64, 330)
			for step := range y {
				y[step] = 100 + 2*r.NormFloat64()
				if step >= len(y)-c.since {
					y[step] += c.to - 100
				}
			}
			_, forecasts, _ := finalForecast(t, tableOf(t, y), `{"horizon": 7}`)
			for _, f := range forecasts[1:] {
				const slack = 4 // two sds of a reading, of which there may be only two since the jump
				if q := f.Quantiles; c.to < q[0]-slack || c.to > q[18]+slack ||
					math.Abs(q[9]-c.to) > math.Abs(c.to-100)/3 {
					t.Errorf("lead %d: %.0f in %.0f to %.0f", f.Lead, q[9], q[0], q[18])
				}
			}
		})
	}
}

func TestAnUnconfirmedJumpGetsSomeChanceOrAllIfTrusted(t *testing.T) {
	t.Parallel()
	Slow(t)
	y := autoregression(300, 0.1)
	y[299] = 30
	for trusted, want := range map[bool][2]float64{false: {0.05, 0.4}, true: {0.6, 1}} {
		job := makeJob(t, tableOf(t, y), 2, fmt.Sprintf(`{"horizon": 1, "trust_outliers": %t}`, trusted))
		_, last := runJob(t, job)
		drawn, err := job.Forecast(t.Context(), last, 0)
		_, chance := drawn.Chance(0, func(v float64) bool { return v > 10 })
		if err != nil || chance < want[0] || chance > want[1] {
			t.Errorf("trusted is %t: a chance of %g of staying high, %v", trusted, chance, err)
		}
	}
}

func TestNearlyAllZerosGetTheRightChanceOfAnEvent(t *testing.T) {
	t.Parallel()
	Slow(t)
	r, y, events := newSource(), make([]float64, 600), 0.0
	for step := range 590 {
		if r.Float64() < 0.04 {
			y[step], events = 5+10*r.ExpFloat64(), events+1
		}
	}
	job := makeJob(t, tableOf(t, y), 2, `{}`)
	_, last := runJob(t, job)
	drawn, err := job.Forecast(t.Context(), last, 0)
	each, _ := drawn.Chance(0, func(v float64) bool { return v > 1 })
	// Two dozen events fix their rate to about a fifth; the features let it vary by as much again.
	ratio := stat.Mean(each, nil) / (events / 600)
	if err != nil || ratio < 0.4 || ratio > 2.5 || drawn.Forecasts()[1].Quantiles[14] != 0 {
		t.Errorf("chances %.3f against a rate of %.3f, quantiles %v, %v",
			each, events/600, drawn.Forecasts()[1].Quantiles, err)
	}
}

func TestASeriesNeverNegativeGetsNoNegativeForecastUnlessAllowed(t *testing.T) {
	t.Parallel()
	Slow(t)
	r, y := newSource(), make([]float64, 200)
	for step := range y {
		y[step] = r.ExpFloat64()
	}
	for _, allowed := range []bool{false, true} {
		_, _, outcomes := finalForecast(t, tableOf(t, y),
			fmt.Sprintf(`{"allow_negative": %t, "max_stages": 3}`, allowed))
		negative := slices.ContainsFunc(outcomes[3].Backtest,
			func(f forecast.Summary) bool { return f.Quantiles[0] < 0 })
		if negative != allowed {
			t.Errorf("allowed is %t, and negative is %t", allowed, negative)
		}
	}
}

func TestADailyCycleFollowsTheClockWhenItChanges(t *testing.T) {
	t.Parallel()
	Slow(t)
	r, file := newSource(), []byte("time,load\n")
	load := func(at time.Time) float64 {
		return map[bool]float64{false: 100, true: 150}[at.Hour() >= 8 && at.Hour() < 18]
	}
	change := time.Date(2024, 3, 31, 1, 0, 0, 0, time.UTC)
	summer := time.FixedZone("", 7200)
	for hour := -300; hour < 3; hour++ {
		at := change.Add(time.Duration(hour) * time.Hour).
			In(map[bool]*time.Location{false: time.FixedZone("", 3600), true: summer}[hour >= 0])
		file = fmt.Appendf(file, "%s,%f\n", at.Format(time.RFC3339), load(at)+2*r.NormFloat64())
	}
	data, err := ingest.Read(file, ingest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	_, forecasts, _ := finalForecast(t, data, `{"horizon": 14, "max_stages": 6}`)
	for _, f := range forecasts[1:] {
		if at := change.Add(time.Duration(2+f.Lead) * time.Hour).In(summer); math.Abs(f.Mean-load(at)) > 12 {
			t.Errorf("%s: %.0f", at, f.Mean)
		}
	}
}

func TestSixtyMonthsShowTheirTrendAndSeason(t *testing.T) {
	t.Parallel()
	truth := func(month int) float64 { return 100 + float64(month) + 20*math.Sin(2*math.Pi*float64(month)/12) }
	r, file := newSource(), []byte("month,sales\n")
	for month := range 60 {
		file = fmt.Appendf(file, "%s,%f\n", time.Date(2019, time.Month(month+2), 0, 0, 0, 0, 0, time.UTC).
			Format(time.DateOnly), truth(month)+2*r.NormFloat64())
	}
	data, err := ingest.Read(file, ingest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	job, forecasts, _ := finalForecast(t, data, `{}`)
	if len(forecasts) != 1+6 || job.Timeline.Label(forecasts[2].Step()) != "2024-02-29T00:00:00" {
		t.Fatalf("%d forecasts, the second for %s", len(forecasts)-1, job.Timeline.Label(forecasts[2].Step()))
	}
	for _, f := range forecasts[1:] { // No change would miss by up to 32.
		if q, want := f.Quantiles, truth(f.Step()); want < q[0] || want > q[18] || q[18]-q[0] > 25 {
			t.Errorf("lead %d: %.0f to %.0f, and the truth is %.0f", f.Lead, q[0], q[18], want)
		}
	}
}
