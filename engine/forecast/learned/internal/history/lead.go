package history

import (
	"math"

	"github.com/prequel/prequel/engine/table"
)

// The numbers of a Lead's simple forecasts, and of its corrections.
const (
	Rules       = 18
	Corrections = 24
)

// Lead is what the network chooses among for one step ahead.
type Lead struct {
	// Ahead counts from 1.
	Ahead int
	// A value x stands for the warped value Centre + Unit*x. The centre assumes that the adjusted series stays put.
	// The unit is 0 for a series that has never changed.
	Centre, Unit float64
	// Rules are simple forecasts, to be averaged. Corrections may be added to that in any amounts.
	Rules       [Rules]float32
	Corrections [Corrections]float32
}

// DescribeLead appends a lead's features, of which there are LeadFeatures. The first lead is 1 ahead.
func (a *Analysis) DescribeLead(f *Features, ahead int) Lead {
	l := &a.level
	step := a.steps + ahead - 1
	distance := float64(step-a.newest) / l.pace // in values
	lead := Lead{Ahead: ahead, Centre: l.newest + a.effect[step], Unit: l.reach(distance)}

	const farthest, largestCorrection = 50, 3
	for k, v := range a.rules(step, distance) {
		lead.Rules[k] = float32(clamp(v/lead.Unit, -farthest, farthest))
		f.AddSquashed(lead.Unit, v)
	}
	for k, v := range a.corrections(step, distance) {
		x := v / lead.Unit
		lead.Corrections[k] = float32(x / math.Sqrt(1+x*x/(largestCorrection*largestCorrection)))
		f.AddSquashed(lead.Unit, v)
	}
	f.Add(math.Log(float64(ahead))/2, 1/float64(ahead), math.Log(distance)/2)
	f.AddSquashed(float64(len(l.values))/4, distance)
	f.addSizes(lead.Unit, l.unit)
	for _, fit := range []*autoregression{&a.warpedRegression, &a.plainRegression} {
		f.addSizes(lead.Unit, fit.miss*fit.growth[ahead-1])
		f.AddSquashed(lead.Unit, fit.driven[ahead-1])
	}
	a.describeBounds(f, lead)
	for _, c := range a.shownCycles() {
		a.describePhase(f, c, step)
	}
	a.describeAtom(f, &a.low, step)
	a.describeAtom(f, &a.high, step)
	if l.isConstant {
		lead.Centre = 0
		lead.Unit = 0
	}
	return lead
}

