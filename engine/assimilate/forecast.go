package assimilate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/features"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/random"
)

// QuantileCount is the number of quantiles in a forecast: those at 0.05, 0.1, ..., 0.95.
const QuantileCount = 19

// QuantileLevel is the probability of quantile i.
func QuantileLevel(i int) float64 { return float64(i+1) / (QuantileCount + 1) }

// Forecast summarises the predictive distribution of one target at one step, in the data's units.
type Forecast struct {
	Series, Origin int
	Lead           int // from 1, or Total
	Target         int
	Mean           float64
	Quantiles      [QuantileCount]float64
	// Disagreement is the share of the variance that lies between the islands' means.
	Disagreement float64
}

// Total is the Lead of a forecast of the sum over the whole horizon.
const Total = 0

// Step is the step that is forecast.
func (f Forecast) Step() int { return f.Origin + f.Lead - 1 }

// Floor is the least that a forecast of a target may be: 0 until it has been seen to be negative.
func (j *Job) Floor(series, target, origin int) float64 {
	if first := j.series[series].negatives[target]; j.Settings.AllowNegative || first >= 0 && first < origin {
		return math.Inf(-1)
	}
	return 0
}

// forecasts summarises the first leads from each origin, as far as the known covariates reach.
func (j *Job) forecasts(ctx context.Context, sample sampler, origins []features.Origin, leads int, key random.Key) ([]Forecast, error) {
	byOrigin := make([][]Forecast, len(origins))
	err := sample(ctx, origins, j.Settings.ForecastDraws, key, func(i int, p paths) {
		at := origins[i]
		byOrigin[i] = j.summarise(at, p, min(leads, j.series[at.Series].knownUntil-at.Step))
	})
	return slices.Concat(byOrigin...), err
}

// summarise adds the total where the leads make up a whole path. It reorders the draws.
func (j *Job) summarise(at features.Origin, p paths, leads int) (all []Forecast) {
	add := func(lead, target int, draws []float64) {
		if at.Step <= j.series[at.Series].firsts[target] {
			return
		}
		f := Forecast{Series: at.Series, Origin: at.Step, Lead: lead, Target: target}
		f.Mean, f.Disagreement = meanAndDisagreement(draws, j.Settings.Islands)
		p.sorter.Sort(draws)
		f.Quantiles = quantilesOf(draws)
		all = append(all, f)
	}
	for target := 0; target < p.targets && leads > 1 && leads == p.leads(); target++ {
		totals := make([]float64, p.draws)
		for lead := range leads {
			floats.Add(totals, p.cell(lead, target))
		}
		add(Total, target, totals)
	}
	for lead := range leads {
		for target := range p.targets {
			add(lead+1, target, p.cell(lead, target))
		}
	}
	return all
}

func quantilesOf(sorted []float64) (quantiles [QuantileCount]float64) {
	for i := range quantiles {
		quantiles[i] = metric.Quantile(sorted, QuantileLevel(i))
	}
	return quantiles
}

// meanAndDisagreement takes draws that are in the order of their islands.
func meanAndDisagreement(draws []float64, islands int) (mean, share float64) {
	if floats.Min(draws) == floats.Max(draws) {
		return draws[0], 0
	}
	mean, variance := stat.PopMeanVariance(draws, nil)
	for part := range slices.Chunk(draws, len(draws)/islands) {
		gap := stat.Mean(part, nil) - mean
		share += gap * gap / variance / float64(islands)
	}
	return mean, share
}

// HoldoutForecasts visits those one step ahead of every held-out step, in order and some at a time.
func (j *Job) HoldoutForecasts(ctx context.Context, s State, visit func([]Forecast) error) error {
	const forecastsAtOnce = 100_000
	key := j.seed.At(holdoutStream)
	for origins := range slices.Chunk(j.origins(j.length-j.Settings.Holdout, j.length, 1), max(8, forecastsAtOnce/len(j.Settings.Targets))) {
		forecasts, err := j.forecasts(ctx, j.sampling(j.predictive(s)), origins, 1, key)
		if err == nil {
			key, err = key.At(-1), visit(forecasts)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mostJudged bounds the origins that are scored at once. A sample of a large panel gives the same averages for far less work.
func (j *Job) mostJudged() int {
	if j.Grid != nil { // Its cells err together, so it takes many days however large it is.
		return max(1, min(400, 2_000_000/len(j.Settings.Targets))/(j.Settings.Horizon*j.Settings.Horizon))
	}
	return max(1, 30_000/(j.Settings.Horizon*len(j.Settings.Targets)))
}

// judge scores every forecast that is both made and observed within the steps [from, to).
// It groups them by series and target.
func (j *Job) judge(ctx context.Context, sample sampler, from, to int, key random.Key) ([][]metric.Outcome, error) {
	type judged struct {
		target int
		metric.Outcome
	}
	origins := j.origins(from, to, 1)
	if keep := j.mostJudged(); len(origins) > keep {
		stream := key.At(-1).Stream()
		origins = slices.DeleteFunc(origins, func(features.Origin) bool { return stream.Float64()*float64(len(origins)) > float64(keep) })
	}
	byOrigin := make([][]judged, len(origins))
	err := sample(ctx, origins, j.Settings.ForecastDraws/4, key, func(i int, p paths) {
		at := origins[i]
		for lead := range min(j.Settings.Horizon, to-at.Step) {
			for target := range p.targets {
				if y := j.Observation(at.Series, target, at.Step+lead); features.Observed(y) && at.Step > j.series[at.Series].firsts[target] {
					draws := p.cell(lead, target)
					p.sorter.Sort(draws)
					outcome := metric.Judge(draws, y)
					outcome.Origin = at.Step
					byOrigin[i] = append(byOrigin[i], judged{target, outcome})
				}
			}
		}
	})
	targets := len(j.Settings.Targets)
	groups := make([][]metric.Outcome, len(j.series)*targets)
	for i, all := range byOrigin {
		for _, one := range all {
			group := origins[i].Series*targets + one.target
			groups[group] = append(groups[group], one.Outcome)
		}
	}
	return groups, err
}
