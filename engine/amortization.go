package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// amortization is the work of an amortize or an infer job.
type amortization struct {
	job                   *amortize.Job
	observed, simulations *table.Table // the second may be nil
	notes                 note.Notes
}

func newAmortization(s *Settings, in Inputs, pool *parallel.Pool) (*amortization, error) {
	simulations, err := in.simulations(*s)
	if err != nil {
		return nil, err
	}
	simulations = cmp.Or(simulations, in.simulationTable)
	a := &amortization{observed: in.Table, simulations: simulations}
	if s.Kind == Amortize {
		a.job, err = amortize.New(s.Amortized, random.Key(s.Seed), in.Table, simulations, pool)
	} else if in.Trained == nil {
		err = fault.Invalidf("from_job: an infer job needs the job that did the training; in prequel run, give its folder with --from")
	} else {
		a.job, err = amortize.Apply(in.Trained, s.Amortized.Inference, random.Key(s.Seed), in.Table, pool)
	}
	if err != nil {
		return nil, err
	}
	s.Amortized, a.notes = a.job.Settings, slices.Concat(in.Summary.Notes, a.job.Notes)
	if simulations != nil {
		a.notes = append(a.notes, simulations.Summary.Notes.Within("In the simulations")...)
	}
	return a, nil
}

func (a *amortization) Episodes() int { return a.job.Steps() }

func (a *amortization) InputHash(episode int) string {
	if episode > a.Episodes() {
		return ""
	}
	return fmt.Sprintf("%.32s/%d", a.observed.SHA256, episode)
}

func (a *amortization) Notes() note.Notes { return slices.Clone(a.notes) }

func (a *amortization) Step(ctx context.Context, checkpoint []byte, _ func(Event)) (Step, error) {
	state, err := stateOf[amortize.State](checkpoint)
	if err != nil {
		return Step{}, err
	}
	record, draws, err := a.job.Step(ctx, &state)
	if err != nil {
		return Step{}, err
	}
	hash := a.InputHash(state.Step)
	event := Event{"episode", hash, map[string]any{"episode": state.Step, "episodes": a.Episodes(), "activity": a.job.Activity(state.Step)}}
	return Step{Episode: state.Step, InputHash: hash, Event: event}.with(state, map[string]any{report.RecordPart: record, report.DrawsPart: draws})
}

func (a *amortization) cost() (coreSeconds, bytes float64) { return a.job.CoreSeconds(), a.job.Bytes() }

func (a *amortization) catalogue(archive report.Archive) report.Catalogue {
	return report.Inference{Job: a.job, Archive: archive}.Catalogue()
}

func (a *amortization) excerpts() []excerpt {
	all := []excerpt{{dataMember, a.observed, a.job.Columns}}
	if a.simulations != nil {
		all = append(all, excerpt{simulationsMember, a.simulations, a.job.SimulationColumns})
	}
	return all
}

// Inference gives access to the posteriors in an archive of this job's steps.
func (j *Job) Inference(archive report.Archive) (report.Inference, error) {
	if a, ok := j.work.(*amortization); ok {
		return report.Inference{Job: a.job, Archive: archive}, nil
	}
	return report.Inference{}, fault.Invalidf("this is for an amortize or an infer job, and this one's kind is %s", j.Settings.Kind)
}
