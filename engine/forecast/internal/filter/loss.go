package filter

import (
	"context"
	"fmt"
	"maps"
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
	// No origin comes before a series' first observation, so its first example stands for that one too.
	firstExamples := map[int]int{}
	for example, at := range slices.Backward(origins) {
		firstExamples[at.Series] = example
	}
	loss := func(
		ctx context.Context, slot int, thetas [][]float32, examples []int, weights []float32,
	) ([]float64, error) {
		bySeries := map[int][]weightedStep{}
		for i, example := range examples {
			at, weight := origins[example], float64(weights[i])
			if f.Lags == 0 && firstExamples[at.Series] == example {
				bySeries[at.Series] = []weightedStep{{f.task.Series[at.Series].First, weight}}
			}
			bySeries[at.Series] = append(bySeries[at.Series], weightedStep{at.Step, weight})
		}
		losses := make([]float64, len(thetas))
		for _, series := range slices.Sorted(maps.Keys(bySeries)) {
			if err := f.addLosses(ctx, slot, series, thetas, bySeries[series], losses); err != nil {
				return nil, err
			}
		}
		return losses, nil
	}
	return &smc.Batches{Size: f.Batch, Loss: loss}
}

func (f *filter) addLosses(
	ctx context.Context, slot, series int, thetas [][]float32, steps []weightedStep, losses []float64,
) error {
	r := f.begin(slot, series, thetas, steps[0].step)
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
		r := f.begin(slot, series, thetas, 0)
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
