package assimilate

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/report"
)

// The parts of an episode's results, which are stored apart because the backtests are large.
var (
	recordPart    = report.Part[Record]{Name: report.RecordPart, Decode: decodeRecord}
	backtestPart  = report.Part[[]forecast.Summary]{Name: "backtest", Decode: decodeSummaries}
	baselinesPart = report.Part[[]BaselineBacktest]{Name: "baselines", Decode: decodeBaselines}
)

// Results are a job's as of its newest checkpoint.
type Results struct {
	Job     *Job
	Archive report.Archive

	trusts *sync.Map // nil, or those of a list of files, many of which show the same
}

// state is that after an episode whose checkpoint has been kept; 0 means the newest.
func (r Results) state(episode int) (State, error) {
	return report.State(r.Archive, episode, r.Job.DecodeState)
}

// newestState is for forecasting, which a pretrained model can do before its first episode.
func (r Results) newestState() (State, error) {
	if r.Archive.Episode() == 0 && r.Job.IsPretrained() {
		return State{}, nil
	}
	return r.state(0)
}

// Select finds a series and a target by their names; empty means the first.
func (p Plan) Select(series, target string) (s report.Selection, err error) {
	find := func(role, name string, names []string) int {
		if name != "" && !slices.Contains(names, name) {
			err = fault.Invalidf("the job has no %s %s%s", role, fault.Quote(name), fault.Suggest(name, names))
		}
		return max(0, slices.Index(names, name))
	}
	if p.Grid != nil && target == p.Grid.Variable {
		target = ""
	}
	s.Series = find("series", series, p.SeriesNames())
	s.Target = find("target", target, p.Targets)
	s.OneSeries = series != ""
	s.OneTarget = target != ""
	return s, err
}

// IsForecast is true of the files that hold the forecast from the newest observation.
func IsForecast(name string) bool {
	return slices.Contains([]string{"forecast", "totals", "paths", "maps"}, strings.TrimSuffix(name, path.Ext(name)))
}

// lacks has, for each thing that some files need, why a job lacks it, or else nothing.
type lacks struct {
	forecast, paths, grid, holdout, issues         string
	workbook, series                               string
	coefficients, gradient, asymptotics, mechanism string
}

func (j *Job) lacks() (no lacks) {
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
	if !j.fitsWorkbook() {
		no.workbook = "the forecast has more rows than a worksheet holds; use forecast.csv and totals.csv"
	}
	if j.Holdout == 0 {
		no.holdout = "this job holds nothing out; set holdout"
	}
	if !j.Settings.Follow {
		no.issues = "this job does not follow its dataset; set follow"
	}
	if !j.Forecaster.Traits().Readable {
		no.coefficients = "this job's model has no coefficients to read; the linear one has"
	}
	if !j.Forecaster.Traits().HasGradient {
		no.gradient = "this job's model has no gradient to minimise its loss by"
	}
	if j.Mechanism == nil {
		no.mechanism = "this job's model is not a formula or a program"
	}
	if !j.Settings.Asymptotics {
		no.asymptotics = "this job does not compare the posterior with its limit; set asymptotics"
	}
	return no
}

func (r Results) files() report.Catalogue {
	r.trusts = new(sync.Map)
	no := r.Job.lacks()
	table := func(
		name, description string, write func(context.Context, io.Writer, report.Selection) error, absent string,
	) report.File {
		return report.File{Name: name, Description: description, Write: write, Absent: absent}
	}
	served := func(file report.File) report.File {
		file.Served = true
		return file
	}
	return slices.Concat(
		[]report.File{
			table("forecast.csv", "The forecast from the newest observation", r.writeForecast, no.forecast),
			table("forecast.nc", "The same as fields, with joint draws, for xarray", r.writeFields, no.grid),
			table("totals.csv", "Its sum over the horizon, or over a lead time", r.writeTotals, no.paths),
			table("forecast.xlsx", "The totals and the forecast as a workbook", r.writeWorkbook, no.workbook),
			table("series.csv", "Each series' recent record, the worst first", r.writeSeries, no.series),
			table("paths.csv", "Joint sample paths of the forecast", r.writePaths, no.paths),
			served(table("issued.csv", "Every forecast issued, and what then happened", r.writeIssued, no.issues)),
			served(table("surprises.csv", "Recent readings that were not expected", r.writeSurprises, no.issues)),
			table("backtest.csv", "Forecasts as they would have been made", r.writeBacktest, ""),
			table("holdout.csv", "One-step forecasts of the held-out steps", r.writeHoldout, no.holdout),
			served(table("skill.csv", "Scores by lead, beside simple rules", r.writeSkill, "")),
		},
		report.Posterior(r.posterior).Files(),
		[]report.File{
			table("coefficients.csv", "Each coefficient's mean and interval", r.writeCoefficients, no.coefficients),
			table("minimizer.csv", "The weights that minimise the loss", r.writeMinimizer, no.gradient),
			table("asymptotics.csv", "The posterior beside its normal limit", r.writeAsymptotics, no.asymptotics),
			{Name: "pit.csv", Description: "PIT histogram", Figure: true, Write: r.writePIT},
			table("metrics.csv", "Scores by episode", r.writeMetrics, ""),
		},
		report.MarkAbsent(no.mechanism, r.mechanismFiles()),
		r.figureFiles(no),
		r.sampler().Files(),
		report.MarkAbsent(no.grid, r.mapFiles()),
		r.episodeFiles(no),
	)
}

func (r Results) posterior(s report.Selection) ([][][]float32, *nn.Layout, error) {
	state, err := r.state(s.Episode)
	if r.Job.Mechanism != nil {
		draws, layout := r.Job.quantityPosterior(state)
		return draws, layout, err
	}
	return r.Job.Posterior(state), r.Job.Forecaster.Layout(), err
}

func (r Results) sampler() report.Sampler {
	decode := func(data []byte) (report.Staged, error) {
		record, err := decodeRecord(data)
		return report.Staged{Episode: record.Episode, Gamma: record.Gamma, Stages: record.Stages}, err
	}
	return report.Sampler{
		Archive: r.Archive, Stages: report.Part[report.Staged]{Name: report.RecordPart, Decode: decode},
		Size: r.Job.Settings.Size, Exact: r.Job.Settings.NewKernel().Exact(),
	}
}
