// Package skill scores recorded forecasts against what has since been observed, lead by lead and
// beside simple rules, and says in words whether they can be trusted.
package skill

import (
	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
)

// PITBins is the number of bars in a PIT histogram.
const PITBins = 10

// Scores are the scores of one forecaster on some cases.
type Scores struct {
	CRPS       metric.Value `json:"crps" doc:"Twice the mean pinball loss over the 19 quantiles."`
	Coverage90 metric.Value `json:"coverage90"`
}

// Contest sets the model beside the simple rules, on the same cases.
type Contest struct {
	Cases int     `json:"cases"`
	Model Scores  `json:"model"`
	Naive Scores  `json:"naive" doc:"The last value."`
	Best  Scores  `json:"best_rule" doc:"The simple rule that did best over all leads."`
	Prior *Scores `json:"prior,omitempty" doc:"The learned prior alone, for a model that has one."`
}

// Report is the skill of one target's forecasts, over all series.
type Report struct {
	Target   string    `json:"target"`
	BestRule string    `json:"best_rule" doc:"What that rule guesses: the last value, the mean, the value a cycle before, or exponential smoothing."`
	Leads    []Contest `json:"leads"`
	All      Contest   `json:"all" doc:"Over all leads."`
	Total    Contest   `json:"total" doc:"Of the total over the horizon."`
	// The share of observations in each tenth of the forecast distribution.
	PIT      [PITBins]float64 `json:"pit"`
	NaivePIT [PITBins]float64 `json:"naive_pit"`
	Findings []Finding        `json:"findings"`
}

// tally sums over cases.
type tally struct {
	cases        float64
	model, prior sums
	rules        []sums // as baseline.Rules lists them
	disagreement float64
	// means and outcomes are the sums of the forecasts' means, and of what happened.
	means, outcomes float64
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

func (s *sums) merge(other *sums) {
	s.crps += other.crps
	s.covered += other.covered
	s.inside += other.inside
	floats.Add(s.pit[:], other.pit[:])
}

func (t *tally) merge(other *tally) {
	if t.rules == nil {
		t.rules = make([]sums, len(other.rules))
	}
	t.cases += other.cases
	t.disagreement += other.disagreement
	t.means += other.means
	t.outcomes += other.outcomes
	t.model.merge(&other.model)
	t.prior.merge(&other.prior)
	for i := range other.rules {
		t.rules[i].merge(&other.rules[i])
	}
}
