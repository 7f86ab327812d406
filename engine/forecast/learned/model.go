// Package learned is the model "learned": a network that was pretrained on simulated series is the centre of the
// prior, and the parameters are those of a small adapter on top of it.
package learned

import (
	"cmp"
	"math"
	"math/big"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/smc"
)

// FewestSteps is the least that it forecasts from.
const FewestSteps = 5

// Model is a forecast.Model. See package settings for the tags.
type Model struct {
	TrustOutliers bool    `json:"trust_outliers"`
	AdapterWidth  int     `json:"adapter_width" min:"1" max:"256" auto:"24 with covariates or several targets, else 8" doc:"Hidden units in the learned model's adapter."`
	ExampleShare  float64 `json:"example_share" above:"0" max:"1" auto:"1, or enough for 30,000 origins" doc:"The share of all origins that the learned model learns from."`
}

// Suits implements forecast.Model.
func (*Model) Suits(task *forecast.Task) error {
	switch {
	case task.Grid != nil:
		return fault.Invalidf("model=learned is for series; for a whole grid use unet, or name some cells as targets")
	case !task.Scoring.IsPlainEnergy():
		return fault.Invalidf("the default model, learned, takes only the energy score, with beta 1; " +
			"for others, add model=gru")
	}
	return nil
}

// EventColumns implements forecast.EventModel.
func (*Model) EventColumns(roles forecast.Roles) []string { return roles.Known }

// Advise implements forecast.Model.
func (*Model) Advise(task *forecast.Task) forecast.Advice {
	advice := forecast.Advice{
		FewestSteps: FewestSteps, BacktestEvery: backtestSpacing(task), Spread: 1,
		Sampler: smc.Size{Chains: 1, ChainLength: 16, Thin: 6, Batch: 16, MaxStages: 6},
	}
	if task.Periods == nil && task.Timeline.IsCalendar() { // Each is taken up once the series is long enough.
		advice.Periods = []float64{}
		for _, cycle := range task.Timeline.Cycles() {
			if cycle <= forecast.LongestPeriod {
				advice.Periods = append(advice.Periods, cycle)
			}
		}
		if period := task.ClearPeriod(); period > 0 {
			advice.Periods = append(advice.Periods, period)
		}
	}
	return advice
}

// backtestSpacing is the spacing of origins in a task so large that its backtest can only be a sample. It is a prime,
// so that origins fall at every point of the cycles.
func backtestSpacing(task *forecast.Task) int {
	const mostRows = 100_000
	rows := task.Observations() * len(task.Targets) * task.Horizon
	spacing := min(rows/mostRows, task.Training()/6)
	if spacing <= task.Horizon {
		return 0
	}
	for !big.NewInt(int64(spacing)).ProbablyPrime(0) {
		spacing++
	}
	return spacing
}

// New implements forecast.Model.
func (m *Model) New(task *forecast.Task, threads int) (forecast.Forecaster, error) {
	const mostExamples = 30_000
	share := min(1, mostExamples/float64(task.Observations()*len(task.Targets)))
	m.ExampleShare = cmp.Or(m.ExampleShare, math.Ceil(share*1e4)/1e4)
	inputs := newInputs(task)
	if len(inputs.outside) > 0 {
		m.AdapterWidth = cmp.Or(m.AdapterWidth, 24)
	}
	m.AdapterWidth = cmp.Or(m.AdapterWidth, 8)
	return newForecaster(*m, task, inputs, threads), nil
}
