package assimilate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

func TestWhichModelAJobGets(t *testing.T) {
	t.Parallel()
	data := tableOf(t, autoregression(60, 1))
	for text, want := range map[string]string{
		`{}`: "learned", `{"trust_outliers": true}`: "learned", `{"experts": ["gp"]}`: "learned",
		`{"model": "gru", "hidden": 16}`: "gru", `{"model": "learned", "hidden": 16}`: "learned",
	} {
		if got := makeJob(t, data, 1, text).Settings.Model; got != want {
			t.Errorf("%s gets %s", text, got)
		}
	}
}

var lastDay = time.Date(2025, 5, 26, 0, 0, 0, 0, time.UTC) // a Monday

// dailyTable ends on the lastDay. A day whose cell is empty has no row.
func dailyTable(days int, cell func(day time.Time) any) *table.Table {
	file := []byte("date,y\n")
	for day := lastDay.AddDate(0, 0, 1-days); !day.After(lastDay); day = day.AddDate(0, 0, 1) {
		if v := cell(day); v != "" {
			file = fmt.Appendf(file, "%s,%v\n", day.Format(time.DateOnly), v)
		}
	}
	return Must(ingest.Read(file, ingest.Options{}))
}

// finalPaths returns the forecast of a series once a job has run.
func finalPaths(t *testing.T, data *table.Table, series int, settings string) query.SeriesForecast {
	t.Helper()
	job := makeJob(t, data, 2, settings)
	_, last := runJob(t, job)
	return Must(job.Forecast(t.Context(), last, series))
}

const sparseBacktest = `{"backtest_every": 50}`

func TestDaysOfTheCalendarAreForecastOnTheirDay(t *testing.T) {
	t.Parallel()
	Slow(t)
	for name, c := range map[string]struct {
		days      int
		standsOut func(day time.Time) bool
	}{
		"a month's end":    {500, func(day time.Time) bool { return day.AddDate(0, 0, 1).Day() == 1 }},
		"the 28th":         {500, func(day time.Time) bool { return day.Day() == 28 }},
		"the first Monday": {500, func(day time.Time) bool { return day.Weekday() == time.Monday && day.Day() <= 7 }},
		"29 May":           {1200, func(day time.Time) bool { return day.Month() == time.May && day.Day() == 29 }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newSource()
			truth := func(day time.Time) float64 {
				if c.standsOut(day) {
					return 900
				}
				return 500
			}
			data := dailyTable(c.days, func(day time.Time) any { return truth(day) + 20*r.NormFloat64() })
			for _, f := range finalPaths(t, data, 0, sparseBacktest).Forecasts()[1:] {
				if day := lastDay.AddDate(0, 0, f.Lead); math.Abs(f.Quantiles[9]/truth(day)-1) > 0.15 {
					t.Errorf("%s has a median of %.0f, not %.0f", day.Format(time.DateOnly), f.Quantiles[9], truth(day))
				}
			}
		})
	}
}

func TestAShortSeasonStartsAndEndsAsInEarlierYears(t *testing.T) {
	t.Parallel()
	Slow(t)
	const length, sales = 20, 200
	for name, c := range map[string]struct{ days, startsIn int }{
		"the third starts":  {800, 3},
		"the fourth starts": {1150, 3},
		"the fourth ends":   {1150, 4 - length},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newSource()
			start := lastDay.AddDate(0, 0, c.startsIn)
			truth := func(day time.Time) float64 {
				since := day.Sub(start.AddDate(day.Year()-start.Year(), 0, 0)).Hours() / 24
				if since < 0 || since >= length {
					return 0
				}
				return sales
			}
			data := dailyTable(c.days, func(day time.Time) any { return int(truth(day) * (0.9 + 0.2*r.Float64())) })
			for _, f := range finalPaths(t, data, 0, sparseBacktest).Forecasts()[1:] {
				if day := lastDay.AddDate(0, 0, f.Lead); math.Abs(f.Quantiles[9]-truth(day)) > 0.15*sales {
					t.Errorf("%s has a median of %.0f, not %.0f", day.Format(time.DateOnly), f.Quantiles[9], truth(day))
				}
			}
		})
	}
}

