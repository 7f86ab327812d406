package report

import (
	"context"
	"fmt"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/metric"
)

// Chart is one of a job's charts, live on its page and as a figure to download.
type Chart struct {
	Name, Title string
	// Caption says in a line how to read it.
	Caption string
	draw    func(ctx context.Context, r Results, s Selection, f *figure) error
}

// Charts are in the order of the job's page.
var Charts = []Chart{
	{
		"backtest", "Forecasts against observations",
		"Each forecast was made before its observation was seen. Nine dots in ten should fall in the outer band, and half in the inner one.",
		drawBacktest,
	},
	{
		"ess", "Effective sample size",
		"One dot for each tempering stage. On the dashed target is healthy; far below it, a stage was forced to hurry.",
		drawESS,
	},
	{
		"tempering", "Tempering schedule",
		"An episode is in once its temperature reaches 1. The more it surprises the model, the more stages that takes. Earlier episodes are faint.",
		drawTempering,
	},
	{
		"crps", "CRPS", "The error of the whole forecast distribution, in the data's units. Lower is better.",
		metricChart("CRPS", 0, func(s metric.Scores) metric.Value { return s.CRPS }),
	},
	{
		"calibration_error", "Calibration error", "How far intervals' coverage is from what they promise. Near 0 is honest.",
		metricChart("Calibration error", 0, func(s metric.Scores) metric.Value { return s.CalibrationError }),
	},
	{
		"nrmse", "NRMSE", "The error of the mean forecast, as a share of the observed range. Lower is better.",
		metricChart("NRMSE", 0, func(s metric.Scores) metric.Value { return s.NRMSE }),
	},
	{
		"r2", "R²", "The share of variance that the mean forecast explains. 1 is perfect, and 0 is no better than a constant.",
		metricChart("R²", 1, func(s metric.Scores) metric.Value { return s.R2 }),
	},
}

func drawBacktest(_ context.Context, r Results, s Selection, f *figure) error {
	fan, err := r.Backtest(s)
	f.Title.Text += fmt.Sprintf(", episode %d", fan.Episode)
	f.fan(fan)
	return err
}

func drawESS(_ context.Context, r Results, _ Selection, f *figure) error {
	records, err := r.records()
	settings := r.Job.Settings
	islands, before := make([]plotter.XYs, settings.Islands), 0
	for _, record := range records {
		longest := 0
		for _, stage := range record.Stages {
			islands[stage.Island-1] = append(islands[stage.Island-1], plotter.XY{X: float64(before + stage.Stage), Y: stage.ESS})
			longest = max(longest, stage.Stage)
		}
		before += longest
	}
	for i, points := range islands {
		f.legend(fmt.Sprintf("Island %d", i+1), f.dots(points, paletteColour(i), 1.2))
	}
	particles := float64(settings.Chains * settings.ChainLength)
	f.legend("Target", f.guide(settings.ESSTarget*particles))
	f.X.Label.Text, f.Y.Label.Text, f.Y.Min, f.Y.Max = "Stage, counted over all episodes", "ESS", 0, particles
	return err
}

func drawTempering(_ context.Context, r Results, s Selection, f *figure) error {
	const earlier = 30
	s = r.resolve(s)
	f.Title.Text += fmt.Sprintf(", episode %d", s.Episode)
	f.X.Label.Text, f.Y.Label.Text = "Stage", "Temperature"
	return each(r, RecordPart, s.Episode-earlier, s.Episode, func(record assimilate.Record) error {
		islands := make([]plotter.XYs, r.Job.Settings.Islands)
		for _, stage := range record.Stages {
			islands[stage.Island-1] = append(islands[stage.Island-1], plotter.XY{X: float64(stage.Stage), Y: stage.Temperature})
		}
		for i, points := range islands {
			points = append(plotter.XYs{{}}, points...)
			if record.Episode < s.Episode {
				f.line(points, color.Gray{Y: 215}, 0.6)
			} else {
				f.legend(fmt.Sprintf("Island %d", i+1), f.line(points, paletteColour(i), 1.6), f.dots(points, paletteColour(i), 2))
			}
		}
		return nil
	})
}

func metricChart(label string, ideal float64, pick func(metric.Scores) metric.Value) func(context.Context, Results, Selection, *figure) error {
	return func(_ context.Context, r Results, _ Selection, f *figure) error {
		records, err := r.records()
		for i, split := range []struct{ name, label string }{{"next", "Next episode"}, {"holdout", "Held-out steps"}} {
			var x []float64
			var y []metric.Value
			for _, record := range records {
				for _, m := range record.Metrics {
					if m.Split == split.name {
						x, y = append(x, float64(record.Episode)), append(y, pick(m.Scores))
					}
				}
			}
			var marks []plot.Thumbnailer
			for _, run := range runs(x, y) {
				marks = []plot.Thumbnailer{f.line(run, paletteColour(i), 1.4), f.dots(run, paletteColour(i), 1.2)}
			}
			f.legend(split.label, marks...)
		}
		f.legend("Best possible", f.guide(ideal))
		f.X.Label.Text, f.Y.Label.Text = "Episode", label
		return err
	}
}
