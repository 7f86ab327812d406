package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/report"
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
	IsStuck    bool    `json:"stuck" doc:"The reading repeats the one before, for longer than the series usually does."`
}

// IsNotable is true of a reading that is rare enough to be listed and marked.
func (s Surprise) IsNotable() bool { return s.TailChance < assimilate.NotableChance }

// Surprises returns the notable readings among the last 365 steps, or among fewer if those would take long.
func (r Results) Surprises(ctx context.Context, s report.Selection) ([]Surprise, error) {
	const mostSteps = 365
	all, err := r.Readings(ctx, s, From(r.Job.Length-mostSteps))
	return slices.DeleteFunc(all, func(s Surprise) bool { return !s.IsNotable() }), err
}

// AllSurprises returns the notable readings that a job with surprises=all has kept, in the order of series and time.
func (r Results) AllSurprises(s report.Selection) (all []Surprise, err error) {
	var kept []assimilate.Reading
	err = assimilate.SurprisesPart.Each(r.Archive, 1, r.Archive.Episode(), func(readings []assimilate.Reading) error {
		kept = append(kept, readings...)
		return nil
	})
	slices.SortStableFunc(kept, func(a, b assimilate.Reading) int { return a.Series - b.Series })
	for _, reading := range kept {
		isChosen := (!s.OneSeries || reading.Series == s.Series) && (!s.OneTarget || reading.Target == s.Target)
		if isChosen && reading.Series < len(r.Job.Series) {
			all = append(all, surpriseOf(r.Job.Plan, reading))
		}
	}
	return all, err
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
			if reading, ok := p.JudgeReading(at, target, paths); ok && isWanted(at, target) {
				byOrigin[i] = append(byOrigin[i], surpriseOf(p, reading))
			}
		}
	})
	return append([]Surprise{}, slices.Concat(byOrigin...)...), err
}

func surpriseOf(p assimilate.Plan, r assimilate.Reading) Surprise {
	return Surprise{
		Series: p.Series[r.Series].Name, Target: p.Targets[r.Target],
		Time: p.Timeline.Label(r.Step), X: p.Timeline.Position(r.Step),
		Observed: p.Observation(r.Series, r.Target, r.Step), Mean: r.Mean, TailChance: r.TailChance, IsStuck: r.IsStuck,
	}
}
