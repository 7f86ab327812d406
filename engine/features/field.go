package features

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/model"
)

// Field shows a forecaster a grid's newest field and its last changes, where each cell lies, which
// are observed, and the season. Its output is the next change. All cells share one scale for levels and
// one for changes, from the first episode, so that gradients across the grid keep their meaning.
type Field struct {
	Config
	cells            [][]float64
	height, width    int
	mean, sd, change float64
	levels           simd.Matrix // by step and cell: standardised, and filled forward
}

// NewField takes the cells row after row.
func NewField(c Config, cells [][]float64, height, width int) *Field {
	f := &Field{Config: c, cells: cells, height: height, width: width}
	var values, changes []float64
	for _, column := range cells {
		for step, v := range column[:c.FirstEpisode] {
			if values = append(values, v); step > 0 {
				changes = append(changes, v-column[step-1])
			}
		}
	}
	values, changes = slices.DeleteFunc(values, math.IsNaN), slices.DeleteFunc(changes, math.IsNaN)
	if len(values) > 0 {
		f.mean, f.sd = stat.PopMeanStdDev(values, nil)
	}
	if len(changes) > 0 {
		f.change = math.Sqrt(stat.MomentAbout(2, changes, 0, nil))
	}
	f.sd = cmp.Or(f.sd, 1)
	f.change = cmp.Or(f.change, f.sd)
	f.levels = simd.Matrix{Rows: len(cells[0]), Cols: len(cells), Data: make([]float32, len(cells[0])*len(cells))}
	for cell, column := range cells {
		var level float32
		for step, v := range column {
			if Observed(v) {
				level = float32((v - f.mean) / f.sd)
			}
			f.levels.Row(step)[cell] = level
		}
	}
	return f
}

// Shape is that of one step ahead. Rollout goes further.
func (f *Field) Shape() model.Shape {
	return model.Shape{Window: f.Window + 3 + 2*len(f.Periods), Horizon: 1, Targets: f.Targets, Step: f.Targets, Height: f.height, Width: f.width}
}

// encode takes the fields before an origin, by their lag from 1, and the last step that was really observed.
func (f *Field) encode(b *model.Batch, i, origin, newest int, before func(lag int) []float32) {
	channel := func(k int) []float32 { return b.Sequence.Row(k*b.Size + i) }
	copy(channel(0), before(1))
	for lag := 1; lag < f.Window; lag++ {
		simd.Sub(channel(lag), before(lag), before(lag+1))
		simd.Scale(channel(lag), channel(lag), float32(f.sd/f.change))
	}
	rows, columns, present := channel(f.Window), channel(f.Window+1), channel(f.Window+2)
	for y := range f.height {
		for x := range f.width {
			cell := y*f.width + x
			rows[cell], columns[cell], present[cell] = float32(2*y+1)/float32(f.height)-1, float32(2*x+1)/float32(f.width)-1, 1
			if !Observed(f.cells[cell][newest]) {
				present[cell] = 0
			}
		}
	}
	for k, period := range f.Periods {
		sin, cos := math.Sincos(2 * math.Pi * float64(origin) / period)
		sines, cosines := channel(f.Window+3+2*k), channel(f.Window+4+2*k)
		for cell := range sines {
			sines[cell], cosines[cell] = float32(sin), float32(cos)
		}
	}
}

func (f *Field) level(step int) []float32 { return f.levels.Row(max(step, 0)) }

// Encode implements Encoder.
func (f *Field) Encode(b *model.Batch, i int, at Origin) {
	f.encode(b, i, at.Step, at.Step-1, func(lag int) []float32 { return f.level(at.Step - lag) })
	for cell, observed := 0, b.Observed.Row(i); cell < len(observed); cell++ {
		observed[cell] = float32((At(f.cells[cell], at.Step) - f.Units(at, 0, cell).Centre) / f.change)
	}
}

// Units are of the change since the origin, at any lead.
func (f *Field) Units(at Origin, _, cell int) Units {
	return Units{f.mean + f.sd*float64(f.level(at.Step - 1)[cell]), f.change}
}

// Trains implements Encoder.
func (f *Field) Trains(at Origin) bool { return at.Step >= f.Window }

// Doubt implements Encoder.
func (*Field) Doubt(Origin, int) (jump, chance float64) { return 0, 0 }

// Constants implements Encoder.
func (*Field) Constants() []float64 { return nil }

// Rollout is some paths from one origin, as examples whose newest fields are the draws so far.
type Rollout struct {
	*Field
	origin int
	paths  [][][]float32 // by path and lead
}

// Rollout starts that many paths.
func (f *Field) Rollout(at Origin, paths int) *Rollout {
	return &Rollout{f, at.Step, make([][][]float32, paths)}
}

func (r *Rollout) before(path, lag int) []float32 {
	if lead := len(r.paths[path]) - lag; lead >= 0 {
		return r.paths[path][lead]
	}
	return r.level(r.origin + len(r.paths[path]) - lag)
}

// Fill implements model.Examples. It observes nothing.
func (r *Rollout) Fill(b *model.Batch, i, path int) {
	r.encode(b, i, r.origin+len(r.paths[path]), r.origin-1, func(lag int) []float32 { return r.before(path, lag) })
}

// Extend adds a forecaster's output to a path. A cell that has never been observed stays as it was in training.
func (r *Rollout) Extend(path int, output func(cell int) float32) {
	next := slices.Clone(r.before(path, 1))
	for cell, start := range r.level(r.origin - 1) {
		if start != 0 || Observed(r.cells[cell][r.origin-1]) {
			next[cell] += output(cell) * float32(r.change/r.sd)
		}
	}
	r.paths[path] = append(r.paths[path], next)
}
