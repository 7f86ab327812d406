// Package learned is the model "learned". It pools a network that was pretrained on simulated series with experts that
// learn from the data itself. Its parameters say how far each is believed, and how their pooled forecast is corrected.
package learned

import (
	"cmp"
	"math"
	"math/big"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/smc"
)

// FewestSteps is the least that it forecasts from.
const FewestSteps = 5

// Model is a forecast.Model. See package settings for the tags.
type Model struct {
	TrustOutliers bool     `json:"trust_outliers"`
	Experts       []string `json:"experts" enum:"prior,trees,direct,lasso,gp" auto:"all of them" doc:"The experts that the learned model pools. It always has prior, the pretrained network."`
	ExampleShare  float64  `json:"example_share" above:"0" max:"1" auto:"1, or enough for 3,000 forecasts of a target" doc:"The share of all origins at which the learned model tries its experts."`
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
		Sampler: smc.Size{Chains: 12, ChainLength: 16}, Leapfrogs: 1,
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
	const mostOrigins = 3000
	share := min(1, mostOrigins/float64(task.Observations()*len(task.Targets)))
	m.ExampleShare = cmp.Or(m.ExampleShare, math.Ceil(share*1e4)/1e4)
	chosen := []string{priorName}
	for _, learner := range learners {
		if m.Experts == nil || slices.Contains(m.Experts, learner.name) {
			chosen = append(chosen, learner.name)
		}
	}
	m.Experts = chosen
	task.DrawBlanks()
	stage, err := newFirstStage(task)
	if err != nil {
		return nil, err
	}
	return newForecaster(*m, stage, threads), nil
}
