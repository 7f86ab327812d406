// Package forecasting is the kind of job that forecasts. Package assimilate learns, and the packages beneath this one
// answer questions, write files and compare jobs.
package forecasting

import (
	"context"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting/compare"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/forecasting/resultfile"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/rival"
	"github.com/prequel/prequel/engine/rival/rivalfile"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
)

// Kind is the kind of job that forecasts.
var Kind = &kind.Kind{
	Name: "assimilate", Keys: assimilate.Keys(), Clues: []string{"model", "forecaster"},
	Presets: slices.Concat(presets, mechanismPresets), OverPreset: overPreset,
	ReadConfig: func(settings.Values, kind.Attachment) ingest.ReadConfig { return ingest.ReadConfig{} },
	Example: func(ctx context.Context, _ settings.Values, p kind.Preset, _ kind.Attachment) (ingest.Upload, error) {
		return p.Example(ctx)
	},
	Forecasts: true, Charts: resultfile.Charts, Scores: resultfile.ScoreCharts, NewJudge: compare.NewJudge,
}

// Work is a Job as a kind.Work.
type Work struct {
	*query.Job
	data   *table.Table
	hashes func() []string
}

// Open checks a request against its table.
func Open(r kind.Request) (*Work, error) {
	s, err := assimilate.Decode(r.Values)
	if err != nil {
		return nil, err
	}
	s.Programs = r.Programs
	s.Rivals = r.Rivals
	job, err := assimilate.New(s, r.Seed, r.Table, r.Pool)
	if err != nil {
		return nil, err
	}
	data := r.Table.AsRecorded(job.Settings.Inputs())
	return &Work{query.NewJob(job, data), data, sync.OnceValue(job.InputHashes)}, nil
}

// ReadRivals matches the forecasts in a file to the job's cases.
func (w *Work) ReadRivals(upload ingest.Upload) ([]rival.Forecast, rivalfile.Reading, error) {
	if w.Grid != nil {
		return nil, rivalfile.Reading{}, fault.Invalidf("rivals are for series, and not for a whole grid")
	}
	job := rivalfile.Job{Task: w.Task, Keys: w.data.Keys, Inputs: w.Settings.Inputs(), WhyNoForecast: w.WhyNoForecast}
	if times := w.data.Summary.Time; times != nil && len(times.Columns) == 1 {
		job.TimeColumns = times.Columns
	}
	return rivalfile.Read(upload.File, upload.Name, job)
}

// Recorded implements kind.Work.
func (w *Work) Recorded() settings.Values { return w.Settings.Values() }

// InputHash implements kind.Work.
func (w *Work) InputHash(episode int) string {
	if episode > w.Episodes() {
		return ""
	}
	return w.hashes()[episode-1]
}

// Cost implements kind.Work.
func (w *Work) Cost(context.Context) (kind.Cost, error) { return w.Job.Cost(), nil }

// Step implements kind.Work.
func (w *Work) Step(ctx context.Context, checkpoint []byte, emit func(kind.Event)) (kind.Step, error) {
	return w.StepWith(ctx, checkpoint, emit, kind.Alone)
}

// StepWith implements kind.Divisible. Each island is a subtask.
func (w *Work) StepWith(
	ctx context.Context, checkpoint []byte, emit func(kind.Event), executor kind.Executor,
) (kind.Step, error) {
	state, err := w.DecodeState(checkpoint)
	if err != nil {
		return kind.Step{}, err
	}
	step := kind.Step{Episode: state.Episode + 1, InputHash: w.InputHash(state.Episode + 1)}
	out, err := w.Assimilate(ctx, state, func(stage smc.Stage) {
		emit(kind.StageEvent(step.InputHash, step.Episode, stage))
	}, executor)
	if err != nil {
		return step, err
	}
	step.News = struct {
		assimilate.Record
		Episodes int `json:"episodes"`
	}{out.Record, w.Episodes()}
	step.Results, err = out.Encode()
	if err != nil {
		return step, err
	}
	step.Checkpoint, err = w.EncodeState(out.State)
	return step, err
}

// Findings implements kind.Work.
func (w *Work) Findings(checkpoint []byte) (note.Notes, error) {
	if w.Settings.NewKernel().Exact() { // It forces no stage.
		return nil, nil
	}
	state, err := w.DecodeState(checkpoint)
	return report.MostlyForced(state.Islands), err
}

// Files implements kind.Work.
func (w *Work) Files(archive report.Archive) report.Catalogue {
	return resultfile.Catalogue(w.Results(archive))
}

// EpisodeCharts implements kind.Work.
func (w *Work) EpisodeCharts(archive report.Archive) (map[string]report.Lines, error) {
	return resultfile.EpisodeCharts(w.Results(archive))
}

// Verdict implements kind.Work. It tells how the first few targets' forecasts have fared.
func (w *Work) Verdict(archive report.Archive) (sentences []string, err error) {
	const mostTargets = 3
	var trust query.Trust
	for target := range min(mostTargets, len(w.Variables())) {
		trust, err = w.Results(archive).Trust(report.Selection{Target: target})
		if err != nil {
			return nil, err
		}
		for _, finding := range trust.Findings {
			sentences = append(sentences, fault.Quote(trust.Target)+": "+finding.Text)
		}
	}
	return append(sentences, trust.Basis), nil
}

// Excerpts implements kind.Work.
func (w *Work) Excerpts() []kind.Excerpt {
	return []kind.Excerpt{{Table: w.data, Columns: w.columns()}}
}

// columns lists the columns that the job reads, besides the keys.
func (w *Work) columns() []string {
	names := slices.Clone(w.Variables())
	for _, name := range w.Settings.Inputs() {
		isColumn := name != w.Holidays || w.HolidayColumn(w.data) != ""
		if isColumn && !slices.Contains(names, name) && !slices.Contains(w.data.Keys, name) {
			names = append(names, name)
		}
	}
	return names
}
