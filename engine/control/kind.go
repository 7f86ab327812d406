package control

import (
	"context"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/smc"
)

// Kind is the kind of job that learns to act. It reads no dataset.
var Kind = &kind.Kind{
	Name: "control", Keys: settings.Keys[Settings](), Clues: []string{"environment"}, Presets: presets,
	Charts: slices.Concat(returnCharts, healthCharts, []report.Chart{report.ESSChart, report.TemperingChart}),
	Scores: returnCharts, NewJudge: newJudge,
}

// Work is a Job as a kind.Work.
type Work struct {
	*Job
	kind.Plain
}

// Open checks a request. It starts no environment.
func Open(r kind.Request) (*Work, error) {
	s, err := settings.Pick[Settings](r.Values)
	if err != nil {
		return nil, err
	}
	job, err := New(s, r.Seed, r.Environments, r.Pool)
	return &Work{Job: job}, err
}

// Recorded implements kind.Work.
func (w *Work) Recorded() settings.Values { return settings.Encode(w.Settings) }

// Episodes implements kind.Work.
func (w *Work) Episodes() int { return w.Settings.Episodes }

// InputHash implements kind.Work.
func (w *Work) InputHash(episode int) string {
	if episode > w.Episodes() {
		return ""
	}
	return fmt.Sprint("episode ", episode)
}

// Notes implements kind.Work.
func (w *Work) Notes() note.Notes {
	if w.Settings.Methods[0] == ModelFree {
		return nil
	}
	return note.Notes{report.Approximate(w.Settings.CarrySteps)}
}

// Findings implements kind.Work.
func (*Work) Findings(checkpoint []byte) (note.Notes, error) {
	state, err := decodeState(checkpoint)
	if err != nil {
		return nil, err
	}
	return report.MostlyForced(state.Agents[0].Islands), nil
}

// Cost implements kind.Work. It finds out the size of the environment, or why that cannot be used here.
func (w *Work) Cost(ctx context.Context) (kind.Cost, error) {
	spec, err := w.spec(ctx)
	if err != nil {
		return kind.Cost{}, err
	}
	if err := w.Settings.suit(spec); err != nil {
		return kind.Cost{}, err
	}
	seconds, bytes := w.cost(spec)
	return kind.Cost{CoreSeconds: seconds, WorkingBytes: bytes}, nil
}

// HeldBytes implements kind.Work. All that matters is in the checkpoint.
func (*Work) HeldBytes() float64 { return 0 }

// Step implements kind.Work.
func (w *Work) Step(ctx context.Context, checkpoint []byte, emit func(kind.Event)) (kind.Step, error) {
	state, err := decodeState(checkpoint)
	if err != nil {
		return kind.Step{}, err
	}
	step := kind.Step{Episode: state.Episode + 1, InputHash: w.InputHash(state.Episode + 1)}
	record, err := w.Play(ctx, &state, func(stage smc.Stage) {
		emit(kind.StageEvent(step.InputHash, step.Episode, stage))
	})
	if err != nil {
		return step, err
	}
	step.News = struct {
		Record
		Episodes int `json:"episodes"`
	}{record, w.Episodes()}
	stored, err := encodeRecord(record)
	if err != nil {
		return step, err
	}
	step.Results = map[string][]byte{recordPart.Name: stored}
	step.Checkpoint, err = encodeState(state)
	return step, err
}

// Results gives access to the returns and policies in an archive of this job's episodes.
func (w *Work) Results(archive report.Archive) Results { return Results{w.Job, archive} }

// Files implements kind.Work.
func (w *Work) Files(archive report.Archive) report.Catalogue { return w.Results(archive).files() }

// EpisodeCharts implements kind.Work.
func (w *Work) EpisodeCharts(archive report.Archive) (map[string]report.Lines, error) {
	return w.Results(archive).episodeCharts()
}

// Verdict implements kind.Work.
func (w *Work) Verdict(archive report.Archive) (sentences []string, err error) {
	err = recordPart.Each(archive, archive.Episode(), archive.Episode(), func(record Record) error {
		for _, r := range record.Results {
			sentences = append(sentences,
				fmt.Sprintf("%s: a return of %.4g after %d real steps.", r.Method, r.Return, r.RealSteps))
		}
		return nil
	})
	return sentences, err
}

// Excerpts implements kind.Work.
func (*Work) Excerpts() []kind.Excerpt { return nil }
