package assimilate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prequel/prequel/engine/dataset"
)

// finalForecast runs a job, and returns the first series' total and then its leads.
func finalForecast(t *testing.T, table *dataset.Table, settings string) (*Job, []Forecast, []Outcome) {
	t.Helper()
	job := makeJob(t, table, 2, settings)
	outcomes, last := runJob(t, job)
	outlook, err := job.Outlook(t.Context(), last, 0)
	if err != nil {
		t.Fatal(err)
	}
	return job, outlook.Forecasts, outcomes
}

// Each case gives the true median and the true width of the 90% interval one step ahead, which
// the forecast must match to within half that width and a factor of two.
func TestAwkwardSeriesGetSensibleForecastsUnderDefaults(t *testing.T) {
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
		"a constant":             {func(*rand.Rand, int, float64) float64 { return 0.1 }, 0.1, 0},
		"near 7e9, by units":     {func(r *rand.Rand, _ int, y float64) float64 { return y + r.NormFloat64() }, math.NaN(), width},
		"starts missing":         {except(0, 230, math.NaN()), 50, width},
		"misses whole episodes":  {except(150, 420, math.NaN()), 50, width},
		"a wild outlier":         {except(300, 301, 1e9), 50, width},
		"an outlier comes first": {except(0, 1, 1e9), 50, width},
		"an outlier comes last":  {except(499, 500, 1e9), 50, width},
		"constant at first":      {except(0, 130, 50), 50, width},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, y := rand.New(rand.NewPCG(1, 2)), make([]float64, 500)
			previous := 7e9
			for step := range y {
				y[step] = c.next(r, step, previous)
				previous = y[step]
			}
			job, forecasts, _ := finalForecast(t, tableOf(t, y), `{}`)
			if math.IsNaN(c.median) {
				c.median = previous
			}
			if q := forecasts[1].Quantiles; !(math.Abs(q[9]-c.median) <= c.width/2 && q[18]-q[0] >= c.width/2 && q[18]-q[0] <= 2*c.width) {
				t.Errorf("median %f in %f to %f", q[9], q[0], q[18])
			}
			if said := strings.Contains(strings.Join(job.Notes(), ""), "passes over"); said != (name == "an outlier comes last") {
				t.Errorf("notes %q", job.Notes())
			}
		})
	}
}

func TestALastingJumpIsFollowed(t *testing.T) {
	y := autoregression(300, 1)
	for step := 297; step < 300; step++ {
		y[step] += 1000
	}
	if _, forecasts, _ := finalForecast(t, tableOf(t, y), `{}`); math.Abs(forecasts[1].Quantiles[9]-y[299]) > 250 {
		t.Errorf("after a jump to %.0f the median is %.0f", y[299], forecasts[1].Quantiles[9])
	}
}

func TestNearlyAllZerosGetNoNegativeForecastUnlessAllowed(t *testing.T) {
	r, y := rand.New(rand.NewPCG(1, 2)), make([]float64, 500)
	for step := 120; step < 490; step++ {
		if r.Float64() < 0.03 {
			y[step] = 10 * r.ExpFloat64()
		}
	}
	for _, allowed := range []bool{false, true} {
		_, forecasts, outcomes := finalForecast(t, tableOf(t, y), fmt.Sprintf(`{"allow_negative": %t, "max_stages": 6}`, allowed))
		if q := forecasts[1].Quantiles; q[9] > 0.2 || q[18] > 5 {
			t.Errorf("quantiles %v", q)
		}
		negative := slices.ContainsFunc(append(outcomes[4].Backtest, forecasts...), func(f Forecast) bool { return f.Quantiles[0] < 0 })
		if negative != allowed {
			t.Errorf("allowed is %t, and negative is %t", allowed, negative)
		}
	}
}

func TestSixtyMonthsShowTheirTrendAndSeason(t *testing.T) {
	truth := func(month int) float64 { return 100 + float64(month) + 20*math.Sin(2*math.Pi*float64(month)/12) }
	r, file := rand.New(rand.NewPCG(1, 2)), []byte("month,sales\n")
	for month := range 60 {
		file = fmt.Appendf(file, "%s,%f\n", time.Date(2019, time.Month(month+2), 0, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), truth(month)+2*r.NormFloat64())
	}
	table, err := dataset.Read(file, dataset.Options{})
	if err != nil {
		t.Fatal(err)
	}
	job, forecasts, _ := finalForecast(t, table, `{}`)
	if len(forecasts) != 1+6 || job.Timeline.Label(forecasts[2].Step()) != "2024-02-29T00:00:00" {
		t.Fatalf("%d forecasts, the second for %s", len(forecasts)-1, job.Timeline.Label(forecasts[2].Step()))
	}
	for _, f := range forecasts[1:] { // No change would miss by up to 32.
		if q, want := f.Quantiles, truth(f.Step()); want < q[0] || want > q[18] || q[18]-q[0] > 25 {
			t.Errorf("lead %d: %.0f to %.0f, and the truth is %.0f", f.Lead, q[0], q[18], want)
		}
	}
}
