package report

import (
	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/skill"
)

// ScorePosterior scores the posterior's backtest over a stretch.
func ScorePosterior(task *assimilate.Task, archive Archive, stretch skill.Stretch) (assimilate.Metric, error) {
	scorer := skill.NewScorer(task, stretch)
	first, last := episodesOf(task, stretch)
	err := each(archive, BacktestPart, first, last, func(forecasts []assimilate.Forecast) error {
		scorer.Add(forecasts)
		return nil
	})
	return metricOf("posterior", scorer), err
}

// ScoreBaselines does the same for the baselines that have a backtest.
func ScoreBaselines(task *assimilate.Task, archive Archive, stretch skill.Stretch) ([]assimilate.Metric, error) {
	scorers := map[string]*skill.Scorer{}
	for _, method := range task.Settings.Baselines {
		scorers[method] = skill.NewScorer(task, stretch)
	}
	first, last := episodesOf(task, stretch)
	err := each(archive, BaselinesPart, first, last, func(backtests []assimilate.BaselineBacktest) error {
		for _, backtest := range backtests {
			scorers[backtest.Method].Add(backtest.Forecasts)
		}
		return nil
	})
	var metrics []assimilate.Metric
	for _, method := range task.Settings.Baselines {
		metrics = append(metrics, metricOf(method, scorers[method]))
	}
	return metrics, err
}

func episodesOf(task *assimilate.Task, stretch skill.Stretch) (first, last int) {
	length := task.Settings.Episode
	return stretch.From/length + 1, (stretch.To + length - 1) / length
}

func metricOf(method string, scorer *skill.Scorer) assimilate.Metric {
	m := assimilate.Metric{Method: method, Split: "next"}
	m.Scores, m.Blocks = scorer.Scores()
	return m
}

// Headline is a job's scores at a glance.
type Headline struct {
	metric.Scores
	Basis string `json:"basis" doc:"What they are of. It is empty, and they are null, until there is a forecast to score."`
}

// Headline scores the held-out steps or, without any, the stretch that a comparison of this job alone would.
func (r Results) Headline(Selection) (h Headline, err error) {
	episode := r.Archive.Episode()
	stretch := skill.CommonStretch(skill.Progress{Task: &r.Job.Task, Episodes: episode})
	h.Scores = metric.NoScores()
	switch {
	case r.Job.Settings.Holdout > 0 && episode > 0:
		h.Basis = "On the held-out steps."
		err = each(r.Archive, RecordPart, episode, episode, func(record assimilate.Record) error {
			h.Scores = record.Metric("posterior", "holdout").Scores
			return nil
		})
	case stretch.Steps() > 0:
		var scored assimilate.Metric
		scored, err = ScorePosterior(&r.Job.Task, r.Archive, stretch)
		h.Scores, h.Basis = scored.Scores, "On the backtest over "+stretch.InWords(&r.Job.Task)+"."
	default:
		return h, nil
	}
	switch {
	case r.Job.Grid != nil:
		h.Basis += " Averaged over all cells."
	case len(r.Job.Series) > 1:
		h.Basis += " Averaged over all series and targets."
	case len(r.Job.Settings.Targets) > 1:
		h.Basis += " Averaged over all targets."
	}
	return h, err
}
