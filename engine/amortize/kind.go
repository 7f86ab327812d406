package amortize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
)

// Kind is the kind of job that trains, and then answers its data sets.
var Kind = &kind.Kind{
	Name: "amortize", Keys: settings.Keys[Settings](),
	Clues:   []string{"formula", "simulator", "simulation_data"},
	Presets: presets, OverPreset: overPreset, ReadConfig: readConfigOf,
	Example: exampleOf,
	Charts:  allCharts, Scores: budgetScores, NewJudge: newJudge,
}

// InferKind is the kind of job that answers data sets with what another job has trained.
var InferKind = &kind.Kind{
	Name: "infer", Keys: settings.Keys[inferSettings](), Clues: []string{"from_job"},
	// The trained job has all that a preset would set, and no data to offer.
	OverPreset: func(_, given settings.Values) settings.Values { return given },
	Example: func(ctx context.Context, _ settings.Values, _ kind.Preset, _ kind.Attachment) (ingest.Upload, error) {
		return kind.Preset{}.Example(ctx)
	},
	ReadConfig: readConfigOf, Charts: allCharts, Scores: budgetScores,
	NewJudge: newJudge,
}

type inferSettings struct {
	FromJob string `json:"from_job,omitempty" doc:"The id of the amortize job whose model and network are used. In prequel run, --from stands for it."`
	Inference
}

// Work is a Job as a kind.Work.
type Work struct {
	*Job
	kind.Plain
	recorded              settings.Values
	observed, simulations *table.Table // the second may be nil
}

// Open checks a request of the Kind against its tables.
func Open(r kind.Request) (*Work, error) {
	s, err := settings.Pick[Settings](r.Values)
	if err != nil {
		return nil, err
	}
	simulations, err := readSimulations(r.Values, r.Attachment)
	if err != nil {
		return nil, err
	}
	s.programs = r.Programs
	w := &Work{observed: r.Table, simulations: cmp.Or(simulations, r.SimulationTable)}
	w.Job, err = New(s, r.Seed, w.observed, w.simulations, r.Pool)
	if err != nil {
		return nil, err
	}
	w.recorded = settings.Encode(w.Settings)
	return w, nil
}

// OpenInfer checks a request of the InferKind against its table.
func OpenInfer(r kind.Request) (*Work, error) {
	s, err := settings.Pick[inferSettings](r.Values)
	if err != nil {
		return nil, err
	}
	if r.Network == nil {
		return nil, fault.Coded("no_network",
			fault.Invalidf("from_job: an infer job needs the job that did the training"))
	}
	trained, err := ReadTrained(r.Network)
	if err != nil {
		return nil, err
	}
	trained.Settings.programs = r.Programs
	job, err := Apply(trained, s.Inference, r.Seed, r.Table, r.Pool)
	if err != nil {
		return nil, err
	}
	s.Inference = job.Settings.Inference
	return &Work{Job: job, recorded: settings.Encode(s), observed: r.Table}, nil
}

// Recorded implements kind.Work.
func (w *Work) Recorded() settings.Values { return w.recorded }

// Episodes implements kind.Work.
func (w *Work) Episodes() int { return w.Steps() }

// InputHash implements kind.Work.
func (w *Work) InputHash(episode int) string {
	if episode > w.Episodes() {
		return ""
	}
	return fmt.Sprintf("%.32s/%d", w.observed.SHA256, episode)
}

// Notes implements kind.Work. They tell how the files were read too, since no dataset's page reads them this way.
func (w *Work) Notes() note.Notes {
	notes := slices.Concat(w.observed.Summary.Notes, w.Job.Notes)
	if w.simulations != nil {
		notes = append(notes, w.simulations.Summary.Notes.Within("In the simulations")...)
	}
	return notes
}

// Cost implements kind.Work.
func (w *Work) Cost(context.Context) (kind.Cost, error) {
	return kind.Cost{CoreSeconds: w.coreSeconds(), WorkingBytes: w.drawBytes()}, nil
}

// Step implements kind.Work.
func (w *Work) Step(ctx context.Context, checkpoint []byte, _ func(kind.Event)) (kind.Step, error) {
	state, err := decodeState(checkpoint)
	if err != nil {
		return kind.Step{}, err
	}
	record, draws, err := w.Job.Step(ctx, &state)
	if err != nil {
		return kind.Step{}, err
	}
	storedRecord, recordErr := encodeRecord(record)
	storedDraws, drawsErr := encodeDraws(draws)
	storedScores, scoresErr := encodeRowScores(record.Answers)
	checkpoint, err = encodeState(state)
	return kind.Step{
		Episode: state.Step, InputHash: w.InputHash(state.Step), Checkpoint: checkpoint,
		Results: map[string][]byte{
			recordPart.Name: storedRecord, drawsPart.Name: storedDraws, rowScoresPart.Name: storedScores,
		},
		News: map[string]any{"episode": state.Step, "episodes": w.Episodes(), "activity": w.Activity(state.Step)},
	}, errors.Join(recordErr, drawsErr, scoresErr, err)
}

// Results gives access to the posteriors in an archive of this job's steps.
func (w *Work) Results(archive report.Archive) Results { return Results{w.Job, archive} }

// Files implements kind.Work.
func (w *Work) Files(archive report.Archive) report.Catalogue { return w.Results(archive).files() }

// EpisodeCharts implements kind.Work. Its charts are by epoch, and in its View.
func (*Work) EpisodeCharts(report.Archive) (map[string]report.Lines, error) {
	return nil, fault.Invalidf("this is for a job that forecasts or controls")
}

// Verdict implements kind.Work.
func (w *Work) Verdict(archive report.Archive) (sentences []string, err error) {
	view, err := w.Results(archive).View()
	for _, finding := range view.Findings {
		sentences = append(sentences, finding.Text)
	}
	return sentences, err
}

// Excerpts implements kind.Work.
func (w *Work) Excerpts() []kind.Excerpt {
	all := []kind.Excerpt{{Table: w.observed, Columns: w.Columns}}
	if w.simulations != nil {
		all = append(all, kind.Excerpt{Table: w.simulations, Columns: w.SimulationColumns})
	}
	return all
}
