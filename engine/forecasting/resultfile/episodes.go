package resultfile

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
)

// episodeFiles writes the scores and the health of the sampler in each episode.
type episodeFiles struct{ query.Results }

func (r episodeFiles) sampler() report.Sampler {
	return report.Sampler{
		Archive: r.Archive, Stages: assimilate.StagesPart,
		Size: r.Job.Settings.Size, Exact: r.Job.Settings.NewKernel().Exact(),
	}
}

// EpisodeCharts returns the ScoreCharts, the Health charts and any ExpertCharts, by name.
func EpisodeCharts(r query.Results) (map[string]report.Lines, error) { return episodeFiles{r}.charts() }

// ScoreCharts are the charts of the scores in each episode.
var ScoreCharts = func() (charts []report.Chart) {
	for _, s := range query.Scores {
		charts = append(charts, s.Chart)
	}
	return charts
}()

// scoreLines shows every method on one split or, if split is empty, the posterior on both and each baseline on the
// steadier one.
func scoreLines(s query.Score, records []assimilate.Record, baselines []string, split string) report.Lines {
	l := s.Lines(len(records))
	add := func(label, method, split string) bool {
		before := len(l.Curves)
		l.Add(report.Curve{Label: label, Reference: method == "offline"},
			func(i int) []float64 { return []float64{s.At(records[i], method, split)} })
		return len(l.Curves) > before
	}
	if split == "" {
		add("Next episode", "posterior", "next")
		add("Held-out steps", "posterior", "holdout")
	} else {
		add(query.MethodLabel("posterior"), "posterior", split)
	}
	for _, method := range baselines {
		label := query.MethodLabel(method)
		if !add(label, method, split) && split == "" && !add(label, method, "holdout") {
			add(label, method, "next")
		}
	}
	if !slices.Contains(baselines, "offline") {
		l.AddIdeal("Best possible", s.Best)
	}
	return l
}

// Health are the charts of the sampler's health.
var Health = []report.Chart{
	report.StagesChart,
	report.MovesChart,
	{
		Name: "agreement", Data: "agreement.csv", Title: "Disagreement between islands",
		Caption: "The share of the forecasts' variance that lies between the islands. Below the dashed line, they " +
			"tell much the same story.",
	},
	report.EvidenceChart,
}

func agreementLines(records []assimilate.Record, islands int) report.Lines {
	agreement := report.NewLines("Share of variance", len(records))
	agreement.Add(report.Curve{Label: "Backtest forecasts"}, func(i int) []float64 {
		if i == 0 || islands == 1 {
			return nil
		}
		return []float64{records[i].Disagreement}
	})
	agreement.AddIdeal("Limit", skill.DisagreementLimit)
	return agreement
}

func (r episodeFiles) charts() (map[string]report.Lines, error) {
	charts, err := r.sampler().Health()
	if err != nil {
		return nil, err
	}
	records, err := assimilate.RecordPart.All(r.Archive)
	charts["agreement"] = agreementLines(records, r.Job.Settings.Islands)
	if r.Job.HasExperts() {
		maps.Copy(charts, expertLines(r.Job, records))
	}
	for _, score := range query.Scores {
		l := scoreLines(score, records, r.Job.Settings.Baselines, "")
		if len(r.Job.Targets)*len(r.Job.Series) > 1 {
			l.YLabel += ", mean over all targets"
		}
		charts[score.Name] = l
	}
	return charts, err
}

// These set three scores side by side, as the talk's figures do.
var (
	holdoutScoresChart = report.Chart{
		Name: "holdout_scores", Title: "Scores on the held-out steps", Data: "metrics.csv",
		Caption: "After each episode. The offline baseline, where there is one, is the same forecaster fitted to " +
			"all the training rows at once.",
	}
	nextScoresChart = report.Chart{
		Name: "next_scores", Title: "Scores on the next episode", Data: "metrics.csv",
		Caption: "Each episode is forecast before any method has learned from it.",
	}
)

func (r episodeFiles) files(no lacks) []report.File {
	threeScores := func(split string) func() ([]report.Lines, error) {
		return func() (panels []report.Lines, err error) {
			records, err := assimilate.RecordPart.All(r.Archive)
			for _, s := range query.Scores[1:] {
				panels = append(panels, scoreLines(s, records, r.Job.Settings.Baselines, split))
			}
			return panels, err
		}
	}
	return slices.Concat(
		report.ChartFiles(slices.Concat(ScoreCharts, Health), r.charts),
		report.MarkAbsent(no.holdout, report.LinesFiles(holdoutScoresChart, threeScores("holdout"))),
		report.LinesFiles(nextScoresChart, threeScores("next")),
	)
}

func (r episodeFiles) writeMetrics(_ context.Context, w io.Writer, _ report.Selection) error {
	records, err := assimilate.RecordPart.All(r.Archive)
	if err != nil {
		return err
	}
	out := csv.NewWriter(w, "episode", "method", "split", "crps", "calibration_error", "nrmse", "r2", "coverage90")
	for _, record := range records {
		for _, m := range record.Metrics {
			out.Integers(record.Episode).Text(m.Method, m.Split)
			out.Values(m.CRPS, m.CalibrationError, m.NRMSE, m.R2, m.Coverage90).EndRow()
		}
	}
	return out.Close()
}
