package field

import (
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/table"
)

// rollout is some paths from one origin, as examples whose newest fields are the draws so far.
type rollout struct {
	*encoder
	origin forecast.Origin
	paths  [][][]float32 // by path and lead
}

func newRollout(e *encoder, at forecast.Origin, paths int) *rollout {
	return &rollout{e, at, make([][][]float32, paths)}
}

func (r *rollout) before(path, lag int) []float32 {
	lead := len(r.paths[path]) - lag
	if lead >= 0 {
		return r.paths[path][lead]
	}
	return r.scaled().level(r.origin.Step + lead)
}

// Fill implements network.Examples. It observes nothing.
func (r *rollout) Fill(b *network.Batch, i, path int) {
	step := r.origin.Step
	r.encode(b, i, step+len(r.paths[path]), step-1, func(lag int) []float32 { return r.before(path, lag) })
}

// extend adds a network's outputs to a path, and puts them in the Units of the origin. A cell that has never been
// observed stays as it was in training.
func (r *rollout) extend(path int, outputs []float32) {
	s := r.scaled()
	climates, start := r.climatesAt(r.origin.Step), s.level(r.origin.Step-1)
	next := slices.Clone(r.before(path, 1))
	for cell, c := range climates {
		level := c.expected(next[cell]) + c.scale*outputs[cell]
		outputs[cell] = (level - c.expected(start[cell])) / c.scale
		hasBegun := start[cell] != 0 || table.Observed(r.cells()[cell].At(r.origin.Step-1)) // Until then it is 0.
		if hasBegun {
			next[cell] = max(level, r.lowestLevel(r.origin, cell))
		}
	}
	r.paths[path] = append(r.paths[path], next)
}
