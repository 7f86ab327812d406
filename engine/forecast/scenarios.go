package forecast

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/table"
)

// Scenario is one course that the known covariates may take from an origin. It has a value for each lead of each,
// or nil for one whose values in the table stand.
type Scenario [][]float64

// KnownBetween returns a known covariate's values at the steps [from, to), as they are from an origin.
func (t *Task) KnownBetween(at Origin, k, from, to int) []float64 {
	values := t.Series[at.Series].Known[k].Between(from, to)
	if future := at.Future(k); future != nil && to > at.Step {
		values = slices.Clone(values)
		copy(values[max(at.Step-from, 0):], future[max(from-at.Step, 0):])
	}
	return values
}

// Future returns a known covariate's values in the origin's scenario, or nil.
func (at Origin) Future(k int) []float64 {
	if at.Scenario == nil || k >= len(*at.Scenario) {
		return nil
	}
	return (*at.Scenario)[k]
}

// FirstIssued is the first origin by which a forecast of a known covariate had been issued, or math.MaxInt.
func (t *Task) FirstIssued(k int) int {
	first := math.MaxInt
	for i := range t.Series {
		if s := &t.Series[i]; k < len(s.Vintages) && len(s.Vintages[k]) > 0 {
			first = min(first, s.Vintages[k][0].From)
		}
	}
	return first
}

// HasVintages is true if some known covariate has been forecast.
func (t *Task) HasVintages() bool {
	for k := range t.Known {
		if t.FirstIssued(k) < math.MaxInt {
			return true
		}
	}
	return false
}

// Scenarios are equally likely, and are nil if no covariate had been forecast by an origin, or is drawn there.
func (t *Task) Scenarios(at Origin) []Scenario {
	byKnown := make([][][]float64, len(t.Known))
	var count int
	for k := range byKnown {
		byKnown[k] = t.courses(at, k)
		count = max(count, len(byKnown[k]))
	}
	var all []Scenario
	for i := range count {
		scenario := make(Scenario, len(byKnown))
		for k, courses := range byKnown {
			if courses != nil {
				scenario[k] = courses[i%len(courses)]
			}
		}
		all = append(all, scenario)
	}
	return all
}

// courses returns the possible futures of one known covariate: an ensemble's members, or a single forecast with some of
// its past errors.
func (t *Task) courses(at Origin, k int) (courses [][]float64) {
	s := &t.Series[at.Series]
	if s.IsGroup() {
		return t.meanCourses(at, k)
	}
	if at.Step == t.NewestOrigin(at.Series).Step && t.IsDrawn(at.Series, k) {
		return t.drawnCourses(at, k)
	}
	if k >= len(s.Vintages) {
		return nil
	}
	c := covariate{values: s.Known[k], vintages: s.Vintages[k], horizon: t.Horizon}
	isNewest := at.Step >= s.End
	if !isNewest {
		c = c.asOf(at.Step)
	}
	if len(c.vintages) == 0 {
		return nil
	}
	for member := range c.vintages[len(c.vintages)-1].Members {
		courses = append(courses, c.course(at.Step, member))
	}
	if len(courses) == 1 {
		courses = c.withPastErrors(at.Step, courses[0])
	}
	for step := at.Step; step < at.Step+t.Horizon && isNewest; step++ {
		// A reading that has come early, or a what-if, overrules the forecast.
		v, ok := c.covering(step)
		if given := c.values.At(step); table.Observed(given) && (!ok || given != v.Mean(step)) {
			for _, course := range courses {
				course[step-at.Step] = given
			}
		}
	}
	return courses
}

// meanCourses returns the courses of a group, whose covariates are the means of its members'.
func (t *Task) meanCourses(at Origin, k int) (means [][]float64) {
	var all [][][]float64
	var count int
	for _, member := range t.Series[at.Series].Members {
		if courses := t.courses(Origin{Series: member, Step: at.Step}, k); courses != nil {
			all = append(all, courses)
			count = max(count, len(courses))
		}
	}
	for i := range count {
		mean := make([]float64, t.Horizon)
		for _, courses := range all {
			floats.AddScaled(mean, 1/float64(len(all)), courses[i%len(courses)])
		}
		means = append(means, mean)
	}
	return means
}

// covariate is a known covariate of one series, with the forecasts of it that may be used.
type covariate struct {
	values   table.Values
	vintages []table.Vintage
	horizon  int
}

// asOf leaves the forecasts that had been issued by an origin.
func (c covariate) asOf(origin int) covariate {
	c.vintages = c.vintages[:sort.Search(len(c.vintages), func(i int) bool { return c.vintages[i].From > origin })]
	return c
}

// covering finds the newest forecast of a step, among the last few.
func (c covariate) covering(step int) (v table.Vintage, ok bool) {
	const most = 32
	for _, v := range slices.Backward(c.vintages[max(len(c.vintages)-most, 0):]) {
		if slices.ContainsFunc(v.Members, func(member table.Values) bool { return table.Observed(member.At(step)) }) {
			return v, true
		}
	}
	return v, false
}

// course returns one member's forecast from an origin. Where nothing had been forecast, the value before holds.
func (c covariate) course(origin, member int) []float64 {
	course, last := make([]float64, c.horizon), c.values.At(origin-1)
	for lead := range course {
		if v, ok := c.covering(origin + lead); ok {
			last = v.Members[member%len(v.Members)].At(origin + lead)
			if !table.Observed(last) {
				last = v.Mean(origin + lead)
			}
		}
		course[lead] = last
	}
	return course
}

// withPastErrors makes an ensemble of a single forecast, by adding the errors of the earlier ones that were most like
// it (Hamill and Whitaker's analogues). With too few of those, it is the only member.
func (c covariate) withPastErrors(origin int, course []float64) [][]float64 {
	const candidates, fewest, members = 400, 8, 16
	type analogue struct {
		distance float64
		errors   []float64
	}
	var analogues []analogue
	least := math.Inf(1)
	age := origin - c.vintages[len(c.vintages)-1].From
	for i := len(c.vintages) - 1; i >= 0 && len(analogues) < candidates; i-- {
		earlier, then := c, c.vintages[i].From+age
		earlier.vintages = c.vintages[:i+1]
		if then+c.horizon > origin {
			continue
		}
		forecast, outcome := earlier.course(then, 0), c.values.Between(then, then+c.horizon)
		a := analogue{floats.Distance(forecast, course, 2), floats.SubTo(make([]float64, c.horizon), outcome, forecast)}
		if table.Observed(a.distance) && !floats.HasNaN(a.errors) {
			analogues = append(analogues, a)
			least = min(least, floats.Min(outcome), floats.Min(course))
		}
	}
	if len(analogues) < fewest {
		return [][]float64{course}
	}
	slices.SortStableFunc(analogues, func(a, b analogue) int { return cmp.Compare(a.distance, b.distance) })
	var courses [][]float64
	for _, a := range analogues[:min(members, len(analogues))] {
		floats.Add(a.errors, course)
		for lead := 0; lead < c.horizon && least >= 0; lead++ {
			a.errors[lead] = max(a.errors[lead], 0)
		}
		courses = append(courses, a.errors)
	}
	return courses
}
