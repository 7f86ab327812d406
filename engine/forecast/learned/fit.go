package learned

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/prior"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/table"
)

// exampleLeads is the most leads of one forecast that become examples. Neighbouring leads say much the same.
const exampleLeads = 4

// mostExamples is how many the posterior rests on. The best expert changes, so older ones would only mislead.
const mostExamples = 3000

// fit implements forecast.Fit.
type fit struct {
	forecaster *forecaster
	experts    *fittedExperts
	records    map[subject]record
	// pending are forecasts whose outcomes are still to come.
	pending []pendingExample
	// examples are rows, and steps has the step of each one's outcome.
	examples         simd.Matrix
	steps            []int32
	forgotten, known int
}

type pendingExample struct {
	subject
	origin, step int
	scale        scale
	row          []float32
}

// Examples implements forecast.Fit.
func (f *fit) Examples() (forgotten, known, all int) { return f.forgotten, f.known, f.examples.Rows }

// fitOf takes nil for the fit before any step.
func (f *forecaster) fitOf(given forecast.Fit) *fit {
	if given != nil {
		own := *given.(*fit)
		own.forecaster = f
		return &own
	}
	return &fit{
		forecaster: f, experts: &fittedExperts{}, records: map[subject]record{},
		examples: simd.Matrix{Cols: f.pool.entryWidth() + scoringWidth},
	}
}

// Advance implements forecast.Pooled. What comes of it does not depend on how the steps are divided among calls that
// forget the same.
func (f *forecaster) Advance(
	ctx context.Context, threads *parallel.Pool, before forecast.Fit, since, from, to int,
) (forecast.Fit, error) {
	next := f.fitOf(before)
	next.records = maps.Clone(next.records)
	next.pending = slices.Clone(next.pending)
	next.drop(0, next.forgotten)
	next.known = next.examples.Rows
	for from < to {
		end := from + 1
		for end < to && !f.isRefitDue(next.experts, since, end) {
			end++
		}
		err := next.takeSteps(ctx, threads, from, end)
		if err == nil && f.isRefitDue(next.experts, since, end) {
			next.experts, err = f.refit(ctx, threads, next.experts, since, end)
		}
		if err != nil {
			return nil, err
		}
		from = end
	}
	// In the first quarter of the steps, the experts had too little to show what they can do now.
	oldest, _ := slices.BinarySearch(next.steps, int32(max(since, to/4)))
	oldest = max(oldest, next.examples.Rows-mostExamples)
	next.forgotten = min(oldest, next.known)
	next.drop(next.forgotten, oldest) // The posterior has never had these.
	return next, nil
}

// drop leaves the fit with its own copy of the examples, less those at the places [from, to).
func (f *fit) drop(from, to int) {
	e := &f.examples
	e.Data = slices.Concat(e.Data[:from*e.Cols], e.Data[to*e.Cols:])
	e.Rows -= to - from
	f.steps = slices.Concat(f.steps[:from], f.steps[to:])
}

// takeSteps forecasts from a sample of the origins in the steps [from, to), and makes examples of the forecasts whose
// outcomes are there.
func (f *fit) takeSteps(ctx context.Context, threads *parallel.Pool, from, to int) error {
	origins := slices.DeleteFunc(f.forecaster.task.Origins(from, to, 1), func(at forecast.Origin) bool {
		return !f.forecaster.Trains(at)
	})
	made := make([][]pendingExample, len(origins))
	err := threads.Each(ctx, len(origins), func(slot, i int) error {
		made[i] = f.forecaster.pendingFrom(f.forecaster.workspaces[slot](), f.experts, origins[i])
		return nil
	})
	for step, i := from, 0; step < to && err == nil; step++ {
		for ; i < len(origins) && origins[i].Step == step; i++ {
			for _, p := range made[i] {
				f.records[p.subject].enter(f.forecaster.pool, p.row)
			}
			f.pending = append(f.pending, made[i]...)
		}
		f.pending = slices.DeleteFunc(f.pending, func(p pendingExample) bool {
			if p.step == step {
				f.settle(p)
			}
			return p.step == step
		})
	}
	return err
}

// pendingFrom forecasts a few leads of each target. The entries still lack their records.
func (f *forecaster) pendingFrom(w *workspace, experts *fittedExperts, at forecast.Origin) (all []pendingExample) {
	aheads := f.sampleLeads(at, exampleLeads)
	for target := range f.task.Targets {
		if !f.isAlive(at, target) {
			continue
		}
		o := f.runNetwork(w, at, target, aheads)
		w.scratch.Release(0)
		entries := f.entriesOf(&w.scratch, experts, at, target, &o)
		for i := range o.rows {
			r := &o.rows[i]
			scoring := [scoringWidth]float32{atWeight: r.weight}
			for k, scored := range scoredKnots {
				scoring[atDistances+k] = (r.Quantiles[scored.knot] - r.Quantiles[prior.Median]) / r.spread
			}
			row := slices.Concat(entries.Row(i), scoring[:])
			of := subject{at.Series, target}
			all = append(all, pendingExample{of, at.Step, at.Step + r.ahead - 1, o.scaleOf(r), row})
		}
	}
	return all
}

// isAlive is false of a target that has long had no value, and is likely to have none to be scored on.
func (f *forecaster) isAlive(at forecast.Origin, target int) bool {
	silence := max(f.task.Horizon, f.task.Week(), 30)
	recent := f.task.Series[at.Series].Targets[target].Between(max(at.Step-silence, 0), at.Step)
	return slices.ContainsFunc(recent, table.Observed)
}

// sampleLeads takes one lead from each of some equal stretches of the horizon.
func (f *forecaster) sampleLeads(at forecast.Origin, most int) []int {
	horizon := f.task.Horizon
	aheads := make([]int, min(horizon, most))
	for i := range aheads {
		from, to := i*horizon/len(aheads), (i+1)*horizon/len(aheads)
		aheads[i] = 1 + from + int(uint64(keyOf(at).At(i))%uint64(to-from))
	}
	return aheads
}

// settle makes an example of a forecast, unless its step is a gap.
func (f *fit) settle(p pendingExample) {
	pool := f.forecaster.pool
	miss, isLow, ok := f.forecaster.outcome(forecast.Origin{Series: p.series, Step: p.origin}, p.target, p.step,
		p.scale)
	if !ok {
		return
	}
	f.examples.Data = append(f.examples.Data, p.row...)
	f.examples.Rows++
	f.steps = append(f.steps, int32(p.step))
	scoring := f.examples.Row(f.examples.Rows - 1)[pool.entryWidth():]
	if p.scale.support.HasLow {
		scoring[atAtomWeight] = 1
	}
	if isLow {
		scoring[atIsLow] = 1
	}
	if math.IsNaN(float64(miss)) {
		scoring[atWeight] = 0
		return
	}
	scoring[atMiss] = miss
	f.records[p.subject] = f.records[p.subject].with(pool, p.row, miss)
}
