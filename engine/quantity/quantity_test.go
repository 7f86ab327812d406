package quantity

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

const horizon = 40

// process gives the value at a time, from the one before.
type process func(r *rand.Rand, step int, t time.Time, last float64) float64

type example struct {
	name, step string
	steps      int
	kind       Kind
	next       process
}

func timelineOf(step string) table.Timeline {
	times := map[string]string{
		"hour":  "2020-01-01 00:00,1\n2020-01-01 01:00,2\n2020-01-01 02:00,3",
		"day":   "2020-01-03,1\n2020-01-04,2\n2020-01-05,3",
		"month": "2012-01-31,1\n2012-02-29,2\n2012-03-31,3", "year": "1960-01-01,1\n1961-01-01,2\n1962-01-01,3",
	}
	return Must(ingest.Read([]byte("time,y\n"+times[step]), ingest.Options{})).Timeline
}

func (e example) column(seed uint64) Column {
	r, timeline := rand.New(rand.NewPCG(seed, 1)), timelineOf(e.step)
	values := make([]float64, e.steps)
	last := 0.0
	for step := range values {
		last = e.next(r, step, timeline.Clock(step), last)
		values[step] = last
	}
	return Column{Name: e.name, Series: []table.Values{{Data: values}}, Timeline: timeline, Steps: e.steps + horizon}
}

func poisson(r *rand.Rand, mean float64) float64 { return distuv.Poisson{Lambda: mean, Src: r}.Rand() }

func restarting(isFirst func(time.Time) bool) process {
	return func(r *rand.Rand, _ int, t time.Time, last float64) float64 {
		if isFirst(t) {
			last = 0
		}
		return last + 1 + r.ExpFloat64()
	}
}

func daysIn(t time.Time, counts func(time.Weekday) bool) (days float64) {
	for day := t; day.Month() == t.Month(); day = day.AddDate(0, 0, -1) {
		if counts(day.Weekday()) {
			days++
		}
	}
	return days
}

var examples = map[string]example{
	"noise about zero": {"y", "day", 200, Signed, func(r *rand.Rand, _ int, _ time.Time, _ float64) float64 {
		return r.NormFloat64()
	}},
	"a mild temperature": {"Air temp", "day", 200, Signed, func(r *rand.Rand, _ int, _ time.Time, _ float64) float64 {
		return 8 + r.NormFloat64()
	}},
	"a price that nears 100": {"y", "day", 200, Amount, func(r *rand.Rand, step int, _ time.Time, _ float64) float64 {
		return 58 + float64(step)/5 + r.Float64()
	}},
	"a trend that outruns its noise": {"y", "day", 400, Amount,
		func(r *rand.Rand, step int, _ time.Time, _ float64) float64 {
			return 200 + float64(step) + r.Float64()/2
		}},
	"yearly output": {"y", "year", 60, Amount, func(r *rand.Rand, _ int, _ time.Time, last float64) float64 {
		return max(last, 200) * (1.01 + r.Float64()/20)
	}},
	"monthly seasons": {"y", "month", 120, Amount, func(r *rand.Rand, _ int, t time.Time, _ float64) float64 {
		return 500 + 30*float64(t.Month()) + 5*r.NormFloat64()
	}},
	"cases with a correction": {"y", "day", 150, Count, func(r *rand.Rand, step int, _ time.Time, _ float64) float64 {
		if step == 60 {
			return -25
		}
		return poisson(r, 300*math.Pow(0.97, float64(step)))
	}},
	"humidity": {"y", "hour", 2000, Share, func(r *rand.Rand, _ int, _ time.Time, _ float64) float64 {
		return 100 / (1 + math.Exp(-2.5-r.NormFloat64()))
	}},
	"a share by its name": {"share (%)", "day", 50, Share, func(r *rand.Rand, _ int, _ time.Time, _ float64) float64 {
		return math.Round(70 + 3*r.NormFloat64())
	}},
	"a running total": {"y", "day", 200, RunningTotal, func(r *rand.Rand, _ int, _ time.Time, last float64) float64 {
		return last + poisson(r, 2)
	}},
	"a total that is corrected": {"y", "day", 200, RunningTotal,
		func(r *rand.Rand, step int, _ time.Time, last float64) float64 {
			if step == 150 {
				return last - 30
			}
			return last + poisson(r, 2)
		}},
	"a meter with dropouts": {"y", "day", 300, RunningTotal,
		func(_ *rand.Rand, step int, _ time.Time, _ float64) float64 {
			if step%25 == 24 && step > horizon*2 {
				return 0
			}
			return 5000 + 60*float64(step/2)
		}},
	"rare events": {"y", "day", 900, Amount, func(r *rand.Rand, _ int, _ time.Time, _ float64) float64 {
		return float64(r.IntN(25)/24) * r.ExpFloat64()
	}},
	"days since an accident": {"y", "day", 600, Count, func(r *rand.Rand, _ int, _ time.Time, last float64) float64 {
		return (last + 1) * float64(min(r.IntN(20), 1))
	}},
	"subscribers who start to leave": {"y", "day", 300, Count,
		func(r *rand.Rand, step int, _ time.Time, last float64) float64 {
			if step > 295 {
				return last - 40
			}
			return last + poisson(r, 5)
		}},
	"a percentage of a plan": {"pct", "day", 300, Amount, func(r *rand.Rand, step int, _ time.Time, _ float64) float64 {
		return 85 + 40*float64(step/297) + 4*r.NormFloat64()
	}},
	"a bill from the 15th": {"y", "day", 100, MonthToDate,
		restarting(func(t time.Time) bool { return t.Day() == 15 })},
	"a day in another zone": {"y", "hour", 200, DayToDate,
		restarting(func(t time.Time) bool { return t.Hour() == 22 })},
	"the first year to date": {"sales_ytd", "day", 200, YearToDate, restarting(func(time.Time) bool { return false })},
	"a month with a fixed charge": {"cost_mtd", "day", 100, MonthToDate,
		func(r *rand.Rand, step int, t time.Time, last float64) float64 {
			if t.Day() == 1 || step == 0 {
				return 5000
			}
			return last + 10*r.ExpFloat64()
		}},
	"a day's yield": {"y", "hour", 200, DayToDate, restarting(func(t time.Time) bool { return t.Hour() == 0 })},
	"a week from Sunday": {"y", "day", 100, WeekToDate,
		restarting(func(t time.Time) bool { return t.Weekday() == time.Sunday })},
	"a month to date": {"y", "day", 100, MonthToDate, restarting(func(t time.Time) bool { return t.Day() == 1 })},
	"a quarter to date": {"y", "day", 300, QuarterToDate,
		restarting(func(t time.Time) bool { return t.Day() == 1 && t.Month()%3 == 1 })},
	"a year from April": {"y", "month", 60, YearToDate,
		restarting(func(t time.Time) bool { return t.Month() == time.April })},
	"a sum of days": {"y", "month", 120, SumOfDays, func(r *rand.Rand, _ int, t time.Time, _ float64) float64 {
		return math.Round(float64(t.Day()) * (1000 + 2*r.NormFloat64()))
	}},
	"a sum of workdays": {"y", "month", 72, SumOfWorkdays, func(r *rand.Rand, _ int, t time.Time, _ float64) float64 {
		return daysIn(t, func(d time.Weekday) bool { return d%6 != 0 }) * (100 + r.NormFloat64())
	}},
}

