package features

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/model"
)

// lags shows a forecaster the last values of every column, each in units that never change.
type lags struct {
	Config
	shape  model.Shape
	series []lagSeries
}

type lagSeries struct {
	Series
	units  []Units     // of targets, past and known columns, in that order
	inputs simd.Matrix // steps by those columns, filled forward
}

// NewRaw returns the encoder of "features: none": lags as they are.
func NewRaw(c Config, series []Series) Encoder {
	return newLags(c, series, func([]float64) Units { return Units{0, 1} })
}

// NewLevels returns the encoder of "features: levels": lags standardised by the first episode.
func NewLevels(c Config, series []Series) Encoder {
	return newLags(c, series, func(column []float64) Units { return firstEpisodeUnits(column, c.FirstEpisode) })
}

// firstEpisodeUnits takes in further episodes only until the column has shown enough values that vary.
func firstEpisodeUnits(column []float64, episode int) Units {
	const fewest = 20
	var seen []float64
	var varies bool
	for values := range slices.Chunk(column, episode) {
		from := len(seen)
		seen = append(seen, slices.DeleteFunc(slices.Clone(values), math.IsNaN)...)
		varies = varies || slices.ContainsFunc(seen[from:], func(v float64) bool { return v != seen[0] })
		if varies && len(seen) >= fewest {
			break
		}
	}
	var u Units
	if varies {
		u.Centre, u.Scale = stat.PopMeanStdDev(seen, nil)
	} else if len(seen) > 0 {
		u.Centre = seen[0]
	}
	return u
}

// encode is the inverse of the units. A constant column is all zeros.
func (u Units) encode(v float64) float32 {
	if u.Scale == 0 {
		return float32(v - u.Centre)
	}
	return float32((v - u.Centre) / u.Scale)
}

func newLags(c Config, all []Series, unitsOf func([]float64) Units) *lags {
	names := nn.Axis(slices.Concat(c.Targets, c.Past, c.Known))
	l := &lags{Config: c, shape: model.Shape{Horizon: c.Horizon, Targets: c.Targets, Lead: slices.Clone(c.Known)}}
	if c.Recurrent {
		l.shape.Window, l.shape.Step = c.Window, names
		if c.Horizon > 1 {
			l.shape.Lead = append(l.shape.Lead, "ramp", "decay")
		}
	} else {
		l.shape.Origin = nn.Axes{nn.Count(c.Window), names.Brief()}
	}
	for _, series := range all {
		steps := len(series.Targets[0])
		s := lagSeries{Series: series, inputs: simd.Matrix{Rows: steps, Cols: len(names), Data: make([]float32, steps*len(names))}}
		for j, column := range slices.Concat(series.Targets, series.Past, series.Known) {
			s.units = append(s.units, unitsOf(column))
			var last float32
			for step, v := range column {
				if Observed(v) {
					last = s.units[j].encode(v)
				}
				s.inputs.Row(step)[j] = last
			}
		}
		l.series = append(l.series, s)
	}
	return l
}

func (l *lags) Shape() model.Shape { return l.shape }

func (l *lags) Encode(b *model.Batch, i int, at Origin) {
	s := &l.series[at.Series]
	width := s.inputs.Cols
	to, place, stride := b.Origin.Data, i*b.Origin.Cols, width
	if l.Recurrent {
		to, place, stride = b.Sequence.Data, ((l.Window-1)*b.Size+i)*width, -b.Size*width
	}
	for lag := range l.Window {
		copy(to[place+lag*stride:], s.inputs.Data[max(at.Step-1-lag, 0)*width:][:width])
	}
	for h := range l.Horizon {
		lead := b.Lead.Row(i*l.Horizon + h)
		known := copy(lead, s.inputs.Row(min(at.Step+h, s.inputs.Rows-1))[width-len(l.Known):])
		if len(lead) > known {
			lead[known], lead[known+1] = position(h, l.Horizon)
		}
		observed := b.Observed.Row(i*l.Horizon + h)
		for j, column := range s.Targets {
			observed[j] = s.units[j].encode(At(column, at.Step+h))
		}
	}
}

// position tells a head that is shared by the leads which one it is forecasting.
func position(lead, horizon int) (ramp, decay float32) {
	return 2*float32(lead)/float32(horizon-1) - 1, 2/float32(lead+1) - 1
}

func (l *lags) Units(at Origin, _, target int) Units { return l.series[at.Series].units[target] }

func (l *lags) Trains(at Origin) bool { return at.Step >= l.Window }

func (l *lags) Doubt(Origin, int) (jump, chance float64) { return 0, 0 }

func (l *lags) Constants() (all []float64) {
	for _, s := range l.series {
		for _, u := range s.units {
			all = append(all, u.Centre, u.Scale)
		}
	}
	return all
}
