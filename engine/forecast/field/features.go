package field

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/table"
)

// encoder shows a network a grid's newest field and its last changes, where each cell lies, which are
// observed, the season, and each covariate's newest field and last change. Its output is the next change.
type encoder struct {
	*forecast.Task
	window     int
	wraps      bool
	scaled     func() *scaled
	covariates func() []*scaled
}

// scaled is the grid in the network's units. All cells share one scale for levels and one for changes, from
// the first episode that has values, so that gradients across the grid keep their meaning.
type scaled struct {
	mean, sd, change float64
	levels           simd.Matrix // by step and cell: standardised, and filled forward
}

// The channels that come after the window's, and before two for each period.
const (
	rowChannel = iota
	columnChannel
	presenceChannel
	placeChannels
)

func newEncoder(task *forecast.Task, window int, wraps bool) *encoder {
	e := &encoder{Task: task, window: window, wraps: wraps}
	e.scaled = sync.OnceValue(func() *scaled { return e.scale(e.cells()) })
	e.covariates = sync.OnceValue(func() (all []*scaled) {
		for _, cells := range e.GridCovariates {
			all = append(all, e.scale(cells))
		}
		return all
	})
	return e
}

func (e *encoder) cells() []table.Values { return e.Series[0].Targets }

func (e *encoder) scale(cells []table.Values) *scaled {
	first := e.Steps
	for _, cell := range cells {
		if from, to := cell.Span(); from < to {
			first = min(first, from)
		}
	}
	first -= first % e.Episode
	end := first + e.Episode
	if first == 0 {
		end = min(end, e.Training())
	}
	var values, changes []float64
	for _, cell := range cells {
		for step := first; step < end; step++ {
			values = append(values, cell.At(step))
			changes = append(changes, cell.At(step)-cell.At(step-1))
		}
	}
	values = slices.DeleteFunc(values, math.IsNaN)
	changes = slices.DeleteFunc(changes, math.IsNaN)
	s := new(scaled)
	if len(values) > 0 {
		s.mean, s.sd = stat.PopMeanStdDev(values, nil)
	}
	if len(changes) > 0 {
		s.change = math.Sqrt(stat.MomentAbout(2, changes, 0, nil))
	}
	s.sd = cmp.Or(s.sd, 1)
	s.change = cmp.Or(s.change, s.sd)

	s.levels = simd.Matrix{Rows: e.Steps, Cols: len(e.Targets), Data: make([]float32, e.Steps*len(e.Targets))}
	for i, cell := range cells {
		var level float32
		for step := range e.Steps {
			if v := cell.At(step); table.Observed(v) {
				level = float32((v - s.mean) / s.sd)
			}
			s.levels.Row(step)[i] = level
		}
	}
	return s
}

func (s *scaled) level(step int) []float32 { return s.levels.Row(max(step, 0)) }

// writeChange writes the change from one field to the next, in its own scale.
func (s *scaled) writeChange(to, later, earlier []float32) {
	simd.Sub(to, later, earlier)
	simd.Scale(to, to, float32(s.sd/s.change))
}

func (e *encoder) Shape() network.Shape {
	channels := e.window + placeChannels + 2*len(e.Periods) + 2*len(e.GridCovariates)
	if e.wraps {
		channels++
	}
	return network.Shape{
		Window: channels, Wraps: e.wraps, Horizon: 1, Targets: e.Targets, Step: e.Targets,
		Height: len(e.Grid.Latitudes), Width: len(e.Grid.Longitudes),
	}
}

