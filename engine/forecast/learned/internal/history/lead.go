package history

import "math"

// Lead is what the network chooses among for one step ahead.
type Lead struct {
	// Ahead counts from 1.
	Ahead int
	// A value x stands for the warped value Centre + Unit*x. The centre assumes that the adjusted series stays put.
	// The unit is 0 for a series that has never changed.
	Centre, Unit float64
	Rules        [RuleCount]float32
	Corrections  [CorrectionCount]float32
}

// LeadFeatures describe one step ahead. Those of a cycle or an atom that the series lacks are 0.
type LeadFeatures struct {
	rules       Rules
	corrections Corrections

	ahead, nearness, distance, distanceOverPast, stepUnit float32
	regressionMisses                                      [2]float32
	// These are distances: to the support's edges, and between whole numbers.
	toLow, toHigh, toNextWhole float32
	phases                     [2]phaseFeatures
	low, high                  atomLeadFeatures
}

// DescribeLead sets features that are 0. The first lead is 1 ahead.
func (a *Analysis) DescribeLead(f *LeadFeatures, ahead int) Lead {
	l := &a.level
	p := leadPlace{step: a.steps + ahead - 1}
	p.distance = float64(p.step-a.newest) / l.pace
	p.unit = l.reach(p.distance)
	for i, c := range a.shownCycles() {
		if c != nil {
			p.phases[i] = a.phaseAt(c, p.step)
			a.describePhase(&f.phases[i], c, &p.phases[i], p.step)
		}
	}
	lead := Lead{Ahead: ahead, Centre: l.newest + a.effect[p.step], Unit: p.unit}
	a.setRules(&f.rules, &p)
	a.setCorrections(&f.corrections, &p)
	lead.take(numbersFrom(&f.rules, 1), numbersFrom(&f.corrections, 1))

	f.ahead = float32(math.Log(float64(ahead)) / 2)
	f.nearness = 1 / float32(ahead)
	f.distance = float32(math.Log(p.distance) / 2)
	f.distanceOverPast = squash(p.distance, float64(len(l.values))/4)
	f.stepUnit = logSize(l.unit, p.unit)
	for i, fit := range a.regressions() {
		f.regressionMisses[i] = logSize(fit.miss*fit.growth[ahead-1], p.unit)
	}
	a.describeBounds(f, &lead)
	a.describeAtom(&f.low, &a.low, p.step)
	a.describeAtom(&f.high, &a.high, p.step)
	if l.isConstant {
		lead.Centre = 0
		lead.Unit = 0
	}
	return lead
}

// take keeps the rules and the corrections within limits, and leaves them squashed, as features.
func (l *Lead) take(rules, corrections []float32) {
	const farthest, largestCorrection = 50, 3
	for k, v := range rules {
		l.Rules[k] = min(max(v, -farthest), farthest)
		rules[k] = squash(float64(v), 1)
	}
	for k, v := range corrections {
		l.Corrections[k] = v / float32(math.Sqrt(float64(1+v*v/(largestCorrection*largestCorrection))))
		corrections[k] = squash(float64(v), 1)
	}
}

func (a *Analysis) describeBounds(f *LeadFeatures, lead *Lead) {
	s := a.Support
	least := s.Low
	if s.Whole {
		least += 0.5
		f.toNextWhole = squash(a.Warp.Apply(a.Warp.Undo(lead.Centre)+1)-lead.Centre, lead.Unit)
	}
	f.toLow = squash(a.Warp.Apply(least)-lead.Centre, 3*lead.Unit)
	if s.HasHigh {
		f.toHigh = squash(a.Warp.Apply(s.High)-lead.Centre, lead.Unit)
	}
}

// phaseFeatures tell how far round a cycle the lead is, and how its phase has behaved.
type phaseFeatures struct {
	turns, fewCycles, noise, steepness float32
	change                             changeFeatures
}

func (a *Analysis) describePhase(f *phaseFeatures, c *cycle, p *phase, step int) {
	const judged = 16 // cycles
	unit := a.level.unit
	noise := share{unit / 2, 1}
	for _, v := range p.newest(judged) {
		noise = share{noise.hits + math.Abs(v), noise.count + 1}
	}
	turns := float64(step-a.newest) / c.period
	*f = phaseFeatures{
		turns:     float32(min(turns, 3)),
		fewCycles: float32(1 / noise.count),
		noise:     logSize(noise.hits/noise.count, unit),
		steepness: squash(math.Abs(c.effect[step]-c.effect[step-1]), unit),
		change:    p.change.describe(unit),
	}
}

// atomLeadFeatures tell how often the series has been at an atom at steps like the lead.
type atomLeadFeatures struct {
	byPhase         [2]shareFeatures
	byState, byDate shareFeatures
	wasAt           [2]float32 // one cycle before
}

type shareFeatures struct{ logOdds, surprise float32 }

func (a *Analysis) describeAtom(f *atomLeadFeatures, m *atom, step int) {
	if !m.exists {
		return
	}
	describe := func(s share) shareFeatures {
		return shareFeatures{float32(s.logOdds(m.usual) / 3), squash(s.surprise(m.usual), 3)}
	}
	unknown := describe(share{})
	*f = atomLeadFeatures{byPhase: [2]shareFeatures{unknown, unknown}, byState: unknown, byDate: unknown}
	for i, c := range a.shownCycles() {
		if c != nil {
			f.byPhase[i] = describe(shareIn(m.byPhase[i], int(c.bins[step])))
			t := c.before(step, 1, a.steps)
			f.wasAt[i] = flag(t >= 0 && a.past.Values[t] == m.value)
		}
	}
	if a.covariates.states != nil {
		f.byState = describe(m.byState[a.covariates.states[step]])
	}
	if a.past.Dates != nil {
		f.byDate = describe(m.onDate(&a.past.Dates[step]))
	}
}