func TestEachKindIsFoundFromItsValues(t *testing.T) {
	t.Parallel()
	const tries, mostWrong = 40, 2
	for name, e := range examples {
		found := map[Kind]int{}
		for seed := range uint64(tries) {
			found[Must(Settings{}.QuantityOf(e.column(seed), false)).Kind]++
		}
		if found[e.kind] < tries-mostWrong {
			t.Errorf("%s is taken for %v", name, found)
		}
	}
}

// withGaps blanks a tenth of the values but the first.
func withGaps(c Column, r *rand.Rand) table.Values {
	for i := 1; i < len(c.Series[0].Data); i++ {
		if r.IntN(10) == 0 {
			c.Series[0].Data[i] = math.NaN()
		}
	}
	return c.Series[0]
}

func TestUndoingTheEasyValuesGivesTheValuesBack(t *testing.T) {
	t.Parallel()
	for name, e := range examples {
		for seed := range uint64(20) {
			c, r := e.column(seed), rand.New(rand.NewPCG(seed, 2))
			q := Must(Settings{}.QuantityOf(c, false))
			values, origin := withGaps(c, r), 1+r.IntN(horizon)
			leads := make([][]float64, min(horizon, e.steps-origin))
			for lead, v := range q.Easy(values).Between(origin, origin+len(leads)) {
				if table.Observed(v) {
					leads[lead] = []float64{v}
				}
			}
			q.Undo(leads, values, origin)
			for lead, draws := range leads {
				if want := values.At(origin + lead); draws != nil &&
					!(math.Abs(draws[0]-want) < 1e-9*(1+math.Abs(want))) {
					t.Fatalf("%s, seed %d: %g comes back as %g", name, seed, want, draws[0])
				}
			}
		}
	}
}

func TestNoDrawLeavesItsKindsSupport(t *testing.T) {
	t.Parallel()
	const draws = 12
	for name, e := range examples {
		for seed := range uint64(20) {
			c, r := e.column(seed), rand.New(rand.NewPCG(seed, 3))
			q := Must(Settings{}.QuantityOf(c, false))
			values, origin := withGaps(c, r), 1+r.IntN(e.steps)
			leads := make([][]float64, horizon)
			for lead := range leads {
				for range draws {
					leads[lead] = append(leads[lead], math.Round(r.NormFloat64()/r.NormFloat64()*10))
				}
			}
			q.Undo(leads, values, origin)
			for lead := range leads {
				for i, v := range leads[lead] {
					falls := q.IsTotal() && lead > 0 && !q.restartsAt(origin+lead) && v < leads[lead-1][i]
					if !(v >= q.Low && v <= q.High) || q.isWhole && v != math.Floor(v) || falls {
						t.Fatalf("%s, seed %d: %s cannot be %g", name, seed, &q, v)
					}
				}
			}
		}
	}
}

