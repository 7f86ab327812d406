package assimilate_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

func TestATotalIsForecastByItsRisesAndStartsAgainWithTheMonth(t *testing.T) {
	t.Parallel()
	const days, rate = 200, 30
	r := newSource()
	var total float64
	data := dailyTable(days, func(day time.Time) any {
		if day.Day() == 1 {
			total = 0
		}
		total += distuv.Poisson{Lambda: rate, Src: r}.Rand()
		return total
	})
	job := makeJob(t, data, 2, sparseBacktest)
	_, last := runJob(t, job)
	drawn := Must(job.Forecast(t.Context(), last, 0))
	for _, f := range drawn.Forecasts()[1:] {
		steps, base := float64(f.Lead), total
		if day := lastDay.AddDate(0, 0, f.Lead); day.Month() != lastDay.Month() {
			steps, base = float64(day.Day()), 0
		}
		// The rate is known from about the newest quarter of the days.
		if math.Abs(f.Mean-base-rate*steps) > 3*steps*math.Sqrt(rate/(days/4.0)) {
			t.Errorf("lead %d has a mean of %.0f, not %.0f", f.Lead, f.Mean, base+rate*steps)
		}
	}
	if !hasNote(job, "quantity_found") {
		t.Errorf("the notes are %v", job.Notes())
	}
}

func TestOddCellsLeaveAForecastPossible(t *testing.T) {
	t.Parallel()
	Slow(t)
	const days = 200
	r := newSource()
	for name, c := range map[string]struct {
		cell        func(daysLeft int) any
		isWrong     func(v float64) bool
		mostOfPaths float64
	}{
		"per cent signs": {
			func(left int) any {
				return fmt.Sprintf("%.1f%%", 100/(1+math.Exp(float64(left)/40-3+r.NormFloat64()/9)))
			},
			func(v float64) bool { return v > 100 }, 0,
		},
		"a correction": {
			func(left int) any {
				if left == 90 {
					return -25
				}
				return distuv.Poisson{Lambda: 2 + float64(left), Src: r}.Rand()
			},
			func(v float64) bool { return v < 0 }, 0,
		},
		"a start at zero": {
			func(left int) any { return math.Round(float64(days-1-left) * (1 + r.NormFloat64()/20)) },
			func(v float64) bool { return v == 0 }, 0.045,
		},
	} {
		data := dailyTable(days, func(day time.Time) any { return c.cell(int(lastDay.Sub(day).Hours() / 24)) })
		if _, ever := finalPaths(t, data, 0, sparseBacktest).Chance(0, c.isWrong); ever > c.mostOfPaths {
			t.Errorf("with %s, %g of the paths are wrong", name, ever)
		}
	}
}

func TestReadingsBelowALimitKeepTheirChance(t *testing.T) {
	t.Parallel()
	const days, limit = 400, 0.5
	r := newSource()
	data := dailyTable(days, func(time.Time) any {
		if v := limit * math.Exp(r.NormFloat64()); v > limit {
			return v
		}
		return "<0.5"
	})
	each, _ := finalPaths(t, data, 0, sparseBacktest).Chance(0, func(v float64) bool { return v < limit })
	if math.Abs(stat.Mean(each, nil)-0.5) > 3*math.Sqrt(0.25/(days/3)) {
		t.Errorf("the chances of being below the limit are %.2f", each)
	}
}

func TestAJobLearnsAnewOnlyIfNewRowsChangeItsQuantity(t *testing.T) {
	t.Parallel()
	r, total := newSource(), []float64{1000}
	for len(total) < 100 {
		total = append(total, total[len(total)-1]+r.ExpFloat64())
	}
	firstHash := func(more ...float64) string {
		return makeJob(t, tableOf(t, slices.Concat(total, more)), 1, `{"episode": 20, "horizon": 2}`).InputHashes()[0]
	}
	if firstHash() != firstHash(2000, 2001) || firstHash() != firstHash(900, 901) {
		t.Error("one more rise or fall undoes the first episode")
	}
	if firstHash() == firstHash(990, 980, 970, 960, 950) {
		t.Error("a total that keeps falling is still one")
	}
}

// pricedItems have a price that changes every 50 days, and a level that wanders whatever the price.
func pricedItems(items, days, horizon int, elasticity, wander float64) *table.Table {
	r, file := newSource(), []byte("date,item,sales,price\n")
	for item := range items {
		price, level := 4.0, 200.0
		for day := range days + horizon {
			if day < days && day%50 == 25 {
				price = math.Round(400*math.Exp(r.NormFloat64()/6)) / 100
			}
			level *= math.Exp(wander * r.NormFloat64())
			sales := fmt.Sprint(distuv.Poisson{Lambda: level * math.Pow(price/4, elasticity), Src: r}.Rand())
			if day >= days {
				sales = ""
			}
			file = fmt.Appendf(file, "%s,%c,%s,%g\n", Day(day), 'a'+item, sales, price)
		}
	}
	return Must(ingest.Read(file, ingest.Options{}))
}

