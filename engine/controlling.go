package engine

import (
	"context"
	"fmt"

	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/smc"
)

// controlling is the work of a control job, which reads no dataset.
type controlling struct {
	job  *control.Job
	spec control.Spec // known once the job has been surveyed
}

func newControlling(s *Settings, environments control.Environments, pool *parallel.Pool) (*controlling, error) {
	job, err := control.New(s.Controlled, random.Key(s.Seed), environments, pool)
	s.Controlled = job.Settings
	return &controlling{job: job}, err
}

func (c *controlling) Episodes() int { return c.job.Settings.Episodes }

func (c *controlling) InputHash(episode int) string {
	if episode > c.Episodes() {
		return ""
	}
	return fmt.Sprint("episode ", episode)
}

func (*controlling) Notes() note.Notes { return nil }

func (c *controlling) Step(ctx context.Context, checkpoint []byte, emit func(Event)) (Step, error) {
	state, err := stateOf[control.State](checkpoint)
	if err != nil {
		return Step{}, err
	}
	episode := state.Episode + 1
	hash := c.InputHash(episode)
	record, err := c.job.Step(ctx, &state, func(stage smc.Stage) { emit(stageEvent(hash, episode, stage)) })
	if err != nil {
		return Step{}, err
	}
	return Step{Episode: episode, InputHash: hash, Event: Event{"episode", hash, struct {
		control.Record
		Episodes int `json:"episodes"`
	}{record, c.Episodes()}}}.with(state, map[string]any{report.RecordPart: record})
}

func (c *controlling) cost() (coreSeconds, bytes float64) { return c.job.Cost(c.spec) }

func (c *controlling) catalogue(archive report.Archive) report.Catalogue {
	return report.Control{Job: c.job, Archive: archive}.Catalogue()
}

func (*controlling) excerpts() []excerpt { return nil }

// Control gives access to the returns and policies in an archive of this job's steps.
func (j *Job) Control(archive report.Archive) (report.Control, error) {
	if c, ok := j.work.(*controlling); ok {
		return report.Control{Job: c.job, Archive: archive}, nil
	}
	return report.Control{}, fault.Invalidf("this is for a control job, and this one's kind is %s", j.Settings.Kind)
}

// EpisodeCharts are those of a job that forecasts or controls.
func (j *Job) EpisodeCharts(archive report.Archive) (map[string]report.Lines, error) {
	if c, wrongKind := j.Control(archive); wrongKind == nil {
		return c.EpisodeCharts(report.Selection{})
	}
	results, err := j.Results(archive)
	if err != nil {
		return nil, err
	}
	return results.EpisodeCharts(report.Selection{})
}

// Survey comes before a new job's Estimate. It finds out the size of a control job's environment, or
// why that cannot be used here. A stored job is opened without it, for its results.
func (j *Job) Survey(ctx context.Context) (err error) {
	if c, ok := j.work.(*controlling); ok {
		c.spec, err = c.job.Spec(ctx)
	}
	return err
}