func TestAnOddReadingOfATotalIsNeitherARiseNorBelievedAtOnce(t *testing.T) {
	t.Parallel()
	q := Quantity{Kind: RunningTotal, High: math.Inf(1)}
	for values, want := range map[[5]float64]string{
		{10, 12, 0, 16, 18}:   "[NaN 2 NaN 2 2] [19 19 19]",
		{10, 12, 14, 16, 0}:   "[NaN 2 2 2 NaN] [18 18 1]",
		{50, 52, 3, 5, 7}:     "[NaN 2 NaN 2 2] [8 8 8]",
		{10, 12, 14, 900, 18}: "[NaN 2 2 886 2] [19 19 19]",
		{10, 12, 0, 0, 18}:    "[NaN 2 NaN NaN 2] [19 19 19]",
		{50, 52, 40, 30, 20}:  "[NaN 2 NaN NaN NaN] [32 32 21]",
	} {
		past, leads := table.Values{Data: values[:]}, [][]float64{{1, 1, 1}}
		q.Undo(leads, past, len(values))
		if got := fmt.Sprint(q.Easy(past).Data, leads[0]); got != want {
			t.Errorf("%v gives %s", values, got)
		}
	}
}

func TestALeapIsDoubtedAndACatchUpSpreadOut(t *testing.T) {
	t.Parallel()
	q := Quantity{Kind: RunningTotal, High: math.Inf(1)}
	for ending, want := range map[[4]float64]string{
		{60, 62, 64, 660}:   "[2 2 2 NaN] [66 66 661]",
		{60, 62, 640, 66}:   "[2 2 NaN 2] [67 67 67]",
		{60, 962, 964, 966}: "[2 NaN 2 2] [967 967 967]",
		{58, 58, 58, 66}:    "[0 0 0 2] [67 67 67]",
	} {
		var past table.Values
		for step := range 30 {
			past.Data = append(past.Data, 2*float64(step))
		}
		past.Data = append(past.Data, ending[:]...)
		leads := [][]float64{{1, 1, 1}}
		q.Undo(leads, past, past.End())
		if got := fmt.Sprint(q.Easy(past).Data[30:], leads[0]); got != want {
			t.Errorf("%v gives %s", ending, got)
		}
	}
}

func TestAPercentageThatHasStayedUnderOneMayPassIt(t *testing.T) {
	t.Parallel()
	for want, next := range map[float64]process{
		100: func(r *rand.Rand, step int, _ time.Time, _ float64) float64 {
			return 0.3 + 0.003*float64(step) + 0.01*r.NormFloat64()
		},
		1: func(r *rand.Rand, _ int, _ time.Time, _ float64) float64 { return 1 - 0.02*r.ExpFloat64() },
	} {
		column := example{"churn_pct", "day", 200, Share, next}.column(1)
		if got := Must(Settings{}.QuantityOf(column, false)).High; got != want {
			t.Errorf("the bound is %g, not %g", got, want)
		}
	}
}

func TestWhatIsDeclaredOverrulesOrIsRefused(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`{"quantity": "count"}`:                              "a count",
		`{"quantity": {"y": "signed"}}`:                      "a number that can be negative",
		`{"bounds": [0, 900]}`:                               "a share, from 0 to 900",
		`{"bounds": "{\"y\": [null, 900]}"}`:                 "a running total",
		`{"quantity": "amount", "bounds": {"y": [1, null]}}`: "never negative, at least 1",
		`{"bounds": [0, 10]}`:                                "most of its values are not",
		`{"bounds": [5, 5]}`:                                 "needs its least value",
		`{"quantity": "sum_of_days"}`:                        "monthly or quarterly",
		`{"quantity": "total"}`:                              "one of signed, amount",
	} {
		var values settings.Values
		Check(json.Unmarshal([]byte(text), &values))
		var q Quantity
		s, err := settings.Decode[Settings](values)
		if err == nil {
			q, err = s.QuantityOf(examples["a running total"].column(1), false)
		}
		got := fmt.Sprint(err)
		if err == nil {
			got = q.String()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestOnlyAFallWithUndiminishedNoiseIgnoresZero(t *testing.T) {
	t.Parallel()
	const tries, mostWrong = 200, 10
	r := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		value   func(step, noise float64) float64
		ignores bool
	}{
		"a temperature": {func(step, noise float64) float64 { return 27 - step/4 + noise }, true},
		"an amount":     {func(step, noise float64) float64 { return (27 - step/4) * (1 + noise/5) }, false},
		"a steep decay": {func(step, noise float64) float64 { return math.Exp(20 - step/4 + noise/20) }, false},
	} {
		var wrong int
		for range tries {
			values := make([]float64, 100)
			for step := range values {
				values[step] = math.Abs(c.value(float64(step), r.NormFloat64()))
			}
			if IgnoresZero(values) != c.ignores {
				wrong++
			}
		}
		if wrong > mostWrong {
			t.Errorf("%s is misjudged %d times in %d", name, wrong, tries)
		}
	}
}
