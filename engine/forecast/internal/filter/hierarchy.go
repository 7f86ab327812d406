package filter

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
)

// MostIndexedSeries bounds the series of a model with indexed parameters.
const MostIndexedSeries = 60

// Bind gives a model's indexed parameters, if it has any, a value for each group of a task's series.
func Bind(d *formula.Dynamics, task *forecast.Task) (*formula.Dynamics, error) {
	if !d.IsIndexed() {
		return d, nil
	}
	if len(task.Series) > MostIndexedSeries {
		return nil, d.IndexErrorf("", "a model with indexed parameters takes up to %d series, and the data has %d",
			MostIndexedSeries, len(task.Series))
	}
	var panel formula.Panel
	for _, column := range d.Indices() {
		labels, err := task.Describe(column)
		if err != nil {
			return nil, d.IndexErrorf(column, "an index must name or describe the series, but %v", err)
		}
		if blank := slices.Index(labels, ""); blank >= 0 {
			return nil, d.IndexErrorf(column, "the series %s has no %s", fault.Quote(task.Series[blank].Name),
				fault.Quote(column))
		}
		panel.Labels = append(panel.Labels, labels)
	}
	for _, s := range task.Series {
		var lows, highs []float64
		for _, known := range s.Known {
			low, high := extremesOf(known)
			lows = append(lows, low)
			highs = append(highs, high)
		}
		panel.Lows = append(panel.Lows, lows)
		panel.Highs = append(panel.Highs, highs)
	}
	return d.Bind(panel)
}

// extremesOf gives zeros for a column that has no value.
func extremesOf(column table.Values) (low, high float64) {
	values := slices.DeleteFunc(slices.Clone(column.Data), math.IsNaN)
	if len(values) == 0 {
		return 0, 0
	}
	return slices.Min(values), slices.Max(values)
}

// hierarchy says which series read which parameters.
type hierarchy struct {
	places []formula.Place
	// shared are the parameters that all series read, and own those that each reads besides.
	shared []int
	own    [][]int
}

func newHierarchy(d *formula.Dynamics, series int) hierarchy {
	h := hierarchy{places: d.Places(), own: make([][]int, series)}
	for i, place := range h.places {
		if place.IsHyper {
			continue
		}
		if place.Level == 0 {
			h.shared = append(h.shared, i)
		}
		for _, series := range place.Series {
			h.own[series] = append(h.own[series], i)
		}
	}
	return h
}

// bytesOf has the values that a series reads and, for one with no parameter of its own, all that its noise rests on.
func (h hierarchy) bytesOf(at point, series int) string {
	if h.own[series] == nil {
		bytes := binary.AppendUvarint(nil, uint64(series))
		bytes, _ = binary.Append(bytes, binary.LittleEndian, at.theta) // It takes floats.
		return string(bytes)
	}
	var bytes []byte
	for _, i := range slices.Concat(h.shared, h.own[series]) {
		bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(at.values[i]))
	}
	return string(bytes)
}

// hashOf names a series' noise. Where the series has parameters of its own, only their leading digits count. So the
// noise stays as it is while the others move, and its variance does not add up over the series.
func (h hierarchy) hashOf(at point, series int) int {
	const droppedBits = 38
	hash := fnv.New64a()
	if h.own[series] == nil {
		hash.Write([]byte(h.bytesOf(at, series)))
	}
	for _, i := range h.own[series] {
		hash.Write(binary.LittleEndian.AppendUint64(nil, math.Float64bits(at.values[i])>>droppedBits))
	}
	return int(hash.Sum64())
}

// sweeps moves the groups of each index, and then the parameters that have none. In every third round those take
// the indexed ones with them.
func (h hierarchy) sweeps() []smc.Sweep {
	var indexed []smc.Sweep
	for level := 1; slices.ContainsFunc(h.places, func(p formula.Place) bool { return p.Level >= level }); level++ {
		for _, isHyper := range []bool{false, true} {
			sweep := h.sweep(level, func(p formula.Place) bool { return p.IsHyper == isHyper })
			sweep.IsFree = isHyper
			indexed = append(indexed, sweep)
		}
	}
	hyper := h.sweep(0, func(p formula.Place) bool { return p.IsHyper })
	hyper.IsFree = true
	shared := h.sweep(0, func(p formula.Place) bool { return !p.IsHyper })
	whole := h.sweep(0, func(formula.Place) bool { return true })
	whole.HoldsValues = false
	var all []smc.Sweep
	for _, last := range []smc.Sweep{shared, shared, whole} {
		all = append(append(all, indexed...), hyper, last)
	}
	return slices.DeleteFunc(all, func(s smc.Sweep) bool { return s.Moved == nil })
}

// sweep moves some parameters of a level. Series that share one of that level are in one group.
func (h hierarchy) sweep(level int, isChosen func(formula.Place) bool) smc.Sweep {
	s := smc.Sweep{
		HoldsValues: true, GroupOfPart: make([]int, len(h.own)), GroupOfParameter: make([]int, len(h.places)),
	}
	for series := 0; series < len(h.own) && level > 0; series++ {
		s.GroupOfPart[series] = series
	}
	for i, place := range h.places {
		if place.Level != level {
			continue
		}
		if isChosen(place) {
			s.Moved = append(s.Moved, i)
		}
		for _, series := range place.Series {
			merge(s.GroupOfPart, s.GroupOfPart[series], s.GroupOfPart[place.Series[0]])
		}
	}
	for i, place := range h.places {
		if place.Series != nil {
			s.GroupOfParameter[i] = s.GroupOfPart[place.Series[0]]
		}
	}
	return s
}

func merge(groups []int, from, into int) {
	for i, group := range groups {
		if group == from {
			groups[i] = into
		}
	}
}
