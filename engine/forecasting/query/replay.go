package query

import (
	"context"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
)

// replay forecasts afresh from past origins, for what the backtest's quantiles cannot tell.
type replay struct {
	Results
	forecaster forecast.Forecaster
	draws      int
}

// replayMembers is how many particles of each island a replay mixes.
const replayMembers = 8

func (r replay) members() int { return min(r.Job.Members(), replayMembers*r.Job.Settings.Islands) }

// affordableSteps is how many of some series can be replayed in a few seconds. It is at least 1.
func (r replay) affordableSteps(series int) int {
	const coreSeconds = 4
	j := r.Job
	values := float64(r.draws * j.Horizon * len(j.Targets))
	each := r.forecaster.Cost().Origin(r.members(), r.draws) + assimilate.DrawSeconds*values
	return max(1, int(coreSeconds/each)/series)
}

// each calls visit, concurrently, with the paths from the origin at each place. They come from the newest kept
// posterior that had seen nothing after that origin. An origin that has no such posterior is left out.
func (r replay) each(ctx context.Context, origins []forecast.Origin, visit func(int, forecast.Paths)) error {
	j := r.Job
	kept, err := r.Archive.Kept()
	if err != nil {
		return err
	}
	if j.IsPretrained() {
		kept = append([]int{0}, kept...)
	}
	byCheckpoint := make([][]int, len(kept))
	for i, at := range origins {
		if later, _ := slices.BinarySearch(kept, at.Step/j.Episode+1); later > 0 {
			byCheckpoint[later-1] = append(byCheckpoint[later-1], i)
		}
	}
	for k, places := range byCheckpoint {
		var state assimilate.State
		if places != nil && kept[k] > 0 {
			state, err = r.State(kept[k])
		}
		if err != nil {
			return err
		}
		mix := j.Mixture(state, r.members())
		err = j.Pool.Each(ctx, len(places), func(slot, i int) error {
			at := origins[places[i]]
			request := assimilate.JointRequest(mix, at, r.draws, j.Seed.At(assimilate.PastStream).At(at.Step))
			request.IsJoint = false
			return r.forecaster.Draw(ctx, slot, request, func(_ int, paths forecast.Paths) { visit(places[i], paths) })
		})
	}
	return err
}