func TestASeasonThatSoldOutLastYearIsExpectedInFull(t *testing.T) {
	t.Parallel()
	Slow(t)
	const length, soldOutAfter, sales = 60, 5, 200
	r := newSource()
	start := lastDay.AddDate(0, 0, 3)
	data := dailyTable(1150, func(day time.Time) any {
		since := day.Sub(start.AddDate(day.Year()-start.Year(), 0, 0)).Hours() / 24
		if since < 0 || since >= length || day.Year() == start.Year()-1 && since >= soldOutAfter {
			return 0
		}
		return int(sales * (0.9 + 0.2*r.Float64()))
	})
	for _, f := range finalPaths(t, data, 0, `{"backtest_every": 50, "horizon": 21}`).Forecasts()[3:] {
		if math.Abs(f.Quantiles[9]/sales-1) > 0.2 {
			t.Errorf("lead %d has a median of %.0f", f.Lead, f.Quantiles[9])
		}
	}
}

func TestAShopThatHasBegunToOpenOnSundaysOpensOnEachOfThem(t *testing.T) {
	t.Parallel()
	Slow(t)
	r := newSource()
	data := dailyTable(500, func(day time.Time) any {
		if day.Weekday() == time.Sunday && day.Before(lastDay.AddDate(0, 0, -21)) {
			return 0
		}
		return 90 + r.IntN(20)
	})
	for _, f := range finalPaths(t, data, 0, `{"backtest_every": 50, "horizon": 28}`).Forecasts()[1:] {
		if f.Quantiles[9] < 80 {
			t.Errorf("lead %d has a median of %.0f", f.Lead, f.Quantiles[9])
		}
	}
}

func TestOneOddDayIsNotExpectedAgainAWeekLater(t *testing.T) {
	t.Parallel()
	Slow(t)
	r := newSource()
	truth := func(day time.Time) float64 { return 800 + 100*float64(day.Weekday()) }
	data := dailyTable(500, func(day time.Time) any {
		if day.Equal(lastDay.AddDate(0, 0, -2)) {
			return truth(day) / 5
		}
		return truth(day) + 30*r.NormFloat64()
	})
	for _, f := range finalPaths(t, data, 0, sparseBacktest).Forecasts()[1:] {
		if want := truth(lastDay.AddDate(0, 0, f.Lead)); math.Abs(f.Quantiles[9]/want-1) > 0.1 {
			t.Errorf("lead %d has a median of %.0f, not %.0f", f.Lead, f.Quantiles[9], want)
		}
	}
}

func TestAPosteriorFromBeforeAStepDoesNotPullTheForecastBack(t *testing.T) {
	t.Parallel()
	Slow(t)
	const sd, step, daysSince = 5, 40, 15
	r := newSource()
	truth := func(day time.Time) float64 {
		week := 100 + 20*math.Sin(2*math.Pi*float64(day.Weekday())/7)
		if day.After(lastDay.AddDate(0, 0, -daysSince)) {
			return week + step
		}
		return week
	}
	job := makeJob(t, dailyTable(450, func(day time.Time) any { return truth(day) + sd*r.NormFloat64() }), 2,
		`{"backtest_every": 50, "episode": 100}`)
	outcomes, _ := runJob(t, job)
	var bias float64
	leads := Must(job.Forecast(t.Context(), outcomes[3].State, 0)).Forecasts()[1:]
	for _, f := range leads {
		bias += (f.Mean - truth(lastDay.AddDate(0, 0, f.Lead))) / float64(len(leads))
	}
	if math.Abs(bias) > sd {
		t.Errorf("it is off by %.1f", bias)
	}
}

