package revision

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// Estimate is what a value that may still be revised will become.
type Estimate struct {
	Step int
	// Reported is the value so far.
	Reported float64

	mean, least float64
	isWhole     bool
	// errors are those of earlier values of the same age, at this one's size.
	errors []float64
}

// Expected is the best guess, and is a value that the series could have.
func (e *Estimate) Expected() float64 { return e.Confine(e.mean) }

// Confine returns the nearest value that the series could have.
func (e *Estimate) Confine(v float64) float64 {
	if e.isWhole {
		v = math.Round(v)
	}
	return max(v, e.least)
}

// Draws go through the past errors in order, so those of several series move together as they have done. They are
// wider than the past errors by as much as those are few.
func (e *Estimate) Draws(n int, key random.Key) []float64 {
	source := rand.New(new(key.Stream()))
	cases := float64(len(e.errors))
	doubt := math.Sqrt(stat.MomentAbout(2, e.errors, 0, nil) / cases)
	variances := distuv.ChiSquared{K: max(cases-1, 3), Src: source}
	draws := make([]float64, n)
	for i := range draws {
		miss := e.errors[i%len(e.errors)] + doubt*source.NormFloat64()
		draws[i] = e.Confine(e.mean + miss*math.Sqrt((variances.K+1)/variances.Rand()))
	}
	return draws
}

// Bytes is about how much memory it holds.
func (e *Estimate) Bytes() int { return 64 + 8*len(e.errors) }

// nowcaster works through the open steps from the oldest, so that each can learn from the estimates of those before.
type nowcaster struct {
	*History
	// time is that which is asked for, and issue that of the last report by then.
	time, issue float64
	age         int // the oldest that is open
	// earlier are the issues that came a whole number of steps before this one, the newest first.
	earlier   []earlierIssue
	estimates [][]Estimate
}

type earlierIssue struct {
	back int
	time float64
}

// Nowcast has, for each series, the estimates of its open steps in order. It uses only the reports up to a time.
func (h *History) Nowcast(time float64) [][]Estimate {
	n := nowcaster{History: h, time: time, issue: h.IssueBefore(math.Nextafter(time, math.Inf(1)))}
	n.estimates = make([][]Estimate, len(h.series))
	if math.IsInf(n.issue, -1) {
		return n.estimates
	}
	now := int(n.issue)
	n.age = h.openAge(now)
	n.findEarlier()
	for step := max(now-n.age, 0); step <= now; step++ {
		n.estimate(step)
	}
	return n.estimates
}

// findEarlier looks further back where the series are few.
func (n *nowcaster) findEarlier() {
	const enoughCases, fewest, most, farthest = 2000, 14, 56, 1000
	wanted := min(max(enoughCases/len(n.series), fewest), most)
	for back := 1; back <= farthest && len(n.earlier) < wanted; back++ {
		then := n.issue - float64(back)
		place, _ := slices.BinarySearch(n.issues, then)
		nearest := n.issues[place]
		if place > 0 && then-n.issues[place-1] < nearest-then {
			nearest = n.issues[place-1]
		}
		if math.Abs(nearest-then) <= 0.5 {
			n.earlier = append(n.earlier, earlierIssue{back, nearest})
		}
	}
}

// settled is a step's estimate if it has one, and otherwise its value once it was no longer open.
func (n *nowcaster) settled(series, step int) float64 {
	own := n.estimates[series]
	if i, found := slices.BinarySearchFunc(own, step, func(e Estimate, step int) int { return e.Step - step }); found {
		return own[i].mean
	}
	s := &n.series[series]
	if v := s.valueAt(step, min(endOf(step+n.age), n.time)); table.Observed(v) {
		return v
	}
	return s.valueAt(step, n.time)
}

// openValueOf describes a value as it has been reported, beside the settled ones before it.
func (n *nowcaster) openValueOf(series int, r table.Report) openValue {
	const steps = 3
	var sum, count float64
	for back := 1; back <= steps; back++ {
		if v := n.settled(series, r.Step-back); table.Observed(v) {
			sum += math.Abs(v)
			count++
		}
	}
	if count == 0 {
		return openValue{r.Value, math.Abs(r.Value)}
	}
	return openValue{r.Value, sum / count}
}

// casesLike are the values that were as old at an earlier issue as a step's are now.
func (n *nowcaster) casesLike(step int) (cases []revised) {
	for series := range n.series {
		s := &n.series[series]
		for _, then := range n.earlier {
			reports := s.reportsOf(step - then.back)
			if len(reports) == 0 || reports[0].Time >= min(then.time+0.99, n.issue) {
				continue
			}
			r, _ := s.latest(step-then.back, max(then.time, reports[0].Time))
			if change := n.settled(series, r.Step) - r.Value; table.Observed(change) {
				cases = append(cases, revised{n.openValueOf(series, r), series, then.back%n.week == 0, change})
			}
		}
	}
	return cases
}

func (n *nowcaster) estimate(step int) {
	cases := n.casesLike(step)
	if len(cases) < 2 || !slices.ContainsFunc(cases, func(c revised) bool { return c.change != 0 }) {
		return
	}
	isSigned := slices.ContainsFunc(n.series, func(s indexed) bool { return s.firstNegative <= n.issue })
	onlyRises := !slices.ContainsFunc(cases, func(c revised) bool { return c.change < 0 })
	f := fit(cases, isSigned)
	for series := range n.series {
		s := &n.series[series]
		r, exists := s.latest(step, n.time)
		if !exists || isFinal(r) || !table.Observed(r.Value) {
			continue
		}
		v := n.openValueOf(series, r)
		e := Estimate{
			Step: step, Reported: r.Value, mean: r.Value + f.change(series, v), errors: f.errorsFor(series, v),
			isWhole: s.firstFraction > n.issue,
		}
		switch {
		case isSigned:
			e.least = math.Inf(-1)
		case onlyRises:
			e.least = r.Value
		}
		e.mean = max(e.mean, e.least)
		n.estimates[series] = append(n.estimates[series], e)
	}
}
