// Package report builds a job's result files, tables and figures, from what its steps stored.
package report

import (
	"context"
	"encoding/json"
	"io"
	"path"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/blob"
	"github.com/prequel/prequel/engine/fault"
)

// The parts of an episode's results, which are stored apart because the backtest is large.
const (
	RecordPart   = "record"   // an assimilate.Record
	BacktestPart = "backtest" // a []assimilate.Forecast
)

// Archive gives the blobs that a job has stored, as of one moment.
type Archive interface {
	// Episode is the newest finished episode, or 0.
	Episode() int
	Checkpoint() ([]byte, error)
	// Results visits one part of the episodes from first to last, in order.
	Results(part string, first, last int, visit func([]byte) error) error
}

// Results are a job's results as of its newest checkpoint.
type Results struct {
	Job                  *assimilate.Job
	Archive              Archive
	Settings, Provenance any
}

// Selection chooses what a figure shows. The zero value is the first target in the newest episode.
type Selection struct {
	Target  int
	Episode int
}

// Select finds a target by its name; empty means the first.
func (r Results) Select(target string, episode int) (Selection, error) {
	targets := r.Job.Settings.Targets
	if target != "" && !slices.Contains(targets, target) {
		return Selection{}, fault.Invalidf("target: %s is not among the job's targets, %s", fault.Quote(target), fault.List(targets))
	}
	return Selection{max(0, slices.Index(targets, target)), episode}, nil
}

// File describes a result file.
type File struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	ContentType string `json:"content_type"`

	absent string // why this job lacks it
	write  func(ctx context.Context, w io.Writer, s Selection) error
}

var contentTypes = map[string]string{
	".csv": "text/csv; charset=utf-8", ".json": "application/json",
	".svg": "image/svg+xml", ".png": "image/png", ".pdf": "application/pdf",
}

// catalogue lists every file that a job can have.
func (r Results) catalogue() []File {
	var noHoldout string
	if r.Job.Settings.Holdout == 0 {
		noHoldout = "This job holds nothing out; set holdout."
	}
	files := []File{
		{Name: "forecast.csv", Description: "The forecast from the newest observation", write: r.writeForecast, absent: r.Job.ForecastObstacle()},
		{Name: "posterior.csv", Description: "Posterior samples of every weight", write: r.writePosterior},
		{Name: "backtest.csv", Description: "Forecasts as they would have been made at the time", write: r.writeBacktest},
		{Name: "holdout.csv", Description: "One-step forecasts of the held-out steps", write: r.writeHoldout, absent: noHoldout},
		{Name: "metrics.csv", Description: "Scores by episode", write: r.writeMetrics},
		{Name: "stages.csv", Description: "Every tempering stage", write: r.writeStages},
	}
	for _, chart := range Charts {
		for _, format := range []string{"svg", "png", "pdf"} {
			files = append(files, File{Name: chart.Name + "." + format, Description: chart.Title, write: r.figureWriter(chart, format)})
		}
	}
	if r.Archive.Episode() == 0 {
		for i := range files {
			files[i].absent = "No episode has finished yet."
		}
	}
	files = append(files,
		File{Name: "settings.json", Description: "Every setting, to run the job again", write: jsonWriter(r.Settings)},
		File{Name: "provenance.json", Description: "The data's hash, the version and the code path", write: jsonWriter(r.Provenance)},
	)
	for i := range files {
		files[i].ContentType = contentTypes[path.Ext(files[i].Name)]
	}
	return files
}

// Files lists the files that the job has.
func (r Results) Files() []File {
	return slices.DeleteFunc(r.catalogue(), func(f File) bool { return f.absent != "" })
}

// Names lists every file that a job of this kind can have.
func (r Results) Names() (names []string) {
	for _, f := range r.catalogue() {
		names = append(names, f.Name)
	}
	return names
}

// File finds a file, or says why the job lacks it.
func (r Results) File(name string) (File, error) {
	for _, f := range r.catalogue() {
		if f.Name == name && f.absent != "" {
			return f, fault.New(fault.NotFound, "%s", f.absent)
		} else if f.Name == name {
			return f, nil
		}
	}
	return File{}, fault.New(fault.NotFound, "there is no file %s%s", fault.Quote(name), fault.Suggest(name, r.Names()))
}

// Write builds the file.
func (f File) Write(ctx context.Context, w io.Writer, s Selection) error { return f.write(ctx, w, s) }

func jsonWriter(value any) func(context.Context, io.Writer, Selection) error {
	return func(_ context.Context, w io.Writer, _ Selection) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
}

func (r Results) state() (assimilate.State, error) {
	data, err := r.Archive.Checkpoint()
	if err != nil {
		return assimilate.State{}, err
	}
	return blob.Decode[assimilate.State](data)
}

// each decodes and visits one part of some episodes' results.
func each[T any](r Results, part string, first, last int, visit func(T) error) error {
	return r.Archive.Results(part, first, last, func(data []byte) error {
		value, err := blob.Decode[T](data)
		if err != nil {
			return err
		}
		return visit(value)
	})
}

func (r Results) records() (all []assimilate.Record, err error) {
	err = each(r, RecordPart, 1, r.Archive.Episode(), func(record assimilate.Record) error {
		all = append(all, record)
		return nil
	})
	return all, err
}
