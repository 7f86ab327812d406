// Package skill scores recorded forecasts against what has since been observed, lead by lead and
// beside a naive forecast, and says in words whether they can be trusted.
package skill

import (
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/baseline"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/table"
)

// PITBins is the number of bars in a PIT histogram.
const PITBins = 10

// Scores are those of one forecaster on some cases.
type Scores struct {
	CRPS       metric.Value `json:"crps" doc:"Twice the mean pinball loss over the 19 quantiles."`
	Coverage90 metric.Value `json:"coverage90"`
}

// Contest sets the model beside the naive forecast, on the same cases.
type Contest struct {
	Cases int    `json:"cases"`
	Model Scores `json:"model"`
	Naive Scores `json:"naive"`
}

// Report is the skill of one target's forecasts, over all series.
type Report struct {
	Target string    `json:"target"`
	Leads  []Contest `json:"leads"`
	All    Contest   `json:"all" doc:"Over all leads."`
	Total  Contest   `json:"total" doc:"Of the total over the horizon."`
	// The share of observations in each tenth of the forecast distribution.
	PIT      [PITBins]float64 `json:"pit"`
	NaivePIT [PITBins]float64 `json:"naive_pit"`
	Findings []Finding        `json:"findings"`
}

// tally sums over cases.
type tally struct {
	cases        float64
	model, naive sums
	disagreement float64
}

type sums struct {
	crps, covered float64
	// inside is like covered, but an observation that ties with a quantile counts only by its share.
	inside float64
	pit    [PITBins]float64
}

// quantileCRPS is twice the mean pinball loss.
func quantileCRPS(q forecast.Quantiles, y float64) (crps float64) {
	for i, v := range q {
		level := forecast.QuantileLevel(i)
		crps += 2 * max(level*(y-v), (level-1)*(y-v)) / float64(len(q))
	}
	return crps
}

func (s *sums) add(q forecast.Quantiles, y float64) {
	s.crps += quantileCRPS(q, y)
	below, upTo := 0, 0
	for _, v := range q {
		if v < y {
			below++
		}
		if v <= y {
			upTo++
		}
	}
	if upTo > 0 && below < len(q) {
		s.covered++
	}
	for gap, share := below, 1/float64(upTo-below+1); gap <= upTo; gap++ {
		s.pit[gap*PITBins/(len(q)+1)] += share
		if gap > 0 && gap < len(q) {
			s.inside += share
		}
	}
}

func (t *tally) contest() Contest {
	scores := func(s sums) Scores { return Scores{metric.Value(s.crps / t.cases), metric.Value(s.covered / t.cases)} }
	return Contest{int(t.cases), scores(t.model), scores(t.naive)}
}

// WholeGrid stands for a target, and pools all of a grid's cells.
const WholeGrid = -1

// Assess scores those forecasts of a target whose outcomes are known by now.
func Assess(task *forecast.Task, forecasts []forecast.Summary, target int) Report {
	horizon := task.Horizon
	naive := baseline.NewNaive(task)
	byLead := make([]tally, horizon+1)
	var all tally
	// Forecasts that overlap in time are far from independent, so chance is judged between stretches.
	stretches := map[int]*tally{}
	for _, f := range forecasts {
		y := task.Outcome(f)
		if f.Target != target && target != WholeGrid || !table.Observed(y) {
			continue
		}
		simple, ok := naive.Quantiles(f)
		if !ok {
			continue
		}
		tallies := []*tally{&byLead[f.Lead]}
		if f.Lead != forecast.Total {
			if stretches[f.Origin/horizon] == nil {
				stretches[f.Origin/horizon] = &tally{}
			}
			tallies = append(tallies, &all, stretches[f.Origin/horizon])
		}
		for _, t := range tallies {
			t.cases++
			t.disagreement += f.Disagreement
			t.model.add(f.Quantiles, y)
			t.naive.add(simple, y)
		}
	}

	r := Report{Target: task.Variables()[0], All: all.contest(), Total: byLead[forecast.Total].contest()}
	if target != WholeGrid {
		r.Target = task.Targets[target]
	}
	for lead := range horizon {
		r.Leads = append(r.Leads, byLead[lead+1].contest())
	}
	for bin := range PITBins {
		r.PIT[bin] = all.model.pit[bin] / max(all.cases, 1)
		r.NaivePIT[bin] = all.naive.pit[bin] / max(all.cases, 1)
	}
	var inOrder []*tally
	for _, key := range slices.Sorted(maps.Keys(stretches)) {
		inOrder = append(inOrder, stretches[key])
	}
	r.Findings = judge(&all, &byLead[forecast.Total], inOrder)
	return r
}
