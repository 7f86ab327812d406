package ingest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// zeros are the steps with no row that are read as zero, in some columns.
type zeros struct {
	columns []int
	steps   [][]int // by series
}

// countedColumns are those that gaps=zero is for.
func (a *assembly) countedColumns() (columns []int, err error) {
	for _, name := range a.config.Options.Counted {
		column, err := a.Column(name)
		if err != nil && a.Summary.Column(name).Type != table.Empty {
			return nil, fault.Invalidf("counted: %v", err)
		}
		if err == nil {
			columns = append(columns, column)
		}
	}
	for column := 0; column < len(a.Columns) && len(a.config.Options.Counted) == 0; column++ {
		if a.Grid != nil || a.config.Options.Gaps == "zero_everywhere" || len(a.Columns) == 1 ||
			a.parts[0].schema.Column(a.Columns[column]).IsCounted {
			columns = append(columns, column)
		}
	}
	return columns, nil
}

// endOf is the step after a series' last value in any of some columns.
func (a *assembly) endOf(series int, columns []int) (end int) {
	for _, column := range columns {
		_, own := a.Series[series].Values(column).Span()
		end = max(end, own)
	}
	return end
}

// present is the step after the newest at which every column has a value in some series. Later rows are plans.
func (a *assembly) present() int {
	present := a.Steps
	for column := range a.Columns {
		var end int
		for series := range a.Series {
			end = max(end, a.endOf(series, []int{column}))
		}
		present = min(present, end)
	}
	if a.Schema().IsLedger() {
		return a.bookedUntil(present)
	}
	return present
}

// stepState is what the uploads have said of a step of a series.
type stepState uint8

const (
	absent      stepState = iota // It has no row.
	meantAsZero                  // It has none, or only a plan, under an upload that says that this is zero.
	reported
)

// followUploads finds the state of each step. What an upload says of gaps holds for the steps that it is the first to
// span. A row is a plan if it lies beyond all the amounts so far. It returns the step after the first upload's amounts.
func (a *assembly) followUploads(amounts []int) (firstReach int) {
	for _, steps := range a.occupied {
		a.states = append(a.states, make([]stepState, len(steps)))
	}
	spanned := make([][2]int, len(a.Series)) // the places [from, to) so far
	for p, part := range a.parts {
		gap := absent
		if gaps := a.config.Options.Gaps; gaps == "zero_everywhere" || isZeroRule(cmp.Or(part.gaps, gaps)) {
			gap = meantAsZero
		}
		for i, column := range placesIn(a.Table, part.Numbers) {
			for row := 0; row < len(part.Series) && slices.Contains(amounts, column); row++ {
				if table.Observed(part.Numbers[i].Values[row]) {
					a.reach = max(a.reach, int(a.steps[p][part.timeOf[row]])+1)
				}
			}
		}
		firstReach = cmp.Or(firstReach, a.reach)
		for row := range part.Series {
			series, place := a.locate(p, row)
			span, states := &spanned[series], a.states[series]
			if span[1] == 0 {
				*span = [2]int{place, place}
			}
			for ; span[0] > place; span[0]-- {
				states[span[0]-1] = gap
			}
			for ; span[1] <= place; span[1]++ {
				states[span[1]] = gap
			}
			if a.Series[series].Start+place < a.reach || a.isFormat2() {
				states[place] = reported
			}
		}
	}
	return firstReach
}

func isZeroRule(gaps string) bool { return strings.HasPrefix(gaps, "zero") }

// isPlanned is true of a row that only a plan has given, and that is read as zero once its step has passed.
func (d *Dataset) isPlanned(series, step int) bool {
	return d.states != nil && d.hasRow(series, step) &&
		d.states[series][step-d.recorded.Series[series].Start] == meantAsZero
}

// isFormat2 is true until a dataset that was stored in that format gets new rows. It goes on being read as it was.
func (a *assembly) isFormat2() bool { return a.parts[len(a.parts)-1].isFormat2 }

// findZeros also notes what becomes of the steps with no row.
func (a *assembly) findZeros() (z zeros, err error) {
	if z.columns, err = a.countedColumns(); err != nil {
		return z, err
	}
	z.steps = make([][]int, len(a.Series))
	hasZeros := func(p *Part) bool { return isZeroRule(p.gaps) }
	if isZeroRule(a.config.Options.Gaps) || slices.ContainsFunc(a.parts, hasZeros) {
		a.placeZeros(z)
	}
	a.noteZeros(z)
	a.noteMissing(z)
	return z, nil
}

func (a *assembly) zerosReachThePresent() bool {
	return a.config.Options.Gaps == "zero_to_now" || a.config.Options.Gaps == "zero_everywhere"
}

