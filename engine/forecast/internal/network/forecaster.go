package network

import (
	"context"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/outlier"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/score"
	"github.com/prequel/prequel/engine/smc"
)

// Encoder turns origins into examples. What it writes as input depends on nothing after the origin but the
// known covariates and its Constants. It works nothing out before it must, and is safe for concurrent use.
type Encoder interface {
	Shape() Shape
	// Encode writes an example to place i of a batch.
	Encode(b *Batch, i int, at forecast.Origin)
	// Units returns the units of one lead, from 0, and target.
	Units(at forecast.Origin, lead, target int) forecast.Units
	// Jump describes a newest reading that is passed over as an outlier. It gives how far that jumped, and the chance,
	// otherwise 0, that the series has really gone there.
	Jump(at forecast.Origin, target int) (size, chance float64)
	Cost() EncoderCost
	// Trains reports whether the example at an origin may be learned from.
	Trains(at forecast.Origin) bool
	forecast.Foresighted
}

// EncoderCost is what an encoder takes. Times are in seconds of one core.
type EncoderCost struct {
	// Prepare is the time to go through all the series once, and Bytes what that leaves in memory.
	Prepare, Bytes float64
	// Example is the time to write one example. Unless it is 0, examples are kept once written, if they are few enough.
	Example float64
}

// Design is all that sets one kind of network apart.
type Design struct {
	// Traits needs no Leads, which the encoder gives.
	Traits  forecast.Traits
	Encoder Encoder
	// Build returns a network with up to that many added noises. With none it forecasts one point.
	Build func(shape Shape, noises int) Network
	// HasDensity says that its noise is normal, so that the log score can judge it.
	HasDensity bool
}

// Forecaster is a forecast.Forecaster made of an encoder and a network.
type Forecaster struct {
	Encoder

	task    *forecast.Task
	traits  forecast.Traits
	network Network   // for its sizes alone
	runners []*Runner // by slot
}

// New returns a design's forecaster.
func New(task *forecast.Task, d Design, threads int) (*Forecaster, error) {
	scoring, noises, err := scoringOf(task, d.HasDensity)
	if err != nil {
		return nil, err
	}
	if areas := task.Areas(); areas != nil && d.Encoder.Shape().Height > 0 {
		scoring.Rule = score.Weighted(scoring.Rule, areas)
	}
	f := &Forecaster{Encoder: d.Encoder, task: task, traits: d.Traits}
	f.traits.Leads = d.Encoder.Shape().Horizon
	for range threads {
		f.network = d.Build(d.Encoder.Shape(), noises)
		f.runners = append(f.runners, NewRunner(f.network, scoring))
	}
	return f, nil
}

// CheckWindow refuses a window that leaves too few examples.
func CheckWindow(task *forecast.Task, window int) error {
	const fewestExamples = 10
	needed := window + task.Horizon + fewestExamples
	if task.Training() < needed {
		return fault.Invalidf("too few rows: window %d and horizon %d need %d time steps, and there are %d; "+
			"lower window or horizon, or add rows", window, task.Horizon, needed, task.Training())
	}
	return nil
}

// scoringOf also says how many added noises a network has under the task's score.
func scoringOf(task *forecast.Task, hasDensity bool) (scoring Scoring, noises int, err error) {
	s := task.Scoring
	scoring = Scoring{Rule: score.EnergyPower(s.Beta), Draws: s.Draws, TotalWeight: float32(s.TotalWeight)}
	switch s.Score {
	case "squared":
		return Scoring{Rule: score.Squared, Draws: 1}, 0, nil
	case "log":
		if !hasDensity {
			err = fault.Invalidf("score: log needs a density, which only model=linear has")
		}
		return Scoring{Rule: score.Log, Draws: 2, Moments: true}, 1, err
	case "kernel":
		scoring.Rule = score.Kernel(s.Bandwidth)
	case "variogram":
		if len(task.Targets) < 2 {
			err = fault.Invalidf("score: variogram compares targets with each other, so it needs two or more")
		}
		scoring.Rule = score.Variogram(float32(s.EnergyWeight))
	case "energy":
		if s.Patch > 0 {
			scoring.Rule = score.Patched(len(task.Grid.Latitudes), len(task.Grid.Longitudes), s.Patch)
		}
		if task.Grid != nil && s.Texture > 0 {
			scoring.Rule = score.Textured(scoring.Rule, len(task.Grid.Longitudes), float32(s.Texture))
		}
	}
	return scoring, 2, err
}

