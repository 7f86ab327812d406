package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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
	all := slices.Concat(Charts, InferenceCharts, EpisodeCharts(), Triptychs, stageCharts, ReturnCharts, []Chart{mapsChart})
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