func TestDrawsAreValuesThatTheSeriesCanHave(t *testing.T) {
	t.Parallel()
	Slow(t)
	for name, c := range map[string]struct {
		cell       func(r *rand.Rand) any
		isPossible func(v float64) bool
		// atom is a value that has some chance.
		atom, chance float64
	}{
		"counts": {
			func(r *rand.Rand) any { return distuv.Poisson{Lambda: 1.2, Src: r}.Rand() },
			func(v float64) bool { return v >= 0 && v == math.Round(v) }, 0, math.Exp(-1.2),
		},
		"rain": {
			func(r *rand.Rand) any { return float64(r.IntN(2)) * r.ExpFloat64() },
			func(v float64) bool { return v >= 0 }, 0, 0.5,
		},
		"a full car park": {
			func(r *rand.Rand) any { return min(250, 250+30*r.NormFloat64()) },
			func(v float64) bool { return v <= 250 }, 250, 0.5,
		},
		"yes and no": {
			func(r *rand.Rand) any { return []string{"yes", "no", "no", "no"}[r.IntN(4)] },
			func(v float64) bool { return v == 0 || v == 1 }, 1, 0.25,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const days = 300
			r := newSource()
			drawn := finalPaths(t, dailyTable(days, func(time.Time) any { return c.cell(r) }), 0, sparseBacktest)
			if _, ever := drawn.Chance(0, func(v float64) bool { return !c.isPossible(v) }); ever > 0 {
				t.Errorf("%g of the paths have an impossible value", ever)
			}
			// The model leans on about the newest third of the days.
			each, _ := drawn.Chance(0, func(v float64) bool { return v == c.atom })
			if math.Abs(stat.Mean(each, nil)-c.chance) > 3*math.Sqrt(c.chance*(1-c.chance)/(days/3)) {
				t.Errorf("the chances of %g are %.2f, not %.2f", c.atom, each, c.chance)
			}
		})
	}
}

func TestAFloorAtZeroNeedsEvidence(t *testing.T) {
	t.Parallel()
	Slow(t)
	for name, c := range map[string]struct {
		next          func(daysLeft, noise float64) float64
		mayBeNegative bool
	}{
		"a falling temperature": {func(left, noise float64) float64 { return math.Abs(2 + left/4 + noise) }, true},
		"fading sales":          {func(left, noise float64) float64 { return math.Exp(left/25 + noise/5) }, false},
	} {
		r := newSource()
		data := dailyTable(100, func(day time.Time) any { return c.next(lastDay.Sub(day).Hours()/24, r.NormFloat64()) })
		_, ever := finalPaths(t, data, 0, sparseBacktest).Chance(0, func(v float64) bool { return v < 0 })
		if c.mayBeNegative && ever < 0.1 || !c.mayBeNegative && ever > 0 {
			t.Errorf("%s goes below zero with a chance of %g", name, ever)
		}
	}
}

func TestDaysThatNeverHaveARowAreNotForecast(t *testing.T) {
	t.Parallel()
	r := newSource()
	data := dailyTable(120, func(day time.Time) any {
		if day.Weekday() == time.Wednesday {
			return ""
		}
		return 100 + r.NormFloat64()
	})
	drawn := finalPaths(t, data, 0, sparseBacktest)
	var leads []int
	for _, f := range drawn.Forecasts() {
		leads = append(leads, f.Lead)
	}
	if !slices.Equal(leads, []int{forecast.Total, 1, 3, 4, 5, 6, 7}) || len(drawn.Paths(0, 1)[0]) != 6 {
		t.Errorf("the leads are %v", leads)
	}
	if total := drawn.Forecasts()[0].Mean; math.Abs(total-600) > 6 {
		t.Errorf("six open days total %g", total)
	}
}

