package hierarchy

import (
	"cmp"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
)

// Tree says which of a task's series lie within which groups. Groupings may cross, so there can be several ways down.
type Tree struct {
	above [][]int // by series
}

// NewTree takes, of two groups with the same members, the group of the earlier grouping to be above the other.
func NewTree(task *forecast.Task) Tree {
	t := Tree{make([][]int, len(task.Series))}
	larger := func(a, b int) int {
		return cmp.Or(cmp.Compare(len(task.Series[b].Members), len(task.Series[a].Members)), cmp.Compare(a, b))
	}
	for series := range task.Series {
		s := &task.Series[series]
		above := slices.Clone(s.Groups)
		if s.IsGroup() {
			above = slices.DeleteFunc(slices.Clone(task.Series[s.Members[0]].Groups), func(other int) bool {
				isOutside := func(member int) bool { return !slices.Contains(task.Series[member].Groups, other) }
				return larger(other, series) >= 0 || slices.ContainsFunc(s.Members, isOutside)
			})
		}
		slices.SortFunc(above, larger)
		t.above[series] = above
	}
	return t
}

// Above lists the groups that hold all of a series, the largest first.
func (t Tree) Above(series int) []int { return t.above[series] }

// Parents lists the groups above a series that have no other group between.
func (t Tree) Parents(series int) []int {
	return slices.DeleteFunc(slices.Clone(t.above[series]), func(group int) bool {
		isBetween := func(other int) bool { return slices.Contains(t.above[other], group) }
		return slices.ContainsFunc(t.above[series], isBetween)
	})
}
