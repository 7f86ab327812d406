package compare_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/simulate"
	. "github.com/prequel/prequel/internal/fixture"
)

// run is a job, and its archive after some episodes.
type run struct {
	job     *engine.Job
	archive *engine.Memory
}

const toTheEnd = math.MaxInt

func runOn(t *testing.T, file []byte, episodes int, overrides ...string) run {
	s := Must(engine.ParseSettings(Quick(append([]string{"targets=flow"}, overrides...)...)))
	inputs := kind.Inputs{Table: Must(ingest.Read(file, s.Options))}
	r := run{Must(engine.NewJob(s, inputs, parallel.NewPool(2))), new(engine.Memory)}
	for r.archive.Episode() < min(episodes, r.job.Episodes()) {
		Check(r.archive.Advance(t.Context(), r.job, func(kind.Event) {}))
	}
	return r
}

func compare(split string, runs ...run) experiment.Comparison {
	var results []*experiment.Result
	for i, r := range runs {
		results = append(results, r.job.Result(fmt.Sprint(i), r.archive.Episode()))
	}
	contest := Must(engine.NewContest("assimilate", results))
	for place, result := range contest.Results {
		Check(contest.Read(place, runs[slices.Index(results, result)].archive))
	}
	return contest.Compare(split)
}

// fromBacktest works CRPS and R² out from the rows of backtest.csv whose origins lie in [from, to).
func fromBacktest(t *testing.T, r run, from, to float64) (crps, r2 float64) {
	var file strings.Builder
	Check(Must(r.job.Files(r.archive).Find("backtest.csv")).Write(t.Context(), &file, report.Selection{}))
	var cases, misses, sum, squares float64
	for _, line := range strings.Fields(file.String())[1:] {
		cells := strings.Split(line, ",")
		number := func(i int) float64 { return Must(strconv.ParseFloat(cells[i], 64)) }
		y := Must(r.job.Forecasts()).Observation(0, 0, int(number(1)+number(2))-1)
		if number(1) < from || number(1) >= to || math.IsNaN(y) {
			continue
		}
		for i := range 19 {
			level, miss := float64(i+1)/20, y-number(6+i)
			crps += 2 * max(level*miss, (level-1)*miss) / 19
		}
		cases, misses, sum, squares = cases+1, misses+(y-number(5))*(y-number(5)), sum+y, squares+y*y
	}
	return crps / cases, 1 - misses/(squares-sum*sum/cases)
}

func expectScores(t *testing.T, got [2]metric.Value, r run, from, to float64) {
	t.Helper()
	crps, r2 := fromBacktest(t, r, from, to)
	if !(math.Abs(float64(got[0])-crps) < 1e-9 && math.Abs(float64(got[1])-r2) < 1e-9) {
		t.Errorf("CRPS and R² are %v, and the backtest gives %g and %g", got, crps, r2)
	}
}

func expectRow(t *testing.T, row experiment.Row, r run, from, to float64) {
	t.Helper()
	expectScores(t, [2]metric.Value{row.Scores["crps"].Mean, row.Scores["r2"].Mean}, r, from, to)
}

func TestRowsWithDifferentEpisodesAreScoredOnTheSameSteps(t *testing.T) {
	t.Parallel()
	Slow(t)
	file := Catchment(0, 451) // The long episodes end in one of a single row.
	short, long := runOn(t, file, toTheEnd, "episode=40"), runOn(t, file, toTheEnd, "episode=150")
	c := compare("", short, long)
	if ranking := c.Rankings[0]; ranking.Steps != 150 || !strings.Contains(ranking.Basis, Day(301)+" to "+Day(450)) {
		t.Errorf("%+v", ranking)
	}
	expectRow(t, c.Rows[0], short, 301, 451)
	expectRow(t, c.Rows[1], long, 301, 451)

	chart := c.Charts["crps"]
	newest := time.Unix(int64(chart.X[len(chart.X)-1]), 0).UTC()
	if !chart.Calendar || newest.Format(time.DateOnly) != Day(449) {
		t.Errorf("the chart ends at %v", newest)
	}

	behind := runOn(t, file, 7, "episode=40")
	c = compare("", behind, long)
	expectRow(t, c.Rows[0], behind, 180, 280)
	expectRow(t, c.Rows[1], long, 180, 280)
}

