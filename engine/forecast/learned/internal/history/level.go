package history

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/table"
)

// longestLevel is how many of the newest adjusted values a level rests on.
const longestLevel = 320

// reachCount is the number of distances at which the usual change is measured.
const reachCount = 7

var (
	smoothings = [...]float64{0.55, 0.3, 0.12, 0.04}
	// lineMemories are the shares of weight that a fitted line keeps at each step.
	lineMemories = [...]float64{0.7, 0.9, 0.97, 1}
)

// level sums up the adjusted series, with its gaps closed. Values are measured from the newest.
type level struct {
	values []float64
	newest float64
	// pace is the steps for each value.
	pace float64
	// unit is the usual size of a change. reaches are the usual changes over 1, 2, 4 and so on values, and wanders the
	// same without the drift.
	unit             float64
	reaches, wanders [reachCount]float64
	isConstant       bool

	smoothed, smoothedMisses [len(smoothings)]float64
	mean, median             float64
	lines                    [len(lineMemories)]line
	change                   change
}

// line is fitted to the values, and drift to their changes. Both are for each value, not each step.
type line struct{ level, slope, miss, drift float64 }

func (a *Analysis) measureLevel() {
	l := level{newest: a.adjusted[a.newest]}
	values := a.floats.zeros(longestLevel)
	place, oldest := len(values), a.newest
	for t := a.newest; t >= 0 && place > 0; t-- {
		if table.Observed(a.adjusted[t]) {
			place--
			values[place] = a.adjusted[t] - l.newest
			oldest = t
		}
	}
	l.values = values[place:]
	l.pace = float64(a.newest-oldest+1) / float64(len(l.values))
	l.smooth()
	l.fitLines()
	l.measureReaches(a.leastUnit(&l))
	l.change = a.findChange(l.values, l.unit/8)
	a.level = l
}

// leastUnit is what rounding leaves uncertain, or a guess where there are too few values to tell.
func (a *Analysis) leastUnit(l *level) float64 {
	var largest float64
	for _, v := range a.warped[max(0, a.newest-longestLevel):] {
		if gap := math.Abs(v - a.warped[a.newest]); gap > largest {
			largest = gap
		}
	}
	z := a.warped[a.newest]
	y := a.Warp.Undo(z)
	count := float64(len(l.values))
	l.isConstant = largest == 0 && count >= 5 && !a.Support.HasLow
	least := largest * (1e-3 + 0.5/(count*count))
	if largest == 0 {
		least = (a.Warp.Apply(y+math.Abs(y)/2) - z) / count
	}
	if a.Support.Whole || least == 0 {
		least = max(least, 0.4*(a.Warp.Apply(y+1)-z))
	}
	return least
}

func (l *level) smooth() {
	const kept = 0.985
	var weight float64
	for i, v := range l.values {
		for k, rate := range smoothings {
			miss := v - l.smoothed[k]
			if i > 0 {
				l.smoothedMisses[k] = kept*l.smoothedMisses[k] + math.Abs(miss)
			}
			l.smoothed[k] += max(rate, 1/float64(i+1)) * miss
		}
		if i > 0 {
			weight = kept*weight + 1
		}
		l.mean += v / float64(len(l.values))
	}
	for k, sum := range l.smoothedMisses {
		l.smoothedMisses[k] = ratio(sum, weight)
	}
	var recent [9]float64
	sorted := recent[:copy(recent[:], l.values[max(0, len(l.values)-len(recent)):])]
	slices.Sort(sorted)
	l.median = (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func (l *level) fitLines() {
	last := len(l.values) - 1
	for k, kept := range lineMemories {
		var total, x, y, xx, xy, yy, changes, changeWeight float64
		for i, weight := last, 1.0; i >= 0 && weight > 1e-3; i, weight = i-1, weight*kept {
			t, v := float64(i-last), l.values[i]
			total += weight
			x += weight * t
			y += weight * v
			xx += weight * t * t
			xy += weight * t * v
			yy += weight * v * v
			if i > 0 {
				changes += weight * (v - l.values[i-1])
				changeWeight += weight
			}
		}
		slope := ratio(xy-x*y/total, xx-x*x/total)
		level := (y - slope*x) / total
		l.lines[k] = line{level, slope, math.Sqrt(max(yy-level*y-slope*xy, 0) / total), ratio(changes, changeWeight)}
	}
}

func (l *level) measureReaches(least float64) {
	const kept = 0.985
	drift := l.lines[2].drift
	for k := range l.reaches {
		lag := 1 << k
		if k > 0 && 3*lag > len(l.values) {
			l.reaches[k] = math.Sqrt2 * l.reaches[k-1]
			l.wanders[k] = math.Sqrt2 * l.wanders[k-1]
			continue
		}
		var reach, wander, total float64
		for i, weight := len(l.values)-1, 1.0; i >= lag; i, weight = i-1, weight*kept {
			change := l.values[i] - l.values[i-lag]
			reach += weight * math.Abs(change)
			wander += weight * math.Abs(change-drift*float64(lag))
			total += weight
		}
		l.reaches[k] = max(ratio(reach, total), least, 0.7*l.reaches[0])
		l.wanders[k] = max(ratio(wander, total), least)
	}
	l.unit = l.reaches[0]
}

// reach is the usual size of a change over some number of values.
func (l *level) reach(ahead float64) float64 {
	for k := 1; k < len(l.reaches); k++ {
		if lag := float64(int(1) << k); ahead <= lag {
			return l.reaches[k] - (l.reaches[k]-l.reaches[k-1])*min(2*(lag-ahead)/lag, 1)
		}
	}
	last := len(l.reaches) - 1
	return l.reaches[last] * math.Sqrt(math.Sqrt(ahead/float64(int(1)<<last)))
}
