package baseline

import (
	"cmp"
	"fmt"
	"math"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/table"
)

// Rule is a simple forecast: a guess, give or take how far such guesses have lately been off. Like a posterior,
// it learns only at the end of each episode. It is for one thread.
type Rule struct {
	// Name is what it guesses, such as "the last value".
	Name  string
	task  *forecast.Task
	guess func(at forecast.Origin, target, lead int) float64
	// weight is how far the guess moves with the value some steps before the origin, from 1.
	weight func(at forecast.Origin, target, lead, back int) float64
	// alike is the first lead that is as hard to guess as another.
	alike  func(lead int) int
	errors map[ruleKey]*forecast.Quantiles
	sorter metric.Sorter
}

type ruleKey struct{ series, target, lead, known int }

// ruleHistory is how many origins a rule learns from.
const ruleHistory = 500

// Rules are the last value, the mean, the last cycle of each period that fits twice in the data, and exponential
// smoothing.
func Rules(task *forecast.Task) []*Rule {
	rules := []*Rule{
		{
			Name:   "the last value",
			guess:  func(at forecast.Origin, target, _ int) float64 { return task.Newest(at, target) },
			weight: func(_ forecast.Origin, _, _, back int) float64 { return oneIf(back == 1) },
			alike:  func(lead int) int { return lead },
		},
		{ // Its errors are the values themselves.
			Name:   "the mean",
			guess:  func(forecast.Origin, int, int) float64 { return 0 },
			weight: func(forecast.Origin, int, int, int) float64 { return 0 },
			alike:  func(int) int { return 1 },
		},
	}
	for _, period := range task.Periods {
		if 2*period <= float64(task.Length) {
			rules = append(rules, seasonal(task, int(math.Round(period))))
		}
	}
	rules = append(rules, exponentialSmoothing(task))
	for _, r := range rules {
		r.task = task
		r.errors = map[ruleKey]*forecast.Quantiles{}
	}
	return rules
}

func seasonal(task *forecast.Task, period int) *Rule {
	return &Rule{
		Name: fmt.Sprintf("the value %d steps before", period),
		guess: func(at forecast.Origin, target, lead int) float64 {
			return task.Observation(at.Series, target, at.Step-period+(lead-1)%period)
		},
		weight: func(_ forecast.Origin, _, lead, back int) float64 { return oneIf(back == period-(lead-1)%period) },
		alike:  func(lead int) int { return 1 + (lead-1)/period*period },
	}
}

// guessOf returns the rule's guess of a forecast's outcome, or NaN.
func (r *Rule) guessOf(s forecast.Summary) (total float64) {
	if s.Lead != forecast.Total {
		return r.guess(s.At(), s.Target, s.Lead)
	}
	for lead := range r.task.Horizon {
		total += r.guess(s.At(), s.Target, lead+1)
	}
	return total
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// hindsight is how far a guess owes to reports that came after its origin. The rule may know only the nowcast, as the
// model does.
func (r *Rule) hindsight(s forecast.Summary) (total float64) {
	first, last := s.Lead, s.Lead
	if s.Lead == forecast.Total {
		first = 1
		last = r.task.Horizon
	}
	for _, e := range r.task.Estimates(s.At(), s.Target) {
		change := r.task.Observation(s.Series, s.Target, e.Step) - e.Expected()
		for lead := first; lead <= last && e.Step < s.Origin && table.Observed(change); lead++ {
			total += change * r.weight(s.At(), s.Target, lead, s.Origin-e.Step)
		}
	}
	return total
}

// Quantiles are the rule's stand-ins for another forecast's quantiles, unless there is too little history.
func (r *Rule) Quantiles(s forecast.Summary) (quantiles forecast.Quantiles, ok bool) {
	key := ruleKey{s.Series, s.Target, s.Lead, s.Origin / r.task.Episode * r.task.Episode}
	if s.Lead != forecast.Total {
		key.lead = r.alike(s.Lead)
	}
	errors, cached := r.errors[key]
	if !cached {
		errors = r.pastErrors(key)
		r.errors[key] = errors
	}
	guess := r.guessOf(s) - r.hindsight(s)
	if errors == nil || !table.Observed(guess) {
		return quantiles, false
	}
	floor := r.task.Floor(s.At(), s.Target)
	for i, e := range errors {
		quantiles[i] = max(guess+e, floor)
	}
	return quantiles, true
}

func (r *Rule) pastErrors(key ruleKey) *forecast.Quantiles {
	const fewest = 3
	s := forecast.Summary{Series: key.series, Target: key.target, Lead: key.lead}
	last := key.known - cmp.Or(key.lead, r.task.Horizon)
	errors := make([]float64, 0, ruleHistory+1)
	for s.Origin = max(1, last-ruleHistory, r.task.Series[s.Series].First); s.Origin <= last; s.Origin++ {
		if e := r.task.Outcome(s) - r.guessOf(s); table.Observed(e) {
			errors = append(errors, e)
		}
	}
	if len(errors) < fewest {
		return nil
	}
	return new(forecast.QuantilesOf(errors, &r.sorter))
}
