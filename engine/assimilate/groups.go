package assimilate

import (
	"context"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/hierarchy"
	"github.com/prequel/prequel/engine/random"
)

// JointRequest asks for the paths from one origin. They go with the paths of any other series under the same key.
func JointRequest(mix forecast.Mixture, at forecast.Origin, draws int, key random.Key) forecast.Request {
	return forecast.Request{
		Mixture: mix, Origins: []forecast.Origin{at}, To: 1, Key: key.At(at.Series), IsJoint: true,
		DrawsEach: (draws + len(mix.Members) - 1) / len(mix.Members),
	}
}

// Reconciler draws as the job does in a state.
func (j *Job) Reconciler(s State, draws int, key random.Key) hierarchy.Reconciler {
	mix := j.Mixture(s, j.Members())
	adjuster := mix.Adjuster
	mix.Adjuster = nil
	draw := func(ctx context.Context, slot int, at forecast.Origin, paths *forecast.Paths) error {
		keep := func(_ int, drawn forecast.Paths) { paths.Set(drawn) }
		return j.Drawer.Draw(ctx, slot, JointRequest(mix, at, draws, key), keep)
	}
	return hierarchy.Reconciler{
		Task: j.Task, Pool: j.Pool, Draw: draw, Adjuster: adjuster, Blends: s.Blends, Key: j.Seed.At(roundingStream),
	}
}

// published is what the job forecasts by in a state, with any groups adding up. It takes origins in the order of their
// steps. Unless review is nil, it is called with the reconciled forecast from each step.
func (j *Job) published(s State, review func(*hierarchy.Reconciled)) forecast.Source {
	if j.Groupings == nil {
		return j.Predictive(s)
	}
	return func(
		ctx context.Context, origins []forecast.Origin, draws int, key random.Key, visit func(int, forecast.Paths),
	) error {
		for from := 0; from < len(origins); {
			step, places := origins[from].Step, map[int]int{}
			for ; from < len(origins) && origins[from].Step == step; from++ {
				places[origins[from].Series] = from
			}
			reconciled, err := visitReconciled(ctx, j.Reconciler(s, draws, key.At(step)), step, places, visit)
			if err != nil {
				return err
			}
			if review != nil {
				review(reconciled)
			}
		}
		return nil
	}
}

// visitReconciled visits the paths of some series from a step, each under a place.
func visitReconciled(
	ctx context.Context, r hierarchy.Reconciler, step int, places map[int]int, visit func(int, forecast.Paths),
) (*hierarchy.Reconciled, error) {
	reconciled, err := r.Reconcile(ctx, step, func(series int, paths forecast.Paths) {
		if place, isWanted := places[series]; isWanted {
			visit(place, paths)
		}
	})
	if err != nil {
		return nil, err
	}
	for series, place := range places {
		at := forecast.Origin{Series: series, Step: step}
		if !r.Task.Series[series].IsGroup() && r.Task.IsActive(at) {
			continue
		}
		paths, err := reconciled.Paths(ctx, at)
		if err != nil {
			return nil, err
		}
		visit(place, paths)
	}
	return reconciled, nil
}

// backtest forecasts from some origins. It also returns the state's blend statistics, with what the outcomes before a
// step add to them.
func (j stepper) backtest(
	ctx context.Context, s State, origins []forecast.Origin, end int, key random.Key,
) (forecasts []forecast.Summary, blends []hierarchy.BlendStats, err error) {
	const kept = 0.9
	for k := range j.Groupings {
		blends = append(blends, hierarchy.BlendStats{})
		if s.Blends != nil {
			blends[k] = s.Blends[k].Plus(kept, hierarchy.BlendStats{}, 0)
		}
	}
	source := j.published(s, func(o *hierarchy.Reconciled) {
		for k, evidence := range o.Evidence(end) {
			blends[k] = blends[k].Plus(1, evidence, j.backtestShare())
		}
	})
	forecasts, err = j.Summaries(ctx, source, origins, j.Horizon, key)
	return forecasts, blends, err
}

// backtestShare is the part of a case that one forecast of the backtest counts for. Those that overlap say the same.
func (p Plan) backtestShare() float64 {
	return min(1, float64(p.Settings.BacktestEvery)/float64(p.Horizon))
}
