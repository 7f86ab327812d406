package assimilate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/skill"
	"github.com/prequel/prequel/engine/smc"
)

// Marginal summarises the draws of one value.
type Marginal struct {
	Mean, SD  float64
	Quantiles forecast.Quantiles
}

// MarginalOf passes over draws that are not finite. It overwrites them all.
func MarginalOf(draws []float64) (m Marginal) {
	draws = slices.DeleteFunc(draws, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
	if len(draws) < 2 {
		nan := math.NaN()
		return Marginal{nan, nan, forecast.Quantiles(slices.Repeat([]float64{nan}, forecast.QuantileCount))}
	}
	sorter := sorters.Get().(*metric.Sorter)
	defer sorters.Put(sorter)
	m.Mean, m.SD = stat.PopMeanStdDev(draws, nil)
	m.Quantiles = forecast.QuantilesOf(draws, sorter)
	return m
}

// PriorState has draws from the prior in place of a posterior.
func (j *Job) PriorState() State {
	sampler := smc.Sampler{Prior: j.Prior(), Size: j.Settings.Size}
	return State{Islands: sampler.Start(j.Seed.At(priorStream))}
}

// QuantityDraws returns the draws of each quantity that the forecaster reports, if it is a Reporter.
func (j *Job) QuantityDraws(s State) [][]float64 {
	reporter, ok := j.Forecaster.(forecast.Reporter)
	if !ok {
		return nil
	}
	columns := make([][]float64, len(reporter.Quantities()))
	for _, theta := range slices.Concat(j.Posterior(s)...) {
		for k, v := range reporter.QuantitiesAt(theta) {
			columns[k] = append(columns[k], v)
		}
	}
	return columns
}

// SummariseQuantities returns the marginal of each quantity that the forecaster reports.
func (j *Job) SummariseQuantities(s State) (all []Marginal) {
	for _, draws := range j.QuantityDraws(s) {
		all = append(all, MarginalOf(draws))
	}
	return all
}

// JudgeParameters finds the parameters on which the islands disagree. Their forecasts may agree all the same.
func (j *Job) JudgeParameters(s State) []skill.Finding {
	var names []string
	columns := j.QuantityDraws(s)
	for k, name := range j.Forecaster.Layout().Names() {
		if len(columns[k]) == 0 {
			continue
		}
		if _, share := meanAndDisagreement(columns[k], len(s.Islands)); share > skill.DisagreementLimit {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil
	}
	return []skill.Finding{{Topic: "islands", Tone: "warn", Text: "The sampler's islands disagree about " +
		fault.List(names) + ", so do not rely on the posterior there. Raise thin, and then members."}}
}
