package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
)

// assimilation is the work of a job that forecasts.
type assimilation struct {
	*assimilate.Job
	data    *table.Table
	follows bool
	hashes  func() []string
}

func newAssimilation(s *Settings, data *table.Table, pool *parallel.Pool) (*assimilation, error) {
	if s.Follow && s.Holdout > 0 {
		return nil, fault.Invalidf("holdout keeps the newest rows out, and follow takes them in; set holdout to 0, or follow to false")
	}
	job, err := assimilate.New(s.Settings, random.Key(s.Seed), data, pool)
	if err != nil {
		return nil, err
	}
	s.Settings = job.Recorded()
	return &assimilation{job, data, s.Follow, sync.OnceValue(job.InputHashes)}, nil
}

func (a *assimilation) InputHash(episode int) string {
	if hashes := a.hashes(); episode <= len(hashes) {
		return hashes[episode-1]
	}
	return ""
}

func (a *assimilation) Step(ctx context.Context, checkpoint []byte, emit func(Event)) (step Step, err error) {
	state, err := stateOf[assimilate.State](checkpoint)
	if err != nil {
		return step, err
	}
	episode := state.Episode + 1
	hash := a.InputHash(episode)
	out, err := a.Job.Step(ctx, state, func(stage smc.Stage) { emit(stageEvent(hash, episode, stage)) })
	if err != nil {
		return step, err
	}
	step = Step{Episode: episode, InputHash: hash, Event: Event{"episode", hash, struct {
		assimilate.Record
		Episodes int `json:"episodes"`
	}{out.Record, a.Episodes()}}}
	parts := map[string]any{report.RecordPart: out.Record, report.BacktestPart: out.Backtest}
	if out.BaselineBacktests != nil {
		parts[report.BaselinesPart] = out.BaselineBacktests
	}
	return step.with(out.State, parts)
}

func (a *assimilation) cost() (coreSeconds, bytes float64) { return a.CoreSeconds(), a.Bytes() }

func (a *assimilation) results(archive report.Archive) report.Results {
	return report.Results{Job: a.Job, Archive: archive, Follows: a.follows}
}

func (a *assimilation) catalogue(archive report.Archive) report.Catalogue {
	return a.results(archive).Catalogue()
}

func (a *assimilation) excerpts() []excerpt {
	s := a.Recorded()
	return []excerpt{{dataMember, a.data, slices.Concat(s.Targets, s.Known, s.Past)}}
}

func (j *Job) assimilation() (*assimilation, error) {
	if a, ok := j.work.(*assimilation); ok {
		return a, nil
	}
	return nil, fault.Invalidf("this is for a job that forecasts, and this one's kind is %s", j.Settings.Kind)
}

// Task is what the job forecasts, or nil for another kind. It does not keep the job in memory.
func (j *Job) Task() *assimilate.Task {
	a, wrongKind := j.assimilation()
	if wrongKind != nil {
		return nil
	}
	return new(a.Task)
}

// Results gives access to the forecasts in an archive of this job's steps.
func (j *Job) Results(archive report.Archive) (report.Results, error) {
	a, err := j.assimilation()
	if err != nil {
		return report.Results{}, err
	}
	return a.results(archive), nil
}

// Issue returns the forecast from the newest observation, for report.Archive's Issues, or nil if there can be none.
func (j *Job) Issue(ctx context.Context, checkpoint []byte) ([]byte, error) {
	a, err := j.assimilation()
	if err != nil || a.Forecastable() == nil {
		return nil, err
	}
	answers, err := a.results(&Memory{episode: j.Episodes(), checkpoint: checkpoint}).Answer(ctx, report.Question{})
	if err != nil {
		return nil, err
	}
	return report.Issue(answers)
}
