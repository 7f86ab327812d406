package skill

import (
	"maps"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/baseline"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/table"
)

// WholeGrid stands for a target, and pools all of a grid's cells.
const WholeGrid = -1

// Assessment tallies one target's forecasts as they are added, and so holds none of them.
type Assessment struct {
	task   *forecast.Task
	target int
	rules  []*baseline.Rule
	byLead []tally // the first is of the totals
	all    tally
	// byTime is by stretches of one horizon, and bySeries by groups of series.
	byTime, bySeries tallies
	isScored         map[int]bool // by series
	isSigned         bool         // some outcome was negative
	// outcomes has one for each forecast that has been added, or NaN. priors counts those that AddPrior has matched.
	outcomes []float64
	priors   int
	one      tally

	// Forecasts that overlap in time are far from independent, so chance is judged between stretches of time. Where
	// those are few and the series many, it is judged between groups of series.
	stretches []*tally
	best      int // among the rules
	hasPrior  bool
}

const seriesGroups = 10

// NewAssessment starts with no forecasts.
func NewAssessment(task *forecast.Task, target int) *Assessment {
	a := &Assessment{
		task: task, target: target, rules: baseline.Rules(task), byLead: make([]tally, task.Horizon+1),
		byTime: tallies{}, bySeries: tallies{}, isScored: map[int]bool{},
	}
	a.one.rules = make([]sums, len(a.rules))
	a.all.merge(&a.one)
	for lead := range a.byLead {
		a.byLead[lead].merge(&a.one)
	}
	return a
}

func (a *Assessment) isOfTarget(f forecast.Summary) bool {
	return f.Target == a.target || a.target == WholeGrid
}

// Add scores a forecast, if it is of the target and its outcome is known by now.
func (a *Assessment) Add(f forecast.Summary) {
	if !a.isOfTarget(f) {
		return
	}
	y := a.task.Judged(f)
	if !table.Observed(y) || !a.score(&a.one, f, y) {
		a.outcomes = append(a.outcomes, math.NaN())
		return
	}
	a.outcomes = append(a.outcomes, y)
	a.isScored[f.Series] = true
	a.isSigned = a.isSigned || y < 0
	a.count(f, &a.one)
}

// AddPrior takes the same forecasts again, in the same order, as a learned prior alone has made them. They count only
// if there are as many, since another version's forecaster may have made some of the others.
func (a *Assessment) AddPrior(f forecast.Summary) {
	if !a.isOfTarget(f) {
		return
	}
	if a.priors < len(a.outcomes) && table.Observed(a.outcomes[a.priors]) {
		var prior tally
		prior.prior.add(f.Quantiles, a.outcomes[a.priors])
		a.count(f, &prior)
	}
	a.priors++
}

func (a *Assessment) count(f forecast.Summary, one *tally) {
	a.byLead[f.Lead].merge(one)
	if f.Lead != forecast.Total {
		a.byTime.merge(f.Origin/a.task.Horizon, one)
		a.bySeries.merge(f.Series%seriesGroups, one)
		a.all.merge(one)
	}
}

// Series counts those that have been scored.
func (a *Assessment) Series() int { return len(a.isScored) }

// conclude comes after the last forecast.
func (a *Assessment) conclude() {
	const fewestSeries = 50
	a.hasPrior = a.priors > 0 && a.priors == len(a.outcomes)
	a.stretches = a.byTime.inOrder()
	if len(a.byTime) < fewestStretches && len(a.bySeries) == seriesGroups && len(a.task.Series) >= fewestSeries {
		a.stretches = a.bySeries.inOrder()
	}
	for i, rule := range a.all.rules {
		if rule.crps < a.all.rules[a.best].crps {
			a.best = i
		}
	}
}

// Report sums up the forecasts that have been added.
func (a *Assessment) Report() Report {
	a.conclude()
	r := Report{
		Target: a.task.Variables()[0], BestRule: a.rules[a.best].Name, All: a.contest(&a.all),
		Total: a.contest(&a.byLead[forecast.Total]), Findings: a.findings(),
	}
	if a.target != WholeGrid {
		r.Target = a.task.Targets[a.target]
	}
	for lead := range a.task.Horizon {
		r.Leads = append(r.Leads, a.contest(&a.byLead[lead+1]))
	}
	for bin := range PITBins {
		r.PIT[bin] = a.all.model.pit[bin] / max(a.all.cases, 1)
		r.NaivePIT[bin] = a.all.rules[0].pit[bin] / max(a.all.cases, 1)
	}
	return r
}

// tallies are the tallies of some numbered parts of the cases.
type tallies map[int]*tally

func (t tallies) merge(part int, one *tally) {
	if t[part] == nil {
		t[part] = &tally{}
	}
	t[part].merge(one)
}

func (t tallies) inOrder() (all []*tally) {
	for _, part := range slices.Sorted(maps.Keys(t)) {
		all = append(all, t[part])
	}
	return all
}

// score sets a tally to the scores of one case, unless the first rule has no forecast of it. That stands in for any
// other rule that has none.
func (a *Assessment) score(t *tally, f forecast.Summary, y float64) bool {
	clear(t.rules)
	*t = tally{cases: 1, rules: t.rules, disagreement: f.Disagreement, means: f.Mean, outcomes: y}
	t.model.add(f.Quantiles, y)
	for i, rule := range a.rules {
		quantiles, ok := rule.Quantiles(f)
		switch {
		case ok:
			t.rules[i].add(quantiles, y)
		case i == 0:
			return false
		default:
			t.rules[i] = t.rules[0]
		}
	}
	return true
}

func (a *Assessment) contest(t *tally) Contest {
	scores := func(s sums) Scores { return Scores{metric.Value(s.crps / t.cases), metric.Value(s.covered / t.cases)} }
	c := Contest{Cases: int(t.cases), Model: scores(t.model), Naive: scores(t.rules[0]), Best: scores(t.rules[a.best])}
	if a.hasPrior {
		c.Prior = new(scores(t.prior))
	}
	return c
}
