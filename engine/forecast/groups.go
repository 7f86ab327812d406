package forecast

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/table"
)

// IsGroup is true of a series that is the sum of others.
func (s *Series) IsGroup() bool { return s.Members != nil }

// Items counts the series that are no groups.
func (t *Task) Items() (count int) {
	for i := range t.Series {
		if !t.Series[i].IsGroup() {
			count++
		}
	}
	return count
}

// GroupingOf is the place of a group's among the Groupings.
func (t *Task) GroupingOf(group int) int {
	return slices.Index(t.Series[t.Series[group].Members[0]].Groups, group)
}

// AddGroups adds a series for each combination of values that each of some lists of columns has. A group comes just
// before its first member, so that a series keeps its place as others join.
func (t *Task) AddGroups(data *table.Table, groupings [][]string) error {
	if len(groupings) == 0 {
		return nil
	}
	if len(t.Series) == 1 {
		return fault.Invalidf("groups: the data has only one series, so there is nothing to add up")
	}
	names := make([][]string, len(groupings)) // by grouping and item
	for k, columns := range groupings {
		var err error
		names[k], err = groupNames(data, columns)
		if err != nil {
			return fault.Invalidf("groups: %v", err)
		}
		if slices.ContainsFunc(names[:k], func(earlier []string) bool { return earlier[0] == names[k][0] }) {
			return fault.Invalidf("groups: the list [%s] is given twice", fault.List(columns))
		}
	}
	items := t.Series
	t.Series = nil
	t.Groupings = groupings
	places := map[string]int{}
	for i, item := range items {
		for k := range groupings {
			if _, exists := places[names[k][i]]; !exists {
				places[names[k][i]] = len(t.Series)
				t.Series = append(t.Series, Series{Name: names[k][i]})
			}
			item.Groups = append(item.Groups, places[names[k][i]])
		}
		for _, group := range item.Groups {
			t.Series[group].Members = append(t.Series[group].Members, len(t.Series))
		}
		t.Series = append(t.Series, item)
	}
	for _, item := range items {
		if _, isTaken := places[item.Name]; isTaken {
			return fault.Invalidf("groups: the data already has a series named %s; leave its rows out",
				fault.Quote(item.Name))
		}
	}
	for _, group := range places {
		t.fillGroup(&t.Series[group])
	}
	return nil
}

// groupNames returns the name of each series' group, such as "store=A / kind=beer".
func groupNames(data *table.Table, columns []string) ([]string, error) {
	parts := make([][]string, len(data.Series))
	for _, column := range columns {
		values, err := data.Static(column)
		if err != nil {
			return nil, err
		}
		for i, value := range values {
			parts[i] = append(parts[i], column+"="+value)
		}
	}
	names := make([]string, len(parts))
	for i := range names {
		names[i] = cmp.Or(strings.Join(parts[i], " / "), "total")
	}
	return names, nil
}

// fillGroup gives it the sums of its members' targets, and the means of their covariates.
func (t *Task) fillGroup(group *Series) {
	t.sumTargets(group)
	for k := range t.Known {
		group.Known = append(group.Known, t.meanOf(group, func(s *Series) table.Values { return s.Known[k] }))
	}
	for k := range t.Past {
		group.Past = append(group.Past, t.meanOf(group, func(s *Series) table.Values { return s.Past[k] }))
	}
	group.measure()
	var reach int
	for _, member := range group.Members {
		reach = max(reach, t.Series[member].Reach)
		group.IsLaunch = group.IsLaunch || group.End == 0 && t.Series[member].IsLaunch
	}
	group.Reach = min(group.Reach, reach)
}

func (t *Task) sumTargets(group *Series) {
	group.Targets = nil
	for target := range t.Targets {
		sum := t.Sum(group, func(member int) (values, censored table.Values) {
			return t.Series[member].Targets[target], t.Series[member].Censored
		})
		group.Targets = append(group.Targets, sum)
	}
}

func (t *Task) meanOf(group *Series, column func(*Series) table.Values) table.Values {
	means := make([]float64, t.Steps+t.Horizon)
	counts := make([]float64, len(means))
	for _, member := range group.Members {
		values := column(&t.Series[member])
		for i, v := range values.Data {
			if table.Observed(v) {
				step := values.Start + i
				counts[step]++
				means[step] += (v - means[step]) / counts[step]
			}
		}
	}
	for step, count := range counts {
		if count == 0 {
			means[step] = math.NaN()
		}
	}
	return table.Values{Data: means}
}

// Week is the number of steps in a week, or 1 where that is not a whole number above 1.
func (t *Task) Week() int {
	const week = 7 * table.Day
	switch stride := t.Timeline.Stride(); {
	case t.Timeline.SkipsWeekends():
		return 5
	case t.Timeline.IsCalendar() && stride >= table.Day/24/12 && week%stride == 0:
		return int(week / stride)
	}
	return 1
}

