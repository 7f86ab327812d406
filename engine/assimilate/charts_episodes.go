package assimilate

import (
	"context"
	"io"
	"slices"

	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
)

// score is one of the metrics that are kept for each episode.
type score struct {
	report.Chart
	best float64
	of   func(metric.Scores) metric.Value
}

func newScore(name, title, caption string, best float64, of func(metric.Scores) metric.Value) score {
	return score{report.Chart{Name: name, Data: name + ".csv", Title: title, Caption: caption}, best, of}
}

// chartedScores are those that have a chart.
var chartedScores = []score{
	newScore("crps", "CRPS", "The error of the whole forecast distribution, in the data's units. Lower is better.",
		0, func(s metric.Scores) metric.Value { return s.CRPS }),
	newScore("calibration_error", "Calibration error",
		"How far intervals' coverage is from what they promise. Near 0 is honest.",
		0, func(s metric.Scores) metric.Value { return s.CalibrationError }),
	newScore("nrmse", "NRMSE", "The error of the mean forecast, as a share of the observed range. Lower is better.",
		0, func(s metric.Scores) metric.Value { return s.NRMSE }),
	newScore("r2", "R²",
		"The share of variance that the mean forecast explains. 1 is perfect, and 0 is no better than a constant.",
		1, func(s metric.Scores) metric.Value { return s.R2 }),
}

// ScoreCharts are those of the scores in each episode.
var ScoreCharts = func() (charts []report.Chart) {
	for _, s := range chartedScores {
		charts = append(charts, s.Chart)
	}
	return charts
}()

// lines returns an empty chart of the score.
func (s score) lines(episodes int) report.Lines {
	l := report.NewLines(s.Title, episodes)
	if s.Name == "r2" {
		l.Floor = new(-1.0)
	}
	return l
}

// at returns a method's score in an episode, or NaN.
func (s score) at(r Record, method, split string) float64 {
	return float64(s.of(r.Metric(method, split).Scores))
}

// methodLabel names a method in a legend.
func methodLabel(method string) string {
	return map[string]string{
		"posterior": "Posterior", "naive": "Persistence", "climatology": "Climatology", "frozen": "Frozen",
		"finetuned": "Fine-tuned", "offline": "Offline fit", "enkf": "EnKF", "enkf-inflated": "EnKF, inflated",
		"wolf": "WoLF",
	}[method]
}

// scoreLines shows every method on one split or, if split is empty, the posterior on both and each baseline on the
// steadier one.
func scoreLines(s score, records []Record, baselines []string, split string) report.Lines {
	l := s.lines(len(records))
	add := func(label, method, split string) bool {
		before := len(l.Curves)
		l.Add(report.Curve{Label: label, Reference: method == "offline"},
			func(i int) []float64 { return []float64{s.at(records[i], method, split)} })
		return len(l.Curves) > before
	}
	if split == "" {
		add("Next episode", "posterior", "next")
		add("Held-out steps", "posterior", "holdout")
	} else {
		add(methodLabel("posterior"), "posterior", split)
	}
	for _, method := range baselines {
		if label := methodLabel(method); !add(label, method, split) && split == "" && !add(label, method, "holdout") {
			add(label, method, "next")
		}
	}
	if !slices.Contains(baselines, "offline") {
		l.AddIdeal("Best possible", s.best)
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

func agreementLines(records []Record, islands int) report.Lines {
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

// episodeCharts are the ScoreCharts and those of Health, by name.
func (r Results) episodeCharts() (map[string]report.Lines, error) {
	charts, err := r.sampler().Health()
	if err != nil {
		return nil, err
	}
	records, err := recordPart.All(r.Archive)
	charts["agreement"] = agreementLines(records, r.Job.Settings.Islands)
	for _, score := range chartedScores {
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

func (r Results) episodeFiles(no lacks) []report.File {
	threeScores := func(split string) func() ([]report.Lines, error) {
		return func() (panels []report.Lines, err error) {
			records, err := recordPart.All(r.Archive)
			for _, s := range chartedScores[1:] {
				panels = append(panels, scoreLines(s, records, r.Job.Settings.Baselines, split))
			}
			return panels, err
		}
	}
	return slices.Concat(
		report.ChartFiles(slices.Concat(ScoreCharts, Health), r.episodeCharts),
		report.MarkAbsent(no.holdout, report.LinesFiles(holdoutScoresChart, threeScores("holdout"))),
		report.LinesFiles(nextScoresChart, threeScores("next")),
	)
}

func (r Results) writeMetrics(_ context.Context, w io.Writer, _ report.Selection) error {
	records, err := recordPart.All(r.Archive)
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
