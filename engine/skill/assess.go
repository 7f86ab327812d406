package skill

import (
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/baseline"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/table"
)

// WholeGrid stands for a target, and pools all of a grid's cells.
const WholeGrid = -1

// Recorded are some forecasts. Prior is nil, or has the same ones by a learned prior alone.
type Recorded struct{ Forecasts, Prior []forecast.Summary }

// assessment is the tallies of one target's forecasts.
type assessment struct {
	rules  []*baseline.Rule
	byLead []tally // the first is of the totals
	all    tally
	// stretches are one horizon long. Forecasts that overlap in time are far from independent, so chance is
	// judged between these. Where they are few and the series many, it is judged between groups of series.
	stretches []*tally
	best      int // among the rules
	hasPrior  bool
	isSigned  bool // some outcome was negative
}

// Assess scores the forecasts of a target whose outcomes are known by now.
func Assess(task *forecast.Task, recorded Recorded, target int) Report {
	a := assess(task, recorded, target)
	r := Report{
		Target: task.Variables()[0], BestRule: a.rules[a.best].Name, All: a.contest(&a.all),
		Total: a.contest(&a.byLead[forecast.Total]), Findings: a.findings(),
	}
	if target != WholeGrid {
		r.Target = task.Targets[target]
	}
	for lead := range task.Horizon {
		r.Leads = append(r.Leads, a.contest(&a.byLead[lead+1]))
	}
	for bin := range PITBins {
		r.PIT[bin] = a.all.model.pit[bin] / max(a.all.cases, 1)
		r.NaivePIT[bin] = a.all.rules[0].pit[bin] / max(a.all.cases, 1)
	}
	return r
}

func assess(task *forecast.Task, recorded Recorded, target int) *assessment {
	a := &assessment{rules: baseline.Rules(task), byLead: make([]tally, task.Horizon+1)}
	a.hasPrior = recorded.Prior != nil
	one := tally{rules: make([]sums, len(a.rules))}
	a.all.merge(&one)
	for lead := range a.byLead {
		a.byLead[lead].merge(&one)
	}
	const groups, fewestSeries = 10, 50
	byTime, bySeries := tallies{}, tallies{}
	for i, f := range recorded.Forecasts {
		if f.Target != target && target != WholeGrid {
			continue
		}
		y := task.Judged(f)
		if !table.Observed(y) || !a.score(&one, f, y) {
			continue
		}
		if a.hasPrior {
			one.prior.add(recorded.Prior[i].Quantiles, y)
		}
		a.isSigned = a.isSigned || y < 0
		a.byLead[f.Lead].merge(&one)
		if f.Lead == forecast.Total {
			continue
		}
		byTime.merge(f.Origin/task.Horizon, &one)
		bySeries.merge(f.Series%groups, &one)
		a.all.merge(&one)
	}
	a.stretches = byTime.inOrder()
	if len(byTime) < fewestStretches && len(bySeries) == groups && len(task.Series) >= fewestSeries {
		a.stretches = bySeries.inOrder()
	}
	for i, rule := range a.all.rules {
		if rule.crps < a.all.rules[a.best].crps {
			a.best = i
		}
	}
	return a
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
func (a *assessment) score(t *tally, f forecast.Summary, y float64) bool {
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

func (a *assessment) contest(t *tally) Contest {
	scores := func(s sums) Scores { return Scores{metric.Value(s.crps / t.cases), metric.Value(s.covered / t.cases)} }
	c := Contest{Cases: int(t.cases), Model: scores(t.model), Naive: scores(t.rules[0]), Best: scores(t.rules[a.best])}
	if a.hasPrior {
		c.Prior = new(scores(t.prior))
	}
	return c
}
