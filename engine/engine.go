// Package engine is the stepper that both the server's workers and `prequel run` drive.
//
// Nothing under it knows HTTP, SQL, the clock or a global random source: the same settings and
// data give the same bytes at any thread count, and across any number of restarts.
package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/blob"
	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/smc"
)

// Job is some settings applied to one version of a dataset. It holds no progress, and is safe
// for concurrent use.
type Job struct {
	// Settings have every automatic value filled in.
	Settings Settings

	work   *assimilate.Job
	table  *dataset.Table
	pool   *parallel.Pool
	hashes func() []string
}

// NewJob checks settings against the data and prepares a job.
func NewJob(s Settings, table *dataset.Table, pool *parallel.Pool) (*Job, error) {
	if s.Follow && s.Holdout > 0 {
		return nil, fault.Invalidf("holdout keeps the newest rows out, and follow takes them in; set holdout to 0, or follow to false")
	}
	work, err := assimilate.New(s.Settings, random.Key(s.Seed), table, pool)
	if err != nil {
		return nil, err
	}
	s.Settings = work.Settings
	return &Job{s, work, table, pool, sync.OnceValue(work.InputHashes)}, nil
}

// Episodes is the number of steps that the job takes.
func (j *Job) Episodes() int { return j.work.Episodes() }

// InputHash identifies the data that an episode and all before it read. It is empty past the last.
func (j *Job) InputHash(episode int) string {
	if hashes := j.hashes(); episode <= len(hashes) {
		return hashes[episode-1]
	}
	return ""
}

// Notes are what a user should know about the results.
func (j *Job) Notes() []string { return j.work.Notes() }

// Event is news of a step in progress. A repeated step repeats its events under the same keys.
type Event struct {
	Type, Key string
	Data      any // marshals to a JSON object
}

// Step is a finished episode, ready to store.
type Step struct {
	Episode    int
	InputHash  string
	Checkpoint []byte
	Results    map[string][]byte // by part
	Event      Event
}

// Step takes the episode that follows a checkpoint; nil comes before the first. It calls emit
// for one event at a time.
func (j *Job) Step(ctx context.Context, checkpoint []byte, emit func(Event)) (step Step, err error) {
	var state assimilate.State
	if checkpoint != nil {
		if state, err = blob.Decode[assimilate.State](checkpoint); err != nil {
			return step, err
		}
	}
	episode := state.Episode + 1
	hash := j.InputHash(episode)
	out, err := j.work.Step(ctx, state, func(stage smc.Stage) {
		emit(Event{"stage", fmt.Sprintf("%s/%d/%d", hash, stage.Island, stage.Stage), struct {
			Episode int `json:"episode"`
			smc.Stage
		}{episode, stage}})
	})
	if err != nil {
		return step, err
	}
	step = Step{Episode: episode, InputHash: hash, Results: map[string][]byte{}, Event: Event{"episode", hash, struct {
		assimilate.Record
		Episodes int `json:"episodes"`
	}{out.Record, j.Episodes()}}}
	for part, value := range map[string]any{report.RecordPart: out.Record, report.BacktestPart: out.Backtest} {
		if step.Results[part], err = blob.Encode(value); err != nil {
			return step, err
		}
	}
	step.Checkpoint, err = blob.Encode(out.State)
	return step, err
}

// Issue returns the forecast from the newest observation, for report.Archive's Issues, or nil if there can be none.
func (j *Job) Issue(ctx context.Context, checkpoint []byte) ([]byte, error) {
	if j.work.Forecastable() == nil {
		return nil, nil
	}
	answers, err := j.Results(&Memory{episode: j.Episodes(), checkpoint: checkpoint}).Answer(ctx, report.Question{})
	if err != nil {
		return nil, err
	}
	return report.Issue(answers)
}

// Results gives access to the files that can be built from an archive of this job's steps.
func (j *Job) Results(archive report.Archive) report.Results {
	return report.Results{Job: j.work, Archive: archive, Follows: j.Settings.Follow, Settings: j.Settings, Provenance: j.Provenance(), WriteBundle: j.writeBundle}
}

// Provenance is what, besides the settings, decides a job's bytes.
type Provenance struct {
	DataSHA256 string `json:"data_sha256"`
	Version    string `json:"version"`
	CodePath   string `json:"code_path"`
}

// Provenance describes the data, and the program that is running.
func (j *Job) Provenance() Provenance {
	return Provenance{j.table.SHA256, Version(), CodePath()}
}

// ReadingNotes say how the data was read.
func (j *Job) ReadingNotes() []string { return slices.Clone(j.table.Summary.Notes) }
