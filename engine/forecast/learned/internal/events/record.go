// Package events learns what holidays, the levels of known categories and levers do to a target, from all series at
// once.
//
// It goes through the steps in order. It sets each value against a simple baseline, and pools those ratios over the
// series into each event's effect. It then takes that effect out of the value, and fills in what a censored one
// hides. What is left is the plain series, which the network forecasts, and a Lift puts the events back in.
// Nothing that it says of an origin rests on a later value.
package events

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/holiday"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// Concern reports whether a task with some levers has anything for this package to do.
func Concern(task *forecast.Task, levers []Lever) bool {
	return levers != nil || task.Holidays != "" || task.Censored != "" || task.Categories != nil
}

// Record is what has been learned of one target, as of every step. It is safe for concurrent use.
type Record struct {
	task   *forecast.Task
	target int
	// Plain has each series' values as they would have been with no event and no censoring. A value is a gap where
	// that is too unsure.
	Plain []table.Values

	byPlace map[holiday.Place][]*event // by step, and nil at an ordinary one
	byCode  [][]*event                 // by category and level, and nil for the ordinary one
	items   []item                     // by series
	levers  []leverRecord
	isPanel bool
}

// item is what is learned of one series that is no group.
type item struct {
	own offsets
	// kind is shared by the series that agree in all the static columns. It is nil in a task with none.
	kind *offsets
	// unit is what an effect of 1 adds to a series that has been negative. It is fixed at the step unitSince.
	unit      float64
	unitSince int
}

// New goes through a task.
func New(task *forecast.Task, target int, levers []Lever) *Record {
	r := &Record{task: task, target: target, items: make([]item, len(task.Series))}
	r.listEvents()
	r.listKinds()
	p := newPass(r)
	for step := range task.Length {
		p.take(step)
	}
	for series := range task.Series {
		if s := &task.Series[series]; s.IsGroup() {
			r.Plain[series] = r.sumOf(s)
		}
	}
	r.measureLevers(levers)
	return r
}

func (r *Record) listEvents() {
	t := r.task
	for _, c := range t.Categories {
		kin := &family{priorSD: 0.3}
		events := make([]*event, len(c.Levels))
		for code, level := range c.Levels {
			if !c.IsOrdinary(level) {
				events[code] = &event{family: kin, noise: keyOf(c.Name, level)}
			}
		}
		r.byCode = append(r.byCode, events)
	}
	r.byPlace = map[holiday.Place][]*event{}
	days := holidayEvents{events: map[holidaySlot]*event{}, families: map[holidaySlot]*family{}}
	for _, s := range t.Series {
		if s.Holidays != "" && r.byPlace[s.Holidays] == nil {
			r.byPlace[s.Holidays] = days.of(t, s.Holidays)
		}
	}
}

func (r *Record) listKinds() {
	kinds := map[string]*offsets{}
	for series, s := range r.task.Series {
		if s.Static == nil {
			continue
		}
		key := fmt.Sprintf("%q", s.Static)
		if kinds[key] == nil {
			kinds[key] = new(offsets)
		}
		r.items[series].kind = kinds[key]
	}
}

// holidaySlot tells the events of holidays apart. Each hour of the day has its own.
type holidaySlot struct {
	holiday.Mark
	hour int
}

// holidayEvents are shared by all places that have a holiday of the same name.
type holidayEvents struct {
	events   map[holidaySlot]*event
	families map[holidaySlot]*family
}

func (h holidayEvents) of(t *forecast.Task, place holiday.Place) []*event {
	marks := place.Marks(t.Timeline, 0, t.Length+t.Horizon)
	byStep := make([]*event, len(marks))
	for step, mark := range marks {
		if mark.Holiday == "" {
			continue
		}
		slot := holidaySlot{Mark: mark}
		if stride := t.Timeline.Stride(); stride > 0 && stride < table.Day {
			slot.hour = t.Timeline.Clock(step).Hour()
		}
		if h.events[slot] == nil {
			h.events[slot] = &event{family: h.familyOf(slot), holiday: mark.Holiday, noise: keyOf(mark)}
		}
		byStep[step] = h.events[slot]
	}
	return byStep
}

// familyOf returns the family of the holidays themselves, of bridge days, or of the days at one distance from them.
func (h holidayEvents) familyOf(slot holidaySlot) *family {
	slot.Holiday = ""
	priorSD := 0.02
	if slot.IsBridge {
		slot.Offset = 0
	}
	if slot.Offset == 0 {
		priorSD = 0.2
	}
	if h.families[slot] == nil {
		isDayOff := slot.Offset == 0 && !slot.IsOccasion
		h.families[slot] = &family{priorSD: priorSD, isDayOff: isDayOff, isBridge: slot.IsBridge}
	}
	return h.families[slot]
}

// keyOf names an event's noise, whatever the order in which a file has the events.
func keyOf(parts ...any) random.Key {
	hash := fnv.New64a()
	_, _ = fmt.Fprintln(hash, parts...) // A hash takes any bytes.
	return random.Key(hash.Sum64())
}

// appendEvents appends the events of an item at a step.
func (r *Record) appendEvents(events []*event, series, step int) []*event {
	s := &r.task.Series[series]
	if byStep := r.byPlace[s.Holidays]; step < len(byStep) && byStep[step] != nil {
		events = append(events, byStep[step])
	}
	for k, codes := range s.Codes {
		if code := codes.At(step); code != table.NoLevel && r.byCode[k][code] != nil {
			events = append(events, r.byCode[k][code])
		}
	}
	return events
}

// isSigned says that events add to an item at an origin, and do not multiply it.
func (r *Record) isSigned(at forecast.Origin) bool { return math.IsInf(r.task.Floor(at, r.target), -1) }

// sourceAt gives the choices that are made once for a value, whatever the job's seed.
func sourceAt(series, step int) *rand.Rand {
	return rand.New(new(random.Key(series).At(step).Stream()))
}

// PlainKnown returns a known covariate's values from a step on, as the plain series goes with them. A flag such as
// "working day" says on most days off what their effect already does. It then takes its value of a week before.
func (r *Record) PlainKnown(series, from int, values []float64) []float64 {
	byStep, week := r.byPlace[r.task.Series[series].Holidays], r.task.Week()
	isAmount := func(v float64) bool { return v != 0 && v != 1 && table.Observed(v) }
	if byStep == nil || slices.ContainsFunc(values, isAmount) {
		return values
	}
	var daysOff []int
	var unusual int
	for i := week; i < len(values) && from+i < len(byStep); i++ {
		if e := byStep[from+i]; e != nil && e.family.isDayOff && !e.family.isBridge {
			daysOff = append(daysOff, i)
			if values[i] != values[i-week] {
				unusual++
			}
		}
	}
	if 2*unusual <= len(daysOff) {
		return values
	}
	values = slices.Clone(values)
	for _, i := range daysOff {
		values[i] = values[i-week]
	}
	return values
}
