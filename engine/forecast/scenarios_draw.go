package forecast

import (
	"context"
	"slices"
)

// WithScenarios makes a forecaster's paths run through a task's Scenarios, and draws a launch from the items that are
// like it. The result is only for drawing, and meets none of the optional interfaces.
func WithScenarios(task *Task, f Forecaster) Forecaster {
	hasLaunch := slices.ContainsFunc(task.Series, func(s Series) bool { return s.IsLaunch })
	if !task.HasVintages() && !task.drawsAny() && !hasLaunch {
		return f
	}
	return scenarioDrawer{f, task}
}

type scenarioDrawer struct {
	Forecaster
	task *Task
}

// Cost takes a scenario to cost as much as an origin, at those origins that have some.
func (d scenarioDrawer) Cost() Cost {
	cost, t := d.Forecaster.Cost(), d.task
	alone, first := cost.Origin, t.Length
	for k := range t.Known {
		first = min(first, t.FirstIssued(k))
	}
	share := 1 - float64(first)/float64(t.Length)
	count := max(len(t.Scenarios(t.NewestOrigin(0))), 1)
	cost.Origin = func(members, draws int) float64 {
		return (1-share)*alone(members, draws) + share*float64(count)*alone(draws/count, draws/count)
	}
	return cost
}

// Draw deals the draws out to an origin's alternatives in turn, so that each member of the mixture meets many.
func (d scenarioDrawer) Draw(ctx context.Context, slot int, request Request, visit func(int, Paths)) error {
	draws := request.DrawsEach * len(request.Members)
	paths := NewPaths(d.task.Horizon, len(d.task.Targets), draws)
	for i := request.From; i < request.To; i++ {
		at := request.Origins[i]
		alternatives := d.alternatives(at)
		alternatives = alternatives[:min(len(alternatives), draws)]
		if alternatives == nil {
			one := request
			one.From = i
			one.To = i + 1
			if err := d.Forecaster.Draw(ctx, slot, one, visit); err != nil {
				return err
			}
			continue
		}
		deal := dealing{hands: len(alternatives), run: 1}
		for hand, alternative := range alternatives {
			err := d.Forecaster.Draw(ctx, slot, deal.request(request, i, alternative, hand), func(_ int, drawn Paths) {
				deal.place(&paths, drawn, hand)
			})
			if err != nil {
				return err
			}
		}
		if d.task.isLaunchedAt(at) {
			d.task.adaptToLaunch(paths, at, len(alternatives), request.Key.At(i).At(-1), d.Forecaster)
		}
		visit(i, paths)
	}
	return nil
}

// alternatives are the origins that stand in for one, if any do.
func (d scenarioDrawer) alternatives(at Origin) (all []Origin) {
	if d.task.isLaunchedAt(at) {
		return d.task.modelsOf(at)
	}
	for _, scenario := range d.task.Scenarios(at) {
		at.Scenario = &scenario
		all = append(all, at)
	}
	return all
}