func TestAPricesEffectIsMeasuredAroundItsChanges(t *testing.T) {
	t.Parallel()
	Slow(t)
	const horizon, common = 7, `{"known": ["price"], "horizon": 7, "backtest_every": 100, "experts": ["lasso"]`
	for name, c := range map[string]struct {
		elasticity, wander float64
		settings           string
		isSignKnown        bool
	}{
		"a clear effect":  {-2, 0.005, "}", true},
		"eras alone":      {0, 0.06, "}", false},
		"a declared sign": {-0.5, 0.06, `, "effects": {"price": "negative"}}`, true},
	} {
		job := makeJob(t, pricedItems(4, 500, horizon, c.elasticity, c.wander), 2, common+c.settings)
		_, last := runJob(t, job)
		at := job.NewestOrigin(0)
		lever, truth := forecast.LeversOf(job.Forecaster, at, 0, "sales")[0], 100*(math.Pow(1.1, c.elasticity)-1)
		// Twice the 90% interval is over three sds.
		if math.Abs(lever.Mean-truth) > lever.High-lever.Low || lever.IsSignKnown != c.isSignKnown ||
			strings.Contains(lever.Text, "cannot tell") == c.isSignKnown {
			t.Errorf("%s: %s The truth is %.1f%%.", name, lever.Text, truth)
		}
		dearer := slices.Repeat([]any{1.1 * job.Series[0].Known[0].At(at.Step)}, horizon)
		whatIf := Must(job.WithFuture("a", map[string][]any{"price": dearer}))
		total := func(job *query.Job) float64 {
			return Must(job.Forecast(t.Context(), last, 0)).Totals(horizon)[0].Mean
		}
		if change := 100 * (total(whatIf)/total(job) - 1); math.Abs(change-lever.Mean) > 1.5 {
			t.Errorf("%s: the what-if changes sales by %.1f%%. %s", name, change, lever.Text)
		}
	}
}

func TestALaunchIsForecastFromItsKindAndCountsInItsGroup(t *testing.T) {
	t.Parallel()
	const days, horizon, firstPlanned = 60, 7, 2
	r, file := newSource(), []byte("date,item,kind,sales\n")
	for day := range days {
		for item := range 12 {
			kind, rate := []string{"tea", "milk"}[item%2], []float64{3, 40}[item%2]*(0.75+float64(item/2)/10)
			file = fmt.Appendf(file, "%s,%c,%s,%g\n", Day(day), 'a'+item, kind,
				distuv.Poisson{Lambda: rate, Src: r}.Rand())
		}
	}
	for day := days + firstPlanned; day < days+horizon; day++ {
		file = fmt.Appendf(file, "%s,new,milk,\n%[1]s,first,juice,\n", Day(day))
	}
	job := makeJob(t, Must(ingest.Read(file, ingest.Options{})), 2,
		`{"static": ["kind"], "groups": [["kind"]], "horizon": 7, "backtest_every": 20}`)
	_, last := runJob(t, job)
	lastLeadOf := func(name string) (query.SeriesForecast, forecast.Summary) {
		drawn := Must(job.Forecast(t.Context(), last, slices.Index(job.SeriesNames(), name)))
		return drawn, drawn.Forecasts()[len(drawn.Forecasts())-1]
	}
	drawn, launch := lastLeadOf("new")
	_, older := lastLeadOf("f")
	_, milk := lastLeadOf("kind=milk")
	width := func(f forecast.Summary) float64 { return f.Quantiles[18] - f.Quantiles[0] }
	if math.Abs(launch.Mean-40) > 5 || width(launch) < 1.5*width(older) || math.Abs(milk.Mean-7*40) > 20 {
		t.Errorf("the launch has %.0f, %.0f wide, and its group %.0f", launch.Mean, width(launch), milk.Mean)
	}
	_, first := lastLeadOf("first")
	if _, juice := lastLeadOf("kind=juice"); juice.Mean != first.Mean || first.Mean < 3 || first.Mean > 40 {
		t.Errorf("the first of its kind has %g, and its group %g", first.Mean, juice.Mean)
	}
	if leads := drawn.OpenLeads(0); leads[0] != firstPlanned || !hasNote(job, "launches") {
		t.Errorf("the leads are %v, and the notes %v", leads, job.Notes())
	}
}

func TestALastingChangeIsBelieved(t *testing.T) {
	t.Parallel()
	Slow(t)
	r := newSource()
	for name, c := range map[string]struct {
		before, after func(day time.Time) float64
		days          int
	}{
		"a level": {func(time.Time) float64 { return 100 }, func(time.Time) float64 { return 130 }, 14},
		"Saturdays": {
			func(time.Time) float64 { return 100 },
			func(day time.Time) float64 { return 100 - 60*float64(day.Weekday()/time.Saturday) }, 42,
		},
	} {
		data := dailyTable(400, func(day time.Time) any {
			if day.After(lastDay.AddDate(0, 0, -c.days)) {
				return c.after(day) + 4*r.NormFloat64()
			}
			return c.before(day) + 4*r.NormFloat64()
		})
		const saturday = 5
		day, median := lastDay.AddDate(0, 0, saturday),
			finalPaths(t, data, 0, sparseBacktest).Forecasts()[saturday].Quantiles[9]
		if share := (median - c.before(day)) / (c.after(day) - c.before(day)); math.Abs(share-1) > 0.25 {
			t.Errorf("%s: the median has come %.2f of the way", name, share)
		}
	}
}

func TestMeaningsThatCannotBeAreRefusedByName(t *testing.T) {
	t.Parallel()
	data := pricedItems(1, 60, 7, 0, 0)
	for text, want := range map[string]string{
		`{"quantity": {"cost": "count"}}`:          `"cost" is none`,
		`{"effects": {"sales": "negative"}}`:       `"sales" is none`,
		`{"effects": {"price": "down"}}`:           "one of positive, negative",
		`{"bounds": [0, 1000], "model": "linear"}`: "are for model=learned",
		`{"quantity": "running_total"}`:            "but it falls",
	} {
		if _, err := tryJob(data, 1, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
