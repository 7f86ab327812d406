package ingest

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/table"
)

// Terms say what an append may do.
type Terms struct {
	// Targets and Known are the columns that have those roles. A target's values are always readings.
	Targets, Known []string
	// FixedStart refuses rows before the first, because something counts steps from it.
	FixedStart bool
	// Revise accepts changes to readings, and Confirm rows that do not look like those before them.
	Revise, Confirm bool
	// ReviseWithin, unless it is 0, accepts changes to readings that are no further than that before the newest.
	ReviseWithin time.Duration
	// Now is given for a file that nobody has looked at, which must then be neither ahead of its time nor stale.
	Now time.Time
}

// Appended is a dataset with one more file.
type Appended struct {
	*Dataset
	// Upload has the options under which any other way must read the file, to place its rows as this one has.
	Upload Upload
	Growth Growth
}

// Append reads one more file, and no earlier file. Its part keeps only the rows that change something.
func (d *Dataset) Append(upload Upload, terms Terms) (a Appended, err error) {
	part, err := d.config.Next(d.parts, upload)
	if err != nil {
		return a, err
	}
	if first := d.repeatedFrom(part); first > 0 && upload.Options.FirstRow == 0 {
		upload.Options.FirstRow = first
		return d.Append(upload, terms)
	}
	if cleared := d.clearedPlans(part, terms); cleared != nil && upload.Options.Cleared == nil {
		upload.Options.Cleared = cleared
		return d.Append(upload, terms)
	}
	if part.doubt != nil && !terms.Confirm {
		return a, part.doubt
	}
	reported := reportedIn(part)
	newest, hasReadings := part.newestReading(terms.Targets)
	lost := d.lostEntry(part)
	part.keepRows(d.changedBy(part))
	a.Upload = upload
	a.Dataset, err = d.config.Assemble(append(slices.Clone(d.parts), part))
	if err != nil {
		return a, err
	}
	if err := checkTimes(d.recorded.Timeline, a.Timeline, d.Steps, terms.FixedStart); err != nil {
		return a, err
	}
	a.Growth = newComparison(d, a.Dataset, terms).growth()
	unlike := cmp.Or(lost, d.unlike(a.Dataset, reported, terms.Known))
	if unlike == "" && part.schema.Time.Columns == nil && upload.Options.FirstRow == 0 {
		unlike = d.echoIn(a.Dataset)
	}
	if unlike == "" && hasReadings {
		unlike = d.untimely(a, newest, terms)
	}
	if unlike != "" && !terms.Confirm {
		return a, fault.Coded("unlike_dataset", fault.New(fault.Conflict,
			"%s; correct the file if that is a slip, or else send it with confirm=true", unlike))
	}
	if count := a.Growth.Revised + a.Growth.Withdrawn - a.Growth.recent; count > 0 && !terms.Revise {
		return a, fault.Coded("revises_past", fault.New(fault.Conflict,
			"the rows would change %d of the past values, such as %s; if they are corrections, send them with "+
				"revise=true", count, a.Growth.firstRevision))
	}
	return a, nil
}

func checkTimes(was, is table.Timeline, steps int, fixedStart bool) error {
	const settledSteps = 20 // Fewer rows may not have shown the time step yet.
	if fixedStart && was.Label(0) != is.Label(0) {
		return fault.Invalidf("the dataset starts at %s, and its jobs count time from there, so no earlier "+
			"rows can be "+
			"added; upload the whole history as a new dataset", was.Label(0))
	}
	if steps < settledSteps || is.HasStepsOf(was) {
		return nil
	}
	var weekdays string
	if was.SkipsWeekends() {
		weekdays = ", on weekdays only"
	}
	return fault.Invalidf("some row's time falls between the dataset's time steps, which go on %s, %s and so on%s; "+
		"remove that row", was.Label(steps), was.Label(steps+1), weekdays)
}

// clearedPlans names the known covariates of text in which a part has a blank where the dataset has a plan: in a row
// that has no target in either.
func (d *Dataset) clearedPlans(p *Part, terms Terms) (names []string) {
	stepAt := sync.OnceValue(d.stepsByTime)
	for _, c := range p.Categories {
		for row := 0; row < len(c.Codes) && slices.Contains(terms.Known, c.Name); row++ {
			series := int(p.Series[row])
			step, isKnown := stepAt()[clockTimeAt(p.Times, int(p.timeOf[row]))]
			if c.Codes[row] != table.NoLevel || !isKnown || !d.hasRow(series, step) ||
				d.recorded.Text(series, c.Name, step) == "" {
				continue
			}
			isObserved := func(target string) bool {
				column := slices.Index(d.Columns, target)
				own := slices.IndexFunc(p.Numbers, func(n schema.Numbers) bool {
					return n.Name == target
				})
				return column >= 0 && table.Observed(d.recorded.Series[series].Values(column).At(step)) ||
					own >= 0 && table.Observed(p.Numbers[own].Values[row])
			}
			if !slices.ContainsFunc(terms.Targets, isObserved) {
				names = append(names, c.Name)
				break
			}
		}
	}
	return names
}

// repeatedFrom is for a file with no time column. It returns the dataset's row, from 1, at which the file starts to
// repeat it, or 0. That is the first if the file is the whole history, even with a few corrections.
func (d *Dataset) repeatedFrom(p *Part) int {
	const fewest, longestOverlap = 5, 10_000
	if p.schema.Time.Columns != nil {
		return 0
	}
	if matched, all := d.matches(p, 0); all >= min(fewest, d.Steps) && 10*matched >= 9*all && len(p.Series) > 2 {
		return 1
	}
	for start := max(1, d.Steps-min(len(p.Series), longestOverlap)); start <= d.Steps-fewest &&
		len(d.Series) == 1; start++ {
		if matched, all := d.matches(p, start); all >= fewest && matched == all {
			return start + 1
		}
	}
	return 0
}

// matches lays each series of a part over the dataset's from a step on, and counts the values that agree. It counts
// only those that differ from the one before, since a run of equal values would fit anywhere. It gives up early.
func (d *Dataset) matches(p *Part, start int) (matched, all int) {
	for i, column := range placesIn(d.recorded, p.Numbers) {
		steps := slices.Repeat([]int{start}, len(d.Series))
		before := table.Gaps(len(d.Series))
		for row, series := range p.Series {
			if column < 0 || int(series) >= len(d.Series) {
				continue
			}
			is := p.Numbers[i].Values[row]
			was := d.recorded.Series[series].Values(column).At(steps[series])
			if table.Observed(is) && table.Observed(was) && (is != was || is != before[series]) {
				all++
				if is == was {
					matched++
				}
			}
			before[series] = is
			steps[series]++
			if all-matched > 10+all/5 || start > 0 && matched < all {
				return 0, all
			}
		}
	}
	return matched, all
}