func TestANewSeriesBorrowsTheWeekOfOlderOnes(t *testing.T) {
	t.Parallel()
	week := []float64{3, 1, 1, 1, 1, 1, 2} // from Sunday
	r := newSource()
	file := []byte("shop,date,y\n")
	for shop, days := range []int{1: 90, 90, 90, 90, 4} {
		for back := days; back > 0; back-- {
			day := lastDay.AddDate(0, 0, 5-back) // The newest shop has seen only Tuesday to Friday.
			sales := 100 * float64(shop) * week[day.Weekday()] * (1 + 0.05*r.NormFloat64())
			file = fmt.Appendf(file, "s%d,%s,%g\n", shop, day.Format(time.DateOnly), sales)
		}
	}
	drawn := finalPaths(t, Must(ingest.Read(file, ingest.Options{})), 4, sparseBacktest)
	for _, f := range drawn.Forecasts()[1:] {
		if want := 500 * week[(5+f.Lead)%7]; math.Abs(f.Quantiles[9]/want-1) > 0.2 {
			t.Errorf("lead %d has a median of %.0f, not %.0f", f.Lead, f.Quantiles[9], want)
		}
	}
}

func TestFiveValuesGiveAForecastAndLaterOnesACycle(t *testing.T) {
	t.Parallel()
	r := newSource()
	truth := func(day time.Time) float64 { return 100 + 10*float64(day.Weekday()) }
	sales := func(day time.Time) any { return truth(day) + r.NormFloat64() }
	young := makeJob(t, dailyTable(5, sales), 1, `{"horizon": 3}`)
	q := Must(young.Forecast(t.Context(), assimilate.State{}, 0)).Forecasts()[1].Quantiles
	if q[0] > 100 || q[18] < 160 || q[18] > 400 {
		t.Errorf("five values from 100 to 160 give %.0f to %.0f", q[0], q[18])
	}
	grown := Must(newJob(young.Settings, dailyTable(60, sales), young.Pool))
	for _, f := range Must(grown.Forecast(t.Context(), assimilate.State{}, 0)).Forecasts()[1:] {
		if want := truth(lastDay.AddDate(0, 0, f.Lead)); math.Abs(f.Mean-want) > 3 {
			t.Errorf("once it has grown, lead %d has a mean of %.1f, not %g", f.Lead, f.Mean, want)
		}
	}
}

func TestTargetsThatMoveTogetherAreDrawnTogether(t *testing.T) {
	t.Parallel()
	Slow(t)
	const correlation = -0.8
	r := newSource()
	var shared float64
	data := makeTable(t, 300, "a,b", func(_, column int) float64 {
		if column == 0 {
			shared = r.NormFloat64()
			return shared
		}
		return correlation*shared + math.Sqrt(1-correlation*correlation)*r.NormFloat64()
	})
	drawn := finalPaths(t, data, 0, `{"horizon": 1, "backtest_every": 50}`)
	got := stat.Correlation(slices.Concat(drawn.Paths(0, 1024)...), slices.Concat(drawn.Paths(1, 1024)...), nil)
	// It is estimated from 200 changes, worth 130 independent ones, and shrunk by 0.02.
	if math.Abs(got-correlation) > 4*(1-correlation*correlation)/math.Sqrt(130)+0.02 {
		t.Errorf("the draws have a correlation of %.2f", got)
	}
}

// The pretrained network regresses on known covariates alone, so what a past one says must be learned.
func TestThePosteriorLearnsWhatThePriorCannotKnow(t *testing.T) {
	t.Parallel()
	Slow(t)
	const steps, noise = 1000, 0.5
	r := newSource()
	upstream := make([]float64, steps+1)
	data := makeTable(t, steps, "upstream,y", func(step, column int) float64 {
		if column == 0 {
			upstream[step+1] = r.NormFloat64()
			return upstream[step+1]
		}
		return upstream[step] + noise*r.NormFloat64()
	})
	outcomes, _ := runJob(t, makeJob(t, data, 2, `{"past": "upstream", "horizon": 1, "forecast_draws": 256}`))
	var posterior, prior []float64
	for _, out := range outcomes[len(outcomes)/2:] {
		for i, f := range out.Backtest {
			posterior = append(posterior, f.Mean-upstream[f.Origin])
			prior = append(prior, out.BaselineBacktests[0].Forecasts[i].Mean-upstream[f.Origin])
		}
	}
	if share := floats.Norm(posterior, 2) / floats.Norm(prior, 2); share > 0.4 {
		t.Errorf("its distance from the true mean is %.2f of the prior's", share)
	}
}

