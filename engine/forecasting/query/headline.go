package query

import (
	"fmt"

	"github.com/prequel/prequel/engine/assimilate"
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
	stretch := skill.CommonStretch(ProgressOf(r.Job.Plan, episode))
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
		err = assimilate.RecordPart.Each(r.Archive, episode, episode, func(record assimilate.Record) error {
			h.Scores = record.Metric("posterior", "holdout").Scores
			return nil
		})
	case stretch.Steps() > 0:
		var scorer *skill.Scorer
		scorer, err = ScorePosterior(r.Job.Plan, r.Archive, stretch)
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
		h.Basis += " Averaged over " + someSeries(r.Job.Plan, scoredSeries) + " and their targets."
	case len(r.Job.Targets) > 1:
		h.Basis += " Averaged over all targets."
	}
	return h, err
}

// someSeries words how many of the series, groups aside, have been scored.
func someSeries(p assimilate.Plan, scored int) string {
	if scored == p.Items() {
		return fmt.Sprintf("all %d series", scored)
	}
	return fmt.Sprintf("%d of the %d series", scored, p.Items())
}

// ProgressOf says how far a job has backtested after some episodes.
func ProgressOf(p assimilate.Plan, finished int) skill.Progress {
	return skill.Progress{Task: p.Task, Finished: finished, BacktestEvery: p.Settings.BacktestEvery}
}

// ScorePosterior scores the posterior's backtest over a stretch.
func ScorePosterior(p assimilate.Plan, archive report.Archive, stretch skill.Stretch) (*skill.Scorer, error) {
	scorer := skill.NewScorer(p.Task, stretch)
	first, last := EpisodesOf(p, stretch)
	err := assimilate.BacktestPart.Each(archive, first, last, func(forecasts []forecast.Summary) error {
		scorer.Add(forecasts)
		return nil
	})
	return scorer, err
}

// EpisodesOf returns the episodes whose backtests hold a stretch's forecasts.
func EpisodesOf(p assimilate.Plan, stretch skill.Stretch) (first, last int) {
	return stretch.Earliest()/p.Episode + 1, (stretch.To + p.Episode - 1) / p.Episode
}
