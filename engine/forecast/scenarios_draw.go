package forecast

import "context"

// WithScenarios makes a forecaster's paths run through a task's Scenarios. The result is only for drawing, and
// meets none of the optional interfaces.
func WithScenarios(task *Task, f Forecaster) Forecaster {
	if !task.HasVintages() && !task.drawsAny() {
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

// Draw deals the draws out to the scenarios in turn, so that each member of the mixture meets many.
func (d scenarioDrawer) Draw(ctx context.Context, slot int, request Request, visit func(int, Paths)) error {
	draws := request.DrawsEach * len(request.Members)
	paths := NewPaths(d.task.Horizon, len(d.task.Targets), draws)
	for i := request.From; i < request.To; i++ {
		scenarios := d.task.Scenarios(request.Origins[i])
		scenarios = scenarios[:min(len(scenarios), draws)]
		if scenarios == nil {
			one := request
			one.From = i
			one.To = i + 1
			if err := d.Forecaster.Draw(ctx, slot, one, visit); err != nil {
				return err
			}
			continue
		}
		for place := range scenarios {
			part := request.partFor(i, scenarios, place)
			err := d.Forecaster.Draw(ctx, slot, part, func(_ int, drawn Paths) {
				paths.deal(drawn, place, len(scenarios))
			})
			if err != nil {
				return err
			}
		}
		visit(i, paths)
	}
	return nil
}

// partFor asks for the draws from the origin at i that fall to the scenario at a place.
func (r Request) partFor(i int, scenarios []Scenario, place int) Request {
	draws, at := r.DrawsEach*len(r.Members), r.Origins[i]
	at.Scenario = &scenarios[place]
	part := r
	part.Origins = []Origin{at}
	part.From = 0
	part.To = 1
	part.Key = r.Key.At(i).At(place)
	part.DrawsEach = 1
	part.FirstDraw = place * draws / len(scenarios)
	part.Members = nil
	for draw := place; draw < draws; draw += len(scenarios) {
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