// patience is for how many steps a series that has fallen silent still counts in its groups.
func (t *Task) patience() int { return max(t.Week(), 3) }

// IsActive is true of a series that has had a value in the week before an origin, or in three steps if that is longer.
// A group is while any member is, and so is a launch.
func (t *Task) IsActive(at Origin) bool {
	s := &t.Series[at.Series]
	if s.IsLaunch {
		return t.isLaunchedAt(at)
	}
	if s.IsGroup() {
		return at.Step > s.First && slices.ContainsFunc(s.Members, func(member int) bool {
			return t.IsActive(Origin{Series: member, Step: at.Step})
		})
	}
	for step := min(at.Step, s.End) - 1; step >= at.Step-t.patience(); step-- {
		if slices.ContainsFunc(s.Targets, func(target table.Values) bool { return table.Observed(target.At(step)) }) {
			return true
		}
	}
	return false
}

// Turnover is the share of a group's recent size that comes from members which have lately joined or left it. Its own
// history does not tell of its future as far as that is above 0. A launch counts as a member of the usual size.
func (t *Task) Turnover(at Origin) float64 {
	const weeks = 8
	group := &t.Series[at.Series]
	from := max(at.Step-weeks*t.patience(), group.First+1)
	var size, changed, launches float64
	for _, member := range group.Members {
		if t.isLaunchedAt(Origin{Series: member, Step: at.Step}) {
			launches++
		}
		was, is := t.IsActive(Origin{Series: member, Step: from}), t.IsActive(Origin{Series: member, Step: at.Step})
		var sum, count float64
		for _, v := range t.Series[member].Targets[0].Between(min(from, at.Step)-1, at.Step) {
			if table.Observed(v) {
				sum += math.Abs(v)
				count++
			}
		}
		size += sum / max(count, 1)
		if was != is {
			changed += sum / max(count, 1)
		}
	}
	return orElse(changed/size, 0) + launches/float64(len(group.Members))
}

// Sum adds up one column of a group's members. Where a member has a gap or a lower bound, its value a week before
// stands in, or with no week its last of three; one that only rises goes on rising. For a lower bound, that may itself
// be a stand-in. The sum is a gap where stand-ins would make up over a fifth of it.
func (t *Task) Sum(group *Series, column func(member int) (values, censored table.Values)) table.Values {
	const mostGuessed = 0.2
	type part struct {
		size, guessed float64
		hasValue      bool
	}
	sums, parts := make([]float64, t.Length), make([]part, t.Length)
	week, patience := t.Week(), t.patience()
	for _, member := range group.Members {
		values, censored := column(member)
		believed := table.Values{Start: values.Start, Data: slices.Clone(values.Data)}
		for step := values.Start; step < min(values.End()+patience, t.Length); step++ {
			own, isBound := values.At(step), censored.At(step) > 0
			v := own
			if !table.Observed(own) || isBound {
				v = standIn(believed, step, week, patience)
			}
			p := &parts[step]
			if table.Observed(own) {
				p.hasValue = true
				v = max(own, orElse(v, own))
			}
			if isBound && step < believed.End() {
				believed.Data[step-believed.Start] = v
			}
			v = orElse(v, 0)
			sums[step] += v
			p.size += math.Abs(v)
			p.guessed += math.Abs(v - orElse(own, 0))
		}
	}
	for step, p := range parts {
		if !p.hasValue || p.guessed > mostGuessed*p.size {
			sums[step] = math.NaN()
		}
	}
	return table.Values{Data: sums}
}

func standIn(values table.Values, step, week, patience int) float64 {
	if v := risenOn(values, step, patience); table.Observed(v) {
		return v
	}
	for back := week; back <= patience; back += week {
		if v := values.At(step - back); table.Observed(v) {
			return v
		}
	}
	return math.NaN()
}

// risenOn carries on a series that has lately only risen, as a meter does. It is NaN for any other.
func risenOn(values table.Values, step, patience int) float64 {
	const steps, fewestRises = 14, 8
	last := step - 1
	for last > step-patience && !table.Observed(values.At(last)) {
		last--
	}
	first, rises := last, 0
	for k := last - 1; k >= last-steps; k-- {
		switch v := values.At(k); {
		case v > values.At(first):
			return math.NaN()
		case v < values.At(first):
			rises++
			first = k
		}
	}
	if rises < fewestRises {
		return math.NaN()
	}
	return values.At(last) + (values.At(last)-values.At(first))*float64(step-last)/float64(last-first)
}

func orElse(v, otherwise float64) float64 {
	if table.Observed(v) {
		return v
	}
	return otherwise
}
