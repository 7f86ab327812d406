package features

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/table"
)

// lags shows a forecaster the last values of every column, each in units that never change.
type lags struct {
	config
	shape   network.Shape
	unitsOf func(column []float64) forecast.Units
	series  []func() *lagSeries
}

type lagSeries struct {
	targets []table.Values
	units   []forecast.Units // of targets, past and known columns, in that order
	inputs  simd.Matrix      // steps by those columns, filled forward
}

// firstEpisodeUnits takes in further episodes only until the column has shown enough values that vary.
func firstEpisodeUnits(column []float64, episode int) forecast.Units {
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
	var u forecast.Units
	if varies {
		u.Centre, u.Scale = stat.PopMeanStdDev(seen, nil)
	} else if len(seen) > 0 {
		u.Centre = seen[0]
	}
	return u
}

// standardise is the inverse of some units. A constant column is all zeros.
func standardise(v float64, u forecast.Units) float32 {
	if u.Scale == 0 {
		return float32(v - u.Centre)
	}
	return float32((v - u.Centre) / u.Scale)
}

func newLags(c config, unitsOf func([]float64) forecast.Units) *lags {
	l := &lags{config: c, unitsOf: unitsOf}
	l.series = forEachSeries(c, l.newSeries)
	l.shape = network.Shape{Horizon: c.Horizon, Targets: c.Targets, Lead: slices.Clone(c.Known)}
	if !c.recurrent {
		l.shape.Origin = nn.Axes{nn.Count(c.Window), l.columnNames().Brief()}
		return l
	}
	l.shape.Window = c.Window
	l.shape.Step = l.columnNames()
	if c.Horizon > 1 {
		l.shape.Lead = append(l.shape.Lead, c.leadPosition().names...)
	}
	return l
}

func (l *lags) columnNames() nn.Axis { return slices.Concat(l.Targets, l.Past, l.Known) }

func (l *lags) newSeries(series forecast.Series) *lagSeries {
	columns := l.everyStep(slices.Concat(series.Targets, series.Past, series.Known))
	s := &lagSeries{targets: series.Targets, inputs: newMatrix(l.Steps, len(columns))}
	for j, column := range columns {
		s.units = append(s.units, l.unitsOf(column))
		var last float32
		for step, v := range column {
			if table.Observed(v) {
				last = standardise(v, s.units[j])
			}
			s.inputs.Row(step)[j] = last
		}
	}
	return s
}

func (l *lags) Shape() network.Shape { return l.shape }

func (l *lags) Encode(b *network.Batch, i int, at forecast.Origin) {
	s := l.series[at.Series]()
	width := s.inputs.Cols
	to, place, stride := b.Origin.Data, i*b.Origin.Cols, width
	if l.recurrent {
		to = b.Sequence.Data
		place = ((l.Window-1)*b.Size + i) * width
		stride = -b.Size * width
	}
	for lag := range l.Window {
		copy(to[place+lag*stride:], s.inputs.Data[max(at.Step-1-lag, 0)*width:][:width])
	}
	for lead := range l.Horizon {
		row := b.Lead.Row(i*l.Horizon + lead)
		known := copy(row, s.inputs.Row(min(at.Step+lead, s.inputs.Rows-1))[width-len(l.Known):])
		for k := range l.Known {
			if future := at.Future(k); future != nil && table.Observed(future[lead]) {
				row[k] = standardise(future[lead], s.units[width-len(l.Known)+k])
			}
		}
		if len(row) > known {
			row[known], row[known+1] = position(lead, l.Horizon)
		}
		observed := b.Observed.Row(i*l.Horizon + lead)
		for j, target := range s.targets {
			observed[j] = standardise(target.At(at.Step+lead), s.units[j])
		}
	}
}

func (l *lags) Units(at forecast.Origin, _, target int) forecast.Units {
	return l.series[at.Series]().units[target]
}

func (l *lags) Trains(at forecast.Origin) bool { return at.Step >= l.Window }

func (l *lags) Jump(forecast.Origin, int) (size, chance float64) { return 0, 0 }

func (l *lags) Constants() (all []float64) {
	for _, series := range l.series {
		for _, u := range series().units {
			all = append(all, u.Centre, u.Scale)
		}
	}
	return all
}

func (l *lags) Cost() network.EncoderCost {
	const valueSeconds = 10e-9
	values := float64(l.Steps * len(l.Series) * len(l.columnNames()))
	return network.EncoderCost{Prepare: valueSeconds * values, Bytes: 4 * values}
}
