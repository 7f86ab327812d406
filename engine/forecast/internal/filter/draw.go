package filter

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/buffer"
	"github.com/prequel/prequel/engine/random"
)

// Draw gives the share of a particle that fails on the way to one that does not.
func (f *filter) Draw(ctx context.Context, slot int, request forecast.Request, visit func(int, forecast.Paths)) error {
	w := &f.workspaces[slot]
	paths := forecast.Paths{
		Leads: f.task.Horizon, Targets: len(f.Observed), Draws: request.DrawsEach * len(request.Members),
	}
	paths.Values = buffer.Resize(&w.values, paths.Leads*paths.Targets*paths.Draws)
	points := f.pointsOf(request.Members)
	for i := request.From; i < request.To; i++ {
		at, key := request.Origins[i], request.Key.At(i)
		r, err := f.beginAt(ctx, slot, at, points)
		if err != nil {
			return err
		}
		r.thin(request.DrawsEach, key.At(-1))
		r.takeScenario(at)
		for lead := range paths.Leads {
			if err := r.moveFreely(ctx, key.At(lead)); err != nil {
				return err
			}
			for target := range paths.Targets {
				r.gather(paths.Cell(lead, target), func(p *particle) []float64 { return p.Drawn()[target] })
			}
		}
		if err := r.mend(paths, request.Spread); err != nil {
			return err
		}
		visit(i, paths)
	}
	return nil
}

// beginAt takes in the observations before an origin. Its snapshot comes before any that may yet be revised.
func (f *filter) beginAt(ctx context.Context, slot int, at forecast.Origin, points []point) (*run, error) {
	settled := at.Step - f.task.OpenSteps
	r := f.begin(slot, at.Series, points, settled)
	if err := r.advance(ctx, settled, nil, nil); err != nil {
		return nil, err
	}
	r.keep(settled, atNewestOrigin)
	return r, r.advance(ctx, at.Step, nil, nil)
}

// takeScenario gives the rest of the run the inputs of an origin's scenario, if the origin has one.
func (r *run) takeScenario(at forecast.Origin) {
	if at.Scenario == nil {
		return
	}
	r.series = new(*r.series)
	r.series.inputs = inputsFrom(r.task, at, at.Step+r.task.Horizon)
	for _, p := range r.particles {
		p.Redirect(r.series.inputs)
	}
}

// thin leaves each particle with size members, spread evenly over the members that it has.
func (r *run) thin(size int, key random.Key) {
	source := rand.New(new(key.Stream()))
	members := make([]int, size)
	for _, p := range r.survivors() {
		p.Select(spreadOver(members, p.Size, source.Float64()))
	}
}

func spreadOver(places []int, count int, offset float64) []int {
	for k := range places {
		places[k] = int((float64(k) + offset) * float64(count) / float64(len(places)))
	}
	return places
}

// gather gives each particle an equal part of a cell, which it fills from its column unless it has failed.
func (r *run) gather(cell []float64, columnOf func(*particle) []float64) {
	each := len(cell) / len(r.particles)
	places := make([]int, each)
	for i := range r.particles {
		p, part := &r.particles[i], cell[i*each:][:each]
		if p.Failure != nil {
			for k := range part {
				part[k] = math.NaN()
			}
			continue
		}
		column := columnOf(p)
		for k, member := range spreadOver(places, p.Size, math.Mod(float64(i+1)*math.Phi, 1)) {
			part[k] = formula.Of(column, member)
		}
	}
}

func (r *run) mend(paths forecast.Paths, spread float64) error {
	var sound, failed []int
	for i, p := range r.particles {
		if p.Failure == nil {
			sound = append(sound, i)
		} else {
			failed = append(failed, i)
		}
	}
	if sound == nil {
		return r.failure()
	}
	each := paths.Draws / len(r.particles)
	for lead := range paths.Leads {
		for target := range paths.Targets {
			cell := paths.Cell(lead, target)
			for k, i := range failed {
				copy(cell[i*each:][:each], cell[sound[k%len(sound)]*each:])
			}
			if spread == 1 {
				continue
			}
			if err := forecast.Decode(cell, cell, forecast.Units{Scale: 1}, spread, math.Inf(-1)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Follow gives NaN for the draws of a particle that has failed. It is an error only if all fail at once.
func (f *filter) Follow(
	ctx context.Context, slot int, course forecast.Course, visit func(step int, hidden, targets [][]float64),
) error {
	points, from := f.pointsOf(course.Thetas), f.task.Series[course.Series].Begins
	if course.IsSmoothed {
		if err := f.smooth(ctx, slot, course, points, visit); err != nil {
			return err
		}
		from = course.Seen
	}
	r := f.begin(slot, course.Series, points, from)
	if err := r.advance(ctx, from, nil, nil); err != nil {
		return err
	}
	r.isWatched = true
	columns := make([][]float64, len(f.Hidden())+len(f.Observed))
	hidden, targets := columns[:len(f.Hidden())], columns[len(f.Hidden()):]
	for i := range columns {
		columns[i] = make([]float64, course.DrawsEach*len(course.Thetas))
	}
	for step := from; step < course.End; step++ {
		if step == max(course.Seen, r.series.Begins) {
			r.thin(course.DrawsEach, course.Key.At(-1))
		}
		var err error
		if step < course.Seen {
			err = r.assimilate(ctx, step, 0, nil)
		} else {
			err = r.moveFreely(ctx, course.Key.At(step))
		}
		if err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		if step == r.series.Begins && r.survivors() == nil {
			return r.failure()
		}
		for k := range hidden {
			r.gather(hidden[k], func(p *particle) []float64 { return p.HiddenValues(k) })
		}
		for k := range targets {
			r.gather(targets[k], func(p *particle) []float64 { return p.Drawn()[k] })
		}
		visit(step, hidden, targets)
	}
	return nil
}
