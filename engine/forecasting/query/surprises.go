package query

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// Surprise sets one reading against the forecast from the step before it.
type Surprise struct {
	Series     string  `json:"series"`
	Target     string  `json:"target"`
	Time       string  `json:"time"`
	X          float64 `json:"x" doc:"The time as a chart has it."`
	Observed   float64 `json:"observed"`
	Mean       float64 `json:"mean"`
	TailChance float64 `json:"tail_chance" doc:"That of a reading at least as far out, on its side."`
}

// IsNotable is true of a reading that is rare enough to be listed and marked.
func (s Surprise) IsNotable() bool { return s.TailChance < 0.005 }

// Surprises returns the notable readings among the last 365 steps, or among fewer if those would take long.
func (r Results) Surprises(ctx context.Context, s report.Selection) ([]Surprise, error) {
	const mostSteps = 365
	all, err := r.Readings(ctx, s, From(r.Job.Length-mostSteps))
	return slices.DeleteFunc(all, func(s Surprise) bool { return !s.IsNotable() }), err
}

// Readings judges the chosen readings, as many of the latest as is quick, and always each series' newest. They are in
// the order of series and time. The covariates are taken as they turned out.
func (r Results) Readings(ctx context.Context, s report.Selection, isChosen Choice) ([]Surprise, error) {
	const draws = 1024
	p, past := r.Job.Plan, replay{r, r.Job.Forecaster, draws}
	chosen, targets := r.Job.chosenSeries(s), r.Job.chosenTargets(s)
	mostSteps := max(past.affordableSteps(len(chosen)), 1)
	isWanted := func(at forecast.Origin, target int) bool {
		return at.Step == p.Series[at.Series].End-1 || isChosen(at.Series, target, at.Step)
	}
	var origins []forecast.Origin
	for _, series := range chosen {
		own, enough := &p.Series[series], len(origins)+mostSteps
		for step := own.End - 1; step > own.First && len(origins) < enough; step-- {
			at := forecast.Origin{Series: series, Step: step}
			if slices.ContainsFunc(targets, func(target int) bool { return isWanted(at, target) }) {
				origins = append(origins, at)
			}
		}
	}
	slices.SortStableFunc(origins, func(a, b forecast.Origin) int { return cmp.Or(a.Series-b.Series, a.Step-b.Step) })
	byOrigin := make([][]Surprise, len(origins))
	err := past.each(ctx, origins, func(i int, paths forecast.Paths) {
		at := origins[i]
		for _, target := range targets {
			y := p.Observation(at.Series, target, at.Step)
			if isWanted(at, target) && table.Observed(y) && p.HasBegun(at, target) && !paths.IsClosed(0, target) {
				byOrigin[i] = append(byOrigin[i], surpriseOf(p, at, target, paths.Cell(0, target)))
			}
		}
	})
	return append([]Surprise{}, slices.Concat(byOrigin...)...), err
}

func surpriseOf(p assimilate.Plan, at forecast.Origin, target int, draws []float64) Surprise {
	y := p.Observation(at.Series, target, at.Step)
	below, above := metric.TailChances(draws, y)
	if p.Series[at.Series].IsCensored(at.Step) {
		below = 1
	}
	return Surprise{
		Series: p.Series[at.Series].Name, Target: p.Targets[target],
		Time: p.Timeline.Label(at.Step), X: p.Timeline.Position(at.Step),
		Observed: y, Mean: stat.Mean(draws, nil), TailChance: min(below, above),
	}
}