func (a *assembly) placeZeros(z zeros) {
	amounts := slices.DeleteFunc(slices.Clone(z.columns), func(column int) bool { // A flag may be planned.
		c := a.Summary.Column(a.Columns[column])
		return len(z.columns) > 1 && c.Max != nil && *c.Max <= 1
	})
	firstReach := a.followUploads(amounts)
	ends := make([]int, len(a.Series))
	var newest, present int
	for series := range ends {
		ends[series] = a.endOf(series, amounts)
		newest = max(newest, a.endOf(series, z.columns))
	}
	var late map[int]int
	if a.zerosReachThePresent() {
		present = a.present()
		late = a.findLate(ends, firstReach, present)
	}
	for series, s := range a.Series {
		end := max(ends[series], cmp.Or(late[series], present))
		for step := s.Start; step < max(end, s.End()); step++ {
			hasPassed := step < end || step < newest && late[series] == 0 && !a.hasRow(series, step)
			if step >= s.End() || a.states[series][step-s.Start] == meantAsZero && hasPassed {
				z.steps[series] = append(z.steps[series], step)
			}
		}
	}
}

// findLate gives, for the series of a store that has not reported yet, the end of its rows. Such a store has had rows
// at most steps, and has none in the newest uploads. An item that has none has not sold, unless such items are many.
func (a *assembly) findLate(ends []int, firstReach, present int) map[int]int {
	late := map[int]int{}
	for part := 0; part < len(a.Keys) && len(a.parts) > 1 && !a.isFormat2(); part++ {
		groups := map[string][]int{}
		for series, s := range a.Series {
			groups[s.Key[part]] = append(groups[s.Key[part]], series)
		}
		silent := map[int]int{}
		var names note.List
		for name, members := range groups {
			var end int
			for _, series := range members {
				end = max(end, ends[series])
			}
			if end < firstReach || end >= present || !a.isBusy(members, end) {
				continue
			}
			names = append(names, name)
			for _, series := range members {
				silent[series] = end
			}
		}
		hints := hint.Of(a.Keys[part])
		if names != nil && (hints&hint.Place != 0 || hints&hint.Item == 0 && 4*len(silent) >= len(a.Series)) {
			maps.Copy(late, silent)
			slices.Sort(names)
			a.notes.Add("not_reported",
				"The newest rows have none of %s, whose newest steps are missing, and not zero.", names)
		}
	}
	return late
}

// isBusy reports whether some series have had a row at three in four of the steps before one.
func (a *assembly) isBusy(members []int, end int) bool {
	const recent = 28
	var busy int
	for step := max(end-recent, 0); step < end; step++ {
		if slices.ContainsFunc(members, func(series int) bool { return a.hasRow(series, step) }) {
			busy++
		}
	}
	return 4*busy >= 3*min(recent, end)
}

func (a *assembly) noteZeros(z zeros) {
	count := len(slices.Concat(z.steps...))
	var names note.List
	for _, column := range z.columns {
		names = append(names, a.Columns[column])
	}
	if a.Grid != nil {
		names = a.Variables()
	}
	switch {
	case names == nil && isZeroRule(a.config.Options.Gaps):
		a.notes.Add("nothing_counted", "No column looks like one that is counted, so gaps=zero changes nothing. "+
			"Name some in counted.")
	case count > 0:
		a.notes.Add("gaps_zero", "Took %s with no row as zero in %s.", note.Count(count, "time step"), names)
	}
}

// fillZeros gives the dataset a table with them, and keeps the one without.
func (a *assembly) fillZeros(z zeros) {
	a.recorded = a.Table
	var changes []table.Change
	for i, steps := range z.steps {
		for k := 0; k < len(z.columns) && steps != nil; k++ {
			values := table.Values{Start: steps[0]}
			values.Data = slices.Clone(a.Series[i].Values(z.columns[k]).Between(steps[0], steps[len(steps)-1]+1))
			for _, step := range steps {
				if !table.Observed(values.At(step)) {
					values.Data[step-values.Start] = 0
				}
			}
			changes = append(changes, table.Change{Series: i, Column: z.columns[k], Values: values})
		}
	}
	if changes == nil {
		return
	}
	a.Table = a.recorded.With(changes...)
	a.holdTexts(z)
	if len(a.config.Options.Counted) == 0 && a.config.Options.Gaps != "zero_everywhere" {
		a.Recorded = a.recorded
	}
}

// holdTexts gives each step with no row that is read as zero the texts of the one before. With a blank there, every day
// of a promotion would seem to have had a sale.
func (a *assembly) holdTexts(z zeros) {
	for i, steps := range z.steps {
		s := &a.Series[i]
		for k := 0; k < len(s.Codes) && steps != nil; k++ {
			codes := slices.Clone(s.Codes[k])
			for _, step := range steps {
				if !a.hasRow(i, step) {
					codes[step-s.Start] = codes[step-s.Start-1]
				}
			}
			s.Codes[k] = codes
		}
	}
}
