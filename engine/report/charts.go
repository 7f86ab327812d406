package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/skill"
)

// Chart is one of a job's charts, live on its page and as a figure to download.
type Chart struct {
	Name  string
	Data  string // the file that has its numbers
	Title string
	// Caption says in a line how to read it.
	Caption string
	draw    drawing
}

type drawing func(ctx context.Context, r Results, s Selection, f *figure) error

// FindChart returns the description of any chart that a job can have.
func FindChart(name string) Chart {
	all := slices.Concat(Charts, InferenceCharts, EpisodeCharts(), Triptychs, []Chart{mapsChart})
	return all[slices.IndexFunc(all, func(c Chart) bool { return c.Name == name })]
}

// Charts are those that are not Lines.
var Charts = []Chart{
	{
		"forecast", "forecast.csv", "Forecast",
		"Half of the time the outcome should fall in the inner band, and nine times in ten in the outer one.",
		drawForecast,
	},
	{
		"lead_crps", "skill.csv", "Error by lead time", "CRPS, in the data's units. The model earns its keep where it is below the naive forecast: the last value, plus its usual changes.",
		leadChart("CRPS", 0, func(s skill.Scores) metric.Value { return s.CRPS }),
	},
	{
		"lead_coverage", "skill.csv", "Coverage by lead time", "The share of observations inside the 90% interval. Below the dashed line, the intervals are too narrow.",
		leadChart("Coverage of the 90% interval", 0.9, func(s skill.Scores) metric.Value { return s.Coverage90 }),
	},
	{
		"pit", "pit.csv", "PIT histogram", "Where observations fell within their forecasts. Flat is honest, a U is overconfident, a hump is too cautious, and a slope is bias.",
		drawPIT,
	},
	{
		"coefficients", "coefficients.csv", "Coefficients", "Posterior means with 90% intervals, for the 20 furthest from zero, in the features' own scaled units. The manual's Method page explains the names.",
		drawCoefficients,
	},
	{
		"backtest", "backtest.csv", "Forecasts against observations",
		"Each stretch of band is one forecast, made at its left end. Nine dots in ten should fall in the outer band, and half in the inner one.",
		drawBacktest,
	},
	{
		"ess", "stages.csv", "Effective sample size",
		"One dot for each tempering stage. On the dashed target is healthy; far below it, a stage was forced to hurry.",
		drawESS,
	},
	{
		"tempering", "stages.csv", "Tempering schedule",
		"An episode is in once its temperature reaches 1. The more it surprises the model, the more stages that takes. Earlier episodes are faint.",
		drawTempering,
	},
	{
		"concentration", "asymptotics.csv", "Concentration on the loss minimizer",
		"Each weight's root mean squared distance from the minimizer. It falls as 1/√T, and meets the dashed sd of the Bernstein-von Mises limit.",
		drawConcentration,
	},
	{
		"normality", "posterior.csv", "The posterior and its normal limit",
		"The ellipses hold 50%, 90% and 99% of the Bernstein-von Mises limit. Early on, the particles are skewed and off its centre; later they fill it.",
		drawNormality,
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
	records, err := Records(r.Archive)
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
	return each(r.Archive, RecordPart, s.Episode-earlier, s.Episode, func(record assimilate.Record) error {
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