// Traits implements forecast.Forecaster.
func (f *Forecaster) Traits() forecast.Traits { return f.traits }

// Layout implements forecast.Forecaster.
func (f *Forecaster) Layout() *forecast.Layout { return f.network.Layout() }

// Prepare implements forecast.Preparer, for an encoder that is one.
func (f *Forecaster) Prepare(series int) {
	if preparer, ok := f.Encoder.(forecast.Preparer); ok {
		preparer.Prepare(series)
	}
}

// ExampleWorth implements forecast.Weighted.
func (f *Forecaster) ExampleWorth() float64 {
	switch {
	case f.task.Grid != nil: // Neighbouring cells are far from independent.
		return 0.25
	case f.traits.Leads > 1: // A path says more than one step, but far less than that many others.
		return 2
	}
	return 1
}

// JumpChance implements forecast.Doubter.
func (f *Forecaster) JumpChance(at forecast.Origin, target int) float64 {
	_, chance := f.Jump(at, target)
	return chance
}

// Runner returns the runner that belongs to a slot.
func (f *Forecaster) Runner(slot int) *Runner { return f.runners[slot] }

// numbered makes examples of some origins.
type numbered struct {
	Encoder
	origins []forecast.Origin
}

func (n *numbered) Fill(b *Batch, i, example int) { n.Encode(b, i, n.origins[example]) }

// Loss implements forecast.Scored.
func (f *Forecaster) Loss(origins []forecast.Origin) smc.Loss {
	var from Examples = &numbered{f.Encoder, origins}
	if f.keepsExamples(len(origins)) {
		from = Cached(from, len(origins))
	}
	return func(
		slot int, theta []float32, examples []int, weights []float32, noise random.Key, grad []float32,
	) float64 {
		return f.runners[slot].Loss(theta, from, examples, weights, noise, grad)
	}
}

func (f *Forecaster) keepsExamples(count int) bool {
	const mostBytes = 48 << 20
	return f.Encoder.Cost().Example > 0 && count*f.Shape().cachedBytes() <= mostBytes
}

// Draw implements forecast.Forecaster, for a network that has as many leads as the task.
func (f *Forecaster) Draw(_ context.Context, slot int, r forecast.Request, visit func(int, forecast.Paths)) error {
	var examples []int
	for i := r.From; i < r.To; i++ {
		examples = append(examples, i)
	}
	outputs := f.runners[slot].Sample(r.Mixture, &numbered{f.Encoder, r.Origins}, examples, r.DrawsEach, r.Key)
	paths := forecast.NewPaths(f.task.Horizon, len(f.task.Targets), outputs.Cols)
	cells := paths.Leads * paths.Targets
	for place, i := range examples {
		if err := f.Decode(paths, outputs.Slice(place*cells, (place+1)*cells), r.Origins[i], r.Spread); err != nil {
			return err
		}
		visit(i, paths)
	}
	return nil
}

// Decode fills paths from a network's outputs, which have a row for each lead and target.
func (f *Forecaster) Decode(paths forecast.Paths, outputs simd.Matrix, at forecast.Origin, spread float64) error {
	for row := range outputs.Rows {
		lead, target := row/paths.Targets, row%paths.Targets
		cell := paths.Cell(lead, target)
		floor := f.task.Floor(at, target)
		if err := forecast.Decode(cell, outputs.Row(row), f.Units(at, lead, target), spread, floor); err != nil {
			return err
		}
		size, chance := f.Jump(at, target)
		outlier.Follow(cell, size, chance, floor)
	}
	return nil
}