// encode takes the fields before an origin, by their lag from 1, and the last step that was really observed.
func (e *encoder) encode(b *network.Batch, i, origin, newest int, before func(lag int) []float32) {
	s := e.scaled()
	channel := func(k int) []float32 { return b.Sequence.Row(k*b.Size + i) }
	copy(channel(0), before(1))
	for lag := 1; lag < e.window; lag++ {
		s.writeChange(channel(lag), before(lag), before(lag+1))
	}

	height, width := len(e.Grid.Latitudes), len(e.Grid.Longitudes)
	rows := channel(e.window + rowChannel)
	columns := channel(e.window + columnChannel)
	present := channel(e.window + presenceChannel)
	cells := e.cells()
	for y := range height {
		for x := range width {
			cell := y*width + x
			rows[cell] = float32(2*y+1)/float32(height) - 1
			columns[cell] = float32(2*x+1)/float32(width) - 1
			present[cell] = 1
			if !table.Observed(cells[cell].At(newest)) {
				present[cell] = 0
			}
		}
	}

	for k, period := range e.Periods {
		sin, cos := math.Sincos(2 * math.Pi * float64(origin) / period)
		sines := channel(e.window + placeChannels + 2*k)
		cosines := channel(e.window + placeChannels + 2*k + 1)
		for cell := range sines {
			sines[cell] = float32(sin)
			cosines[cell] = float32(cos)
		}
	}

	next := e.window + placeChannels + 2*len(e.Periods)
	for _, covariate := range e.covariates() {
		copy(channel(next), covariate.level(newest))
		covariate.writeChange(channel(next+1), covariate.level(newest), covariate.level(newest-1))
		next += 2
	}
	if e.wraps { // A ramp would jump at the seam, so the column is told by a sine and a cosine.
		for cell, ramp := range columns {
			sin, cos := math.Sincos(math.Pi * float64(ramp))
			columns[cell] = float32(sin)
			channel(next)[cell] = float32(cos)
		}
	}
}

func (e *encoder) Encode(b *network.Batch, i int, at forecast.Origin) {
	s := e.scaled()
	e.encode(b, i, at.Step, at.Step-1, func(lag int) []float32 { return s.level(at.Step - lag) })
	observed, newest := b.Observed.Row(i), s.level(at.Step-1)
	for cell, values := range e.cells() {
		observed[cell] = float32((values.At(at.Step) - s.value(newest[cell])) / s.change)
	}
}

// value puts a level back in the data's units.
func (s *scaled) value(level float32) float64 { return s.mean + s.sd*float64(level) }

// Units are of the change since the origin, at any lead.
func (e *encoder) Units(at forecast.Origin, _, cell int) forecast.Units {
	s := e.scaled()
	return forecast.Units{Centre: s.value(s.level(at.Step - 1)[cell]), Scale: s.change}
}

func (e *encoder) Trains(at forecast.Origin) bool { return at.Step >= e.window }

func (*encoder) Jump(forecast.Origin, int) (size, chance float64) { return 0, 0 }

func (*encoder) Constants() []float64 { return nil }

func (e *encoder) Cost() network.EncoderCost {
	const valueSeconds = 10e-9
	values := float64(e.Steps * e.Grid.Columns())
	return network.EncoderCost{Prepare: valueSeconds * values, Bytes: 4 * values}
}

// rollout is some paths from one origin, as examples whose newest fields are the draws so far.
type rollout struct {
	*encoder
	origin int
	paths  [][][]float32 // by path and lead
}

func newRollout(e *encoder, at forecast.Origin, paths int) *rollout {
	return &rollout{e, at.Step, make([][][]float32, paths)}
}

func (r *rollout) before(path, lag int) []float32 {
	lead := len(r.paths[path]) - lag
	if lead >= 0 {
		return r.paths[path][lead]
	}
	return r.scaled().level(r.origin + lead)
}

// Fill implements network.Examples. It observes nothing.
func (r *rollout) Fill(b *network.Batch, i, path int) {
	r.encode(b, i, r.origin+len(r.paths[path]), r.origin-1, func(lag int) []float32 { return r.before(path, lag) })
}

// extend adds a network's output to a path. A cell that has never been observed stays as it was in training.
func (r *rollout) extend(path int, changes []float32) {
	s := r.scaled()
	next := slices.Clone(r.before(path, 1))
	for cell, start := range s.level(r.origin - 1) {
		if start != 0 || table.Observed(r.cells()[cell].At(r.origin-1)) {
			next[cell] += changes[cell] * float32(s.change/s.sd)
		}
	}
	r.paths[path] = append(r.paths[path], next)
}
