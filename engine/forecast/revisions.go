package forecast

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/cache"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/revision"
	"github.com/prequel/prequel/engine/table"
)

// Revisions are the reports of a task's targets. They are safe for concurrent use.
type Revisions struct {
	// reported is the task with the newest reports as its values.
	reported *Task
	// histories are by target, and nil for one that is not revised. They number the series by their Source.
	histories []*revision.History
	// times has, for each origin, the time up to which it knows the reports.
	times    []float64
	nowcasts *cache.Cache[float64, nowcast]
}

// nowcast has the estimates by target and Source.
type nowcast [][][]revision.Estimate

// AddRevisions comes last. If any target has reports, it puts the nowcast in place of the values that are still open.
func (t *Task) AddRevisions() {
	const mostNowcastBytes = 16 << 20
	week := t.Week()
	if week > 7 {
		week = 1
	}
	r := &Revisions{histories: make([]*revision.History, len(t.Targets))}
	for target := range t.Targets {
		if !slices.ContainsFunc(t.Series, func(s Series) bool { return !s.IsGroup() && len(s.Reports[target]) > 0 }) {
			continue
		}
		var all []revision.Series
		for _, s := range t.Series {
			if !s.IsGroup() {
				all = append(all, revision.Series{Newest: s.Targets[target], Reports: s.Reports[target]})
			}
		}
		r.histories[target] = revision.NewHistory(all, week)
		t.Revisions = r
	}
	if t.Revisions == nil {
		return
	}
	r.reported = new(*t)
	r.nowcasts = cache.New[float64, nowcast](mostNowcastBytes)
	r.dateOrigins()
	*t = *t.AsOf(t.Length)
}

// dateOrigins lets an origin know all that was reported before its first lead was. Where the step before it came with
// that lead, or later, it knows all up to then.
func (r *Revisions) dateOrigins() {
	firstReported := func(step int) float64 {
		first := math.Inf(1)
		for _, h := range r.histories {
			if h != nil {
				first = min(first, h.FirstReported(step))
			}
		}
		return first
	}
	r.times = make([]float64, r.reported.Length+1)
	r.times[r.reported.Length] = math.Inf(1)
	next := math.Inf(1)
	for origin := r.reported.Length - 1; origin >= 0; origin-- {
		if first := firstReported(origin); !math.IsInf(first, 1) {
			next = first
		}
		r.times[origin] = math.Inf(-1)
		if before := firstReported(origin - 1); !math.IsInf(before, 1) {
			r.times[origin] = before
		}
		for _, h := range r.histories {
			if h != nil {
				r.times[origin] = max(r.times[origin], h.IssueBefore(next))
			}
		}
	}
}

// TimeOf is the time up to which an origin knows the reports, in steps. It is +Inf for the newest.
func (r *Revisions) TimeOf(origin int) float64 { return r.times[min(origin, len(r.times)-1)] }

func (r *Revisions) nowcastAt(time float64) nowcast {
	if all, found := r.nowcasts.Get(time); found {
		return all
	}
	all := make(nowcast, len(r.histories))
	var bytes int
	for target, h := range r.histories {
		if h != nil {
			all[target] = h.Nowcast(time)
		}
		for _, own := range all[target] {
			bytes += 24
			for i := range own {
				bytes += own[i].Bytes()
			}
		}
	}
	r.nowcasts.Put(time, all, int64(bytes))
	return all
}

// Estimates are those of an item's open steps, as an origin has them.
func (t *Task) Estimates(at Origin, target int) []revision.Estimate {
	if t.Revisions == nil || t.Revisions.histories[target] == nil || t.Series[at.Series].IsGroup() {
		return nil
	}
	return t.Revisions.nowcastAt(t.Revisions.TimeOf(at.Step))[target][t.Series[at.Series].Source]
}

// Reported returns a target's newest report of a step, or NaN. Observation has the nowcast, where there is one.
func (t *Task) Reported(series, target, step int) float64 {
	if t.Revisions == nil {
		return t.Observation(series, target, step)
	}
	return t.Revisions.reported.Observation(series, target, step)
}

