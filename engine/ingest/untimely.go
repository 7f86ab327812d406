package ingest

import (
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

// earlyIn finds a new reading that is dated well after now, beyond a stretch with none. A forecast would start there.
func (d *Dataset) earlyIn(grown *Dataset, terms Terms) string {
	const slack = 36 * day / 24 // for clocks in any zone
	if terms.Now.IsZero() || !grown.Timeline.IsCalendar() {
		return ""
	}
	has, t := grown.stepsWithReadings(terms.Targets), grown.Timeline
	before := d.Timeline.Instant(max(lastTrue(d.stepsWithReadings(terms.Targets)), 0))
	for step := 2; step < len(has) && before <= terms.Now.UnixMicro()+slack; step++ {
		if has[step] && !has[step-1] && t.Instant(step-1) > terms.Now.UnixMicro()+slack {
			return fmt.Sprintf("it has a reading at %s, which is still to come", t.Label(step))
		}
	}
	return ""
}

// coarserIn finds new readings that are all some steps apart, where nearly every step has had one. They may be weekly
// totals among days.
func (d *Dataset) coarserIn(grown *Dataset, terms Terms) string {
	const fewestReadings, fewestApart = 3, 3
	had := d.stepsWithReadings(terms.Targets)
	had = had[:lastTrue(had)+1]
	if 10*countTrue(had) < 9*len(had) || len(had) < 20 || grown.parts[len(d.parts)].gaps != "" {
		return ""
	}
	var steps []int
	for step, has := range grown.stepsWithReadings(terms.Targets) {
		if !has || step < len(had) {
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
		"dataset's %s", grown.Timeline.Label(steps[0]), grown.Timeline.Label(steps[1]), d.Timeline.Step())
}

// staleIn finds a file that would put older expectations in the place of newer ones, as a cached copy does. It takes
// the instant of the file's newest reading.
func (d *Dataset) staleIn(g Growth, newestInFile int64, terms Terms) string {
	if terms.Now.IsZero() || g.Replaced == 0 || g.Rows+g.Filled > 0 {
		return ""
	}
	newest := lastTrue(d.stepsWithReadings(terms.Targets))
	if newest < 0 || newestInFile >= d.Timeline.Instant(newest) {
		return ""
	}
	return fmt.Sprintf("its readings end before the dataset's do, at %s, and yet it would replace expected values, "+
		"as an old copy would", d.Timeline.Label(newest))
}
