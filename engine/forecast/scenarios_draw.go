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
		for place := range alternatives {
			part := request.partFor(i, alternatives, place)
			err := d.Forecaster.Draw(ctx, slot, part, func(_ int, drawn Paths) {
				paths.deal(drawn, place, len(alternatives))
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

// partFor asks for the draws from the origin at i that fall to the alternative at a place.
func (r Request) partFor(i int, alternatives []Origin, place int) Request {
	draws := r.DrawsEach * len(r.Members)
	part := r
	part.Origins = alternatives[place : place+1]
	part.From = 0
	part.To = 1
	part.Key = r.Key.At(i).At(place)
	part.DrawsEach = 1
	part.FirstDraw = place * draws / len(alternatives)
	part.Members = nil
	for draw := place; draw < draws; draw += len(alternatives) {
		part.Members = append(part.Members, r.Members[draw/r.DrawsEach])
	}
	return part
}

// deal puts some draws at every nth place, from a first.
func (p *Paths) deal(drawn Paths, first, n int) {
	p.Closed = append(p.Closed[:0], drawn.Closed...)
	for lead := range p.Leads {
		for target := range p.Targets {
			cell := p.Cell(lead, target)
			for k, v := range drawn.Cell(lead, target) {
				cell[first+k*n] = v
			}
		}
	}
}
