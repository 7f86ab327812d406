package assimilate_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/holiday"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

// panelOf has some days from Day(0) of the items i0, i1 and so on. An item has no row where its cells are empty.
func panelOf(items, days int, header string, cells func(item, day int) string) *table.Table {
	file := []byte("item,date," + header + "\n")
	for day := range days {
		for item := range items {
			if text := cells(item, day); text != "" {
				file = fmt.Appendf(file, "i%d,%s,%s\n", item, Day(day), text)
			}
		}
	}
	return Must(ingest.Read(file, ingest.Options{Series: []string{"item"}}))
}

// pretrainedForecast returns the forecast of a series before the job has learned anything.
func pretrainedForecast(t *testing.T, job *query.Job, series string) query.SeriesForecast {
	t.Helper()
	return Must(job.Forecast(t.Context(), assimilate.State{}, Must(job.Select(series, "")).Series))
}

func meansOf(o query.SeriesForecast) (means []float64) {
	for _, f := range o.Forecasts()[1:] {
		means = append(means, f.Mean)
	}
	return means
}

func expectNear(t *testing.T, what string, got, want []float64, share float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(g, w float64) bool { return math.Abs(g-w) <= share*w }) {
		t.Errorf("%s: got %.1f, want %.1f", what, got, want)
	}
}

func hasNote(job *query.Job, code string) bool {
	return slices.ContainsFunc(job.Notes(), func(n note.Note) bool { return n.Code == code })
}

// promoted has 200 days of five items that sell 100 a day, and then a plan. The last item has had no promotion.
func promoted(plan ...string) *table.Table {
	const days = 200
	lifts := map[string]float64{"": 1, "flyer": 1.5, "half price": 3}
	r := newSource()
	return panelOf(5, days+len(plan), "sales,promotion", func(item, day int) string {
		if day >= days {
			return "," + plan[day-days]
		}
		level := []string{"flyer", "half price", ""}[min(r.IntN(10), 2)]
		if item == 4 {
			level = ""
		}
		return fmt.Sprint(distuv.Poisson{Lambda: 100 * lifts[level], Src: r}.Rand(), ",", level)
	})
}

func TestAPromotionLiftsAlsoAnItemThatHasHadNone(t *testing.T) {
	t.Parallel()
	job := makeJob(t, promoted("", "flyer", "half price"), 2, `{"known": "promotion", "horizon": 3}`)
	for _, item := range []string{"i0", "i4"} {
		// The level rests on about 30 counts of 100, so it has an sd of 2%.
		expectNear(t, item, meansOf(pretrainedForecast(t, job, item)), []float64{100, 150, 300}, 0.08)
	}
}

func TestALevelThatWasNeverSeenWidensTheForecastAndSaysSo(t *testing.T) {
	t.Parallel()
	job := makeJob(t, promoted("", "flyer", "coupon"), 2, `{"known": "promotion", "horizon": 3}`)
	var widths []float64
	for _, f := range pretrainedForecast(t, job, "i0").Forecasts()[1:] {
		widths = append(widths, f.Quantiles[18]-f.Quantiles[0])
	}
	if widths[2] < 3*widths[1] || !hasNote(job, "level_unseen") {
		t.Errorf("the widths are %.0f, and the notes %v", widths, job.Notes())
	}
}

func TestEachSeriesHasTheHolidaysOfItsOwnCountry(t *testing.T) {
	t.Parallel()
	const days = 1279 // to 2 July 2023
	countries := []string{"US", "US", "FR"}
	marks := map[string][]holiday.Mark{}
	for _, country := range countries {
		start := Must(time.Parse(time.DateOnly, Day(0)))
		marks[country] = holiday.Place(country).Marks(table.Every(24*time.Hour, start), 0, days)
	}
	r := newSource()
	data := panelOf(3, days, "sales,country", func(item, day int) string {
		rate := 400.0
		if mark := marks[countries[item]][day]; mark.Holiday != "" && mark.Offset == 0 {
			rate = 100
		}
		return fmt.Sprint(distuv.Poisson{Lambda: rate, Src: r}.Rand(), ",", countries[item])
	})
	job := makeJob(t, data, 2, `{"holidays": "country", "horizon": 3}`)
	expectNear(t, "the US", meansOf(pretrainedForecast(t, job, "i0")), []float64{400, 100, 400}, 0.1)
	expectNear(t, "France", meansOf(pretrainedForecast(t, job, "i2")), []float64{400, 400, 400}, 0.1)
}