func TestAHeadlineIsNotSwayedByALastEpisodeOfThreeRows(t *testing.T) {
	t.Parallel()
	r := runOn(t, Catchment(0, 303), toTheEnd)
	headline := Must(Must(r.job.Forecasts()).Results(r.archive).Headline(report.Selection{}))
	expectScores(t, [2]metric.Value{headline.CRPS, headline.R2}, r, 177, 303)
}

func TestAClearWinnerIsAheadAndEqualRowsTie(t *testing.T) {
	t.Parallel()
	Slow(t)
	file := Catchment(0, 400)
	for _, split := range []string{"next", "holdout"} {
		blind := runOn(t, file, toTheEnd, "holdout=100", "baselines=climatology")
		c := compare(split, blind, runOn(t, file, toTheEnd, "holdout=100", "known=rain", "model=linear", "chains=2"))
		winner := c.Rows[2]
		if winner.Standing != "ahead" || !strings.HasPrefix(c.Rankings[0].Verdict, "“"+winner.Label+"” is ahead") {
			t.Errorf("%s: %+v", split, c.Rankings)
		}
		for _, row := range c.Rows[:2] {
			gap := row.Scores["crps"].Mean - c.Rows[2].Scores["crps"].Mean
			if row.Standing != "behind" || row.Difference.Mean != gap || row.Difference.Low <= 0 {
				t.Errorf("%s: %+v", split, row)
			}
		}
		same := runOn(t, file, toTheEnd, "holdout=100", "adam_steps=7") // which changes nothing here
		c = compare(split, blind, same)
		if c.Rows[0].Standing != "tie" || !strings.Contains(c.Rankings[0].Verdict, "tie") {
			t.Errorf("%s: %+v", split, c.Rankings)
		}
	}
}

func TestJobsOfDifferentTasksAreNotRanked(t *testing.T) {
	t.Parallel()
	Slow(t)
	file := Catchment(0, 200)
	first := runOn(t, file, toTheEnd)
	for difference, other := range map[string]run{
		"horizon": runOn(t, file, toTheEnd, "horizon=3"),
		"targets": runOn(t, file, toTheEnd, "targets=rain"),
		"data":    runOn(t, file, toTheEnd, "step=P2D", "duplicates=mean", "episode=25"),
	} {
		c := compare("", first, other)
		ranked := c.Rows[0].Standing + c.Rows[1].Standing + c.Rankings[0].Verdict
		if len(c.Rankings) != 2 || ranked != "" || !strings.Contains(c.Notes[0], "differ in their "+difference) {
			t.Errorf("%s: %+v, %q", difference, c.Rankings, c.Notes)
		}
	}
}

func TestACloneIsNoSecondSeedAndNorIsAJobThatHasNotBegun(t *testing.T) {
	t.Parallel()
	file := Catchment(0, 200)
	first, second := runOn(t, file, toTheEnd), runOn(t, file, toTheEnd, "seed=2")
	c := compare("", runOn(t, file, 2, "name=clone"), first)
	row := c.Rows[0]
	if fmt.Sprint(row.Jobs) != "[1]" || !math.IsNaN(float64(row.Scores["crps"].SD)) || len(c.Notes) != 1 {
		t.Errorf("%+v, %q", row, c.Notes)
	}
	c = compare("", first, first, second, runOn(t, file, 0, "seed=3"))
	if row := c.Rows[0]; fmt.Sprint(row.Jobs) != "[0 2]" || !(row.Scores["crps"].SD > 0) {
		t.Errorf("%+v", row)
	}
}

func TestAComparisonSaysHowLittleItHasScored(t *testing.T) {
	t.Parallel()
	Slow(t)
	file := Catchment(0, 400)
	c := compare("", runOn(t, file, toTheEnd, "backtest_every=7"),
		runOn(t, file, toTheEnd, "backtest_every=10", "holdout=40"),
		runOn(t, file, toTheEnd, "episode=400"))
	if basis := c.Rankings[0].Basis; !strings.HasSuffix(basis, "made at 5 of them, 70 steps apart.") {
		t.Errorf("the basis is: %s", basis)
	}
	if !strings.Contains(fmt.Sprint(c.Notes), "fits in one episode") {
		t.Errorf("the notes are %q", c.Notes)
	}
}

