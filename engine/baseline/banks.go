package baseline

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/simulate"
	"github.com/prequel/prequel/engine/table"
)

// Bank is a Kalman baseline: some tunings of a filter on the one-scale Lorenz-96 model. All run side by
// side, and each episode reports the one that has done best before it.
type Bank []Candidate

// Candidate is one tuning of a baseline.
type Candidate struct {
	EnKF
	PastCRPS, LogSpread float64
}

var tunings = map[string]struct{ noises, inflations, tolerances []float64 }{
	"enkf":          {[]float64{1}, []float64{1}, []float64{0}},
	"enkf-inflated": {[]float64{1, 0.1}, []float64{1, 1.5, 2, 3, 4, 6}, []float64{0}},
	"wolf":          {[]float64{1, 0.1}, []float64{2, 3, 4}, []float64{4, 16}},
}

// NewBank returns the bank of the baseline with a name, before its first episode. It is nil if the name is another
// baseline's.
func NewBank(name string) (bank Bank) {
	for _, noise := range tunings[name].noises {
		for _, inflation := range tunings[name].inflations {
			for _, tolerance := range tunings[name].tolerances {
				bank = append(bank, Candidate{EnKF: EnKF{Noise: noise, Inflation: inflation, Tolerance: tolerance}})
			}
		}
	}
	return bank
}

// CheckBank says why the bank of a name cannot forecast a task, or is nil.
func CheckBank(name string, task *forecast.Task) error {
	if len(task.Targets) < 4 || len(task.Targets) > 200 || len(task.Series) > 1 || task.Horizon > 1 {
		return fault.Invalidf("baselines: %s models the targets as a Lorenz-96 ring, "+
			"so it needs one series of 4 to 200 targets and horizon 1", name)
	}
	return nil
}

// Episode is what a bank is to go through.
type Episode struct {
	Task    *forecast.Task
	Number  int
	Members int
	Key     random.Key
}

// Trial is how a filter has forecast each step of an episode.
type Trial struct {
	Outcomes  [][]metric.Outcome // by target
	Forecasts []forecast.Summary
}

// Run returns the bank as it is after an episode, and the trial of the tuning that it reports.
func (b Bank) Run(ctx context.Context, e Episode, pool *parallel.Pool) (Bank, Trial, error) {
	b = slices.Clone(b)
	slices.SortStableFunc(b, func(x, y Candidate) int { return cmp.Compare(x.PastCRPS, y.PastCRPS) })
	trials := make([]Trial, len(b))
	err := pool.Each(ctx, len(b), func(_, i int) error {
		b[i].EnKF = b[i].Clone()
		trials[i] = b[i].run(e)
		if len(b) > 1 { // The tuned ones are recalibrated as a posterior is.
			b[i].LogSpread = metric.Recalibrate(b[i].LogSpread, trials[i].Outcomes)
		}
		return nil
	})
	return b, trials[0], err
}

func (c *Candidate) run(e Episode) Trial {
	stream, targets := e.Key.Stream(), len(e.Task.Targets)
	trial := Trial{Outcomes: make([][]metric.Outcome, targets)}
	var sorter metric.Sorter
	observed := make([]float64, targets)
	newest := make([]float64, targets)
	for step, end := e.Task.StepsOf(e.Number); step < end; step++ {
		for target := range targets {
			observed[target] = e.Task.Observation(0, target, step)
			newest[target] = e.Task.Newest(forecast.Origin{Step: step}, target)
		}
		if c.Members == nil {
			c.Start(observed, e.Members, &stream)
			continue
		}
		if !c.Predict(simulate.OneScale, &stream) { // It has blown up, so the last values stand as its forecast.
			c.Start(newest, e.Members, &stream)
		}
		for target, y := range observed {
			draws := c.Forecast(target, math.Exp(c.LogSpread), &stream)
			if !table.Observed(y) {
				continue
			}
			sorter.Sort(draws)
			outcome := metric.Judge(draws, y)
			c.PastCRPS += outcome.CRPS
			trial.Outcomes[target] = append(trial.Outcomes[target], outcome)
			trial.Forecasts = append(trial.Forecasts, forecast.Summary{
				Origin: step, Lead: 1, Target: target, Mean: outcome.Mean,
				Quantiles: forecast.QuantilesOf(draws, &sorter),
			})
		}
		c.Update(observed, &stream)
	}
	return trial
}