func TestSalesThatSellOutGiveTheDemand(t *testing.T) {
	t.Parallel()
	r := newSource()
	data := panelOf(1, 400, "sales,sold_out", func(int, int) string {
		demand, stock := distuv.Poisson{Lambda: 50, Src: r}.Rand(), float64(25+r.IntN(45))
		return fmt.Sprint(min(demand, stock), ",", demand >= stock)
	})
	// About 30 values with an sd of 7 set the level. The sales have a mean of 43.
	job := makeJob(t, data, 2, `{"censored": "sold_out", "horizon": 2}`)
	expectNear(t, "demand", meansOf(pretrainedForecast(t, job, "i0")), []float64{50, 50}, 0.08)
}

func TestANewSeriesTakesTheWeekOfThoseOfItsKind(t *testing.T) {
	t.Parallel()
	const days = 120
	weeks := map[string][]float64{"office": {1, 1, 1, 0.2, 0.2, 1, 1}, "beach": {1, 1, 1, 3, 3, 1, 1}} // from Wednesday
	r := newSource()
	data := panelOf(8, days+2, "sales,kind", func(item, day int) string {
		kind := []string{"office", "beach"}[item%2]
		if item >= 6 && day < days-2 {
			return ""
		}
		return fmt.Sprint(100*weeks[kind][day%7]*(1+0.03*r.NormFloat64()), ",", kind)
	})
	job := makeJob(t, data, 2, `{"static": "kind", "horizon": 3}`)
	expectNear(t, "the new office", meansOf(pretrainedForecast(t, job, "i6")), []float64{20, 20, 100}, 0.35)
	expectNear(t, "the new beach", meansOf(pretrainedForecast(t, job, "i7")), []float64{300, 300, 100}, 0.35)
}

func TestNoForecastRestsOnWhatCameAfterItsOrigin(t *testing.T) {
	t.Parallel()
	const origin = 380
	forecasts := func(later float64) []forecast.Summary {
		r := newSource()
		data := panelOf(4, 420, "sales,promotion,sold_out,kind", func(item, day int) string {
			sales, isPromoted := float64(20+r.IntN(10)), r.IntN(6) == 0
			if day >= origin {
				sales = math.Round(sales * later)
			}
			level := map[bool]string{true: "flyer"}[isPromoted]
			return fmt.Sprintf("%g,%s,%t,k%d", sales, level, r.IntN(10) == 0, item%2)
		})
		job := makeJob(t, data, 2, `{"known": "promotion", "censored": "sold_out", "static": "kind", "holidays": "US",
			"groups": [[], ["kind"]], "horizon": 7, "periods": [7]}`)
		source := job.Published(assimilate.State{}, nil)
		return Must(job.Summaries(t.Context(), source, job.Origins(origin, origin+1, 1), 7, 1))
	}
	if !reflect.DeepEqual(forecasts(1), forecasts(3.3)) {
		t.Error("later sales change the forecasts")
	}
}

// together has items that each have a noise of sd 5 of their own, and share another.
func together(items int) *table.Table {
	r := newSource()
	var shared float64
	return panelOf(items, 300, "y,store,kind", func(item, _ int) string {
		if item == 0 {
			shared = 5 * r.NormFloat64()
		}
		return fmt.Sprintf("%g,s%d,k%d", 100+shared+5*r.NormFloat64(), item%2, item%3)
	})
}

func TestTheSumOfJointPathsHasTheSpreadOfTheTrueSum(t *testing.T) {
	t.Parallel()
	const items = 12
	job := makeJob(t, together(items), 2, `{"horizon": 1}`)
	sums := make([]float64, job.Settings.ForecastDraws)
	for _, name := range job.SeriesNames() {
		floats.Add(sums, slices.Concat(pretrainedForecast(t, job, name).Paths(0, len(sums))...))
	}
	// Independent paths would give 24. The sd is estimated from about 130 independent changes.
	want := math.Sqrt(items*25 + items*items*25)
	if got := stat.StdDev(sums, nil); math.Abs(got/want-1) > 4/math.Sqrt(2*130) {
		t.Errorf("the sum has an sd of %.1f, not %.1f", got, want)
	}
}

