package ingest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/table"
)

// newestReading is the instant of a part's last row that has a target.
func (p *Part) newestReading(targets []string) (instant int64, exists bool) {
	for _, c := range p.Numbers {
		for row := 0; row < len(c.Values) && slices.Contains(targets, c.Name); row++ {
			at := p.Times.Instant(int(p.timeOf[row]))
			if table.Observed(c.Values[row]) && !schema.IssueAt(p.Issues, row).IsForecast && (!exists || at > instant) {
				instant, exists = at, true
			}
		}
	}
	return instant, exists
}

// stepsWithReadings says of each whether some series has a target there.
func (d *Dataset) stepsWithReadings(targets []string) []bool {
	has := make([]bool, d.Steps)
	for column, name := range d.Columns {
		for _, s := range d.recorded.Series {
			for i := 0; i < len(s.Numbers[column]) && slices.Contains(targets, name); i++ {
				has[s.Start+i] = has[s.Start+i] || table.Observed(s.Numbers[column][i])
			}
		}
	}
	return has
}

func lastTrue(all []bool) (place int) {
	for place = len(all) - 1; place >= 0 && !all[place]; {
		place--
	}
	return place
}

// timing has the steps with readings before an append and after it.
type timing struct {
	before, after *Dataset
	had, has      []bool
}

// untimely says how the times of an append's readings are suspect, or is empty. It takes the instant of the newest.
func (d *Dataset) untimely(a Appended, newestInFile int64, terms Terms) string {
	t := timing{d, a.Dataset, d.stepsWithReadings(terms.Targets), a.stepsWithReadings(terms.Targets)}
	return cmp.Or(t.coarser(), t.early(terms), t.stale(a.Growth, newestInFile, terms))
}

// early finds a new reading that is dated well after now, beyond a stretch with none. A forecast would start there.
func (t timing) early(terms Terms) string {
	const slack = 36 * day / 24 // for clocks in any zone
	timeline := t.after.Timeline
	if terms.Now.IsZero() || !timeline.IsCalendar() {
		return ""
	}
	before := t.before.Timeline.Instant(max(lastTrue(t.had), 0))
	for step := 2; step < len(t.has) && before <= terms.Now.UnixMicro()+slack; step++ {
		if t.has[step] && !t.has[step-1] && timeline.Instant(step-1) > terms.Now.UnixMicro()+slack {
			return fmt.Sprintf("it has a reading at %s, which is still to come", timeline.Label(step))
		}
	}
	return ""
}

// coarser finds new readings that are all some steps apart, where nearly every step has had one. They may be weekly
// totals among days.
func (t timing) coarser() string {
	const fewestReadings, fewestApart, fewestBefore = 3, 3, 20
	end := lastTrue(t.had) + 1
	if 10*countTrue(t.had) < 9*end || end < fewestBefore || t.after.parts[len(t.before.parts)].gaps != "" {
		return ""
	}
	var steps []int
	for step := end; step < len(t.has); step++ {
		if !t.has[step] {
			continue
		}
		if len(steps) > 0 && step-steps[len(steps)-1] < fewestApart {
			return ""
		}
		steps = append(steps, step)
	}
	if len(steps) < fewestReadings {
		return ""
	}
	return fmt.Sprintf("its readings lie steps apart, as %s and %s do, so they may be of longer periods than the "+
		"dataset's %s", t.after.Timeline.Label(steps[0]), t.after.Timeline.Label(steps[1]), t.before.Timeline.Step())
}

// stale finds a file that would put older expectations in the place of newer ones, as a cached copy does.
func (t timing) stale(g Growth, newestInFile int64, terms Terms) string {
	if terms.Now.IsZero() || g.Replaced == 0 || g.Rows+g.Filled > 0 {
		return ""
	}
	newest := lastTrue(t.had)
	if newest < 0 || newestInFile >= t.before.Timeline.Instant(newest) {
		return ""
	}
	return fmt.Sprintf("its readings end before the dataset's do, at %s, and yet it would replace expected values, "+
		"as an old copy would", t.before.Timeline.Label(newest))
}