// rules are measured from the lead's centre.
func (a *Analysis) rules(step int, distance float64) [Rules]float64 {
	l := &a.level
	// This one carries the drift on in the values' own units, where the others would compound it.
	drift := l.lines[2].drift
	if a.Warp.Width > 0 {
		drift = math.Log(max(1+distance*a.plainDrift(), 0.1)) / distance
	}
	var repeated, shifted [2]float64
	for i, c := range a.shownCycles() {
		if c == nil {
			continue
		}
		if t := c.before(step, 1, a.steps); t >= 0 {
			repeated[i] = orZero(a.warped[t] - a.effect[step] - l.newest + a.outsideEffect(step) - a.outsideEffect(t))
			if then := a.newest - (step - t); then >= 0 {
				shifted[i] = orZero(a.adjusted[t] - a.adjusted[then])
			}
		}
	}
	along := func(k int) float64 { return l.lines[k].level + distance*l.lines[k].slope }
	return [Rules]float64{
		l.smoothed[0], l.smoothed[1], l.smoothed[2], l.smoothed[3], l.mean, l.median,
		along(0), along(1), along(2), along(3), distance * drift,
		a.warpedRegression.forecasts[step-a.steps] - l.newest, a.plainRegression.forecasts[step-a.steps] - l.newest,
		repeated[0], repeated[1], shifted[0], shifted[1], 0,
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
	return at(a.covariates.effect, step) + at(a.calendar, step) + at(a.byState.effect, step)
}

// at returns an effect's value at a step. A nil effect stands for none.
func at(effect []float64, step int) float64 {
	if effect == nil {
		return 0
	}
	return effect[step]
}

func (a *Analysis) corrections(step int, distance float64) (all [Corrections]float64) {
	l := &a.level
	damped := distance / (1 + distance/4)
	list := append(all[:0],
		damped*l.lines[0].drift, damped*l.lines[1].slope, distance*l.lines[1].drift, distance*l.lines[2].slope,
		distance*l.lines[3].drift, at(a.covariates.effect, step), at(a.covariates.effect, a.newest),
		at(a.calendar, step), at(a.byState.effect, step), a.effect[step]-a.effect[a.newest],
	)
	for _, c := range a.shownCycles() {
		if c == nil {
			break
		}
		// What was left over at this phase in the last cycle, in the last three and in the last eight, and around it.
		var sums [3]share
		var around float64
		for back := 1; back <= 8; back++ {
			t := c.before(step, back, a.steps)
			if t < 0 {
				break
			}
			for k, cycles := range [...]int{1, 3, 8} {
				if back <= cycles && table.Observed(c.left[t]) {
					sums[k] = share{sums[k].hits + c.left[t], sums[k].count + 1}
				}
			}
			if back <= 2 {
				around += (orZero(c.left[max(t-1, 0)]) + orZero(c.left[min(t+1, a.steps-1)])) / 4
			}
		}
		list = append(list, c.effect[step], c.effect[a.newest], c.means[c.bins[step]]-c.effect[step], around,
			sums[0].hits, ratio(sums[1].hits, sums[1].count), ratio(sums[2].hits, sums[2].count))
	}
	return all
}

// describeBounds tells where the support's edges lie.
func (a *Analysis) describeBounds(f *Features, lead Lead) {
	s := a.Support
	least := s.Low
	if s.Whole {
		least += 0.5
	}
	f.AddSquashed(3*lead.Unit, a.Warp.Apply(least)-lead.Centre)
	if s.HasHigh {
		f.AddSquashed(lead.Unit, a.Warp.Apply(s.High)-lead.Centre)
	} else {
		f.Add(0)
	}
	if s.Whole {
		f.AddSquashed(lead.Unit, a.Warp.Apply(a.Warp.Undo(lead.Centre)+1)-lead.Centre)
	} else {
		f.Add(0)
	}
}

// describePhase tells how far round a cycle the lead is, and how noisy its phase has been.
func (a *Analysis) describePhase(f *Features, c *cycle, step int) {
	if c == nil {
		f.addZeros(5)
		return
	}
	var noise share
	for back := 1; back <= 16; back++ {
		t := c.before(step, back, a.steps)
		if t < 0 {
			break
		}
		if table.Observed(c.left[t]) {
			noise = share{noise.hits + math.Abs(c.left[t]), noise.count + 1}
		}
	}
	turns := float64(step-a.newest) / c.period
	f.Add(math.Cos(2*math.Pi*turns), min(turns, 3), 1/(1+noise.count))
	f.addSizes(a.level.unit, (noise.hits+a.level.unit/2)/(noise.count+1))
	f.AddSquashed(a.level.unit, math.Abs(c.effect[step]-c.effect[step-1]))
}

func (a *Analysis) describeAtom(f *Features, m *atom, step int) {
	if !m.exists {
		f.addZeros(10)
		return
	}
	var shares [4]share
	var wasAt [2]bool
	for i, c := range a.shownCycles() {
		if c != nil {
			shares[i] = shareIn(m.byPhase[i], int(c.bins[step]))
			t := c.before(step, 1, a.steps)
			wasAt[i] = t >= 0 && a.past.Values[t] == m.value
		}
	}
	if a.covariates.states != nil {
		shares[2] = m.byState[a.covariates.states[step]]
	}
	if a.past.Dates != nil {
		shares[3] = m.onDate(&a.past.Dates[step])
	}
	for _, s := range shares {
		f.Add(s.logOdds(m.usual) / 3)
		f.AddSquashed(3, s.surprise(m.usual))
	}
	f.addFlags(wasAt[:]...)
}
