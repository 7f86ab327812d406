package history

import (
	"math"

	"github.com/prequel/prequel/engine/quantity"
	"github.com/prequel/prequel/engine/table"
)

// Support is what values a series can take.
type Support struct {
	Whole bool
	// Least is 0, the low atom, or minus infinity.
	Least float64
	// An atom is a value that has a chance of its own. The low one is usually 0. Nothing lies above the high one.
	HasLow, HasHigh bool
	Low, High       float64
	// OnlyAtoms says that there is nothing between them.
	OnlyAtoms bool
}

// Confine moves each value to the nearest that the support has, if it can apart from the atoms.
func (s *Support) Confine(values []float64) {
	low, high := s.Least, math.Inf(1)
	var margin float64
	if s.Whole {
		margin = 1
		for i, v := range values {
			values[i] = math.Floor(v + 0.5)
		}
	}
	if s.HasLow && s.Low == s.Least {
		low += margin
	}
	if s.HasHigh {
		high = max(s.High-margin, low)
	}
	for i, v := range values {
		values[i] = clamp(v, low, high)
	}
}

// Round rounds values that an event has moved. It keeps them whole, and under any cap, but they may be at an atom.
func (s *Support) Round(values []float64) {
	for i, v := range values {
		if s.Whole {
			v = math.Floor(v + 0.5)
		}
		if s.HasHigh {
			v = min(v, s.High)
		}
		values[i] = v
	}
}

// extreme is the highest of some values, and how it recurs.
type extreme struct {
	value, next       float64 // next is the one below it
	count, nextCount  int
	visits, lastPlace int // a visit is a run of it
}

func (e *extreme) add(v float64, place int) {
	switch {
	case v < e.next:
	case v > e.value:
		*e = extreme{value: v, next: e.value, count: 1, nextCount: e.count, visits: 1, lastPlace: place}
	case v == e.value:
		e.count++
		if place > e.lastPlace+1 {
			e.visits++
		}
		e.lastPlace = place
	case v == e.next:
		e.nextCount++
	default:
		e.next = v
		e.nextCount = 1
	}
}

// isBound is true of a value that the series keeps coming back to, far more often than to the one next to it.
func (e *extreme) isBound() bool { return e.visits >= 4 && e.count >= 5 && e.count >= 3*e.nextCount }

func supportOf(past Past) Support {
	top := extreme{value: math.Inf(-1), next: math.Inf(-1)}
	bottom := top
	s := Support{Whole: true, Least: math.Inf(-1)}
	var count, zeros int
	for _, v := range past.Values {
		if !table.Observed(v) {
			continue
		}
		top.add(v, count)
		bottom.add(-v, count)
		count++
		s.Whole = s.Whole && v == math.Floor(v)
		if v == 0 {
			zeros++
		}
	}
	lowest := -bottom.value
	const fewestOfTwo = 10
	if past.YesNo || lowest == 0 && top.value == 1 && s.Whole && top.count >= fewestOfTwo {
		return Support{Whole: true, HasLow: true, HasHigh: true, High: 1, OnlyAtoms: true}
	}
	if !past.Signed && lowest >= 0 && (past.IsAmount || zeros > 2 || !quantity.IgnoresZero(past.Values)) {
		s.Least = 0
	}
	switch {
	case zeros > 0 && s.Least == 0, zeros > 2 && 10*zeros > count && !s.Whole:
		s.HasLow = true
	case bottom.isBound():
		s.HasLow = true
		s.Low = lowest
		s.Least = lowest
	}
	if top.isBound() && (!s.HasLow || top.value > s.Low) {
		s.HasHigh = true
		s.High = top.value
	}
	return s
}
