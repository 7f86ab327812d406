package assimilate

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
)

// Kind is that of a job that forecasts.
var Kind = &kind.Kind{
	Name: "assimilate", Keys: keys(), Clues: []string{"model", "forecaster"},
	Presets: slices.Concat(presets, mechanismPresets), OverPreset: overPreset,
	ReadConfig: func(settings.Values, kind.Attachment) ingest.ReadConfig { return ingest.ReadConfig{} },
	Example: func(ctx context.Context, _ settings.Values, p kind.Preset, _ kind.Attachment) (ingest.Upload, error) {
		return p.Example(ctx)
	},
	Forecasts: true, Charts: allCharts, Scores: ScoreCharts, NewJudge: newJudge,
}

// Work is a Job as a kind.Work.
type Work struct {
	*Job
	data   *table.Table
	hashes func() []string
}

// Open checks a request against its table.
func Open(r kind.Request) (*Work, error) {
	s, err := Decode(r.Values)
	if err != nil {
		return nil, err
	}
	s.Programs = r.Programs
	job, err := New(s, r.Seed, r.Table, r.Pool)
	if err != nil {
		return nil, err
	}
	return &Work{job, r.Table.AsRecorded(job.Settings.inputs()), sync.OnceValue(job.InputHashes)}, nil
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
func (w *Work) Cost(context.Context) (kind.Cost, error) {
	return kind.Cost{
		CoreSeconds: w.CoreSeconds(), WorkingBytes: w.WorkingBytes(), Advice: w.Settings.adviceOnSize(),
	}, nil
}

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
		Record
		Episodes int `json:"episodes"`
	}{out.Record, w.Episodes()}
	step.Results, err = encodeResults(out)
	if err != nil {
		return step, err
	}
	step.Checkpoint, err = w.EncodeState(out.State)
	return step, err
}

func encodeResults(out Outcome) (map[string][]byte, error) {
	record, recordErr := encodeRecord(out.Record)
	backtest, backtestErr := encodeSummaries(out.Backtest)
	baselines, baselinesErr := encodeBaselines(out.BaselineBacktests)
	results := map[string][]byte{recordPart.Name: record, backtestPart.Name: backtest}
	if out.BaselineBacktests != nil {
		results[baselinesPart.Name] = baselines
	}
	return results, errors.Join(recordErr, backtestErr, baselinesErr)
}

// Issue implements kind.Work. It is the forecast from the newest observation, if there can be one.
func (w *Work) Issue(ctx context.Context, checkpoint []byte) ([]byte, error) {
	if !w.Settings.Follow || w.Forecastable() == nil {
		return nil, nil
	}
	state, err := w.DecodeState(checkpoint)
	if err != nil {
		return nil, err
	}
	all, err := w.newestForecasts(ctx, state, 0)
	if err != nil {
		return nil, err
	}
	var forecasts []forecast.Summary
	for _, of := range all {
		forecasts = append(forecasts, w.scorable(of.forecasts)...)
	}
	return w.encodeIssue(forecasts)
}

// Results gives access to the forecasts in an archive of this job's episodes.
func (w *Work) Results(archive report.Archive) Results { return Results{Job: w.Job, Archive: archive} }

// Files implements kind.Work.
func (w *Work) Files(archive report.Archive) report.Catalogue { return w.Results(archive).files() }

// EpisodeCharts implements kind.Work.
func (w *Work) EpisodeCharts(archive report.Archive) (map[string]report.Lines, error) {
	return w.Results(archive).episodeCharts()
}

// Verdict implements kind.Work. It tells how the first few targets' forecasts have fared.
func (w *Work) Verdict(archive report.Archive) (sentences []string, err error) {
	const mostTargets = 3
	var trust Trust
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

// columns lists those that the job reads, besides the keys.
func (w *Work) columns() []string {
	names := slices.Clone(w.Variables())
	for _, name := range w.Settings.inputs() {
		isColumn := name != w.Holidays || w.HolidayColumn(w.data) != ""
		if isColumn && !slices.Contains(names, name) && !slices.Contains(w.data.Keys, name) {
			names = append(names, name)
		}
	}
	return names
}
