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

// encoder shows a network a grid's newest field and its last changes, where each cell lies, which are observed, the
// season, and each covariate's newest field and last change. Its output is how far each cell lands from where its
// climate expects it, in that climate's scale.
type encoder struct {
	*forecast.Task
	window int
	wraps  bool
	// byCell gives each cell a climate of its own, which the network sees, and keeps amounts from going below zero.
	// Without it, every cell's climate is persistence.
	byCell     bool
	scaled     func() *scaled
	covariates func() []*scaled
	climates   func() [][]climate // by episode and cell
}

// scaled is the grid in the network's units. All cells share one scale for levels and one for changes, from
// the first episode that has values, so that gradients across the grid keep their meaning.
type scaled struct {
	mean, sd, change float64
	levels           simd.Matrix // by step and cell: standardised, and filled forward
	firstEnd         int         // where that episode ends
}

// The channels that come after the window's, and before two for each period.
const (
	rowChannel = iota
	columnChannel
	presenceChannel
	placeChannels
)

// climateChannels come last.
const climateChannels = 2

func newEncoder(task *forecast.Task, m *Model) *encoder {
	e := &encoder{
		Task: task, window: m.Window, wraps: m.Wrap && task.Grid.CirclesTheGlobe(), byCell: m.Features == "auto",
	}
	e.scaled = sync.OnceValue(func() *scaled { return e.scale(e.cells()) })
	e.covariates = sync.OnceValue(func() (all []*scaled) {
		for _, cells := range e.GridCovariates {
			all = append(all, e.scale(cells))
		}
		return all
	})
	e.climates = sync.OnceValue(func() [][]climate {
		s := e.scaled()
		if !e.byCell {
			return [][]climate{slices.Repeat([]climate{s.persistence()}, len(e.Targets))}
		}
		return s.climatesByEpisode(e.cells(), e.Episode, s.firstEnd)
	})
	return e
}

func (e *encoder) climatesAt(origin int) []climate {
	all := e.climates()
	return all[min(origin/e.Episode, len(all)-1)]
}

// lowestLevel is the least that the network's draws of a cell can be.
func (e *encoder) lowestLevel(at forecast.Origin, cell int) float32 {
	if !e.byCell {
		return float32(math.Inf(-1))
	}
	s := e.scaled()
	return float32((e.Floor(at, cell) - s.mean) / s.sd)
}

// noiseOffset gives an untrained network the spread of each cell's climate, which a short record is too little to
// learn. With one scale for all cells it starts with little noise, since a field's errors are mostly smooth.
func (e *encoder) noiseOffset() float32 {
	if e.byCell {
		return 0.54 // whose softplus is 1
	}
	return -2.5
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
	s := &scaled{firstEnd: end}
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
	if e.byCell {
		channels += climateChannels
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
		next++
	}
	if e.byCell {
		e.writeClimates(channel(next), channel(next+1), before(1), newest+1)
	}
}

// writeClimates writes how unusual each level is for its cell, and how large that cell's scale is.
func (e *encoder) writeClimates(anomalies, sizes, levels []float32, origin int) {
	usual := e.scaled().persistence().scale
	softened := func(x float32) float32 { return x / (1 + max(x, -x)/4) }
	for cell, c := range e.climatesAt(origin) {
		anomalies[cell] = softened((levels[cell] - c.mean) / c.sd)
		sizes[cell] = 2 * (c.scale - usual) / (c.scale + usual)
	}
}

func (e *encoder) Encode(b *network.Batch, i int, at forecast.Origin) {
	s := e.scaled()
	e.encode(b, i, at.Step, at.Step-1, func(lag int) []float32 { return s.level(at.Step - lag) })
	observed, newest := b.Observed.Row(i), s.level(at.Step-1)
	cells := e.cells()
	for cell, c := range e.climatesAt(at.Step) {
		units := s.units(c, newest[cell])
		observed[cell] = float32((cells[cell].At(at.Step) - units.Centre) / units.Scale)
		floor := (e.lowestLevel(at, cell) - c.expected(newest[cell])) / c.scale
		if floor > -farthestFloor {
			b.Censor(i, cell, floor)
		}
	}
}

// farthestFloor is how many scales below its expected value a cell's draws are taken to reach.
const farthestFloor = 10

func (s *scaled) units(c climate, newest float32) forecast.Units {
	return forecast.Units{Centre: s.mean + s.sd*float64(c.expected(newest)), Scale: s.sd * float64(c.scale)}
}

// Units are those of the first lead, at any lead.
func (e *encoder) Units(at forecast.Origin, _, cell int) forecast.Units {
	s := e.scaled()
	return s.units(e.climatesAt(at.Step)[cell], s.level(at.Step - 1)[cell])
}

func (e *encoder) Trains(at forecast.Origin) bool { return at.Step >= e.window }

func (*encoder) Jump(forecast.Origin, int) (size, chance float64) { return 0, 0 }

func (*encoder) Constants() []float64 { return nil }

func (e *encoder) Cost() network.EncoderCost {
	const valueSeconds, climateBytes = 15e-9, 20
	values := float64(e.Steps * e.Grid.Columns())
	return network.EncoderCost{Prepare: valueSeconds * values, Bytes: (4 + climateBytes/float64(e.Episode)) * values}
}
