package history

import (
	"math"

	"github.com/prequel/prequel/engine/table"
)

// The numbers of features. A change to any feature calls for new weights.
const (
	OriginFeatures = 138
	LeadFeatures   = 84
)

// Features is a list that is being filled.
type Features []float32

// Add appends values that are of moderate size.
func (f *Features) Add(values ...float64) {
	for _, v := range values {
		*f = append(*f, float32(v))
	}
}

// AddSquashed appends values in some unit. Large ones grow only as their fourth root, and to a limit.
func (f *Features) AddSquashed(unit float64, values ...float64) {
	const largest = 300
	for _, v := range values {
		x := clamp(v/unit, -largest, largest)
		*f = append(*f, float32(math.Copysign(2.5*(math.Sqrt(math.Sqrt(1+2*math.Abs(x)))-1), x)))
	}
}

// addSizes appends the logs of some sizes in a unit.
func (f *Features) addSizes(unit float64, sizes ...float64) {
	for _, size := range sizes {
		f.Add(math.Log(clamp(size/unit, 0.01, 1000)))
	}
}

func (f *Features) addCounts(counts ...float64) {
	for _, count := range counts {
		f.Add(math.Log(1+count) / 2)
	}
}

func (f *Features) addFlags(flags ...bool) {
	for _, flag := range flags {
		if flag {
			f.Add(1)
		} else {
			f.Add(0)
		}
	}
}

func (f *Features) addZeros(count int) {
	for range count {
		f.Add(0)
	}
}

// shownCycles are the first and the last. Either may be nil.
func (a *Analysis) shownCycles() (shown [2]*cycle) {
	if len(a.cycles) > 0 {
		shown[0] = &a.cycles[0]
	}
	if len(a.cycles) > 1 {
		shown[1] = &a.cycles[len(a.cycles)-1]
	}
	return shown
}

// DescribeOrigin appends the origin's features, of which there are OriginFeatures.
func (a *Analysis) DescribeOrigin(f *Features) {
	l, s := &a.level, a.Support
	f.addFlags(s.Whole, s.Least >= 0, s.OnlyAtoms, a.Warp.Width > 0, a.past.Dates != nil, a.calendar != nil,
		a.covariates.effect != nil, len(a.past.Periods) > 0)
	f.addCounts(float64(a.steps)/8, float64(len(l.values))/8, float64(a.steps-1-a.newest), l.pace-1)
	newest := a.Warp.Undo(a.warped[a.newest])
	noise := a.Warp.Undo(a.warped[a.newest]+l.unit) - newest
	f.Add(a.Warp.elasticity, 3/float64(len(l.values)+2), math.Log(clamp(noise/math.Abs(newest), 1e-4, 10))/3+1)
	if s.Whole {
		f.Add(1/math.Sqrt(max(math.Abs(newest), 1)), min(1/noise, 3))
	} else {
		f.addZeros(2)
	}
	a.describeLevel(f)
	a.describeChanges(f)
	for _, c := range a.shownCycles() {
		a.describeCycle(f, c)
	}
	f.Add(a.byState.trust)
	f.addSizes(l.unit, a.warpedRegression.miss, a.plainRegression.miss)
	f.AddSquashed(l.unit, a.warpedRegression.newestMiss, a.plainRegression.newestMiss)
	a.low.describe(f)
	a.high.describe(f)
}

func (a *Analysis) describeLevel(f *Features) {
	l := &a.level
	last := len(l.values) - 1
	for back := 1; back <= 12; back++ {
		f.AddSquashed(l.reach(float64(back)), l.values[max(last-back, 0)])
	}
	for from, to := 12, 18; from < 200; from, to = to, 3*to/2 {
		block := l.values[max(last-to, 0) : max(last-from, 0)+1]
		var sum float64
		for _, v := range block {
			sum += v
		}
		f.AddSquashed(l.reach(float64(from)), sum/float64(len(block)))
	}
	for _, miss := range l.smoothedMisses {
		f.Add(3 * math.Log(clamp(miss/l.unit, 0.3, 4)))
	}
	for k, line := range l.lines {
		f.AddSquashed(l.wanders[0]/float64(2*k+2), line.slope, line.drift)
		f.addSizes(l.unit, line.miss)
	}
	for k := 1; k < len(l.reaches); k++ {
		f.addSizes(l.unit, l.reaches[k], l.wanders[k])
	}
	f.addSizes(l.unit, l.wanders[0])
}

