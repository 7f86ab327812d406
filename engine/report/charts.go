package report

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/skill"
)

// Chart is one of a job's charts, live on its page and as a figure to download.
type Chart struct {
	Name, Title string
	// Caption says in a line how to read it.
	Caption string
	draw    drawing
}

type drawing func(ctx context.Context, r Results, s Selection, f *figure) error

// Charts are all that a job can have.
var Charts = []Chart{
	{
		"forecast", "Forecast",
		"Half of the time the outcome should fall in the inner band, and nine times in ten in the outer one.",
		drawForecast,
	},
	{
		"lead_crps", "Error by lead time", "CRPS, in the data's units. The model earns its keep where it is below the naive forecast: the last value, plus its usual changes.",
		leadChart("CRPS", 0, func(s skill.Scores) metric.Value { return s.CRPS }),
	},
	{
		"lead_coverage", "Coverage by lead time", "The share of observations inside the 90% interval. Below the dashed line, the intervals are too narrow.",
		leadChart("Coverage of the 90% interval", 0.9, func(s skill.Scores) metric.Value { return s.Coverage90 }),
	},
	{
		"pit", "PIT histogram", "Where observations fell within their forecasts. Flat is honest, a U is overconfident, a hump is too cautious, and a slope is bias.",
		drawPIT,
	},
	{
		"coefficients", "Coefficients", "Posterior means with 90% intervals, for the 20 furthest from zero, in the features' own scaled units. The manual's Method page explains the names.",
		drawCoefficients,
	},
	{
		"backtest", "Forecasts against observations",
		"Each stretch of band is one forecast, made at its left end. Nine dots in ten should fall in the outer band, and half in the inner one.",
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

func drawForecast(ctx context.Context, r Results, s Selection, f *figure) error {
	answers, err := r.Answer(ctx, Question{Series: r.Job.Series[s.Series], Target: r.Job.Settings.Targets[s.Target], Chart: true})
	if f.nameSeries(r, s); len(answers) > 0 {
		f.fan(*answers[0].Chart)
	} else if fault.KindOf(err) == fault.Invalid { // Other series can be forecast, but not this one.
		return nil
	}
	return err
}

func drawBacktest(_ context.Context, r Results, s Selection, f *figure) error {
	fan, err := r.Backtest(s)
	f.nameSeries(r, s)
	f.Title.Text += fmt.Sprintf(", episode %d", cmp.Or(s.Episode, r.Archive.Episode()))
	f.fan(fan)
	return err
}

func (f *figure) nameSeries(r Results, s Selection) {
	if len(r.Job.Series) > 1 {
		f.Title.Text += ": " + r.Job.Series[s.Series]
	}
}

// islandLegend names the islands only while each has a colour of its own.
func (f *figure) islandLegend(island, islands int, marks ...plot.Thumbnailer) {
	if islands <= len(palette) {
		f.legend(fmt.Sprintf("Island %d", island+1), marks...)
	}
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
		f.islandLegend(i, len(islands), f.dots(points, paletteColour(i), 1.2))
	}
	particles := float64(settings.Chains * settings.ChainLength)
	f.legend("Target", f.guide(settings.ESSTarget*particles))
	f.X.Tick.Marker = roundTicks{whole: true}
	f.X.Label.Text, f.Y.Label.Text, f.Y.Min, f.Y.Max = "Stage, counted over all episodes", "ESS", 0, particles
	return err
}

func drawTempering(_ context.Context, r Results, s Selection, f *figure) error {
	const earlier = 30
	s.Episode = cmp.Or(s.Episode, r.Archive.Episode())
	f.Title.Text += fmt.Sprintf(", episode %d", s.Episode)
	f.X.Label.Text, f.X.Tick.Marker, f.Y.Label.Text = "Stage", roundTicks{whole: true}, "Temperature"
	return each(r, RecordPart, s.Episode-earlier, s.Episode, func(record assimilate.Record) error {
		islands := make([]plotter.XYs, r.Job.Settings.Islands)
		for _, stage := range record.Stages {
			islands[stage.Island-1] = append(islands[stage.Island-1], plotter.XY{X: float64(stage.Stage), Y: stage.Temperature})
		}
		for i, points := range islands {
			points = append(plotter.XYs{{}}, points...)
			if record.Episode < s.Episode {
				f.line(points, faint, 0.6)
			} else {
				f.islandLegend(i, len(islands), f.line(points, paletteColour(i), 1.6), f.dots(points, paletteColour(i), 2))
			}
		}
		return nil
	})
}

func metricChart(label string, ideal float64, pick func(metric.Scores) metric.Value) drawing {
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
			f.curve(split.label, x, y, paletteColour(i))
		}
		f.legend("Best possible", f.guide(ideal))
		f.X.Label.Text, f.X.Tick.Marker, f.Y.Label.Text = "Episode", roundTicks{whole: true}, label
		if len(r.Job.Settings.Targets)*len(r.Job.Series) > 1 {
			f.Y.Label.Text += ", mean over all targets and series"
		}
		return err
	}
}
