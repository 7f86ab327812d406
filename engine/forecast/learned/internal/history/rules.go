package history

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/table"
)

// Rules are simple forecasts of one lead, which the network averages. They are measured from the lead's centre.
type Rules struct {
	// The first is the newest value, which is the centre, and so always 0.
	_                         float32
	smoothed                  [len(smoothings)]float32
	mean, median, sinceChange float32
	lines                     [len(lineMemories)]float32
	drift                     float32
	regressions               [2]float32
	// These are for each cycle: the value at the lead's phase in the last one, and the same rise as came after the
	// origin's phase then.
	repeated, sameRise [2]float32
}

// Corrections may be added to that average in any amounts.
type Corrections struct {
	dampedDrift, dampedSlope, drift, slope, longDrift float32
	covariates, newestCovariates, calendar            float32
	effectsRise                                       float32
	cycles                                            [2]cycleCorrections
}

type cycleCorrections struct {
	effect, newestEffect, distrusted float32
	// These are what the effect has left over at the lead's phase, and beside it.
	last, lastThree, lastEight, sinceChange, beside float32
}

// phase is what a cycle's effect has left over at one point of it, in the last few cycles.
type phase struct {
	// left is oldest first, with no gaps.
	left   []float64
	beside float64
	change change
}

func (a *Analysis) phaseAt(c *cycle, step int) (p phase) {
	const mostCycles, cyclesBeside = 24, 2
	p.left = a.floats.zeros(mostCycles)
	place := mostCycles
	for back := 1; back <= mostCycles; back++ {
		t := c.before(step, back, a.steps)
		if t < 0 {
			break
		}
		if table.Observed(c.left[t]) {
			place--
			p.left[place] = c.left[t]
		}
		if back <= cyclesBeside {
			p.beside += (orZero(c.left[max(t-1, 0)]) + orZero(c.left[min(t+1, a.steps-1)])) / (2 * cyclesBeside)
		}
	}
	p.left = p.left[place:]
	p.change = a.findChange(p.left, a.level.unit/8)
	return p
}

// newest returns up to some of the values.
func (p *phase) newest(count int) []float64 { return p.left[max(len(p.left)-count, 0):] }

func (p *phase) meanOfNewest(count int) float64 {
	values := p.newest(count)
	return ratio(floats.Sum(values), float64(len(values)))
}

// leadPlace says where a lead lies, and in which unit it is measured.
type leadPlace struct {
	step     int
	distance float64 // from the newest value, in values
	unit     float64
	phases   [2]phase // in each of the shown cycles
}

func (p *leadPlace) inUnits(v float64) float32 { return float32(clamp(v/p.unit, -1e4, 1e4)) }

func (a *Analysis) setRules(r *Rules, p *leadPlace) {
	l := &a.level
	for k, v := range l.smoothed {
		r.smoothed[k] = p.inUnits(v)
	}
	r.mean = p.inUnits(l.mean)
	r.median = p.inUnits(l.median)
	r.sinceChange = p.inUnits(l.change.mean)
	for k, line := range l.lines {
		r.lines[k] = p.inUnits(line.level + p.distance*line.slope)
	}
	// This one carries the drift on in the values' own units, where the others would compound it.
	r.drift = p.inUnits(p.distance * l.lines[2].drift)
	if a.Warp.Width > 0 {
		r.drift = p.inUnits(math.Log(max(1+p.distance*a.plainDrift(), 0.1)))
	}
	for k, fit := range a.regressions() {
		r.regressions[k] = p.inUnits(fit.forecasts[p.step-a.steps] - l.newest)
	}
	for i, c := range a.shownCycles() {
		if c == nil {
			continue
		}
		if t := c.before(p.step, 1, a.steps); t >= 0 {
			outside := a.outsideEffect(p.step) - a.outsideEffect(t)
			r.repeated[i] = p.inUnits(orZero(a.warped[t] - a.effect[p.step] - l.newest + outside))
			if then := a.newest - (p.step - t); then >= 0 {
				r.sameRise[i] = p.inUnits(orZero(a.adjusted[t] - a.adjusted[then]))
			}
		}
	}
}

// plainDrift is the mean change of the last few dozen values before they were warped, as a share of the newest.
func (a *Analysis) plainDrift() float64 {
	l := &a.level
	span := min(len(l.values)-1, 48)
	return ratio(1-math.Exp(l.values[len(l.values)-1-span]), float64(span))
}

// outsideEffect is the part of the effect that does not come round with the cycles.
func (a *Analysis) outsideEffect(step int) float64 {
	return at(a.covariates.effect, step) + at(a.calendar, step)
}

// at returns an effect's value at a step. A nil effect stands for none.
func at(effect []float64, step int) float64 {
	if effect == nil {
		return 0
	}
	return effect[step]
}

func (a *Analysis) setCorrections(all *Corrections, p *leadPlace) {
	lines := &a.level.lines
	damped := p.distance / (1 + p.distance/4)
	*all = Corrections{
		dampedDrift:      p.inUnits(damped * lines[0].drift),
		dampedSlope:      p.inUnits(damped * lines[1].slope),
		drift:            p.inUnits(p.distance * lines[1].drift),
		slope:            p.inUnits(p.distance * lines[2].slope),
		longDrift:        p.inUnits(p.distance * lines[3].drift),
		covariates:       p.inUnits(at(a.covariates.effect, p.step)),
		newestCovariates: p.inUnits(at(a.covariates.effect, a.newest)),
		calendar:         p.inUnits(at(a.calendar, p.step)),
		effectsRise:      p.inUnits(a.effect[p.step] - a.effect[a.newest]),
	}
	for i, c := range a.shownCycles() {
		if c == nil {
			continue
		}
		phase := &p.phases[i]
		all.cycles[i] = cycleCorrections{
			effect:       p.inUnits(c.effect[p.step]),
			newestEffect: p.inUnits(c.effect[a.newest]),
			distrusted:   p.inUnits(c.means[c.bins[p.step]] - c.effect[p.step]),
			last:         p.inUnits(phase.meanOfNewest(1)),
			lastThree:    p.inUnits(phase.meanOfNewest(3)),
			lastEight:    p.inUnits(phase.meanOfNewest(8)),
			sinceChange:  p.inUnits(phase.change.mean),
			beside:       p.inUnits(phase.beside),
		}
	}
}
