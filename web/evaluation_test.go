package web

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/rival/rivalfile"
	"github.com/prequel/prequel/handlers"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

// secretSales are 100, with 30 more on every seventh day, plus a secret with an sd of 10 and noise with an sd of 2.
func secretSales(days int) (sales, knowable []float64) {
	r := rand.New(rand.NewPCG(1, 2))
	for day := range days {
		knowable = append(knowable, 100+30*float64(day%7/6)+10*r.NormFloat64())
		sales = append(sales, math.Round(100*(knowable[day]+2*r.NormFloat64()))/100)
	}
	return sales, knowable
}

func salesFile(sales []float64, from, to int) []byte {
	file := []byte("date,sales\n")
	for day := from; day < to; day++ {
		file = fmt.Appendf(file, "%s,%g\n", Day(day), sales[day])
	}
	return file
}

// rivalFile has forecasts of two days by one rival, from every second origin in [from, to).
func rivalFile(name string, values []float64, from, to int) []byte {
	file := []byte("ds,cutoff," + name + "\n")
	for origin := from; origin < to; origin += 2 {
		for day := origin; day < origin+2; day++ {
			file = fmt.Appendf(file, "%s,%s,%g\n", Day(day), Day(origin-1), values[day])
		}
	}
	return file
}

func (s server) startOn(file []byte, values map[string]any) store.Job {
	values["dataset"] = call[store.Dataset](s, "POST", "/datasets", file).ID
	values["experts"] = []string{"prior"}
	return s.finish(call[store.Job](s, "POST", "/jobs", values))
}

func TestRivalsThatComeDayByDayGiveWhatOneFileDoes(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	sales, knowable := secretSales(204)
	dice := make([]float64, len(sales))
	for day := range dice {
		dice[day] = sales[len(sales)-1-day] + 20
	}
	settings := func() map[string]any {
		return map[string]any{"horizon": 2, "episode": 40, "combine": true, "follow": true, "periods": []int{7}}
	}
	add := func(job store.Job, file []byte) {
		call[rivalfile.Reading](s, "POST", "/jobs/"+job.ID+"/rivals", file)
		s.finish(job)
	}
	whole := s.startOn(salesFile(sales, 0, 200), settings())
	alone := recordsOf(s.download(whole, "forecast.csv"))[0]
	add(whole, rivalFile("insider", knowable, 20, 202))
	add(whole, rivalFile("dice", dice, 100, 200))

	grown := s.startOn(salesFile(sales, 0, 196), settings())
	add(grown, rivalFile("dice", dice, 100, 200))
	add(grown, rivalFile("insider", knowable, 20, 198))
	for day := 196; day < 200; day += 2 {
		call[any](s, "POST", "/datasets/"+grown.Dataset+"/rows", salesFile(sales, day, day+2))
		add(grown, rivalFile("insider", knowable, day+2, day+3))
	}
	for _, name := range []string{"forecast.csv", "rivals.csv", "weights.csv", "cross_validation.csv"} {
		if s.download(grown, name) != s.download(whole, name) {
			t.Errorf("%s differs", name)
		}
	}

	// The insider's errors have an sd of 2, so its 90% interval is 6.6 wide. The dice are absent from this case.
	combined := recordsOf(s.download(whole, "forecast.csv"))[0]
	width := func(row map[string]string) float64 { return numberOf(row["q0.95"]) - numberOf(row["q0.05"]) }
	if math.Abs(numberOf(combined["mean"])-knowable[200]) > 3 || width(combined) < 5 ||
		width(combined) > width(alone)/2 {
		t.Errorf("the insider says %g, and the forecast goes from %v to %v", knowable[200], alone, combined)
	}
	weights := map[string]float64{}
	for _, row := range recordsOf(s.download(whole, "weights.csv")) {
		weights[row["expert"]] = numberOf(row["mean"])
	}
	if weights["insider"] < 0.8 || weights["dice"] > 0.05 ||
		math.Abs(weights["prior"]+weights["insider"]+weights["dice"]-1) > 0.01 {
		t.Errorf("the weights are %v", weights)
	}
}

func TestARivalIsScoredOnTheSameCases(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	sales, knowable := secretSales(120)
	job := s.startOn(salesFile(sales, 0, 120), map[string]any{"horizon": 2, "periods": []int{7}})
	path, before := "/jobs/"+job.ID+"/rivals", s.download(job, "forecast.csv")

	late := append(rivalFile("insider", knowable, 60, 62), Day(70)+","+Day(70)+",1\n"...)
	s.expect(s.send("POST", handlers.APIPrefix+path, late), 422, "line 4", "could have seen the outcome")
	file := append(rivalFile("insider", knowable, 60, 120), Day(70)+","+Day(60)+",1\n"...)
	if reading := call[rivalfile.Reading](s, "POST", path, file); reading.Forecasts != 60 || reading.Unmatched != 1 {
		t.Errorf("%+v", reading)
	}
	other := s.startOn(salesFile(sales, 0, 120), map[string]any{"horizon": 2, "periods": []int{}, "name": "Plain"})
	call[any](s, "POST", path+"?from_job="+other.ID, nil)
	s.finish(job)

	var ours, theirs float64
	for _, row := range recordsOf(s.download(job, "cross_validation.csv")) {
		for day := 60; day < 120; day++ {
			if row["time"] == midnight(day) && row["cutoff"] == midnight(day-1-day%2) {
				ours += math.Abs(numberOf(row["mean"])-sales[day]) / 60
				theirs += math.Abs(knowable[day]-sales[day]) / 60
			}
		}
	}
	trust := call[query.Trust](s, "GET", "/jobs/"+job.ID+"/skill", nil)
	plain, insider := trust.Rivals[0], trust.Rivals[1].All
	if math.Abs(float64(insider.MAE)-ours)+math.Abs(float64(insider.RivalMAE)-theirs) > 1e-6 || insider.Low < 0 {
		t.Errorf("%+v, where the errors are %g and %g", insider, ours, theirs)
	}
	if plain.Rival != "Plain" || plain.Measure != "crps" || plain.All.High > 0 {
		t.Errorf("against a job with no week, %+v", plain)
	}
	if s.download(job, "forecast.csv") != before {
		t.Error("a rival that is not combined has changed the forecast")
	}
}

