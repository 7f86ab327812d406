package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
)

// Question asks for a forecast from the newest observation.
type Question struct {
	Series     string    `json:"series,omitempty" doc:"The one series to forecast. Default: all."`
	Target     string    `json:"target,omitempty" doc:"The one target to forecast. Default: all."`
	Thresholds []float64 `json:"thresholds,omitempty" maxItems:"100" doc:"Values for which to give the chance of being above and below."`
	Paths      int       `json:"paths,omitempty" minimum:"0" doc:"Joint sample paths to give, at most forecast_draws."`
	Quantiles  []float64 `json:"quantiles,omitempty" maxItems:"100" doc:"Further levels to give, from 0.001 to 0.999."`
	LeadTime   int       `json:"lead_time,omitempty" minimum:"0" doc:"The time steps that the total is over. Default: the job's lead_time, or else the horizon."`
	Chart      bool      `json:"chart,omitempty" doc:"Add the forecast and the latest observations in a form for charts."`
}

// Answer is the forecast of one target of one series.
type Answer struct {
	Series     string               `json:"series"`
	Target     string               `json:"target"`
	Origin     int                  `json:"origin" doc:"The number of time steps up to the newest observation."`
	Times      []string             `json:"times" doc:"One for each lead that is forecast, as in every other list."`
	Horizons   []int                `json:"horizons" doc:"How many time steps ahead each lead is. A step that never has a value is left out."`
	Mean       []float64            `json:"mean"`
	Quantiles  map[string][]float64 `json:"quantiles" doc:"q0.05, q0.1, ..., q0.95, and any further ones."`
	Total      map[string]float64   `json:"total" doc:"The mean and the quantiles of the sum over the lead time."`
	TotalTo    string               `json:"total_to" doc:"The last time in that sum."`
	Thresholds []Chances            `json:"thresholds,omitempty"`
	Paths      [][]float64          `json:"paths,omitempty"`
	Chart      *report.Fan          `json:"chart,omitempty"`
	Quantity   string               `json:"quantity,omitempty" doc:"What the target is taken to measure, in words."`
	Levers     []forecast.Lever     `json:"levers,omitempty" doc:"The effect of each covariate that seldom changes, such as a price."`
	Warning    string               `json:"warning,omitempty"`

	forecasts []forecast.Summary
}

// Chances are the probabilities of being strictly above and strictly below a threshold.
type Chances struct {
	Threshold float64   `json:"threshold"`
	Above     []float64 `json:"above"`
	AboveAny  float64   `json:"above_any" doc:"At one lead or more."`
	Below     []float64 `json:"below"`
	BelowAny  float64   `json:"below_any" doc:"At one lead or more."`
}

// Answer forecasts from the newest observation, with the newest posterior.
func (r Results) Answer(ctx context.Context, q Question) ([]Answer, error) {
	answers := []Answer{}
	err := r.EachAnswer(ctx, q, func(a Answer) error {
		answers = append(answers, a)
		return nil
	})
	return answers, err
}

// EachAnswer is Answer for an answer that may be too large to hold.
func (r Results) EachAnswer(ctx context.Context, q Question, visit func(Answer) error) error {
	chosen, err := r.Job.Select(q.Series, q.Target)
	if err != nil {
		return err
	}
	wanted := r.Job.Forecastable()
	if q.Series != "" || wanted == nil {
		wanted = []int{chosen.Series}
	}
	const mostValues = 20_000_000
	settings := r.Job.Settings
	if len(wanted)*len(r.Job.Targets)*settings.Horizon*
		(min(q.Paths, settings.ForecastDraws)+2*len(q.Thresholds)) > mostValues {
		return fault.Invalidf("the answer would hold more than %d values; "+
			"ask for fewer paths, or name one series", mostValues)
	}
	state, err := r.newestState()
	if err = cmp.Or(err, r.Job.Obstacle(wanted[0]), settings.CheckLeadTime(q.LeadTime)); err != nil {
		return err
	}
	extra, err := assimilate.ExtraLevels(slices.Concat(settings.Quantiles, q.Quantiles))
	if err != nil {
		return err
	}
	answer := func(sf SeriesForecast) []Answer { return answersOf(r.Job, q, sf, chosen) }
	return mapForecasts(ctx, r.Job, state, wanted, extra, answer, func(some []Answer) (err error) {
		for i := 0; i < len(some) && err == nil; i++ {
			err = visit(some[i])
		}
		return err
	})
}

