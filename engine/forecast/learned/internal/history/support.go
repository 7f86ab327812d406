package history

import (
	"cmp"
	"math"
	"slices"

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
	if !past.Signed && lowest >= 0 && (zeros > 2 || !ignoresZero(past.Values)) {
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

// ignoresZero is true of a series that has never been negative, but may well be, like a temperature in autumn.
// It has come down towards zero with its noise undiminished, and has not lingered there.
func ignoresZero(values []float64) bool {
	const recent, fewest, longestStay = 12, 30, 15
	const mostElasticity = 0.3 // A count's is 0.5.
	var newer, older struct{ level, noise, count float64 }
	next := math.NaN()
	for t := len(values) - 1; t >= 0; t-- {
		v := values[t]
		if !table.Observed(v) {
			continue
		}
		part := &older
		if newer.count < recent {
			part = &newer
		}
		if table.Observed(next) {
			part.level += v
			part.noise += math.Abs(v - next)
			part.count++
		}
		next = v
	}
	hasFallen := newer.level/newer.count < older.level/older.count/2
	if older.count < fewest || !hasFallen {
		return false
	}
	var near int
	for _, v := range values {
		if v < newer.noise/newer.count {
			near++
		}
	}
	return near < longestStay && noiseElasticity(values) < mostElasticity
}

// noiseElasticity is about the power of the level by which the size of a change grows. It sets the lowest third of the
// levels against the rest. No value may be negative.
func noiseElasticity(values []float64) float64 {
	type change struct{ level, size float64 }
	var changes []change
	for t := 1; t < len(values); t++ {
		if level := values[t] + values[t-1]; level > 0 {
			changes = append(changes, change{level, math.Abs(values[t] - values[t-1])})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.level, b.level) })
	meanOf := func(some []change) (mean change) {
		for _, c := range some {
			mean.level += c.level / float64(len(some))
			mean.size += c.size / float64(len(some))
		}
		return mean
	}
	low, rest := meanOf(changes[:len(changes)/3]), meanOf(changes[len(changes)/3:])
	return math.Log(rest.size/low.size) / math.Log(rest.level/low.level)
}
