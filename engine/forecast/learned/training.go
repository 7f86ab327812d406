package learned

import (
	"cmp"
	"context"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/expert"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// mostCases bounds those that the experts learn from.
const mostCases = 30_000

// lesson is one target at one origin that the experts learn from, at the leads whose outcomes are known.
type lesson struct {
	at       forecast.Origin
	target   int
	cases    []expert.Case
	features []float32
}

// trainingFrom samples the steps [since, step). It has the network forecast them, so that the experts can learn from
// its errors.
func (f *forecaster) trainingFrom(
	ctx context.Context, threads *parallel.Pool, since, step int,
) (*expert.Training, expert.Lags, error) {
	observations := f.observationsIn(since, step)
	t := &expert.Training{Step: step, Observations: max(observations/len(f.task.Targets), 1), Key: random.Key(step)}
	for i := range f.task.Series {
		if f.task.Series[i].First < step {
			t.Series++
		}
	}
	newest := f.sampleSubjects(step)
	var series []int
	for _, s := range newest {
		series = append(series, s.series)
	}
	lags := f.describer.FindLags(slices.Compact(slices.Sorted(slices.Values(series))), step)

	lessons := f.sampleLessons(since, step, observations)
	t.Newest = make([]expert.Situation, len(newest))
	err := threads.Each(ctx, len(lessons)+len(newest), func(slot, i int) error {
		w := f.workspaces[slot]()
		if i >= len(newest) {
			f.fillLesson(w, &lessons[i-len(newest)], lags, max(mostCases/len(lessons), 1), step)
			return nil
		}
		at, target := forecast.Origin{Series: newest[i].series, Step: step}, newest[i].target
		t.Newest[i] = *f.situationOf(at, target, new(f.runNetwork(w, at, target, nil)))
		return nil
	})

	outcomes := map[[3]int]bool{}
	var features [][]float32
	for _, l := range lessons {
		t.Cases = append(t.Cases, l.cases...)
		features = append(features, l.features)
		for _, c := range l.cases {
			outcomes[[3]int{l.at.Series, l.target, l.at.Step + c.Ahead}] = true
		}
	}
	t.Features = simd.Matrix{Rows: len(t.Cases), Cols: f.describer.Width(), Data: slices.Concat(features...)}
	t.Outcomes = len(outcomes)
	return t, lags, err
}

// sampleSubjects returns some that are alive at a step, in no order.
func (f *forecaster) sampleSubjects(step int) (all []subject) {
	const most = 64
	for series := range f.task.Series {
		for target := range f.task.Targets {
			if f.isAlive(forecast.Origin{Series: series, Step: step}, target) {
				all = append(all, subject{series, target})
			}
		}
	}
	rank := func(s subject) float64 { return random.Key(step).At(s.series).At(s.target).Uniform() }
	slices.SortFunc(all, func(a, b subject) int { return cmp.Compare(rank(a), rank(b)) })
	return all[:min(len(all), most)]
}

// sampleLessons takes more from the recent past. Long series give fewer, since each takes longer to analyse.
func (f *forecaster) sampleLessons(since, step, observations int) (all []lesson) {
	const fewestBefore, fewestLessons, mostLessons, stepsInAll = 12, 1500, 5000, 2e6
	most := min(max(stepsInAll/float64(min(step, f.pasts.span)), fewestLessons), mostLessons)
	share := most / float64(observations)
	for series := range f.task.Series {
		for target := range f.task.Targets {
			first := f.task.Series[series].FirstOf(target)
			key := random.Key(series).At(target)
			for origin := max(since, min(first, step)+fewestBefore); origin < step; origin++ {
				lateness := float64(origin-since) / float64(step-since)
				at := forecast.Origin{Series: series, Step: origin}
				if (share >= 1 || key.At(origin).Uniform() < share*(0.2+1.6*lateness)) && f.isAlive(at, target) {
					all = append(all, lesson{at: at, target: target})
				}
			}
		}
	}
	return all
}

// fillLesson takes up to some leads, of those that come before the step end.
func (f *forecaster) fillLesson(w *workspace, l *lesson, lags expert.Lags, mostLeads, end int) {
	aheads := slices.DeleteFunc(f.sampleLeads(l.at, mostLeads), func(ahead int) bool { return l.at.Step+ahead > end })
	if len(aheads) == 0 {
		return
	}
	o := f.runNetwork(w, l.at, l.target, aheads)
	if o.rows[0].unit == 0 {
		return
	}
	s := f.situationOf(l.at, l.target, &o)
	w.scratch.Release(0)
	f.describer.Describe(&w.scratch, s, lags)
	l.features = make([]float32, 0, len(s.Features.Data))
	for i := range o.rows {
		r := &o.rows[i]
		miss, isLow, ok := f.outcome(l.at, l.target, l.at.Step+r.ahead-1, o.scaleOf(r))
		if ok {
			c := expert.Case{Lead: s.Leads[i], Target: l.target, Miss: miss, IsLow: isLow, Weight: r.weight}
			l.cases = append(l.cases, c)
			l.features = append(l.features, s.Features.Row(i)...)
		}
	}
}