// describeChanges tells how the one-step changes depend on each other, and what their distribution is like.
func (a *Analysis) describeChanges(f *Features) {
	l := &a.level
	changes := a.floats.zeros(len(l.values) - 1)
	sizes := a.floats.zeros(len(changes))
	var squares, cubes, roots, rises, skew, spread float64
	var recent [3]share
	for i := range changes {
		change := l.values[i+1] - l.values[i]
		x := (change - l.lines[2].drift) / l.wanders[0]
		changes[i] = clamp(x, -4, 4)
		sizes[i] = math.Abs(changes[i]) - 1
		squares += x * x
		cubes += changes[i] * changes[i] * changes[i]
		roots += math.Sqrt(math.Abs(x))
		if change > 0 {
			rises++
		}
		for k, kept := range [...]float64{0.6, 0.85, 0.95} {
			recent[k] = share{kept*recent[k].hits + math.Abs(x), kept*recent[k].count + 1}
		}
		gap := l.values[i] - l.mean
		skew += gap * math.Abs(gap)
		spread += gap * gap
	}
	count := max(float64(len(changes)), 1)
	for lag := 1; lag <= 4; lag++ {
		f.Add(2 * correlation(changes, lag))
	}
	f.Add(2*correlation(sizes, 1), 4*rises/count-2, 2*ratio(skew, spread))
	f.AddSquashed(count, cubes)
	f.addSizes(count, squares, roots)
	for _, r := range recent {
		f.addSizes(1, ratio(r.hits, r.count))
	}
	var repeats, pairs float64
	for t := max(1, a.steps-100); t < a.steps; t++ {
		if change := a.warped[t] - a.warped[t-1]; table.Observed(change) {
			pairs++
			if change == 0 {
				repeats++
			}
		}
	}
	f.Add(2 * ratio(repeats, pairs))
}

func (a *Analysis) describeCycle(f *Features, c *cycle) {
	if c == nil {
		f.addZeros(11)
		return
	}
	var size, left, slip, squares float64
	for t := a.steps - c.lag; t < a.steps; t++ {
		size += math.Abs(c.effect[t])
		left += math.Abs(orZero(c.left[t]))
		slip += orZero(c.left[t]) * c.effect[t]
		squares += c.effect[t] * c.effect[t]
	}
	cycles := float64(a.steps) / c.period
	f.Add(1, math.Log(c.period)/2-1, 2/cycles, c.trust, c.smoothTrust)
	f.AddSquashed(a.level.unit*c.period, size, left)
	f.AddSquashed(0.3, ratio(slip, squares))
	f.Add(2*correlation(c.left, c.lag), 2*correlation(c.left, 2*c.lag), correlation(c.left, 1))
}

func (m *atom) describe(f *Features) {
	if !m.exists {
		f.addZeros(16)
		return
	}
	f.addFlags(true, m.isAt)
	for _, rate := range m.rates {
		f.Add(rate.logOdds(0.5) / 2)
	}
	f.Add(m.sinceLaunch.logOdds(0.5) / 2)
	f.addCounts(m.run, m.longestAt, m.longestAway, m.changes, m.sinceLaunch.count)
	f.AddSquashed(3, m.unevenness(m.byPhase[0]), m.unevenness(m.byPhase[1]))
	f.addSizes(1, (m.changes+1)/(2*m.sinceLaunch.count*m.usual*(1-m.usual)+1))
}