func TestAPastForecastKnowsNothingAfterItsCutoff(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	sales, _ := secretSales(150)
	rowsOf := func(values map[string]any) []map[string]string {
		values["horizon"] = 3
		return recordsOf(s.download(s.startOn(salesFile(sales, 0, 150), values), "cross_validation.csv"))
	}
	windows := rowsOf(map[string]any{"windows": 2})
	if len(windows) != 6 || windows[0]["cutoff"] != midnight(143) || numberOf(windows[5]["observed"]) != sales[149] {
		t.Errorf("the last two windows are %v", windows)
	}
	chosen := func() map[string]any { return map[string]any{"cutoffs": []string{Day(70), Day(10), Day(149)}} }
	first := rowsOf(chosen())
	for day := 71; day < 150; day++ {
		sales[day] *= 2
	}
	for i, row := range rowsOf(chosen()) {
		if isSame := row["mean"] == first[i]["mean"]; isSame != (i < 6) || len(first) != 9 {
			t.Errorf("%v became %v", first[i], row)
		}
	}
}

func TestAPeriodsTotalOwnsUpToAGapAndItsGroupStillAddsUp(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	file := []byte("date,shop,sales\n")
	for day := range 100 {
		file = fmt.Appendf(file, "%s,a,%d\n", Day(day), 100+day%3)
		if day < 82 || day > 93 { // The gap starts over a week before the last month does.
			file = fmt.Appendf(file, "%s,b,%d\n", Day(day), 200+day%3)
		}
	}
	job := s.startOn(file, map[string]any{"horizon": 31, "totals_by": "P1M", "groups": [][]string{{}}})
	begun := map[string]map[string]string{}
	for _, row := range slices.Backward(recordsOf(s.download(job, "totals.csv"))) {
		begun[row["series"]] = row
	}
	left := numberOf(begun["total"]["mean"]) - numberOf(begun["a"]["mean"]) - numberOf(begun["b"]["mean"])
	if math.Abs(left) > 1e-6 || begun["a"]["complete"] != "true" || begun["b"]["complete"] != "false" {
		t.Errorf("%v", begun)
	}
}

func TestPartsAndPeriodsAddUpAndOldSurprisesAreKept(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	sales, _ := secretSales(200)
	sales[50] = 300
	copy(sales[120:], slices.Repeat([]float64{101}, 8))
	job := s.startOn(salesFile(sales, 0, 200), map[string]any{"horizon": 45, "totals_by": "P1M", "surprises": "all"})

	means, byMonth := map[string]float64{}, map[string]float64{}
	for day, y := range sales {
		byMonth[Day(day)[:7]] += y
	}
	for _, row := range recordsOf(s.download(job, "forecast.csv")) {
		means[row["time"]] = numberOf(row["mean"])
		byMonth[row["time"][:7]] += numberOf(row["mean"])
	}
	totals := recordsOf(s.download(job, "totals.csv"))
	for i, row := range totals {
		isComplete := fmt.Sprint(i < len(totals)-1)
		if math.Abs(numberOf(row["mean"])-byMonth[row["from"][:7]]) > 1e-6 || row["from"][8:10] != "01" ||
			row["complete"] != isComplete || (row["observed"] != "0") != (i == 0) {
			t.Errorf("%v, where the days add up to %g", row, byMonth[row["from"][:7]])
		}
	}

	for _, row := range recordsOf(s.download(job, "components.csv")) {
		means[row["time"]] -= numberOf(row["value"])
		// The seventh day lies 26 above the week's mean, and 28 weeks tell that to 2.
		if row["part"] == "week" && row["time"] == midnight(202) && math.Abs(numberOf(row["value"])-26) > 3*2 {
			t.Errorf("%v", row)
		}
	}
	for time, left := range means {
		if math.Abs(left) > 1e-6 {
			t.Errorf("at %s the parts leave %g", time, left)
		}
	}

	surprises := s.download(job, "surprises.csv")
	if !strings.Contains(surprises, Day(50)) || strings.Count(surprises, ",true") < 6 ||
		strings.Contains(surprises, Day(128)) {
		t.Errorf("the surprises are %s", surprises)
	}
}
