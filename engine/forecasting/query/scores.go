package query

import (
	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
)

// Score is one of the metrics that are kept for each episode.
type Score struct {
	report.Chart
	Best float64
	Of   func(metric.Scores) metric.Value
}

func newScore(name, title, caption string, best float64, of func(metric.Scores) metric.Value) Score {
	return Score{report.Chart{Name: name, Data: name + ".csv", Title: title, Caption: caption}, best, of}
}

// Scores are the scores that have a chart.
var Scores = []Score{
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

// Lines returns an empty chart of the score.
func (s Score) Lines(episodes int) report.Lines {
	l := report.NewLines(s.Title, episodes)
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
		"posterior": "Posterior", "naive": "Persistence", "climatology": "Climatology", "frozen": "Frozen",
		"finetuned": "Fine-tuned", "ensemble": "Ensemble", "offline": "Offline fit", "enkf": "EnKF",
		"enkf-inflated": "EnKF, inflated", "wolf": "WoLF",
	}[method]
}
