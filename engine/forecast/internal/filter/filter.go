// Package filter makes a forecaster of a model with hidden states. Each particle carries an ensemble of them. At each
// step the ensemble moves on and draws the observations, is scored against what was seen, and is conditioned on it.
package filter

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
)

// Model is what a filter runs.
type Model struct {
	Name string
	// Identity is comparable, and the same for models that take the same steps.
	Identity any
	*formula.Dynamics
	// Members is the size of an ensemble, and Batch the most ensembles that a loss steps together.
	Members, Batch int
	// Step moves ensembles that have the same size and are at the same step of a series.
	Step func(ctx context.Context, ensembles []*formula.Ensemble, inputs *formula.Inputs, noise Noise) error
	// MemberSeconds is the time of one member's step, and CallSeconds is the time of a call of Step besides.
	MemberSeconds, CallSeconds float64
}

// Noise names the random draws of one step.
type Noise struct {
	Key random.Key
	// Shared says that every ensemble meets the same noise.
	Shared bool
}

// Of is the key of the ensemble at a place.
func (n Noise) Of(place int) random.Key {
	if n.Shared {
		return n.Key
	}
	return n.Key.At(place)
}

// UsualMembers is the default size of an ensemble.
const UsualMembers = 64

// Advice is what any model of this sort has. Its episodes are short, since they cost little and show more. But
// a model that fits poorly moves in each, over all the steps before, so a long series has no more of them.
func Advice(task *forecast.Task, size smc.Size) forecast.Advice {
	const fewestSteps, episodes, longest = 5, 20, 1000
	return forecast.Advice{
		Episode: min(longest, max(fewestSteps, task.Training()/episodes)), FewestSteps: fewestSteps, Sampler: size,
	}
}

// Check refuses a task that is too short for a model's lags, or lacks one of its inputs in some series.
func Check(d *formula.Dynamics, task *forecast.Task) error {
	if task.Training() <= d.Lags {
		return fault.Invalidf("too few rows: the model reads %d steps back, and there are only %d to learn from",
			d.Lags, task.Training())
	}
	for _, s := range task.Series {
		for k, known := range s.Known {
			if s.End > 0 && d.IsHeld[k] && !slices.ContainsFunc(known.Data, table.Observed) {
				return fault.Invalidf("the input %s has no value in the series %s", fault.Quote(task.Known[k]),
					fault.Quote(s.Name))
			}
		}
	}
	return nil
}

// Roles are the columns that a model names.
func Roles(d *formula.Dynamics) forecast.Roles {
	return forecast.Roles{Targets: d.Observed, Known: d.Inputs, Indices: d.Indices()}
}

// filter is a forecast.Mechanism. Its task's targets and known covariates are in the order that the model has them in.
type filter struct {
	Model
	task   *forecast.Task
	layout forecast.Layout
	// isLog says that the loss is minus the log of the particle filter's likelihood.
	isLog      bool
	series     []func() *series
	workspaces []workspace // by slot
	hierarchy  hierarchy
}

// New returns the forecaster of a model, and takes next to no memory. It lets the task's forecasts reach as far as the
// inputs that are held.
func New(m Model, task *forecast.Task, threads int) forecast.Mechanism {
	f := &filter{Model: m, task: task, isLog: task.Scoring.Score == "log", workspaces: make([]workspace, threads)}
	f.hierarchy = newHierarchy(m.Dynamics, len(task.Series))
	for _, name := range m.Parameters {
		f.layout.Add(name, 1, nil, nil)
	}
	task.FillsBlanks = true
	for number := range task.Series {
		task.Series[number].Reach = f.reachOf(&task.Series[number])
		f.series = append(f.series, sync.OnceValue(func() *series { return f.newSeries(number) }))
	}
	return f
}

func (f *filter) reachOf(s *forecast.Series) int {
	reach := math.MaxInt
	for k, known := range s.Known {
		if _, end := known.Span(); f.IsHeld[k] {
			reach = min(reach, end)
		}
	}
	return reach
}

func (f *filter) Traits() forecast.Traits {
	return forecast.Traits{Name: f.Name, Leads: 1, OriginsAtOnce: 32}
}

func (f *filter) Layout() *forecast.Layout { return &f.layout }

// Trains waits until every lag has been observed, or drawn.
func (f *filter) Trains(at forecast.Origin) bool {
	return at.Step >= f.task.Series[at.Series].First+f.Lags
}

// Constants are the first values of the columns that begin late, which the steps before them read. With indexed
// parameters they also count those, since a new group brings more.
func (f *filter) Constants() (constants []float64) {
	if f.IsIndexed() {
		constants = append(constants, float64(len(f.Parameters)))
	}
	for _, s := range f.task.Series {
		read := s.Known
		if f.Lags > 0 {
			read = slices.Concat(read, s.Targets)
		}
		for _, column := range read {
			if first, _ := column.Span(); first > s.Begins {
				constants = append(constants, column.At(first))
			}
		}
	}
	return constants
}

func (f *filter) Quantities() []string { return slices.Concat(f.Parameters, f.Reports) }

func (f *filter) QuantitiesAt(theta []float32) []float64 {
	return f.Dynamics.QuantitiesAt(simd.Widened(theta))
}

func (f *filter) Hidden() []string { return f.Dynamics.Hidden }

func (f *filter) Impossible() (found []forecast.Impossibility) {
	const most = 3
	for series, s := range f.task.Series {
		for target, values := range s.Targets {
			for i := 0; i < len(values.Data) && len(found) < most; i++ {
				if v := values.Data[i]; table.Observed(v) && !f.CanGive(target, v) {
					found = append(found, forecast.Impossibility{
						Series: series, Target: target, Step: values.Start + i, Line: f.LineOf(target),
					})
				}
			}
		}
	}
	return found
}

func (f *filter) Cost() forecast.Cost {
	const judgingSeconds, stepSeconds, sharpening = 15e-9, 300e-9, 3 // the last for an ensemble that grows
	const snapshotted = 20_000                                       // particles and proposals
	members := float64(f.Members)
	if f.isLog {
		members *= sharpening
	}
	horizon := float64(f.task.Horizon)
	step := stepSeconds + members*(f.MemberSeconds+judgingSeconds) + f.CallSeconds/float64(f.Batch)
	return forecast.Cost{
		Loss: step,
		Origin: func(particles, draws int) float64 {
			each := 2*step + horizon*stepSeconds
			return float64(particles)*each + horizon*(float64(draws)*f.MemberSeconds+f.CallSeconds)
		},
		HeldBytes: min(mostSnapshotBytes, snapshotted*members*float64(8*f.Width()*len(f.task.Series))) +
			float64(24*f.task.Observations()*(len(f.Inputs)+len(f.Observed))),
		ScratchBytes: func(int) float64 {
			const particles = 128 // of a forecast
			return particles * members * float64(8*f.Width())
		},
	}
}
