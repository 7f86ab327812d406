package query

import (
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
	"github.com/prequel/prequel/engine/table"
)

// Trust says how one target's forecasts have fared.
type Trust struct {
	Basis string `json:"basis" doc:"Which forecasts were scored, and what that takes for granted."`
	skill.Report
	Rivals     []skill.Rivalry `json:"rivals,omitempty" doc:"Each on the cases that it has forecast, whatever the source."`
	RivalChart *report.Lines   `json:"rival_chart,omitempty"`
}

// Trust scores the recent backtest or, if the selection says so, the forecasts that the job has issued.
func (r Results) Trust(s report.Selection) (Trust, error) {
	recorded, basis, err := recordedForecasts(r, s)
	if !s.OneSeries && len(r.Job.Series) > 1 {
		isScored := map[int]bool{}
		for _, f := range recorded.Forecasts {
			if f.Target == s.Target && table.Observed(r.Job.Outcome(f)) {
				isScored[f.Series] = true
			}
		}
		basis += " It pools " + someSeries(r.Job.Plan, len(isScored)) + ", so the largest weigh most in the error."
	}
	if r.Job.Censored != "" {
		basis += " Where an outcome is only a lower bound, it is filled in from the model's own forecast, " +
			"which flatters the model."
	}
	if r.Job.Grid != nil && !s.OneTarget {
		s.Target, basis = skill.WholeGrid, basis+" It pools all the cells."
	}
	trust := Trust{Basis: basis, Report: skill.Assess(r.Job.Task, recorded, s.Target)}
	if err == nil {
		err = r.judgeRivals(s, &trust)
	}
	if err == nil && !s.Issued && (!s.OneSeries || len(r.Job.Series) == 1) {
		var believed []skill.Finding
		believed, err = r.judgeExperts(s.Target)
		trust.Findings = append(trust.Findings, believed...)
	}
	if err != nil || r.Job.Mechanism == nil || r.Archive.Episode() == 0 {
		return trust, err
	}
	state, err := r.State(0)
	if err != nil {
		return trust, err
	}
	trust.Findings = append(trust.Findings, r.Job.JudgeParameters(state)...)
	return trust, nil
}

func recordedForecasts(r Results, s report.Selection) (recorded skill.Recorded, basis string, err error) {
	isOther := func(series int) bool {
		return s.OneSeries && series != s.Series || !s.OneSeries && r.Job.Series[series].IsGroup()
	}
	if s.Issued {
		issued, err := newestIssues(r)
		recorded.Forecasts = slices.DeleteFunc(issued, func(f forecast.Summary) bool { return isOther(f.Series) })
		return recorded, "From the forecasts that this job issued, as far as their outcomes have arrived.", err
	}
	chosen := slices.DeleteFunc(r.Job.chosenSeries(s), isOther)
	err = eachJudgedForecast(r, chosen, func(f forecast.Summary) { recorded.Forecasts = append(recorded.Forecasts, f) })
	if err == nil && r.Job.IsPretrained() {
		err = eachJudgedPrior(r, chosen, func(f forecast.Summary) { recorded.Prior = append(recorded.Prior, f) })
	}
	if len(recorded.Prior) != len(recorded.Forecasts) { // Another version's forecaster made some of them.
		recorded.Prior = nil
	}
	return recorded, backtestBasis(r, chosen), err
}

// backtestBasis says on which steps some series are judged.
func backtestBasis(r Results, series []int) string {
	byEnd := func(a, b int) int { return r.Job.Series[a].End - r.Job.Series[b].End }
	earliest := judgedEpisodes(r, slices.MinFunc(series, byEnd))
	latest := judgedEpisodes(r, slices.MaxFunc(series, byEnd))
	from, _ := r.Job.StepsOf(latest.first)
	_, to := r.Job.StepsOf(latest.last)
	start, _ := r.Job.StepsOf(earliest.first)
	stretch := fmt.Sprintf("the last %d time steps", to-from)
	switch {
	case latest.first > latest.last:
		return "From the backtest, which starts with the second episode." + r.Job.BacktestBasis(start)
	case earliest != latest || latest.last < r.Archive.Episode():
		stretch = fmt.Sprintf("up to %d time steps before each series' own end", to-from)
	}
	return "From the backtest over " + stretch + ", each forecast made before its outcome was seen." +
		r.Job.BacktestBasis(start)
}

// BacktestBasis says what a backtest from a step on has known of revisions, and of the covariates' future. Each sentence
// starts with a space.
func (j *Job) BacktestBasis(from int) (sentences string) {
	if j.Revisions != nil {
		sentences = " It uses only the reports that had come by then."
	}
	var perfect []string
	for _, name := range j.Settings.Known {
		first := math.MaxInt
		if k := slices.Index(j.Known, name); k >= 0 {
			first = j.FirstIssued(k)
		}
		switch {
		case first >= j.Length:
			perfect = append(perfect, name)
		case first <= from:
			sentences += fmt.Sprintf(" It uses only the forecasts of %s that had been issued by then.",
				fault.Quote(name))
		default:
			sentences += fmt.Sprintf(" It uses the issued forecasts of %s from %s on, and before that takes it as "+
				"forecast perfectly.", fault.Quote(name), j.Timeline.Label(first))
		}
	}
	if perfect != nil {
		sentences += fmt.Sprintf(" It takes %s as forecast perfectly, so real forecasts that rest on estimates of "+
			"them will do worse.", fault.List(perfect))
	}
	return sentences
}

// EachIssue visits each forecast that the job has issued, with the dataset's version at the time.
func (r Results) EachIssue(visit func(version int, forecasts []forecast.Summary)) error {
	return r.Archive.Issues(func(version int, data []byte) error {
		forecasts, err := r.Job.DecodeIssue(data)
		visit(version, forecasts)
		return err
	})
}

// newestIssues keeps, of the forecasts issued from one origin, the last: the one that people acted on.
func newestIssues(r Results) (all []forecast.Summary, err error) {
	places := map[[4]int]int{}
	err = r.EachIssue(func(_ int, forecasts []forecast.Summary) {
		for _, f := range forecasts {
			key := [4]int{f.Series, f.Origin, f.Lead, f.Target}
			if i, seen := places[key]; seen {
				all[i] = f
			} else {
				places[key] = len(all)
				all = append(all, f)
			}
		}
	})
	return all, err
}
