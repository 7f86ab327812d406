package report

import (
	"context"
	"io"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/skill"
)

// Score is one of the metrics that are kept for each episode.
type Score struct {
	Name, Title, Caption string
	Best                 float64
	Of                   func(metric.Scores) metric.Value
}

// Scores are those that have a chart.
var Scores = []Score{
	{"crps", "CRPS", "The error of the whole forecast distribution, in the data's units. Lower is better.", 0, func(s metric.Scores) metric.Value { return s.CRPS }},
	{"calibration_error", "Calibration error", "How far intervals' coverage is from what they promise. Near 0 is honest.", 0, func(s metric.Scores) metric.Value { return s.CalibrationError }},
	{"nrmse", "NRMSE", "The error of the mean forecast, as a share of the observed range. Lower is better.", 0, func(s metric.Scores) metric.Value { return s.NRMSE }},
	{"r2", "R²", "The share of variance that the mean forecast explains. 1 is perfect, and 0 is no better than a constant.", 1, func(s metric.Scores) metric.Value { return s.R2 }},
}

// Lines returns an empty chart of the score.
func (s Score) Lines(episodes int) Lines {
	l := NewLines(s.Title, episodes)
	if s.Name == "r2" {
		l.Floor = new(-1.0)
	}
	return l
}

// At returns a method's score in an episode, or NaN.
func (s Score) At(r assimilate.Record, method, split string) float64 {
	return float64(s.Of(r.Metric(method, split).Scores))
}

// MethodLabel names a method in a legend.
func MethodLabel(method string) string {
	return map[string]string{
		"posterior": "Posterior", "naive": "Persistence", "climatology": "Climatology", "frozen": "Frozen", "finetuned": "Fine-tuned", "offline": "Offline fit",
		"enkf": "EnKF", "enkf-inflated": "EnKF, inflated", "wolf": "WoLF",
		"ets": "Expected Thompson", "thompson": "Thompson", "model-free": "Model-free",
	}[method]
}

// scoreLines shows every method on one split or, if split is empty, the posterior on both and each baseline on the steadier one.
func scoreLines(s Score, records []assimilate.Record, baselines []string, split string) Lines {
	l := s.Lines(len(records))
	add := func(label, method, split string) bool {
		before := len(l.Curves)
		l.Add(Curve{Label: label, Reference: method == "offline"}, func(i int) []float64 { return []float64{s.At(records[i], method, split)} })
		return len(l.Curves) > before
	}
	if split == "" {
		add("Next episode", "posterior", "next")
		add("Held-out steps", "posterior", "holdout")
	} else {
		add(MethodLabel("posterior"), "posterior", split)
	}
	for _, method := range baselines {
		if label := MethodLabel(method); !add(label, method, split) && split == "" && !add(label, method, "holdout") {
			add(label, method, "next")
		}
	}
	if !slices.Contains(baselines, "offline") {
		l.AddIdeal("Best possible", s.Best)
	}
	return l
}

// Health are the charts of the sampler's health, by name.
var Health = []Chart{
	{Name: "stages_per_episode", Title: "Stages in each episode", Caption: "The cost of each episode. Forced stages took a longer step than the ESS target allows, to keep within max_stages."},
	{Name: "moves", Title: "Health of the moves", Caption: "A kinetic temperature well above the dashed line means that the particles run hot. Acceptance should be at or above it."},
	{Name: "agreement", Title: "Disagreement between islands", Caption: "The share of the forecasts' variance that lies between the islands. Below the dashed line, they tell much the same story."},
	{Name: "evidence", Title: "Log normalising constant", Caption: "The mean over islands, and their range. Trust it only where that range is within a unit or two, as it is under hmc."},
}

func agreementLines(records []assimilate.Record, islands int) Lines {
	agreement := NewLines("Share of variance", len(records))
	agreement.Add(Curve{Label: "Backtest forecasts"}, func(i int) []float64 {
		if i == 0 || islands == 1 {
			return nil
		}
		return []float64{records[i].Disagreement}
	})
	agreement.AddIdeal("Limit", skill.DisagreementLimit)
	return agreement
}

// EpisodeCharts are the charts of Scores and of Health, by name.
func (r Results) EpisodeCharts(Selection) (map[string]Lines, error) {
	charts, err := r.sampler().health()
	if err != nil {
		return nil, err
	}
	records, err := Records(r.Archive)
	charts["agreement"] = agreementLines(records, r.Job.Settings.Islands)
	for _, score := range Scores {
		l := scoreLines(score, records, r.Job.Settings.Baselines, "")
		if len(r.Job.Settings.Targets)*len(r.Job.Series) > 1 {
			l.YLabel += ", mean over all targets"
		}
		charts[score.Name] = l
	}
	return charts, err
}

// Triptychs set three scores side by side, as the talk's figures do.
var Triptychs = []Chart{
	{Name: "holdout_scores", Title: "Scores on the held-out steps", Data: "metrics.csv", Caption: "After each episode. The offline baseline, where there is one, is the same forecaster fitted to all the training rows at once."},
	{Name: "next_scores", Title: "Scores on the next episode", Data: "metrics.csv", Caption: "Each episode is forecast before any method has learned from it."},
}

// chartFiles offers some of the charts that build gives, as figures and as tables.
func chartFiles(charts []Chart, build func(Selection) (map[string]Lines, error)) (files []File) {
	for _, chart := range charts {
		one := func() ([]Lines, error) {
			all, err := build(Selection{})
			return []Lines{all[chart.Name]}, err
		}
		files = append(files, linesFiles(chart.Name, chart.Title, one)...)
		files = append(files, File{Name: chart.Name + ".csv", Description: chart.Title, Figure: true, write: func(_ context.Context, w io.Writer, _ Selection) error {
			lines, err := one()
			if err != nil {
				return err
			}
			return lines[0].WriteCSV(w)
		}})
	}
	return files
}

func (r Results) episodeFiles(noHoldout string) []File {
	files := chartFiles(EpisodeCharts(), r.EpisodeCharts)
	for i, split := range []string{"holdout", "next"} {
		for _, file := range linesFiles(Triptychs[i].Name, Triptychs[i].Title, func() (charts []Lines, err error) {
			records, err := Records(r.Archive)
			for _, score := range Scores[1:] {
				charts = append(charts, scoreLines(score, records, r.Job.Settings.Baselines, split))
			}
			return charts, err
		}) {
			if split == "holdout" {
				file.absent = noHoldout
			}
			files = append(files, file)
		}
	}
	return files
}

// EpisodeCharts describes the charts of Scores and of Health.
func EpisodeCharts() (charts []Chart) {
	for _, score := range Scores {
		charts = append(charts, Chart{Name: score.Name, Title: score.Title, Caption: score.Caption})
	}
	charts = append(charts, Health...)
	for i := range charts {
		charts[i].Data = charts[i].Name + ".csv"
	}
	return charts
}
