package assimilate

import (
	"context"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
)

// learning is the sampler of a job's loss, and which examples that loss has.
type learning struct {
	*smc.Sampler
	// examples are in the order of their last lead. Those of episode e end at episodeEnds[e].
	examples    []forecast.Origin
	episodeEnds []int
	// fit, unless it is nil, has the examples instead.
	fit forecast.Fit
}

func (j *Job) newSampler() *smc.Sampler {
	return &smc.Sampler{
		Prior: j.Prior(), Kernel: j.Settings.NewKernel(), Size: j.Settings.Size,
		AdamShift: adamShift(j), Pool: j.Pool, FixedNoise: j.Seed.At(fixedNoiseStream),
	}
}

// learningIn returns the learning of the episode that ends in a state.
func (j *Job) learningIn(s State) *learning {
	if s.Fit == nil {
		return j.learning()
	}
	l := &learning{Sampler: j.newSampler(), fit: s.Fit}
	l.Loss = s.Fit.Loss()
	return l
}

// newLearning is for a forecaster that is not pooled, whose examples are the same in every state.
func newLearning(j *Job) *learning {
	l := &learning{Sampler: j.newSampler(), episodeEnds: []int{0}}
	l.examples = make([]forecast.Origin, 0, int(j.costing().examples()))
	for episode := 1; episode <= j.Episodes(); episode++ {
		for _, at := range j.observedOrigins(episode) {
			if j.Forecaster.Trains(at) {
				l.examples = append(l.examples, at)
			}
		}
		l.episodeEnds = append(l.episodeEnds, len(l.examples))
	}
	switch f := j.Forecaster.(type) {
	case forecast.Batched:
		l.Batches = f.Batches(l.examples)
	case forecast.Scored:
		l.Loss = f.Loss(l.examples)
	}
	return l
}

// advance takes a pooled forecaster's fit through some episodes. Any other has none.
func (j *Job) advance(ctx context.Context, before forecast.Fit, first, last int) (forecast.Fit, error) {
	pooled, ok := j.Forecaster.(forecast.Pooled)
	if !ok {
		return nil, nil
	}
	var since int
	if j.Settings.Memory > 0 {
		since = max(first-j.Settings.Memory, 0) * j.Episode
	}
	from, _ := j.StepsOf(first)
	_, to := j.StepsOf(last)
	return pooled.Advance(ctx, j.Pool, before, since, from, to)
}

// warmUp has the forecaster work out every series' features on all the threads, and not one by one when asked.
func (j *Job) warmUp(ctx context.Context) error {
	preparer, ok := j.Forecaster.(forecast.Preparer)
	if !ok {
		return ctx.Err()
	}
	return j.Pool.Each(ctx, len(j.Series), func(_, series int) error {
		if j.Series[series].End > 0 {
			preparer.Prepare(series)
		}
		return nil
	})
}

// observedOrigins lists the origins whose last lead is in an episode, and that have something observed on both sides.
func (j *Job) observedOrigins(episode int) []forecast.Origin {
	from, to := j.StepsOf(episode)
	leads := j.Forecaster.Traits().Leads
	origins := j.Origins(from+1-leads, to+1-leads, 1)
	return slices.DeleteFunc(origins, func(at forecast.Origin) bool { return observedLeads(j.Task, at, leads) == 0 })
}

// observedLeads counts the leads, among an origin's first few, at which some target is observed.
func observedLeads(task *forecast.Task, at forecast.Origin, leads int) (count int) {
	for step := at.Step; step < at.Step+leads; step++ {
		isObserved := func(target table.Values) bool { return table.Observed(target.At(step)) }
		if slices.ContainsFunc(task.Series[at.Series].Targets, isObserved) {
			count++
		}
	}
	return count
}

func (j *Job) checkExamples() error {
	const fewest = usualFewestSteps / 2
	var count int
	for episode := 1; episode <= j.Episodes() && count < fewest; episode++ {
		count += len(j.observedOrigins(episode))
	}
	if count < fewest {
		return fault.Invalidf("too few rows: only %d forecasts of %s can be checked against observations, "+
			"and at least "+
			"%d are needed; add rows, or lower horizon or holdout", count, fault.List(j.Targets), fewest)
	}
	return nil
}

// hasLearned is false until some episode has had an example.
func (j *Job) hasLearned(s State) bool {
	if s.Fit == nil {
		return s.Episode > 0 && j.learning().episodeEnds[s.Episode] > 0
	}
	_, _, all := s.Fit.Examples()
	return all > 0
}

// remembered is the examples that the posterior of a state rests on.
func (l *learning) remembered(s State, memory int) (examples smc.Block) {
	blocks := slices.DeleteFunc(l.blocks(s.Gammas, memory), func(b smc.Block) bool { return b.End == 0 })
	return smc.Block{From: blocks[0].From, To: blocks[len(blocks)-1].To}
}

// blocks weighs the episodes that are remembered. It tempers the newest in, and one beyond the memory out.
func (l *learning) blocks(gammas []float64, memory int) []smc.Block {
	if l.fit != nil {
		forgotten, known, all := l.fit.Examples()
		gamma := gammas[len(gammas)-1] // which never changes
		return []smc.Block{
			{To: forgotten, Start: gamma}, {From: forgotten, To: known, Start: gamma, End: gamma},
			{From: known, To: all, End: gamma},
		}
	}
	blocks := make([]smc.Block, len(gammas))
	for i, gamma := range gammas {
		blocks[i] = smc.Block{From: l.episodeEnds[i], To: l.episodeEnds[i+1], Start: gamma, End: gamma}
	}
	newest := len(blocks) - 1
	blocks[newest].Start = 0
	oldest := newest - memory
	if memory == 0 || oldest < 0 {
		return blocks
	}
	blocks[oldest].End = 0
	return blocks[oldest:]
}

func adamShift(j *Job) smc.AdamShift {
	c := smc.AdamShift{Steps: *j.Settings.CarrySteps, Rate: j.Settings.CarryRate}
	if j.Settings.Vary == "biases" {
		c.Shared = sharedWeights(j.Forecaster)
	}
	return c
}

// sharedWeights has a 0 for each bias, and a 1 for every other weight.
func sharedWeights(f forecast.Forecaster) []float32 {
	shared := slices.Repeat([]float32{1}, f.Layout().Size())
	for _, array := range f.Layout().Arrays() {
		if strings.HasSuffix(array.Name, ".bias") {
			clear(array.In(shared).Data)
		}
	}
	return shared
}
