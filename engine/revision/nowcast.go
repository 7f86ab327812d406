package revision

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/table"
)

// nowcaster works through the open steps from the oldest, so that each can learn from the estimates of those before.
type nowcaster struct {
	*History
	time      float64
	age       int // the oldest that is open
	estimates [][]Estimate
}

// cohort is the series that last reported in one round. Their values are as old as they were then.
type cohort struct {
	*round
	members []int
	// earlier are the issues that came as far into the rounds before, the newest first.
	earlier []earlierIssue
}

type earlierIssue struct {
	*round
	time float64
}

// Nowcast has, for each series, the estimates of its open steps in order. It uses only the reports up to a time.
func (h *History) Nowcast(time float64) [][]Estimate {
	n := nowcaster{History: h, time: time, age: h.openAge(h.roundAt(time))}
	n.estimates = make([][]Estimate, len(h.series))
	cohorts := n.cohorts()
	if cohorts == nil {
		return n.estimates
	}
	for step := max(cohorts[0].step-n.age, 0); step <= cohorts[len(cohorts)-1].step; step++ {
		for _, c := range cohorts {
			if age := c.step - step; age >= 0 && age <= n.age {
				n.estimate(c, step)
			}
		}
	}
	return n.estimates
}

// cohorts come in the order of their rounds, and leave out the series that have long been silent.
func (n *nowcaster) cohorts() (all []cohort) {
	const longestSilence = 28 // rounds
	members := map[int][]int{}
	for series := range n.series {
		place := n.roundAt(n.series[series].clock.latest(n.time))
		members[place] = append(members[place], series)
	}
	newest := n.roundAt(n.time)
	for place := max(newest-longestSilence, 0); place <= newest; place++ {
		if members[place] != nil {
			all = append(all, cohort{&n.rounds[place], members[place], n.earlierIssues(place)})
		}
	}
	return all
}

// earlierIssues looks further back where the series are few.
func (n *nowcaster) earlierIssues(place int) (earlier []earlierIssue) {
	const enoughCases, fewest, most = 2000, 14, 56
	wanted := min(max(enoughCases/len(n.series), fewest), most)
	now := &n.rounds[place]
	// Only within a step's length do reports of older steps show how far the round has got. A later one may be a stray.
	until := min(now.end, n.time)
	wait := max(n.clock.latest(until), n.IssueBefore(min(now.start+1, math.Nextafter(until, math.Inf(1))))) - now.start
	for i := place - 1; i >= max(place-wanted, 0); i-- {
		then := &n.rounds[i]
		earlier = append(earlier, earlierIssue{then, min(n.nearestIssue(then.start+wait), then.end)})
	}
	return earlier
}

// nearestIssue allows for steps that differ in length, as months do.
func (n *nowcaster) nearestIssue(time float64) float64 {
	next, _ := slices.BinarySearch(n.issues, time)
	before := n.IssueBefore(time)
	if next < len(n.issues) && n.issues[next] <= n.time && n.issues[next]-time < time-before {
		return n.issues[next]
	}
	return before
}

// estimateOf is nil for a step that is not open.
func (n *nowcaster) estimateOf(series, step int) *Estimate {
	own := n.estimates[series]
	if i, found := slices.BinarySearchFunc(own, step, func(e Estimate, step int) int { return e.Step - step }); found {
		return &own[i]
	}
	return nil
}

// settled is a step's estimate if it has one, and otherwise its value once it was no longer open.
func (n *nowcaster) settled(series, step int) float64 {
	if e := n.estimateOf(series, step); e != nil {
		return e.mean
	}
	s := &n.series[series]
	if v := s.valueAt(step, min(n.endOf(step+n.age), n.time)); table.Observed(v) {
		return v
	}
	return s.valueAt(step, n.time)
}

// openValueOf describes a value as it has been reported, beside the settled ones before it.
func (n *nowcaster) openValueOf(series int, r table.Report) openValue {
	const steps = 3
	v := openValue{reported: r.Value, level: math.Abs(r.Value)}
	v.isFirst = r.Time == n.series[series].reportsOf(r.Step)[0].Time
	var sum, count float64
	for back := 1; back <= steps; back++ {
		if before := n.settled(series, r.Step-back); table.Observed(before) {
			sum += math.Abs(before)
			count++
		}
	}
	if count > 0 {
		v.level = sum / count
	}
	return v
}

// casesLike are the values that were as old at an earlier issue as a step's are in a cohort. Their series had reported
// in that round too.
func (n *nowcaster) casesLike(c cohort, step int) (cases []revised) {
	for series := range n.series {
		s := &n.series[series]
		for _, then := range c.earlier {
			back := c.step - then.step
			r, exists := s.latest(step-back, then.time)
			if !exists || s.clock.latest(then.time) < then.start {
				continue
			}
			like := revised{openValue: n.openValueOf(series, r), series: series, isSameDay: back%n.week == 0}
			like.change = n.settled(series, r.Step) - r.Value
			if e := n.estimateOf(series, r.Step); e != nil {
				like.toCome = e.errors[back%len(e.errors)]
			}
			if table.Observed(like.change) {
				cases = append(cases, like)
			}
		}
	}
	return cases
}

func (n *nowcaster) estimate(c cohort, step int) {
	cases := n.casesLike(c, step)
	fits := map[bool]*fitted{} // by isFirst
	for _, series := range c.members {
		s := &n.series[series]
		r, exists := s.latest(step, n.time)
		if !exists || isFinal(r) || !table.Observed(r.Value) {
			continue
		}
		v := n.openValueOf(series, r)
		f, isFitted := fits[v.isFirst]
		if !isFitted {
			f = fit(cases, v.isFirst)
			fits[v.isFirst] = f
		}
		if f == nil {
			continue
		}
		change, errors := f.predict(series, v)
		e := Estimate{Step: step, Reported: r.Value, errors: errors, isWhole: !isBy(s.firstFraction, n.time)}
		switch {
		case f.isSigned || isBy(s.firstNegative, n.time):
			e.least = math.Inf(-1)
		case f.onlyRises:
			e.least = r.Value
		}
		e.mean = max(r.Value+change, e.least)
		n.estimates[series] = append(n.estimates[series], e)
	}
}

// isBy reports whether something has happened by a time. What never happens does so at +Inf.
func isBy(when, time float64) bool { return when <= time && !math.IsInf(when, 1) }
