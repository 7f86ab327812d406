package events

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// groupLifts weighs the lifts of the active members by their usual values.
func (r *Record) groupLifts(at forecast.Origin, withoutHolidays []string) []Lift {
	lifts := make([]Lift, r.task.Horizon)
	sizes := make([]float64, len(lifts))
	for _, member := range r.task.Series[at.Series].Members {
		from := forecast.Origin{Series: member, Step: at.Step}
		if !r.task.IsActive(from) {
			continue
		}
		for lead, l := range r.Lifts(from, withoutHolidays) {
			size := r.usual(from, at.Step+lead)
			if !table.Observed(size) {
				continue
			}
			sizes[lead] += size
			if l.isSigned {
				size = l.unit
			}
			lifts[lead].addMember(l, size)
		}
	}
	for lead := range lifts {
		lifts[lead].finishGroup(at.Step+lead, sizes[lead], r.isSigned(at))
	}
	return lifts
}

// addMember sums in the data's units. It keeps sds in place of variances, but for what is the members' own.
func (l *Lift) addMember(member Lift, size float64) {
	if member.IsNone() {
		return
	}
	if l.parts == nil {
		l.parts = []part{{event: member.parts[0].event}}
	}
	sum := &l.parts[0]
	sum.effect += size * (member.without(part{}).mean - 1)
	for _, p := range member.parts {
		sum.lasting += size * math.Sqrt(p.lasting)
		sum.passing += size * math.Sqrt(p.passing)
		sum.own += size * size * p.own
	}
}

func (l *Lift) finishGroup(step int, size float64, isSigned bool) {
	l.step = step
	l.isSigned = isSigned
	if isSigned {
		size = 1
		l.unit = 1
	}
	if l.parts == nil || size <= 0 {
		l.parts = nil
		return
	}
	p := &l.parts[0]
	p.effect /= size
	p.lasting *= p.lasting / (size * size)
	p.passing *= p.passing / (size * size)
	p.own /= size * size
}

// sumOf keeps a group's first value, since a series that has begun must have a past.
func (r *Record) sumOf(group *forecast.Series) table.Values {
	sum := r.task.Sum(group, func(member int) (values, unfilled table.Values) {
		values, unfilled = r.Plain[member], r.task.Series[member].Censored
		unfilled.Data = slices.Clone(unfilled.Data)
		for i := range unfilled.Data {
			if table.Observed(values.At(unfilled.Start + i)) {
				unfilled.Data[i] = 0
			}
		}
		return values, unfilled
	})
	if first := group.FirstOf(r.target); first < sum.End() && !table.Observed(sum.At(first)) {
		sum.Data[first] = group.Targets[r.target].At(first)
	}
	return sum
}
