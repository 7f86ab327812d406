package assimilate_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

// lateReports has two regions with 500 cases a day, of which 15%, 50%, 80% and all are known after 0 to 3 days. change
// may alter a report, by its day.
func lateReports(days int, change func(issued int, cases float64) float64) *table.Table {
	r, file := newSource(), []byte("date,region,reported,cases")
	for day := range days {
		for _, region := range []string{"a", "b"} {
			cases := distuv.Poisson{Lambda: 500, Src: r}.Rand()
			for age, share := range []float64{0.15, 0.5, 0.8, 1}[:min(4, days-day)] {
				count := change(day+age, math.Round(cases*share))
				file = fmt.Appendf(file, "\n%s,%s,%s,%g", Day(day), region, Day(day+age), count)
			}
		}
	}
	return Must(ingest.Read(file, ingest.Options{Issued: "reported"}))
}

func asReported(_ int, cases float64) float64 { return cases }

var revisedModels = map[string]string{
	"learned": `{"horizon": 3, "episode": 10, "backtest_every": 3, "groups": [[]]}`,
	"linear":  `{"model": "linear", "horizon": 3, "episode": 10, "chains": 4, "chain_length": 8}`,
	"formula": formulaSettings("s ~ halfnormal(0.02); state x ~ normal(6.2, 0.3); next x ~ normal(x, s); "+
		"observe cases ~ poisson(exp(x))", `"horizon": 3, "episode": 10, "chains": 4, "chain_length": 8`),
}

func TestLateReportsAreNoFall(t *testing.T) {
	t.Parallel()
	Slow(t)
	for name, text := range revisedModels {
		job := makeJob(t, lateReports(40, asReported), 2, text)
		outcomes, last := runJob(t, job)
		if notes := fmt.Sprint(job.Notes()); !strings.Contains(notes, Day(37)) {
			t.Errorf("%s: the notes are %s", name, notes)
		}
		for series := range job.Series {
			usual := 500 * float64(max(len(job.Series[series].Members), 1))
			all := slices.Concat(Must(job.Forecast(t.Context(), last, series)).Forecasts(), job.Nowcast(series, 0),
				outcomes[len(outcomes)-1].Backtest)
			for _, f := range all {
				if f.Series == series && f.Lead != forecast.Total && math.Abs(f.Mean/usual-1) > 0.2 {
					t.Fatalf("%s: step %d of series %d is forecast at %.0f", name, f.Step(), series, f.Mean)
				}
			}
			if got := len(job.Nowcast(series, 0)); got != 3 {
				t.Errorf("%s: %d steps are open", name, got)
			}
		}
	}
}

func TestALaterReportChangesNoEarlierForecast(t *testing.T) {
	t.Parallel()
	Slow(t)
	const day = 32
	doubled := func(issued int, cases float64) float64 {
		if issued >= day {
			return 2 * cases
		}
		return cases
	}
	for name, text := range revisedModels {
		var backtests [2][]forecast.Summary
		var hashes [2][]string
		for i, data := range []*table.Table{lateReports(40, asReported), lateReports(40, doubled)} {
			job := makeJob(t, data, 2, text)
			outcomes, _ := runJob(t, job)
			hashes[i] = job.InputHashes()
			for _, out := range outcomes {
				backtests[i] = append(backtests[i], out.Backtest...)
			}
		}
		later := slices.IndexFunc(backtests[0], func(f forecast.Summary) bool { return f.Origin > day })
		if !reflect.DeepEqual(backtests[0][:later], backtests[1][:later]) ||
			backtests[0][later].Mean == backtests[1][later].Mean {
			t.Errorf("%s: the backtests do not part at the origin after the report", name)
		}
		if hashes[0][2] != hashes[1][2] || hashes[0][3] == hashes[1][3] {
			t.Errorf("%s: the hashes are %v", name, hashes)
		}
	}
}

func TestAnAppendOfReportsRedoesNoEarlierEpisode(t *testing.T) {
	t.Parallel()
	before := makeJob(t, lateReports(30, asReported), 1, revisedModels["learned"]).InputHashes()
	after := makeJob(t, lateReports(33, asReported), 1, revisedModels["learned"]).InputHashes()
	if !slices.Equal(before, after[:len(before)]) {
		t.Errorf("the hashes %v became %v", before, after)
	}
}

// The last value of a random walk is known only through its nowcast, so the first lead must be at least as wide.
func TestPathsStartFromDrawsOfTheNowcast(t *testing.T) {
	t.Parallel()
	r, file, level := newSource(), []byte("t,reported,y"), 100.0
	for step := range 80 {
		level += 0.1 * r.NormFloat64()
		file = fmt.Appendf(file, "\n%d,%d,%g", step, step, level+3*r.NormFloat64())
		if step < 79 {
			file = fmt.Appendf(file, "\n%d,%d,%g", step, step+1, level)
		}
	}
	data := Must(ingest.Read(file, ingest.Options{Issued: "reported", Time: []string{"t"}}))
	job := makeJob(t, data, 2, formulaSettings("s ~ uniform(0.09, 0.11); observe y ~ normal(lag(y), s)",
		`"horizon": 1, "episode": 80, "chains": 4, "chain_length": 8`))
	_, last := runJob(t, job)
	width := func(f forecast.Summary) float64 { return f.Quantiles[15] - f.Quantiles[3] }
	got, want := width(Must(job.Forecast(t.Context(), last, 0)).Forecasts()[0]), width(job.Nowcast(0, 0)[0])
	if math.Abs(got/want-1) > 0.25 {
		t.Errorf("the forecast is %.2f wide, and the nowcast %.2f", got, want)
	}
}
