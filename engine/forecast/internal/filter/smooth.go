package filter

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/formula"
)

// trail is what a particle's ensemble was like at each step. Its methods do nothing if it is nil.
type trail struct{ steps []trailStep }

type trailStep struct {
	// predicted and filtered are the states, lags and draws before and after conditioning. Both are nil under the log
	// score, whose members are only ever resampled.
	predicted, filtered [][]float64
	// picks are the predicted members that the filtered ones come from, or are empty if each comes from itself.
	picks  []int
	hidden [][]float64
}

func cloneAll(columns [][]float64) (clones [][]float64) {
	for _, column := range columns {
		clones = append(clones, slices.Clone(column))
	}
	return clones
}

func unobserved(e *formula.Ensemble) [][]float64 {
	return cloneAll(e.Columns()[:len(e.Columns())-len(e.Observed)])
}

func (t *trail) predict(e *formula.Ensemble, isLog bool) {
	if t == nil {
		return
	}
	t.steps = append(t.steps, trailStep{})
	if !isLog {
		t.last().predicted = unobserved(e)
	}
}

func (t *trail) last() *trailStep { return &t.steps[len(t.steps)-1] }

func (t *trail) condition(e *formula.Ensemble, picks []int) {
	if t == nil {
		return
	}
	t.last().picks = slices.Clone(picks)
	if t.last().predicted != nil {
		t.last().filtered = unobserved(e)
	}
}

func (t *trail) finish(e *formula.Ensemble) {
	for k := 0; t != nil && k < len(e.Hidden); k++ {
		t.last().hidden = append(t.last().hidden, slices.Clone(e.HiddenValues(k)))
	}
}

// smooth visits the steps before a course's Seen. It takes as many particles at a time as their trails have room for.
// Each batch has noise of its own, so that the errors of their ensembles average out.
func (f *filter) smooth(
	ctx context.Context, slot int, course forecast.Course, points []point, visit func(int, [][]float64, [][]float64),
) error {
	const mostTrailValues = 1 << 23
	begins, hidden := f.task.Series[course.Series].Begins, len(f.Hidden())
	steps, draws := course.Seen-begins, course.DrawsEach*len(points)
	all := slices.Repeat([]float32{float32(math.NaN())}, steps*hidden*draws)
	atOnce := min(max(mostTrailValues/(steps*f.Members*f.Width()), 1), f.Batch)
	for first := 0; first < len(points); first += atOnce {
		some, key := points[first:min(first+atOnce, len(points))], course.Key.At(-2).At(first)
		r := f.begin(slot, course.Series, some, 0)
		r.isWatched = true
		r.isFleeting = true
		for i := range r.particles {
			r.particles[i].noise = key
			r.particles[i].trail = new(trail)
			r.start(&r.particles[i], some[i])
		}
		if err := r.advance(ctx, course.Seen, nil, nil); err != nil {
			return err
		}
		for i, p := range r.particles {
			if p.Failure != nil {
				continue
			}
			offset := rand.New(new(key.At(i).Stream())).Float64()
			p.trail.goBack(spreadOver(make([]int, course.DrawsEach), p.Size, offset), func(t, k int, values []float64) {
				for draw, v := range values {
					all[(t*hidden+k)*draws+(first+i)*course.DrawsEach+draw] = float32(v)
				}
			})
		}
	}
	columns := slices.Collect(slices.Chunk(make([]float64, hidden*draws), draws))
	for t := range steps {
		for i, v := range all[t*hidden*draws:][:hidden*draws] {
			columns[i/draws][i%draws] = float64(v)
		}
		visit(begins+t, columns, nil)
	}
	return nil
}

// goBack visits each hidden value of some members at each step, given all the steps. It follows the members' ancestors
// through any resampling. Where conditioning has shifted them, it carries the shift back by a regression, which is the
// ensemble form of the smoother of Rauch, Tung and Striebel.
func (t *trail) goBack(members []int, visit func(step, hidden int, values []float64)) {
	var later regression
	for step := len(t.steps) - 1; step >= 0; step-- {
		s := &t.steps[step]
		for k, column := range s.hidden {
			visit(step, k, later.shifted(column, members))
		}
		var smoothed [][]float64
		for _, column := range s.filtered {
			smoothed = append(smoothed, later.shifted(column, members))
		}
		for i := 0; i < len(members) && len(s.picks) > 0; i++ {
			members[i] = s.picks[members[i]]
		}
		later = regression{}
		for k, column := range s.predicted {
			later.add(column, smoothed[k], members)
		}
	}
}

// regression is on some predicted columns. It has an orthonormal basis for them, and how far each of the members that
// are followed has ended up from its prediction along each of those vectors.
type regression struct{ basis, shifts [][]float64 }

// add passes over a column that the others all but explain.
func (r *regression) add(predicted, smoothed []float64, members []int) {
	const leastShare = 0.01
	if !differs(predicted) || len(r.basis) >= len(predicted)/2 {
		return
	}
	vector, shifts := slices.Clone(predicted), slices.Clone(smoothed)
	for i, member := range members {
		shifts[i] -= predicted[member]
	}
	floats.AddConst(-floats.Sum(vector)/float64(len(vector)), vector)
	whole := floats.Norm(vector, 2)
	for k, earlier := range r.basis {
		loading := floats.Dot(vector, earlier)
		floats.AddScaled(vector, -loading, earlier)
		floats.AddScaled(shifts, -loading, r.shifts[k])
	}
	if own := floats.Norm(vector, 2); own > leastShare*whole && own > 1e-12*floats.Norm(predicted, 2) {
		floats.Scale(1/own, vector)
		floats.Scale(1/own, shifts)
		r.basis = append(r.basis, vector)
		r.shifts = append(r.shifts, shifts)
	}
}

// shifted returns some members' values in a column of the step before. They stay near its range, and an amount, a count
// or a regime stays one.
func (r *regression) shifted(column []float64, members []int) []float64 {
	values := make([]float64, len(members))
	for i, member := range members {
		values[i] = formula.Of(column, member)
	}
	if r.basis == nil || !differs(column) {
		return values
	}
	for k, vector := range r.basis {
		floats.AddScaled(values, floats.Dot(vector, column), r.shifts[k])
	}
	within := spanOf(column)
	floor, ceiling := within.limits()
	width := within.high - within.low
	for i, v := range values {
		values[i] = min(max(v, floor, within.low-width), ceiling, within.high+width)
		if within.isWhole {
			values[i] = math.Round(values[i])
		}
	}
	return values
}
