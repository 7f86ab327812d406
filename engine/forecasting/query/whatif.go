package query

import (
	"maps"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// Future is what the dataset holds of the time steps that a forecast covers.
type Future struct {
	Times  []string                  `json:"times"`
	Known  map[string][]metric.Value `json:"known" doc:"Each known covariate of numbers at those times; null where it is lacking. A group has none of its own."`
	Texts  map[string][]string       `json:"texts" doc:"Each of text; empty where it is blank."`
	Levels map[string][]string       `json:"levels" doc:"The values that each of those has had."`
}

// Future describes the steps after a series' newest observation.
func (j *Job) Future(s report.Selection) Future {
	future := Future{Known: map[string][]metric.Value{}, Texts: map[string][]string{}, Levels: map[string][]string{}}
	series, origin := &j.Series[s.Series], j.NewestOrigin(s.Series).Step
	for step := origin; step < origin+j.Horizon; step++ {
		future.Times = append(future.Times, j.Timeline.Label(step))
	}
	for _, name := range j.Settings.Known {
		if series.IsGroup() {
			break
		}
		if j.data.IsText(name) {
			future.Levels[name] = j.data.Levels(name)
		}
		for step := origin; step < origin+j.Horizon; step++ {
			if k := slices.Index(j.Known, name); k >= 0 {
				future.Known[name] = append(future.Known[name], metric.Value(series.Known[k].At(step)))
			} else {
				future.Texts[name] = append(future.Texts[name], j.data.Text(series.Source, name, step))
			}
		}
	}
	return future
}

// itemsOf lists a series if it is an item, or a group's members, or with an empty name all items.
func (j *Job) itemsOf(name string) (items []int) {
	for i := range j.Series {
		switch s := &j.Series[i]; {
		case s.Name == name && s.IsGroup():
			return s.Members
		case (s.Name == name || name == "") && !s.IsGroup():
			items = append(items, i)
		}
	}
	return items
}

// WithFuture returns the job as it would be if the known covariates took the given values, one for each lead, in the
// itemsOf a name. A value is a float64 or, for a column of text, a string.
func (j *Job) WithFuture(series string, future map[string][]any) (*Job, error) {
	if len(future) == 0 {
		return j, nil
	}
	origins := map[int]int{} // by the items' places in the table
	for _, item := range j.itemsOf(series) {
		switch s := &j.Series[item]; {
		case !s.IsLaunch:
			origins[s.Source] = j.NewestOrigin(item).Step
		case s.Name == series:
			return nil, fault.Invalidf("future: %s has no value yet, and is forecast from the items that are "+
				"like it, so its own covariates make no difference", fault.Quote(series))
		}
	}
	data := j.data
	for _, name := range slices.Sorted(maps.Keys(future)) {
		if !slices.Contains(j.Settings.Known, name) {
			return nil, fault.Invalidf("future: %s is not among the job's known covariates, which are: %s",
				fault.Quote(name), fault.List(j.Settings.Known))
		}
		texts, numbers := valuesOf[string](future[name]), valuesOf[float64](future[name])
		switch isText := data.IsText(name); {
		case isText && len(future[name]) == j.Horizon && texts != nil:
			data = data.WithTexts(name, origins, func(int) []string { return texts })
		case isText:
			return nil, fault.Invalidf(`future: %s needs %d texts, one for each time step ahead; "" is a blank`,
				fault.Quote(name), j.Horizon)
		case len(numbers) == j.Horizon && !slices.ContainsFunc(numbers, math.IsNaN):
			column, _ := data.Column(name) // A known covariate is a column.
			data = withNumbers(data, column, origins, func(int) []float64 { return numbers })
		default:
			return nil, fault.Invalidf("future: %s needs %d numbers, one for each time step ahead",
				fault.Quote(name), j.Horizon)
		}
	}
	return j.withTable(data)
}

// valuesOf is nil unless all have the type.
func valuesOf[T any](values []any) (typed []T) {
	for _, value := range values {
		v, hasType := value.(T)
		if !hasType {
			return nil
		}
		typed = append(typed, v)
	}
	return typed
}

func withNumbers(data *table.Table, column int, startBySeries map[int]int, of func(series int) []float64) *table.Table {
	var changes []table.Change
	for series, start := range startBySeries {
		values := table.Values{Start: start, Data: of(series)}
		changes = append(changes, table.Change{Series: series, Column: column, Values: values})
	}
	return data.With(changes...)
}
