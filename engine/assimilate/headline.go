package assimilate

import (
	"fmt"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
)

// Headline is a job's scores at a glance.
type Headline struct {
	metric.Scores
	Basis string `json:"basis" doc:"What they are of. It is empty, and they are null, until there is a forecast to score."`
}

// Headline scores the held-out steps or, without any, the stretch that a comparison of this job alone would.
func (r Results) Headline(report.Selection) (h Headline, err error) {
	episode := r.Archive.Episode()
	stretch := skill.CommonStretch(r.Job.progress(episode))
	h.Scores = metric.NoScores()
	var scoredSeries int
	switch {
	case r.Job.Holdout > 0 && episode > 0:
		h.Basis = "On the held-out steps."
		for _, series := range r.Job.Series {
			if !series.IsGroup() && series.End > r.Job.Training() {
				scoredSeries++
			}
		}
		err = recordPart.Each(r.Archive, episode, episode, func(record Record) error {
			h.Scores = record.Metric("posterior", "holdout").Scores
			return nil
		})
	case stretch.Steps() > 0:
		var scorer *skill.Scorer
		scorer, err = r.Job.scorePosterior(r.Archive, stretch)
		h.Scores, _ = scorer.Scores()
		scoredSeries = scorer.Series()
		h.Basis = "On the backtest over " + stretch.InWords(r.Job.Task) + "."
	default:
		return h, nil
	}
	switch {
	case r.Job.Grid != nil:
		h.Basis += " Averaged over all cells."
	case len(r.Job.Series) > 1:
		h.Basis += " Averaged over " + r.Job.someSeries(scoredSeries) + " and their targets."
	case len(r.Job.Targets) > 1:
		h.Basis += " Averaged over all targets."
	}
	return h, err
}

// someSeries words how many of the series, groups aside, have been scored.
func (p Plan) someSeries(scored int) string {
	if scored == p.Items() {
		return fmt.Sprintf("all %d series", scored)
	}
	return fmt.Sprintf("%d of the %d series", scored, p.Items())
}

func (p Plan) progress(finished int) skill.Progress {
	return skill.Progress{Task: p.Task, Finished: finished, BacktestEvery: p.Settings.BacktestEvery}
}

// scorePosterior scores the posterior's backtest over a stretch.
func (p Plan) scorePosterior(archive report.Archive, stretch skill.Stretch) (*skill.Scorer, error) {
	scorer := skill.NewScorer(p.Task, stretch)
	first, last := p.episodesOf(stretch)
	err := backtestPart.Each(archive, first, last, func(forecasts []forecast.Summary) error {
		scorer.Add(forecasts)
		return nil
	})
	return scorer, err
}

// scoreBaselines does the same for the baselines that have a backtest.
func (p Plan) scoreBaselines(archive report.Archive, stretch skill.Stretch) ([]Metric, error) {
	scorers := map[string]*skill.Scorer{}
	for _, method := range p.Settings.Baselines {
		scorers[method] = skill.NewScorer(p.Task, stretch)
	}
	first, last := p.episodesOf(stretch)
	err := baselinesPart.Each(archive, first, last, func(backtests []BaselineBacktest) error {
		for _, backtest := range backtests {
			if scorer := scorers[backtest.Method]; scorer != nil {
				scorer.Add(backtest.Forecasts)
			}
		}
		return nil
	})
	var metrics []Metric
	for _, method := range p.Settings.Baselines {
		metrics = append(metrics, metricOf(method, scorers[method]))
	}
	return metrics, err
}

func (p Plan) episodesOf(stretch skill.Stretch) (first, last int) {
	return stretch.Earliest()/p.Episode + 1, (stretch.To + p.Episode - 1) / p.Episode
}

func metricOf(method string, scorer *skill.Scorer) Metric {
	m := Metric{Method: method, Split: "next"}
	m.Scores, m.Blocks = scorer.Scores()
	return m
}
