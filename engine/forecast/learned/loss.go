package learned

import (
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/forecast/learned/internal/prior"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// exampleLeads is the most that an example is scored at. Neighbouring leads say much the same.
const exampleLeads = 4

// example has, for each target, the network's output at a few leads whose outcomes are known.
type example struct {
	once    sync.Once
	targets []scoredOutput
}

type scoredOutput struct {
	networkOutput
	outcomes []prior.Outcome
	// scores are where the outcomes fell in the prior's own forecasts.
	scores []float32
}

// fill takes one lead from each of some equal stretches of the horizon.
func (f *forecaster) fill(e *example, w *workspace, at forecast.Origin) {
	horizon := f.task.Horizon
	aheads := make([]int, min(horizon, exampleLeads))
	for i := range aheads {
		from, to := i*horizon/len(aheads), (i+1)*horizon/len(aheads)
		aheads[i] = 1 + from + int(uint64(keyOf(at).At(i))%uint64(to-from))
	}
	outside := f.outsideInputs(at, aheads)
	e.targets = make([]scoredOutput, len(f.task.Targets))
	for target := range e.targets {
		if !f.task.HasBegun(at, target) {
			continue
		}
		s := &e.targets[target]
		s.networkOutput = f.runNetwork(w, at, target, aheads, outside)
		var kept int
		for i, r := range s.rows {
			y := f.pasts.plain(at.Series, target).At(at.Step + r.ahead - 1)
			outcome, ok := prior.NewOutcome(y, &w.analysis, &w.batch.Leads[i], keyOf(at).At(-r.ahead).At(target))
			if !ok {
				continue
			}
			s.rows[kept] = r
			copy(s.inputs.Row(kept), s.inputs.Row(i))
			s.outcomes = append(s.outcomes, outcome)
			s.scores = append(s.scores, r.NormalScore(&s.support, outcome))
			kept++
		}
		s.rows = s.rows[:kept]
		s.inputs = s.inputs.Slice(0, kept)
	}
}

// Loss implements forecast.Scored. It takes no draws, and so has no use for noise.
func (f *forecaster) Loss(origins []forecast.Origin) smc.Loss {
	const examplesAtOnce = 64
	all := make([]example, len(origins))
	return func(slot int, theta []float32, numbers []int, weights []float32, _ random.Key, grad []float32) float64 {
		var loss float64
		w := f.workspaces[slot]()
		clear(grad)
		var examples [examplesAtOnce]*example
		for some := range slices.Chunk(numbers, examplesAtOnce) {
			for i, number := range some {
				e := &all[number]
				e.once.Do(func() { f.fill(e, w, origins[number]) })
				examples[i] = e
			}
			for target := range f.adapters {
				loss += f.targetLoss(w, target, theta, examples[:len(some)], weights, grad)
			}
			weights = weights[len(some):]
		}
		return loss
	}
}

func (f *forecaster) targetLoss(
	w *workspace, target int, theta []float32, examples []*example, weights, grad []float32,
) (loss float64) {
	w.scratch.Release(0)
	width := f.inputs.width()
	data := w.scratch.Vector(len(examples) * exampleLeads * width)[:0]
	for _, e := range examples {
		data = append(data, e.targets[target].inputs.Data...)
	}
	if len(data) == 0 {
		return 0
	}
	adapter := &f.adapters[target]
	pass := adapter.forward(&w.scratch, theta, simd.Matrix{Rows: len(data) / width, Cols: width, Data: data})
	by := w.scratch.Zeros(pass.changes.Rows, changeCount)
	var from int
	for i, e := range examples {
		s := &e.targets[target]
		to := from + len(s.rows)
		weight := weights[i] / float32(min(f.task.Horizon, exampleLeads))
		own := by.Slice(from, to)
		loss += float64(weight * s.loss(pass.changes.Slice(from, to), own, float32(f.task.Scoring.TotalWeight)))
		simd.Scale(own.Data, own.Data, weight)
		from = to
	}
	if grad != nil {
		adapter.backward(&w.scratch, theta, grad, &pass, by)
	}
	return loss
}

// loss sums the leads' own losses, and the loss of the link within each pair of them. It adds the changes' gradient to
// by.
func (s *scoredOutput) loss(changes, by simd.Matrix, linkWeight float32) (loss float32) {
	var earlier prior.Scored
	for i := range s.rows {
		r := &s.rows[i]
		loss += r.loss(changes.Row(i), by.Row(i), &s.support, s.outcomes[i])
		scored := prior.Scored{Link: r.link(changes.Row(i)), Ahead: r.ahead, Score: s.scores[i]}
		if i%2 == 1 {
			linkLoss, byEarlier, byLater := prior.LinkLoss(earlier, scored)
			loss += linkWeight * linkLoss
			by.Row(i - 1)[byShare] += linkWeight * byEarlier.Share
			by.Row(i)[byShare] += linkWeight * byLater.Share
			by.Row(i)[byFading] += linkWeight * byLater.Fading
		}
		earlier = scored
	}
	return loss
}

// loss is the weighted energy score, plus the log score of the atoms.
func (r *row) loss(changes, by []float32, support *history.Support, outcome prior.Outcome) float32 {
	const farthest = 30 // spreads, beyond which an outcome would only swamp the automatic gamma
	loss, byOdds := prior.AtomLoss(r.odds(changes), support, outcome)
	by[byLowOdds] = byOdds[prior.Low]
	by[byHighOdds] = byOdds[prior.High]
	if !outcome.IsBetween() {
		return loss
	}
	median := r.Quantiles[prior.Median]
	below, above := widths(changes)
	var distances, slopes [prior.Knots]float32
	factor := below / r.spread
	for k, q := range r.Quantiles {
		if k == prior.Median {
			factor = above / r.spread
		}
		distances[k] = factor * (q - median)
	}
	y := min(max((outcome.Value-median)/r.spread, -farthest), farthest)
	loss += r.weight * prior.Pinball(&slopes, &distances, y-changes[byShift])
	for k, slope := range slopes {
		slope *= r.weight
		by[byShift] += slope
		by[byWidth] += slope * distances[k]
		by[bySkew] += slope * max(distances[k], -distances[k])
	}
	return loss
}
