package learned

import (
	"context"
	"slices"
	"weak"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/expert"
	"github.com/prequel/prequel/engine/forecast/learned/internal/expert/gaussian"
	"github.com/prequel/prequel/engine/forecast/learned/internal/expert/lasso"
	"github.com/prequel/prequel/engine/forecast/learned/internal/expert/trees"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/table"
)

// priorName is the name of the pretrained network among the experts.
const priorName = "prior"

// learners are the experts that learn from the data, in the order in which a job has them.
var learners = []struct {
	name string
	make func(f *forecaster) expert.Expert
}{
	{"trees", func(*forecaster) expert.Expert { return trees.Expert{} }},
	{"direct", func(f *forecaster) expert.Expert { return trees.Direct{Describer: f.describer} }},
	{"lasso", func(f *forecaster) expert.Expert { return lasso.Expert{Describer: f.describer} }},
	{"gp", func(f *forecaster) expert.Expert { return gaussian.New(f.task, f.pasts.span) }},
}

// fittedExperts is what the experts have learned from the steps before one. Its zero value has learned nothing.
type fittedExperts struct {
	step int
	lags expert.Lags
	// fitted has a nil for an expert that had too little to learn from. encoded has the same as they are stored.
	fitted  []expert.Fitted
	encoded [][]byte
}

// entriesKey names a target's entries at every lead. The experts are held weakly, so that a key keeps no old fit alive.
type entriesKey struct {
	experts weak.Pointer[fittedExperts]
	at      forecast.Origin
	target  int
}

// mostEntriesBytes is room for the origins of an episode, which are forecast from more than once.
const mostEntriesBytes = 8 << 20

// observationsIn counts the values of all series and targets in the steps [from, to).
func (f *forecaster) observationsIn(from, to int) int {
	before := f.observedBefore()
	return max(before[to]-before[from], 0)
}

// countObserved returns how many values of all series and targets come before each step.
func countObserved(task *forecast.Task) []int {
	before := make([]int, task.Steps+1)
	for i := range task.Series {
		for _, target := range task.Series[i].Targets {
			for k, v := range target.Data {
				if table.Observed(v) {
					before[target.Start+k+1]++
				}
			}
		}
	}
	for step := range task.Steps {
		before[step+1] += before[step]
	}
	return before
}

// isRefitDue is true once the data has grown by a share, so that all refits together cost a few times the last. In a
// long series they fall at the ends of the usual episodes, where no append has to redo them.
func (f *forecaster) isRefitDue(last *fittedExperts, since, step int) bool {
	const fewestSteps, shortSteps, usualEpisode, longSteps, mostBetween = 16, 500, 100, 4000, 10_000
	const fewestTried = 250
	stride, growth := 4, 0.25
	if step >= shortSteps {
		stride = usualEpisode
	}
	if step >= longSteps {
		growth = 0.5
	}
	if step < fewestSteps || step%stride != 0 || len(f.experts) == 0 {
		return false
	}
	fresh, used := f.observationsIn(last.step, step), f.observationsIn(since, last.step)
	// Where only a sample of the origins is tried, a fit must last long enough to be judged.
	isJudged := f.ExampleShare == 1 || f.ExampleShare*float64(fresh) >= fewestTried
	return isJudged && float64(fresh) > growth*float64(used) || step-last.step >= mostBetween
}

// refit has each expert learn from the steps [since, step).
func (f *forecaster) refit(
	ctx context.Context, threads *parallel.Pool, last *fittedExperts, since, step int,
) (*fittedExperts, error) {
	training, lags, err := f.trainingFrom(ctx, threads, since, step)
	if err != nil {
		return nil, err
	}
	next := &fittedExperts{step, lags, make([]expert.Fitted, len(f.experts)), make([][]byte, len(f.experts))}
	err = threads.Each(ctx, len(f.experts), func(_, k int) (err error) {
		next.fitted[k], err = f.experts[k].Fit(ctx, training, last.of(k))
		if err == nil && next.fitted[k] != nil {
			next.encoded[k], err = next.fitted[k].Encode()
		}
		return err
	})
	return next, err
}

func (e *fittedExperts) of(k int) expert.Fitted {
	if e.fitted == nil {
		return nil
	}
	return e.fitted[k]
}

// situationOf is what the experts see of a target, without the features.
func (f *forecaster) situationOf(at forecast.Origin, target int, o *networkOutput) *expert.Situation {
	s := &expert.Situation{At: at, Target: target, Values: slices.Concat(o.borrowed, f.pasts.own(at, target))}
	s.Clock = f.pasts.calendar().Clock
	for i, v := range s.Values {
		s.Values[i] = o.warp.Apply(v)
	}
	for i := range o.rows {
		s.Leads = append(s.Leads, o.leadOf(&o.rows[i]))
	}
	return s
}

// keptEntriesOf is entriesOf for an output that has every lead.
func (f *forecaster) keptEntriesOf(
	scratch *nn.Scratch, experts *fittedExperts, at forecast.Origin, target int, o *networkOutput,
) simd.Matrix {
	key := entriesKey{weak.Make(experts), at, target}
	if kept, found := f.entries.Get(key); found {
		entries := scratch.Matrix(len(o.rows), f.pool.entryWidth())
		copy(entries.Data, kept)
		return entries
	}
	entries := f.entriesOf(scratch, experts, at, target, o)
	if at.Scenario == nil && experts.fitted != nil {
		f.entries.Put(key, slices.Clone(entries.Data), int64(4*len(entries.Data)+200))
	}
	return entries
}

// entriesOf has a row for each lead of the network's output, in scratch memory. They lack their records.
func (f *forecaster) entriesOf(
	scratch *nn.Scratch, experts *fittedExperts, at forecast.Origin, target int, o *networkOutput,
) simd.Matrix {
	entries := scratch.Matrix(len(o.rows), f.pool.entryWidth())
	defer scratch.Release(scratch.Mark())
	opinions := make([][]expert.Opinion, len(f.experts))
	if experts.fitted != nil && o.rows[0].unit > 0 {
		s := f.situationOf(at, target, o)
		f.describer.Describe(scratch, s, experts.lags)
		for k, fitted := range experts.fitted {
			if fitted != nil {
				opinions[k] = make([]expert.Opinion, len(s.Leads))
				f.experts[k].Forecast(scratch, fitted, s, opinions[k])
			}
			for i := range opinions[k] { // An expert goes by the weeks before the season.
				opinions[k][i].Shift *= 1 - o.rows[i].seasonWeight
				opinions[k][i].Odds *= 1 - o.rows[i].seasonWeight
			}
		}
	}
	for i := range o.rows {
		f.pool.setEntry(entries.Row(i), o.leadOf(&o.rows[i]), f.task.Horizon, func(k int) *expert.Opinion {
			if opinions[k] == nil {
				return nil
			}
			return &opinions[k][i]
		})
	}
	return entries
}