// answersOf returns an answer for each chosen target that has been observed.
func answersOf(j *Job, q Question, drawn SeriesForecast, chosen report.Selection) (answers []Answer) {
	byTarget := make([][]forecast.Summary, len(j.Targets))
	for _, f := range drawn.Forecasts() {
		byTarget[f.Target] = append(byTarget[f.Target], f)
	}
	for _, total := range drawn.Totals(j.leadTime(q.LeadTime)) {
		forecasts := byTarget[total.Target]
		if forecasts != nil && (!chosen.OneTarget || total.Target == chosen.Target) {
			answers = append(answers, answerOf(j, q, drawn, total, forecasts))
		}
	}
	return answers
}

// answerOf takes one target's total over the lead time, and its Forecasts.
func answerOf(j *Job, q Question, drawn SeriesForecast, total forecast.Summary, forecasts []forecast.Summary) Answer {
	leads := forecasts[len(forecasts)-len(drawn.OpenLeads(total.Target)):]
	a := Answer{
		Series: j.Series[total.Series].Name, Target: j.Targets[total.Target], Origin: total.Origin,
		Quantiles: map[string][]float64{}, Total: map[string]float64{"mean": total.Mean},
		TotalTo: j.Timeline.Label(j.LastOfTotal(total.Series, q.LeadTime)),
		Paths:   drawn.Paths(total.Target, q.Paths), forecasts: j.scorable(forecasts),
	}
	a.Levers = forecast.LeversOf(j.Forecaster, drawn.At, total.Target, a.Target)
	if measured := j.Quantity(total.Target); measured != nil && !j.YesNo[total.Target] {
		a.Quantity = measured.String()
	}
	names := assimilate.QuantileNames(drawn.extra)
	for i, v := range assimilate.QuantilesOf(total) {
		a.Total[names[i]] = v
	}
	var disagreement float64
	for _, f := range leads {
		a.Times = append(a.Times, j.Timeline.Label(f.Step()))
		a.Horizons = append(a.Horizons, f.Lead)
		a.Mean = append(a.Mean, f.Mean)
		disagreement += f.Disagreement / float64(len(leads))
		for i, v := range assimilate.QuantilesOf(f) {
			a.Quantiles[names[i]] = append(a.Quantiles[names[i]], v)
		}
	}
	for i := range a.forecasts { // An issued forecast has only the job's own levels.
		a.forecasts[i].Extra = atLevels(a.forecasts[i].Extra, drawn.extra, j.Settings.Quantiles)
	}
	if disagreement > skill.DisagreementLimit {
		a.Warning = fmt.Sprintf("The sampler's islands disagree about this forecast: that makes up %.0f%% of its "+
			"variance. Treat its centre as uncertain.", 100*disagreement)
	}
	for _, threshold := range q.Thresholds {
		c := Chances{Threshold: threshold}
		c.Above, c.AboveAny = drawn.Chance(total.Target, func(v float64) bool { return v > threshold })
		c.Below, c.BelowAny = drawn.Chance(total.Target, func(v float64) bool { return v < threshold })
		a.Thresholds = append(a.Thresholds, c)
	}
	if q.Chart {
		a.Chart = new(forecastFan(j, forecasts))
	}
	return a
}

// Issued are the forecasts that an answer adds to a job's record, if it is kept.
func (a Answer) Issued() []forecast.Summary { return a.forecasts }

// atLevels picks, from the quantiles at some levels, the quantiles at the wanted levels.
func atLevels(quantiles, levels, wanted []float64) (picked []float64) {
	for _, level := range wanted {
		picked = append(picked, quantiles[slices.Index(levels, level)])
	}
	return picked
}