func TestGroupsThatCrossAddUpPathByPath(t *testing.T) {
	t.Parallel()
	Slow(t)
	job := makeJob(t, together(12), 2, `{"horizon": 3, "groups": [[], ["store"], ["kind"]], "backtest_every": 50}`)
	outcomes, last := runJob(t, job)
	pathsOf := func(series int) []float64 {
		return slices.Concat(Must(job.Forecast(t.Context(), last, series)).Paths(0, 64)...)
	}
	var names []string
	for series, s := range job.Series {
		if !s.IsGroup() {
			continue
		}
		names = append(names, s.Name)
		rest := pathsOf(series)
		for _, member := range s.Members {
			floats.Sub(rest, pathsOf(member))
		}
		if gap := floats.Norm(rest, math.Inf(1)); gap > 1e-9 {
			t.Errorf("%s is %g from the sum of its members", s.Name, gap)
		}
	}
	slices.Sort(names)
	if got := strings.Join(names, " "); got != "kind=k0 kind=k1 kind=k2 store=s0 store=s1 total" {
		t.Errorf("the groups are %s", got)
	}
	isOfTotal := func(f forecast.Summary) bool { return job.Series[f.Series].Name == "total" }
	hasTotal := func(out assimilate.Outcome) bool { return slices.ContainsFunc(out.Backtest, isOfTotal) }
	if !slices.ContainsFunc(outcomes, hasTotal) {
		t.Error("the total has no backtest")
	}
}

func TestAGroupsHistoryBridgesAMembersGapAndLetsGoOfOneThatEnded(t *testing.T) {
	t.Parallel()
	data := panelOf(8, 60, "y", func(item, day int) string {
		if item == 0 && day == 20 || item == 1 && day >= 40 || item > 2 && day == 30 {
			return ""
		}
		return fmt.Sprint(10 + day%7)
	})
	job := makeJob(t, data, 1, `{"groups": [[]]}`)
	got := fmt.Sprint(job.Observation(0, 0, 20), job.Observation(0, 0, 30), job.Observation(0, 0, 56))
	if got != "128 NaN 70" || !hasNote(job, "members_silent") {
		t.Errorf("the totals are %s, and the notes %v", got, job.Notes())
	}
}

func TestWhatBefallsOneMemberOfAGroupLeavesTheOthersAlone(t *testing.T) {
	t.Parallel()
	const days = 200
	for name, last := range map[string]func(day int, sales float64) string{
		"it is new": func(day int, sales float64) string {
			return when(day >= days-2, fmt.Sprint(sales, ",no"), "")
		},
		"it has ended": func(day int, sales float64) string {
			return when(day < days-9, fmt.Sprint(sales, ",no"), "")
		},
		"it is long sold out": func(day int, sales float64) string {
			return when(day < days-25, fmt.Sprint(sales, ",no"), "0,yes")
		},
	} {
		r := newSource()
		data := panelOf(4, days, "sales,sold_out", func(item, day int) string {
			sales := distuv.Poisson{Lambda: 100, Src: r}.Rand()
			return when(item == 3, last(day, sales), fmt.Sprint(sales, ",no"))
		})
		job := makeJob(t, data, 2, `{"censored": "sold_out", "groups": [[]], "horizon": 2}`)
		for _, item := range []string{"i0", "i3"} {
			expectNear(t, name+", "+item, meansOf(pretrainedForecast(t, job, item)), []float64{100, 100},
				when(item == "i0", 0.05, 0.15))
		}
	}
}

func when[T any](holds bool, then, otherwise T) T {
	if holds {
		return then
	}
	return otherwise
}