// AddNowcastErrors adds draws of how far a series' value at a step will end up from its newest nowcast. It is false if
// that value is not open. A group adds those of its members.
func (t *Task) AddNowcastErrors(draws []float64, series, target, step int) (isOpen bool) {
	for _, member := range t.Series[series].Members {
		isOpen = t.AddNowcastErrors(draws, member, target, step) || isOpen
	}
	for _, e := range t.Estimates(Origin{Series: series, Step: t.Length}, target) {
		if e.Step == step {
			floats.AddConst(-e.Expected(), draws)
			floats.Add(draws, e.Draws(len(draws), t.nowcastKey(series, target, step)))
			return true
		}
	}
	return isOpen
}

// ReportedBefore returns an item's values in the steps [from, to), as they stood at the origin to.
func (t *Task) ReportedBefore(series, target, from, to int) []float64 {
	s := &t.Revisions.reported.Series[series]
	if h := t.Revisions.histories[target]; h != nil && !s.IsGroup() {
		return h.Values(s.Source, from, to, t.Revisions.TimeOf(to))
	}
	return s.Targets[target].Between(from, to)
}

// AsOf returns a task with Revisions as an origin knows it, with its nowcast in place of the values that are open.
func (t *Task) AsOf(origin int) *Task {
	return t.withEstimates(origin, func(_, _ int, e *revision.Estimate) float64 { return e.Expected() })
}

// starts is how many draws of a nowcast the paths start from.
const starts = 8

// startsAt returns the task with each of some equally likely draws of an origin's nowcast, or just as the origin knows
// it if nothing is open. Each estimate gives the means of as many equal parts of its distribution, in a random order.
func (t *Task) startsAt(origin int) (tasks []*Task) {
	const drawsInAPart = 32
	drawn := map[*revision.Estimate][]float64{}
	for len(tasks) == 0 || len(tasks) < starts && len(drawn) > 0 {
		tasks = append(tasks, t.withEstimates(origin, func(series, target int, e *revision.Estimate) float64 {
			if drawn[e] == nil {
				key := t.nowcastKey(series, target, e.Step)
				draws := e.Draws(starts*drawsInAPart, key)
				slices.Sort(draws)
				parts := slices.Collect(slices.Chunk(draws, drawsInAPart))
				for _, k := range rand.New(new(key.At(origin).Stream())).Perm(starts) {
					drawn[e] = append(drawn[e], e.Confine(stat.Mean(parts[k], nil)))
				}
			}
			return drawn[e][len(tasks)]
		}))
	}
	return tasks
}

// nowcastKey names the draws of one estimate.
func (t *Task) nowcastKey(series, target, step int) random.Key {
	const nowcastStream = -1
	return t.Noise.At(nowcastStream).At(series).At(target).At(step)
}

// withEstimates leaves the values from the origin on as they are. Nothing that starts there reads them.
func (t *Task) withEstimates(origin int, valueOf func(series, target int, e *revision.Estimate) float64) *Task {
	settled := origin
	other := t.WithTargets(func(series, target int) (table.Values, bool) {
		values := t.Revisions.reported.Series[series].Targets[target]
		end := min(origin, values.End())
		if t.Revisions.histories[target] == nil || t.Series[series].IsGroup() || end <= values.Start {
			return values, false
		}
		values.Data = slices.Concat(t.ReportedBefore(series, target, values.Start, origin)[:end-values.Start],
			values.Data[end-values.Start:])
		estimates := t.Estimates(Origin{Series: series, Step: origin}, target)
		for i := 0; i < len(estimates) && estimates[i].Step < origin; i++ {
			values.Data[estimates[i].Step-values.Start] = valueOf(series, target, &estimates[i])
			settled = min(settled, estimates[i].Step)
		}
		return values, false
	})
	other.OpenSteps = origin - settled
	for i := range other.Series {
		if group := &other.Series[i]; group.IsGroup() {
			other.sumTargets(group)
		}
	}
	return other
}
