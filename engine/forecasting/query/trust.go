package query

import (
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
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
	if r.Job.Grid != nil && !s.OneTarget {
		s.Target = skill.WholeGrid
	}
	assessment := skill.NewAssessment(r.Job.Task, s.Target)
	basis, err := r.assess(s, assessment)
	if !s.OneSeries && len(r.Job.Series) > 1 {
		basis += " It pools " + someSeries(r.Job.Plan, assessment.Series()) +
			", so the largest weigh most in the error."
	}
	if r.Job.Censored != "" {
		basis += " Where an outcome is only a lower bound, it is filled in from the model's own forecast, " +
			"which flatters the model."
	}
	if s.Target == skill.WholeGrid {
		basis += " It pools all the cells."
	}
	trust := Trust{Basis: basis, Report: assessment.Report()}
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

// assess adds the forecasts that a selection is judged by, and says which they are.
func (r Results) assess(s report.Selection, assessment *skill.Assessment) (basis string, err error) {
	chosen := r.Job.chosenSeries(s)
	if !s.OneSeries {
		chosen = slices.DeleteFunc(chosen, func(series int) bool { return r.Job.Series[series].IsGroup() })
	}
	if s.Issued {
		basis, err = r.eachJudgedIssue(chosen, assessment.Add)
		return basis + " The simple rules read the rows as they are now, so a later correction favours them.", err
	}
	err = eachJudgedForecast(r, chosen, assessment.Add)
	if err == nil && r.Job.IsPretrained() {
		err = eachJudgedPrior(r, chosen, assessment.AddPrior)
	}
	return backtestBasis(r, chosen), err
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

// BacktestBasis says what a backtest from a step on has known of revisions, and of the covariates' future. Each
// sentence starts with a space.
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
