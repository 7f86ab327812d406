// Package engine is the stepper that both the server's workers and `prequel run` drive.
//
// Nothing under it knows HTTP, SQL, the clock or a global random source: the same settings and
// data give the same bytes at any thread count, and across any number of restarts.
package engine

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
)

// Job is some settings applied to one version of a dataset. It holds no progress, and is safe
// for concurrent use.
type Job struct {
	// Settings have every automatic value filled in.
	Settings Settings

	work
	inputs Inputs
	pool   *parallel.Pool
}

// work is what each kind of job does in its own way. All of them call a step an episode.
type work interface {
	// Episodes is the number of steps that the job takes.
	Episodes() int
	// InputHash identifies the data that an episode and all before it read. It is empty past the last.
	InputHash(episode int) string
	// Notes are what a user should know about the results.
	Notes() note.Notes
	Step(ctx context.Context, checkpoint []byte, emit func(Event)) (Step, error)

	cost() (coreSeconds, bytes float64)
	catalogue(report.Archive) report.Catalogue
	excerpts() []excerpt
}

// NewJob checks settings against the data and prepares a job.
func NewJob(s Settings, in Inputs, pool *parallel.Pool) (j *Job, err error) {
	j = &Job{Settings: s, inputs: in, pool: pool}
	switch s.Kind {
	case Assimilate:
		j.work, err = newAssimilation(&j.Settings, in.Table, pool)
	case Control:
		j.inputs.Table = new(table.Table)
		j.work, err = newControlling(&j.Settings, in.Environments, pool)
	default:
		j.work, err = newAmortization(&j.Settings, in, pool)
	}
	if err != nil {
		return nil, err
	}
	return j, nil
}

// Event is news of a step in progress. A repeated step repeats its events under the same keys.
type Event struct {
	Type, Key string
	Data      any // marshals to a JSON object
}

func stageEvent(hash string, episode int, stage smc.Stage) Event {
	return Event{"stage", fmt.Sprintf("%s/%d/%d", hash, stage.Island, stage.Stage), struct {
		Episode int `json:"episode"`
		smc.Stage
	}{episode, stage}}
}

// Step is a finished episode, ready to store.
type Step struct {
	Episode    int
	InputHash  string
	Checkpoint []byte
	Results    map[string][]byte // by part
	Event      Event
}

// with encodes a state and some results into the step.
func (s Step) with(state any, results map[string]any) (_ Step, err error) {
	s.Results = map[string][]byte{}
	for part, value := range results {
		if s.Results[part], err = blob.Encode(value); err != nil {
			return s, err
		}
	}
	s.Checkpoint, err = blob.Encode(state)
	return s, err
}

func stateOf[T any](checkpoint []byte) (state T, err error) {
	if checkpoint == nil {
		return state, nil
	}
	return blob.Decode[T](checkpoint)
}

// Files are those that can be built from an archive of this job's steps.
func (j *Job) Files(archive report.Archive) report.Catalogue {
	provenance := func() (any, error) { return j.provenanceOf(archive) }
	return j.catalogue(archive).Completed(archive, j.Settings, provenance, func(ctx context.Context, w io.Writer) error { return j.writeBundle(ctx, w, archive) })
}

// FilesAfter are those that there will be after some episodes, for their names alone.
func (j *Job) FilesAfter(episodes int) report.Catalogue { return j.Files(&Memory{episode: episodes}) }

// AllNotes are the Notes, after those on how the data was read that they do not already hold.
func (j *Job) AllNotes() note.Notes {
	notes := j.Notes()
	isHeld := func(reading note.Note) bool {
		return slices.ContainsFunc(notes, func(n note.Note) bool { return n.Text == reading.Text })
	}
	return append(slices.DeleteFunc(slices.Clone(j.inputs.Summary.Notes), isHeld), notes...)
}
