package revision

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/prequel/prequel/engine/table"
)

// clock has the reports that were of the newest step when they came, in the order of time. It tells how far reporting
// has got, whatever the date of some correction to an older value.
type clock []table.Report

// clockOf takes reports in any order, and reorders them.
func clockOf(reports []table.Report) (c clock) {
	slices.SortFunc(reports, func(a, b table.Report) int { return cmp.Or(cmp.Compare(a.Time, b.Time), b.Step-a.Step) })
	last := table.Report{Step: -1, Time: math.Inf(-1)}
	for _, r := range reports {
		if r.Step >= last.Step && r.Time > last.Time && !isFinal(r) {
			c = append(c, r)
			last = r
		}
	}
	return c
}

// latest is the time of its last report up to some time, or -Inf.
func (c clock) latest(time float64) float64 {
	if count := sort.Search(len(c), func(i int) bool { return c[i].Time > time }); count > 0 {
		return c[count-1].Time
	}
	return math.Inf(-1)
}