func TestNoMethodIsHiddenByTheSplit(t *testing.T) {
	t.Parallel()
	var file bytes.Buffer
	Check(simulate.Systems["lorenz96"].WriteCSV(t.Context(), &file, 170, 1))
	r := runOn(t, file.Bytes(), toTheEnd, "targets=[]", "horizon=1", "holdout=20", "baselines=enkf")
	if c := compare("", r); c.Split != "next" || len(c.Rows) != 2 || c.Rows[1].Standing == "" || len(c.Notes) > 0 {
		t.Errorf("%+v, %q", c.Rows, c.Notes)
	}
	if c := compare("holdout", r); c.Split != "holdout" || len(c.Rows) != 1 {
		t.Errorf("%+v", c.Rows)
	}
}

func TestRowsAreLabelledByWhatWasVariedAndNothingElse(t *testing.T) {
	t.Parallel()
	file := Catchment(0, 120)
	plain := func(pairs ...string) run {
		values := Quick(append(pairs, "targets=flow")...)
		for _, key := range []string{"window", "hidden", "head"} { // The default model refuses them.
			delete(values, key)
		}
		if !strings.Contains(fmt.Sprint(pairs), "model=") {
			delete(values, "model")
		}
		job := Must(engine.NewJob(Must(engine.ParseSettings(values)),
			kind.Inputs{Table: Must(ingest.Read(file, ingest.Options{}))}, parallel.NewPool(2)))
		return run{job, new(engine.Memory)}
	}
	for want, runs := range map[string][]run{
		`known=["rain"]; known=[]`:    {plain("known=rain"), plain("known=[]")},
		`known=[]; known=["rain"]`:    {plain("model=linear", "known=[]"), plain("model=linear", "known=rain")},
		`holidays=none; holidays=US`:  {plain(), plain("holidays=US")},
		`model=learned; model=linear`: {plain(), plain("model=linear")},

		`known=none, model=gru; known=["rain"], model=linear`: {
			plain("model=gru"), plain("model=linear", "known=rain"),
		},

		`Posterior`: {plain(), plain("model=learned", "seed=2")},
	} {
		var labels []string
		for _, row := range compare("", runs...).Rows {
			labels = append(labels, row.Label)
		}
		if got := strings.Join(labels, "; "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEachSeriesIsJudgedUpToItsOwnEnd(t *testing.T) {
	t.Parallel()
	file := []byte("market,date,flow\n")
	for market := range 3 {
		for day := range 150 {
			file = fmt.Appendf(file, "m%d,%s,%d\n", market, Day(600*market+day), 40+day*day%7)
		}
	}
	r := runOn(t, file, toTheEnd, "series=market", "model=linear", "episode=50")
	results := Must(r.job.Forecasts()).Results(r.archive)
	for _, row := range Must(results.Overview(t.Context())).Rows {
		if row.Cases == 0 {
			t.Errorf("%s has no cases", row.Series)
		}
	}
	for _, basis := range []string{
		Must(results.Trust(report.Selection{})).Basis, Must(results.Headline(report.Selection{})).Basis,
	} {
		if !strings.Contains(basis, "all 3 series") || !strings.Contains(basis, "own end") {
			t.Errorf("the basis is: %s", basis)
		}
	}
	first := report.Selection{OneSeries: true}
	if cases := Must(results.Trust(first)).All.Cases; cases < 100 {
		t.Errorf("the first market has %d cases", cases)
	}
	if fan := Must(results.Backtest(first)); !(fan.Median[len(fan.Median)-1] > 0) {
		t.Errorf("its backtest shows %v", fan.Median)
	}

	early := runOn(t, file, 15, "series=market", "model=linear", "episode=50")
	trust := Must(Must(early.job.Forecasts()).Results(early.archive).Trust(report.Selection{}))
	if !strings.Contains(trust.Basis, "2 of the 3 series") {
		t.Errorf("before the third market has begun, the basis is: %s", trust.Basis)
	}
}
