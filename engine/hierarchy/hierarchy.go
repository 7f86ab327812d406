// Package hierarchy makes the forecasts of groups and of their members add up.
//
// A sum can be forecast in two ways: by adding its members' joint draws, or directly, as a series of its own. The
// first knows of each member's promotions, and the second sees patterns that are lost in the members' noise. A group
// gets a blend of the two. The difference is shared out among the members, draw by draw, and the group's paths are
// then the sums of theirs. The members are drawn twice and never all held, so the cost grows with their number.
package hierarchy

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// Reconciler makes the forecasts of a task's groups and of their members add up.
type Reconciler struct {
	Task *forecast.Task
	Pool *parallel.Pool
	// Draw fills some paths, whose memory it may reuse, with the forecaster's own joint draws. They must be the same
	// each time that an origin is asked for.
	Draw func(ctx context.Context, slot int, at forecast.Origin, paths *forecast.Paths) error
	// Adjuster may be nil. It gets an item's paths last, so that a group which knows nothing of it cannot undo it.
	Adjuster forecast.Adjuster
	// Blends are by grouping. Those that are lacking are zero.
	Blends []BlendStats
	// Key names the noise with which whole numbers are rounded.
	Key random.Key
}

// Reconciled is the forecast of every series from one step. It is safe for concurrent use.
type Reconciled struct {
	Reconciler
	step   int
	groups map[int]*group // the active ones, by their place among the series
}

type group struct {
	// paths are the sums of its members' draws.
	paths forecast.Paths
	// room is, for each of those sums, the sum of the members' room. It then becomes what a unit of room takes on.
	room []float64
	// ownMeans and summedMeans are by cell, and sds too. The first are of the direct forecast.
	ownMeans, summedMeans, sds []float64
	// steadiness is 1 unless members have lately joined or left, which the direct forecast cannot know.
	steadiness float64
}

// member is an item's draws.
type member struct {
	series int
	paths  forecast.Paths
	// room says, for each draw, how much of a group's correction it takes.
	room []float64
	// variances are the sums over the leads, by target.
	variances []float64
}

// Reconcile forecasts from a step. Unless visit is nil, it is called concurrently with the paths of each active item,
// which are visit's to reorder and last until it returns.
func (r Reconciler) Reconcile(ctx context.Context, step int, visit func(int, forecast.Paths)) (*Reconciled, error) {
	o := &Reconciled{Reconciler: r, step: step, groups: map[int]*group{}}
	var items []int
	for series := range r.Task.Series {
		s := &r.Task.Series[series]
		switch {
		case !r.Task.IsActive(forecast.Origin{Series: series, Step: step}):
		case s.IsGroup():
			o.groups[series] = new(group)
		default:
			items = append(items, series)
		}
	}
	overlaps := newOverlaps(r.Task)
	err := o.inChunks(ctx, items, o.drawMember, func(members []member) error {
		overlaps.add(members)
		return o.addUp(ctx, members, true)
	})
	if err == nil {
		err = o.correct(ctx, overlaps)
	}
	if err != nil {
		return nil, err
	}
	for _, g := range o.groups {
		clear(g.paths.Values)
	}
	return o, o.inChunks(ctx, items, o.drawCorrected, func(members []member) error {
		if err := o.addUp(ctx, members, false); err != nil || visit == nil {
			return err
		}
		return o.Pool.Each(ctx, len(members), func(_, i int) error {
			visit(members[i].series, members[i].paths)
			return nil
		})
	})
}

const membersAtOnce = 16

// inChunks draws some items at a time, so that they can be added up in an order that is always the same.
func (o *Reconciled) inChunks(
	ctx context.Context, items []int, draw func(context.Context, int, *member) error, use func([]member) error,
) error {
	members := make([]member, min(membersAtOnce, len(items)))
	for chunk := range slices.Chunk(items, membersAtOnce) {
		err := o.Pool.Each(ctx, len(chunk), func(slot, i int) error {
			members[i].series = chunk[i]
			return draw(ctx, slot, &members[i])
		})
		if err == nil {
			err = use(members[:len(chunk)])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addUp adds some members to their groups.
func (o *Reconciled) addUp(ctx context.Context, members []member, withRoom bool) error {
	shape := members[0].paths
	for _, m := range members {
		for _, series := range o.Task.Series[m.series].Groups {
			if g := o.groups[series]; g.room == nil {
				g.paths = forecast.NewPaths(shape.Leads, shape.Targets, shape.Draws)
				g.room = make([]float64, len(g.paths.Values))
			}
		}
	}
	parts := o.Pool.Size()
	return o.Pool.Each(ctx, parts, func(_, part int) error {
		from, to := part*len(shape.Values)/parts, (part+1)*len(shape.Values)/parts
		for _, m := range members {
			for _, series := range o.Task.Series[m.series].Groups {
				g := o.groups[series]
				floats.Add(g.paths.Values[from:to], m.paths.Values[from:to])
				if withRoom {
					floats.Add(g.room[from:to], m.room[from:to])
				}
			}
		}
		return nil
	})
}

// Unreconciled returns the forecaster's own paths, which are the caller's to keep.
func (r Reconciler) Unreconciled(ctx context.Context, at forecast.Origin) (paths forecast.Paths, err error) {
	err = r.Pool.Each(ctx, 1, func(slot, _ int) error { return r.drawAdjusted(ctx, slot, at, &paths) })
	return paths, err
}

func (r Reconciler) drawAdjusted(ctx context.Context, slot int, at forecast.Origin, paths *forecast.Paths) error {
	err := r.Draw(ctx, slot, at, paths)
	if err == nil {
		r.adjust(at, *paths)
	}
	return err
}

func (r Reconciler) adjust(at forecast.Origin, paths forecast.Paths) {
	if r.Adjuster != nil {
		r.Adjuster.Adjust(at, paths)
	}
}

// Paths returns the paths of any series, which are the caller's to keep. One that is not active at the step is
// Unreconciled.
func (o *Reconciled) Paths(ctx context.Context, at forecast.Origin) (forecast.Paths, error) {
	if at.Step != o.step || !o.Task.IsActive(at) {
		return o.Unreconciled(ctx, at)
	}
	if g := o.groups[at.Series]; g != nil {
		return g.paths.Clone(), nil
	}
	m := member{series: at.Series}
	err := o.Pool.Each(ctx, 1, func(slot, _ int) error { return o.drawCorrected(ctx, slot, &m) })
	return m.paths, err
}

// Bytes is about the most memory that the reconciled forecast of a task takes, with that many draws.
func Bytes(task *forecast.Task, draws int) float64 {
	const bytesInDraw = 16
	if task.Groupings == nil {
		return 0
	}
	lists := membersAtOnce + len(task.Series) - task.Items()
	return float64(lists * task.Horizon * len(task.Targets) * draws * bytesInDraw)
}
