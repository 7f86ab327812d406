package filter

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/smc"
)

// weightedStep is an example within its series.
type weightedStep struct {
	step   int
	weight float64
}

// Batches takes examples in the order of their steps.
func (f *filter) Batches(origins []forecast.Origin) *smc.Batches {
	l := loss{f, origins, map[int]int{}}
	for example, at := range slices.Backward(origins) {
		l.firstExamples[at.Series] = example
	}
	batches := &smc.Batches{Size: f.Batch, Loss: l.total}
	if f.IsIndexed() {
		batches.Parts = &smc.Parts{Losses: l.bySeries, Sweeps: f.hierarchy.sweeps(), Complete: f.Complete}
	}
	return batches
}

// loss is that of some examples.
type loss struct {
	*filter
	origins []forecast.Origin
	// firstExamples are by series. No origin comes before a series' first observation, so its first example stands for
	// that one too.
	firstExamples map[int]int
}

// stepsOf sorts some examples by series.
func (l loss) stepsOf(examples []int, weights []float32) [][]weightedStep {
	bySeries := make([][]weightedStep, len(l.task.Series))
	for i, example := range examples {
		at, weight := l.origins[example], float64(weights[i])
		if l.Lags == 0 && l.firstExamples[at.Series] == example {
			bySeries[at.Series] = []weightedStep{{l.task.Series[at.Series].First, weight}}
		}
		bySeries[at.Series] = append(bySeries[at.Series], weightedStep{at.Step, weight})
	}
	return bySeries
}

func (l loss) total(
	ctx context.Context, slot int, thetas [][]float32, examples []int, weights []float32,
) ([]float64, error) {
	points, losses := l.pointsOf(thetas), make([]float64, len(thetas))
	for series, steps := range l.stepsOf(examples, weights) {
		if steps == nil {
			continue
		}
		if err := l.begin(slot, series, points, steps[0].step).addLosses(ctx, steps, losses); err != nil {
			return nil, err
		}
	}
	return losses, nil
}

func (l loss) bySeries(
	ctx context.Context, slot int, theta []float32, examples []int, weights []float32,
) ([]float64, error) {
	points, losses := l.pointsOf([][]float32{theta}), make([]float64, len(l.task.Series))
	for series, steps := range l.stepsOf(examples, weights) {
		if steps == nil {
			continue
		}
		r := l.begin(slot, series, points, steps[0].step)
		r.isFleeting = true
		if err := r.addLosses(ctx, steps, losses[series:series+1]); err != nil {
			return nil, err
		}
	}
	return losses, nil
}

func (r *run) addLosses(ctx context.Context, steps []weightedStep, losses []float64) error {
	end := steps[len(steps)-1].step + 1
	weightAt := func(step int) (weight float64) {
		if step == steps[0].step {
			weight = steps[0].weight
			steps = steps[1:]
		}
		return weight
	}
	err := r.advance(ctx, end, weightAt, losses)
	for i, p := range r.particles {
		if p.Failure != nil {
			losses[i] = math.Inf(1)
		}
	}
	return err
}

func (f *filter) Diagnose(ctx context.Context, slot int, thetas [][]float32, end int) error {
	var worst error
	var mostFailed int
	for series, s := range f.task.Series {
		if s.End == 0 {
			continue
		}
		r := f.begin(slot, series, f.pointsOf(thetas), 0)
		if err := r.advance(ctx, min(end, s.End), nil, nil); err != nil {
			return err
		}
		if failed := len(thetas) - len(r.survivors()); failed > mostFailed {
			mostFailed = failed
			worst = r.failure()
		}
	}
	return worst
}

func (r *run) survivors() (all []*particle) {
	for i := range r.particles {
		if p := &r.particles[i]; p.Failure == nil {
			all = append(all, p)
		}
	}
	return all
}

// failure tells of the particle that got furthest before it failed.
func (r *run) failure() error {
	var furthest *formula.Failure
	for _, p := range r.particles {
		if p.Failure != nil && (furthest == nil || p.Failure.T > furthest.T) {
			furthest = p.Failure
		}
	}
	where := "at the start"
	if furthest.T > 0 {
		where = fmt.Sprintf("at %s (t = %d)", r.task.Timeline.Label(r.series.Begins+furthest.T-1), furthest.T)
	}
	if r.series.Begins+furthest.T > r.series.End {
		where += " in a forecast"
	}
	if len(r.task.Series) > 1 {
		where += " for " + fault.Quote(r.series.Name)
	}
	return fault.Invalidf("the model fails under every particle, the last of them %s: %v", where, furthest)
}
