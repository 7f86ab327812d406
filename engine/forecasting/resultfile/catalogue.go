// Package resultfile writes the tables and figures of a job that forecasts, from the answers of package query.
package resultfile

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
)

// IsForecast is true of the files that hold the forecast from the newest observation.
func IsForecast(name string) bool {
	return slices.Contains([]string{"forecast", "totals", "paths", "maps"}, strings.TrimSuffix(name, path.Ext(name)))
}

// lacks has, for each thing that some files need, why a job lacks it, or else nothing.
type lacks struct {
	forecast, paths, grid, holdout, issues         string
	nowcast, workbook, series                      string
	coefficients, gradient, asymptotics, mechanism string
	experts, cutoffs, rivals, components           string
}

func lacksOf(j *query.Job) (no lacks) {
	if j.Forecastable() == nil {
		no.forecast = j.Obstacle(0).Error()
	}
	no.paths = no.forecast
	no.grid = "this job does not forecast a whole grid"
	if j.Grid != nil {
		no.paths = "a grid's paths are in forecast.nc"
		no.series = "a grid is one series"
		no.grid = no.forecast
	}
	no.workbook = no.paths
	if !fitsWorkbook(j) {
		no.workbook = "the forecast has more rows than a worksheet holds; use forecast.csv and totals.csv"
	}
	if j.Revisions == nil {
		no.nowcast = "this job's targets are not known to get revised; give each report's date, and set issued"
	}
	if j.Holdout == 0 {
		no.holdout = "this job holds nothing out; set holdout"
	}
	if !j.Settings.Follow {
		no.issues = "this job does not follow its dataset; set follow"
	}
	if !j.HasRivals() {
		no.rivals = "this job has been given no rivals"
	}
	if j.Cutoffs == nil && !j.HasRivals() {
		no.cutoffs = "this job has no cutoffs; set cutoffs or windows"
	}
	no.components = no.forecast
	if j.Grid != nil || j.Mechanism != nil {
		no.components = "only the forecast of a series by a general model is split into parts"
	}
	if !j.HasCoefficients() {
		no.coefficients = "this job's model has no coefficients to read; the linear one has"
	}
	if _, ok := j.Forecaster.(forecast.Differentiable); !ok {
		no.gradient = "this job's model has no gradient to minimise its loss by"
	}
	no.experts = "this job's model pools no experts; the learned one does"
	if j.HasExperts() {
		no.experts = ""
		no.gradient = "the weights that would minimise a pool's loss may be infinite; see weights.csv"
	}
	if j.Mechanism == nil {
		no.mechanism = "this job's model is not a formula or a program"
	}
	if !j.Settings.Asymptotics {
		no.asymptotics = "this job does not compare the posterior with its limit; set asymptotics"
	}
	return no
}

// Catalogue lists a job's files. Those that it lacks say why.
func Catalogue(r query.Results) report.Catalogue {
	no := lacksOf(r.Job)
	forecasts, fields, weights, episodes := forecastFiles{r}, fieldFiles{r}, weightFiles{r}, episodeFiles{r}
	skills := skillFiles{r, new(sync.Map)}
	crps := func(s skill.Scores) metric.Value { return s.CRPS }
	coverage := func(s skill.Scores) metric.Value { return s.Coverage90 }
	return slices.Concat(
		[]report.File{
			file("forecast.csv", "The forecast from the newest observation", forecasts.writeForecast, no.forecast),
			file("forecast.nc", "The same as fields, with joint draws, for xarray", fields.writeFields, no.grid),
			file("nowcast.csv", "What the newest reports will become", forecasts.writeNowcast, no.nowcast),
			file("totals.csv", "Its sum over the horizon, or over a lead time", forecasts.writeTotals, no.paths),
			file("forecast.xlsx", "The totals and the forecast as a workbook", forecasts.writeWorkbook, no.workbook),
			file("series.csv", "Each series' recent record, the worst first", forecasts.writeSeries, no.series),
			file("paths.csv", "Joint sample paths of the forecast", forecasts.writePaths, no.paths),
			served("issued.csv", "Every forecast issued, and what then happened", forecasts.writeIssued, no.issues),
			forecasts.surprises(no),
			file("backtest.csv", "Forecasts as they would have been made", forecasts.writeBacktest, ""),
			file("holdout.csv", "One-step forecasts of the held-out steps", forecasts.writeHoldout, no.holdout),
			served("skill.csv", "Scores by lead, beside simple rules", skills.writeSkill, ""),
		},
		evaluationFiles{r}.files(no),
		report.MarkAbsent(no.components, componentFiles{r}.files()),
		report.Posterior(r.Posterior).Files(r.Job.Settings.NewKernel().Exact()),
		[]report.File{
			file("coefficients.csv", "Each coefficient's mean and interval",
				weights.writeCoefficients, no.coefficients),
			file("minimizer.csv", "The weights that minimise the loss", weights.writeMinimizer, no.gradient),
			file("asymptotics.csv", "The posterior beside its normal limit", weights.writeAsymptotics, no.asymptotics),
			{Name: "pit.csv", Description: "PIT histogram", Figure: true, Write: skills.writePIT},
			file("metrics.csv", "Scores by episode", episodes.writeMetrics, ""),
		},
		report.MarkAbsent(no.experts, expertFiles{r}.files()),
		report.MarkAbsent(no.mechanism, mechanismFiles{r}.files()),
		report.MarkAbsent(no.forecast, report.FigureFiles(forecastChart, forecasts.drawForecast)),
		report.FigureFiles(leadErrorChart, skills.drawByLead("CRPS", 0, crps)),
		report.FigureFiles(leadCoverageChart, skills.drawByLead("Coverage of the 90% interval", 0.9, coverage)),
		report.FigureFiles(pitChart, skills.drawPIT),
		report.MarkAbsent(no.coefficients, report.FigureFiles(coefficientsChart, weights.drawCoefficients)),
		report.FigureFiles(backtestChart, forecasts.drawBacktest),
		report.MarkAbsent(no.asymptotics, report.FigureFiles(concentrationChart, weights.drawConcentration)),
		report.MarkAbsent(no.asymptotics, report.FigureFiles(normalityChart, weights.drawNormality)),
		episodes.sampler().Files(),
		report.MarkAbsent(no.grid, fields.files()),
		episodes.files(no),
	)
}

type writeFunc = func(context.Context, io.Writer, report.Selection) error

func file(name, description string, write writeFunc, absent string) report.File {
	return report.File{Name: name, Description: description, Write: write, Absent: absent}
}

// served returns a file that tells what a server did along the way.
func served(name, description string, write writeFunc, absent string) report.File {
	return report.File{Name: name, Description: description, Write: write, Absent: absent, Served: true}
}
