// Package report builds a job's result files, tables and figures, from what its steps stored.
package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/internal/blob"
)

// The parts of an episode's results, which are stored apart because the backtest is large.
const (
	RecordPart    = "record"    // an assimilate.Record
	BacktestPart  = "backtest"  // a []assimilate.Forecast
	BaselinesPart = "baselines" // a []assimilate.BaselineBacktest, where there are any
)

// Archive gives the blobs that a job has stored, as of one moment.
type Archive interface {
	// Episode is the newest finished episode, or 0.
	Episode() int
	// Kept lists the episodes that have a checkpoint.
	Kept() ([]int, error)
	// Checkpoint is the state after an episode, if that has been kept.
	Checkpoint(episode int) ([]byte, error)
	// Issues visits the forecasts that the job has issued, oldest first, with the dataset's version then.
	Issues(visit func(version int, forecasts []byte) error) error
	// Results visits one part of the episodes from first to last, in order.
	Results(part string, first, last int, visit func([]byte) error) error
}

// Results are a forecasting job's results as of its newest checkpoint.
type Results struct {
	Job     *assimilate.Job
	Archive Archive
	// Follows says that the job issues a forecast whenever its dataset grows.
	Follows bool
}

// Selection chooses what a figure shows, or which posterior a file holds. The zero value is the
// first series and target in the newest episode.
type Selection struct {
	Series, Target int
	Episode        int
	Step           int  // of a grid's maps, from 1
	OneSeries      bool // score only that series
	OneTarget      bool // score only that cell of a grid
	Issued         bool // score the issued forecasts, not the backtest
	Set            int  // of amortized inference: the data set, from 0
}

// Select finds a series and a target by their names; empty means the first.
func (r Results) Select(series, target string, episode int) (s Selection, err error) {
	find := func(role, name string, names []string) int {
		if name != "" && !slices.Contains(names, name) {
			err = fault.Invalidf("the job has no %s %s%s", role, fault.Quote(name), fault.Suggest(name, names))
		}
		return max(0, slices.Index(names, name))
	}
	if r.Job.Grid != nil && target == r.Job.Grid.Variable {
		target = ""
	}
	s = Selection{Series: find("series", series, r.Job.Series), Target: find("target", target, r.Job.Settings.Targets), Episode: episode, OneSeries: series != "", OneTarget: target != ""}
	return s, cmp.Or(CheckFinished(r.Archive, episode), err)
}

// CheckFinished refuses an episode that an archive does not have yet.
func CheckFinished(archive Archive, episode int) error {
	if episode > archive.Episode() {
		return fault.Invalidf("episode %d has not finished; the newest is %d", episode, archive.Episode())
	}
	return nil
}

// Catalogue lists the files of this kind of job.
func (r Results) Catalogue() Catalogue {
	var noForecast, noHoldout, noIssues, noCoefficients, noAsymptotics string
	if !r.Job.Settings.Asymptotics {
		noAsymptotics = "this job does not compare the posterior with its limit; set asymptotics"
	}
	if r.Job.Forecastable() == nil {
		noForecast = r.Job.Obstacle(0).Error()
	}
	if r.Job.Settings.Holdout == 0 {
		noHoldout = "this job holds nothing out; set holdout"
	}
	if !r.Follows {
		noIssues = "this job does not follow its dataset; set follow"
	}
	noPaths, noGrid := noForecast, "this job does not forecast a whole grid"
	if r.Job.Grid != nil {
		noPaths, noGrid = "a grid's paths are in forecast.nc", noForecast
	}
	if r.Job.Settings.Model != "linear" {
		noCoefficients = "only the linear model has coefficients to read"
	}
	files := []File{
		{Name: "forecast.csv", Description: "The forecast from the newest observation", write: r.writeForecast, absent: noForecast},
		{Name: "forecast.nc", Description: "The same as fields, with joint draws, for xarray", write: r.writeFields, absent: noGrid},
		{Name: "paths.csv", Description: "Joint sample paths of that forecast", write: r.writePaths, absent: noPaths},
		{Name: "issued.csv", Description: "Every forecast issued, and what then happened", write: r.writeIssued, absent: noIssues},
		{Name: "backtest.csv", Description: "Forecasts as they would have been made", write: r.writeBacktest},
		{Name: "holdout.csv", Description: "One-step forecasts of the held-out steps", write: r.writeHoldout, absent: noHoldout},
		{Name: "skill.csv", Description: "Scores by lead, beside a naive forecast", write: r.writeSkill},
	}
	files = append(files, posterior(r.posterior).files()...)
	files = append(files, []File{
		{Name: "coefficients.csv", Description: "Each coefficient's mean and interval", write: r.writeCoefficients, absent: noCoefficients},
		{Name: "minimizer.csv", Description: "The weights that minimise the loss", write: r.writeMinimizer},
		{Name: "asymptotics.csv", Description: "The posterior beside its normal limit", write: r.writeAsymptotics, absent: noAsymptotics},
		{Name: "pit.csv", Description: "PIT histogram", Figure: true, write: r.writePIT},
		{Name: "metrics.csv", Description: "Scores by episode", write: r.writeMetrics},
	}...)
	for _, chart := range Charts {
		absent := map[string]string{"forecast": noForecast, "coefficients": noCoefficients, "concentration": noAsymptotics, "normality": noAsymptotics}[chart.Name]
		files = append(files, lacking(absent, figureFiles(chart, func(ctx context.Context, s Selection, f *figure) error { return chart.draw(ctx, r, s, f) }))...)
	}
	return slices.Concat(files, r.sampler().files(), lacking(noGrid, r.mapFiles()), r.episodeFiles(noHoldout))
}

var errNothingYet = fault.New(fault.Conflict, "no episode has finished yet")

// State is that after an episode whose checkpoint has been kept; 0 means the newest.
func (r Results) State(episode int) (assimilate.State, error) {
	return stateOf[assimilate.State](r.Archive, episode)
}

func stateOf[T any](archive Archive, episode int) (state T, err error) {
	if archive.Episode() == 0 {
		return state, errNothingYet
	}
	data, err := archive.Checkpoint(cmp.Or(episode, archive.Episode()))
	if err != nil {
		return state, err
	}
	return blob.Decode[T](data)
}

// each decodes and visits one part of some episodes' results.
func each[T any](archive Archive, part string, first, last int, visit func(T) error) error {
	return archive.Results(part, first, last, func(data []byte) error {
		value, err := blob.Decode[T](data)
		if err != nil {
			return err
		}
		return visit(value)
	})
}

// Records returns what is kept of every finished episode.
func Records(archive Archive) ([]assimilate.Record, error) {
	return RecordsOf[assimilate.Record](archive)
}

// RecordsOf is Records for any kind of job.
func RecordsOf[T any](archive Archive) (all []T, err error) {
	err = each(archive, RecordPart, 1, archive.Episode(), func(record T) error {
		all = append(all, record)
		return nil
	})
	return all, err
}
