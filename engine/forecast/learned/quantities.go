package learned

import (
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/events"
	"github.com/prequel/prequel/engine/quantity"
	"github.com/prequel/prequel/engine/table"
)

// firstStage turns a task into one that is easy to forecast, which is all that the rest of the forecaster sees. It is
// undone last.
type firstStage struct {
	given *forecast.Task
	// ofItems and ofGroups are by target.
	ofItems, ofGroups []quantity.Quantity
	levers            []events.Lever
}

func newFirstStage(task *forecast.Task) (*firstStage, error) {
	s := &firstStage{given: task, levers: events.FindLevers(task)}
	for target, name := range task.Targets {
		column := quantity.Column{
			Name: name, Unit: task.Units[target], Timeline: task.Timeline, Steps: task.Steps + task.Horizon,
		}
		for i := range task.Series {
			if !task.Series[i].IsGroup() {
				column.Series = append(column.Series, task.Series[i].Targets[target])
			}
		}
		q, err := task.QuantityOf(column, task.AllowNegative)
		if err != nil {
			return nil, err
		}
		if task.Groupings != nil {
			q = q.Addable()
		}
		s.ofItems = append(s.ofItems, q)
		s.ofGroups = append(s.ofGroups, q.Summed())
	}
	return s, nil
}

func (s *firstStage) quantityOf(series, target int) *quantity.Quantity {
	if s.given.Series[series].IsGroup() {
		return &s.ofGroups[target]
	}
	return &s.ofItems[target]
}

// easy returns the task with each quantity's easy values.
func (s *firstStage) easy() *forecast.Task {
	isChanged := func(q quantity.Quantity) bool { return !q.IsPlain() || q.EasyIsSigned() }
	if !slices.ContainsFunc(s.ofItems, isChanged) {
		return s.given
	}
	return s.given.WithTargets(func(series, target int) (table.Values, bool) {
		q := s.quantityOf(series, target)
		return q.Easy(s.given.Series[series].Targets[target]), q.EasyIsSigned()
	})
}

// withoutLevers blanks them, for the network and the experts. They keep their places, so that a fit suits any version
// of the data.
func (s *firstStage) withoutLevers(task *forecast.Task) *forecast.Task {
	if s.levers == nil {
		return task
	}
	blanked := *task
	blanked.Series = slices.Clone(task.Series)
	for i := range blanked.Series {
		known := slices.Clone(blanked.Series[i].Known)
		for _, l := range s.levers {
			known[l.Known] = table.Values{}
		}
		blanked.Series[i].Known = known
	}
	return &blanked
}

// undo turns the paths of an easy target into those of the given one.
func (s *firstStage) undo(paths forecast.Paths, at forecast.Origin, target int) {
	leads := make([][]float64, paths.Leads)
	for lead := range leads {
		if !paths.IsClosed(lead, target) {
			leads[lead] = paths.Cell(lead, target)
		}
	}
	s.quantityOf(at.Series, target).Undo(leads, s.given.Series[at.Series].Targets[target], at.Step)
}

// Constants implements forecast.Foresighted. A job learns anew when new rows change what its columns are taken for.
func (f *forecaster) Constants() (all []float64) {
	for i := range f.stage.ofItems {
		all = append(all, f.stage.ofItems[i].Constants()...)
	}
	for _, l := range f.stage.levers {
		all = append(all, float64(l.Known), l.Unit)
	}
	return all
}

// Quantity implements forecast.Interpreter.
func (f *forecaster) Quantity(target int) *quantity.Quantity { return &f.stage.ofItems[target] }

// Levers implements forecast.Interpreter.
func (f *forecaster) Levers(at forecast.Origin, target int) []forecast.Lever {
	if f.stage.levers == nil || at.Step <= f.task.Series[at.Series].FirstOf(target) {
		return nil
	}
	levers := f.pasts.events[target]().Levers(at)
	for i := 0; i < len(levers) && f.Quantity(target).IsByLogOdds(); i++ {
		levers[i].In = "log odds"
	}
	return levers
}
