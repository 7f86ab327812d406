package history

import (
	"math"

	"github.com/prequel/prequel/engine/table"
)

// OriginFeatures describe a past as a whole. Those of a cycle or an atom that it lacks are 0.
type OriginFeatures struct {
	kind   kindFeatures
	level  levelFeatures
	steps  stepFeatures
	change changeFeatures
	// cycles are the shortest and the longest.
	cycles      [2]cycleFeatures
	covariates  struct{ count, explained float32 }
	regressions [2]struct{ miss, newestMiss float32 } // the warped one and the plain one
	low, high   atomFeatures
}

// DescribeOrigin sets features that are 0.
func (a *Analysis) DescribeOrigin(f *OriginFeatures) {
	unit := a.level.unit
	a.describeKind(&f.kind)
	a.describeLevel(&f.level)
	a.describeSteps(&f.steps)
	f.change = a.level.change.describe(unit)
	for i, c := range a.shownCycles() {
		if c != nil {
			a.describeCycle(&f.cycles[i], c)
		}
	}
	f.covariates.count = logCount(float64(len(a.covariates.values)))
	f.covariates.explained = float32(2 * a.covariates.explained)
	for i, fit := range a.regressions() {
		f.regressions[i].miss = logSize(fit.miss, unit)
		f.regressions[i].newestMiss = squash(fit.newestMiss, unit)
	}
	a.low.describe(&f.low)
	a.high.describe(&f.high)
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

func (a *Analysis) regressions() [2]*autoregression {
	return [2]*autoregression{&a.warpedRegression, &a.plainRegression}
}

// kindFeatures say what sort of series it is, and how much of it there is.
type kindFeatures struct {
	isWhole, isAmount, onlyAtoms       float32
	isDaily, hasCovariates, hasPeriods float32
	steps, values, fewValues, silence  float32
	elasticity, noiseOverValue         float32
}

func (a *Analysis) describeKind(f *kindFeatures) {
	l, s := &a.level, a.Support
	newest := a.Warp.Undo(a.warped[a.newest])
	noise := a.Warp.Undo(a.warped[a.newest]+l.unit) - newest
	*f = kindFeatures{
		isWhole:        flag(s.Whole),
		isAmount:       flag(s.Least >= 0),
		onlyAtoms:      flag(s.OnlyAtoms),
		isDaily:        flag(a.past.Dates != nil),
		hasCovariates:  flag(a.covariates.effect != nil),
		hasPeriods:     flag(len(a.past.Periods) > 0),
		steps:          logCount(float64(a.steps) / 8),
		values:         logCount(float64(len(l.values)) / 8),
		fewValues:      3 / float32(len(l.values)+2),
		silence:        logCount(float64(a.steps - 1 - a.newest)),
		elasticity:     float32(a.Warp.elasticity),
		noiseOverValue: float32(math.Log(clamp(noise/math.Abs(newest), 1e-4, 10))/3 + 1),
	}
}

// levelFeatures trace the adjusted series, from its newest value.
type levelFeatures struct {
	recent [12]float32
	// earlier are means of ever longer stretches before those.
	earlier        [7]float32
	smoothedMisses [len(smoothings)]float32
	lines          [len(lineMemories)]struct{ slope, drift, miss float32 }
	reaches        [reachCount - 1]float32
	wanders        [reachCount]float32
}

func (a *Analysis) describeLevel(f *levelFeatures) {
	l := &a.level
	last := len(l.values) - 1
	for k := range f.recent {
		f.recent[k] = squash(l.values[max(last-1-k, 0)], l.reach(float64(1+k)))
	}
	from := len(f.recent)
	for k := range f.earlier {
		to := 3 * from / 2
		stretch := l.values[max(last-to, 0) : max(last-from, 0)+1]
		var sum float64
		for _, v := range stretch {
			sum += v
		}
		f.earlier[k] = squash(sum/float64(len(stretch)), l.reach(float64(from)))
		from = to
	}
	for k, miss := range l.smoothedMisses {
		f.smoothedMisses[k] = float32(3 * math.Log(clamp(miss/l.unit, 0.3, 4)))
	}
	for k, line := range l.lines {
		usualSlope := l.wanders[0] / float64(2*k+2)
		f.lines[k].slope = squash(line.slope, usualSlope)
		f.lines[k].drift = squash(line.drift, usualSlope)
		f.lines[k].miss = logSize(line.miss, l.unit)
	}
	for k, reach := range l.reaches[1:] {
		f.reaches[k] = logSize(reach, l.unit)
	}
	for k, wander := range l.wanders {
		f.wanders[k] = logSize(wander, l.unit)
	}
}

// stepFeatures tell how the one-step changes depend on each other, and what their distribution is like.
type stepFeatures struct {
	correlations           [4]float32
	risingShare, levelSkew float32
	cubes, roots           float32
	recentSizes            [3]float32
	repeatedShare          float32
}

func (a *Analysis) describeSteps(f *stepFeatures) {
	l := &a.level
	steps := a.floats.zeros(len(l.values) - 1)
	var cubes, roots, rises, skew, spread float64
	var recent [len(f.recentSizes)]share
	for i := range steps {
		step := l.values[i+1] - l.values[i]
		x := (step - l.lines[2].drift) / l.wanders[0]
		steps[i] = clamp(x, -4, 4)
		cubes += steps[i] * steps[i] * steps[i]
		roots += math.Sqrt(math.Abs(x))
		if step > 0 {
			rises++
		}
		for k, kept := range [...]float64{0.6, 0.85, 0.95} {
			recent[k] = share{kept*recent[k].hits + math.Abs(x), kept*recent[k].count + 1}
		}
		gap := l.values[i] - l.mean
		skew += gap * math.Abs(gap)
		spread += gap * gap
	}
	count := max(float64(len(steps)), 1)
	for k := range f.correlations {
		f.correlations[k] = float32(2 * correlation(steps, 1+k))
	}
	f.risingShare = float32(4*rises/count - 2)
	f.levelSkew = float32(2 * ratio(skew, spread))
	f.cubes = squash(cubes, count)
	f.roots = logSize(roots, count)
	for k, r := range recent {
		f.recentSizes[k] = logSize(ratio(r.hits, r.count), 1)
	}
	f.repeatedShare = float32(2 * a.repeatedShare())
}

// repeatedShare is that of the recent values which are the same as the one before.
func (a *Analysis) repeatedShare() float64 {
	var repeats, pairs float64
	for t := max(1, a.steps-100); t < a.steps; t++ {
		if step := a.warped[t] - a.warped[t-1]; table.Observed(step) {
			pairs++
			if step == 0 {
				repeats++
			}
		}
	}
	return ratio(repeats, pairs)
}

type cycleFeatures struct {
	exists, period, fewCycles, trust float32
	// These are of the newest cycle: its effect, what that leaves, and how the remainder goes with the last one's.
	size, left, withLastCycle float32
}

func (a *Analysis) describeCycle(f *cycleFeatures, c *cycle) {
	var size, left float64
	for t := a.steps - c.lag; t < a.steps; t++ {
		size += math.Abs(c.effect[t])
		left += math.Abs(orZero(c.left[t]))
	}
	*f = cycleFeatures{
		exists:        1,
		period:        float32(math.Log(c.period)/2 - 1),
		fewCycles:     float32(2 * c.period / float64(a.steps)),
		trust:         float32(c.trust),
		size:          squash(size, a.level.unit*c.period),
		left:          squash(left, a.level.unit*c.period),
		withLastCycle: float32(2 * correlation(c.left, c.lag)),
	}
}

type atomFeatures struct {
	exists, isAt                      float32
	rates                             [len(atomMemories)]float32
	rateSinceLaunch                   float32
	run, longestAt, changes, clumping float32
	unevenness                        [2]float32 // over each cycle
}

func (m *atom) describe(f *atomFeatures) {
	if !m.exists {
		return
	}
	*f = atomFeatures{
		exists:          1,
		isAt:            flag(m.isAt),
		rateSinceLaunch: float32(m.sinceLaunch.logOdds(0.5) / 2),
		run:             logCount(m.run),
		longestAt:       logCount(m.longestAt),
		changes:         logCount(m.changes),
		clumping:        logSize(m.changes+1, 2*m.sinceLaunch.count*m.usual*(1-m.usual)+1),
	}
	for k, rate := range m.rates {
		f.rates[k] = float32(rate.logOdds(0.5) / 2)
	}
	for k, pairs := range m.byPhase {
		f.unevenness[k] = squash(m.unevenness(pairs), 3)
	}
}