func TestPlainSeriesGetPlainForecasts(t *testing.T) {
	t.Parallel()
	Slow(t)
	daysBefore := func(day time.Time) int { return int(lastDay.Sub(day).Hours() / 24) }
	for name, truth := range map[string]func(day time.Time) float64{
		"rent on the 1st":    func(day time.Time) float64 { return when(day.Day() == 1, 1200.0, 0) },
		"a fortnightly bill": func(day time.Time) float64 { return when((daysBefore(day)+17)%14 == 0, 1000.0, 400) },
		"nothing at all":     func(time.Time) float64 { return 0 },
		"Sundays have lately closed": func(day time.Time) float64 {
			return when(day.Weekday() == time.Sunday && daysBefore(day) < 40, 0.0, 1000)
		},
		"Sundays have lately opened": func(day time.Time) float64 {
			return when(day.Weekday() == time.Sunday && daysBefore(day) > 40, 0.0, 1000)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newSource()
			data := dailyTable(400, func(day time.Time) any { return truth(day) * (1 + 0.02*r.NormFloat64()) })
			for _, f := range finalPaths(t, data, 0, sparseBacktest).Forecasts()[1:] {
				want := truth(lastDay.AddDate(0, 0, f.Lead))
				slack := when(name == "nothing at all", 1.0, 150)
				if math.Abs(f.Quantiles[9]-want) > 0.15*want || math.Abs(f.Mean-want) > slack {
					t.Errorf("lead %d: the median is %.0f and the mean %.0f", f.Lead, f.Quantiles[9], f.Mean)
				}
			}
		})
	}
}

func TestOfficeHoursAreForecastPastTheWeekend(t *testing.T) {
	t.Parallel()
	file := []byte("time,calls\n")
	for hour := range 24 * 7 * 12 {
		at := lastDay.Add(time.Duration(hour) * time.Hour)
		if hour/24%7 < 5 && at.Hour() >= 9 && at.Hour() < 17 {
			file = fmt.Appendf(file, "%s,%d\n", at.Format(time.DateTime), 20+hour*hour%7)
		}
	}
	job := makeJob(t, Must(ingest.Read(file, ingest.Options{})), 1, `{}`)
	if leads := Must(job.Forecast(t.Context(), assimilate.State{}, 0)).Forecasts()[1:]; len(leads) != 5*8 {
		t.Errorf("a horizon of %d has %d open hours", job.Horizon, len(leads))
	}
}

func TestAKnownFlagOverrulesAHabit(t *testing.T) {
	t.Parallel()
	Slow(t)
	const days = 350
	r := newSource()
	file := []byte("date,sales,open\n")
	for day := range days + 7 {
		open := min(day%7, 1)
		if day == days+3 || day < days && day%50 == 3 {
			open = 0
		}
		sales := fmt.Sprint(open * (950 + r.IntN(100)))
		if day >= days {
			sales = ""
		}
		file = fmt.Appendf(file, "%s,%s,%d\n", Day(day), sales, open)
	}
	drawn := finalPaths(t, Must(ingest.Read(file, ingest.Options{})), 0, sparseBacktest)
	if closed := drawn.Forecasts()[4]; closed.Quantiles[14] > 0 {
		t.Errorf("the closed day's upper quartile is %g", closed.Quantiles[14])
	}
}