func TestAPromotionThatShowsOnlyOnReceiptsIsNotOverrated(t *testing.T) {
	t.Parallel()
	const days = 700
	r := newSource()
	file := []byte("item,date,sales,promotion\n")
	for day := range days {
		for item := range 10 {
			isPromoted := (day/14+item)%5 == 0
			sales := distuv.Poisson{Lambda: when(isPromoted, 0.6, 0.3), Src: r}.Rand()
			if sales > 0 || day == days-1 {
				file = fmt.Appendf(file, "i%d,%s,%g,%s\n", item, Day(day), sales, when(isPromoted, "flyer", ""))
			}
		}
	}
	for item := range 10 {
		file = fmt.Appendf(file, "i%d,%s,,flyer\ni%[1]d,%[3]s,,none\n", item, Day(days), Day(days+1))
	}
	job := makeJob(t, Must(ingest.Read(file, ingest.Options{Gaps: "zero_to_now"})), 2,
		`{"known": "promotion", "horizon": 2}`)
	means := make([]float64, 2)
	for _, item := range job.SeriesNames() {
		floats.Add(means, meansOf(pretrainedForecast(t, job, item)))
	}
	// With blanks on the days that have no sale, the factor would be over 5.
	if factor := means[0] / means[1]; factor < 1.3 || factor > 2.8 {
		t.Errorf("a promotion that doubles sales gives %.2f", means)
	}
}

func TestAFarQuantileHasDrawsBeyondIt(t *testing.T) {
	t.Parallel()
	r := newSource()
	data := panelOf(1, 300, "y", func(int, int) string { return fmt.Sprint(100 + 10*r.NormFloat64()) })
	drawn := pretrainedForecast(t, makeJob(t, data, 2, `{"horizon": 1, "quantiles": [0.999, 0.5, 0.99]}`), "i0")
	draws := len(drawn.Paths(0, math.MaxInt))
	extra := drawn.Forecasts()[0].Extra
	_, beyond := drawn.Chance(0, func(v float64) bool { return v > extra[1] })
	if len(extra) != 2 || math.Abs(beyond-0.001) > 1e-4 || beyond*float64(draws) < 15 {
		t.Errorf("the quantiles are %g, with %g of %d draws beyond", extra, beyond, draws)
	}
}

func TestTotalsThatHaveBeenTooWideGetNarrower(t *testing.T) {
	t.Parallel()
	job := makeJob(t, together(12), 1, `{"horizon": 4}`)
	share := float64(job.Settings.BacktestEvery) / 4
	// The outcomes have an sd of 7 at each lead, and of 14 in total.
	factorAfter := func(totalSD float64) float64 {
		var backtest []forecast.Summary
		for _, at := range job.Origins(0, 290, 4) {
			for lead := range 5 {
				d := distuv.Normal{Mu: 100, Sigma: 5}
				if lead == forecast.Total {
					d = distuv.Normal{Mu: 400, Sigma: totalSD}
				}
				f := forecast.Summary{Series: at.Series, Origin: at.Step, Lead: lead}
				for i := range f.Quantiles {
					f.Quantiles[i] = d.Quantile(forecast.QuantileLevel(i))
				}
				backtest = append(backtest, f)
			}
		}
		learner := job.Forecaster.(forecast.Persistent)
		return learner.UpdatePersistence(forecast.Persistence{}, backtest, 300, share).Factor()
	}
	narrow, right, wide := factorAfter(11), factorAfter(14.1), factorAfter(20)
	// 72 origins of series that err together fix a factor to about 0.25. All three share that error.
	if math.Abs(right-1) > 3*0.25 || narrow < 1.3*right || wide > 0.7*right {
		t.Errorf("the factors are %.2f, %.2f and %.2f", narrow, right, wide)
	}
}

func TestAPlanThatCannotBeIsRefusedByName(t *testing.T) {
	t.Parallel()
	data := panelOf(4, 60, "y,store,weather", func(item, day int) string {
		return fmt.Sprintf("%d,s%d,%s", day*item%11, item%2, []string{"dry", "wet", "dry"}[day%3])
	})
	for text, want := range map[string]string{
		`{"holidays": "Atlantis"}`:           "Atlantis",
		`{"holidays": "store"}`:              "s0",
		`{"static": "weather"}`:              "weather",
		`{"groups": [["region"]]}`:           "region",
		`{"groups": [["weather"]]}`:          "weather",
		`{"groups": [["store"], ["store"]]}`: "twice",
		`{"censored": "weather"}`:            "yes and no",
		`{"quantiles": [0.9999]}`:            "0.999",
		`{"lead_time": 9, "horizon": 7}`:     "lead_time",
		`{"holidays": "US", "model": "gru"}`: "learned",
	} {
		if _, err := tryJob(data, 1, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
