package schema

import (
	"slices"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/table"
)

// zone is nil unless the schema names one.
func (r *Reader) zone() (*table.Zone, error) {
	name := r.Schema.Time.Timezone
	zone, err := table.LoadZone(name)
	if err != nil || name == "Local" {
		return nil, fault.Invalidf("timezone: %s is not known; name one such as Europe/Berlin, "+
			"America/New_York or UTC", fault.Quote(name))
	}
	return zone, nil
}

// ApplyZone sets the times in the schema's zone. It leaves them as they were if it fails.
func (r *Reader) ApplyZone() error {
	if r.Schema.Time.Timezone == "" || !r.Times.Calendar {
		return nil
	}
	zone, err := r.zone()
	if err != nil {
		return err
	}
	instants := r.Times.Instants()
	if r.Times.Offsets == nil {
		if err := r.localise(instants, zone.Offset); err != nil {
			return err
		}
	}
	r.Times.Zone = zone
	r.Times.Offsets = make([]int64, len(instants))
	for row, instant := range instants {
		r.Times.Offsets[row] = zone.Offset(instant)
		r.Times.Shown[row] = instant + r.Times.Offsets[row]
	}
	return nil
}

// localise finds the instant of each clock time. Where the clock shows a time twice, a series' rows take the two in
// the order of the file.
func (r *Reader) localise(instants []int64, offset func(int64) int64) error {
	shown := r.Times.Shown
	var lag int64
	if r.Schema.Time.IsPeriodEnd {
		lag = 1
	}
	isNewestFirst := len(shown) > 1 && shown[0] > shown[1] && shown[1] >= shown[min(2, len(shown)-1)]
	isDaily := !slices.ContainsFunc(shown, func(t int64) bool { return (t-shown[0])%table.Day != 0 })
	type use struct {
		series  int32
		issue   Issue
		instant int64
	}
	used := map[use]bool{}
	for row, t := range shown {
		candidates := slices.Compact([]int64{t - offset(t-table.Day), t - offset(t+table.Day)})
		instants[row] = candidates[0]
		if len(candidates) == 1 || isDaily {
			instants[row] = t - offset(t-offset(t))
			continue
		}
		candidates = slices.DeleteFunc(candidates, func(instant int64) bool { return offset(instant-lag) != t-instant })
		if len(candidates) == 0 && r.holdsNoNumber(row) { // An export may keep a place for the hour that is skipped.
			continue
		}
		if isNewestFirst {
			slices.Reverse(candidates)
		}
		useOf := func(instant int64) use { return use{r.Series[row], IssueAt(r.Issues, row), instant} }
		free := slices.IndexFunc(candidates, func(instant int64) bool { return !used[useOf(instant)] })
		if free < 0 && (len(candidates) == 0 || r.Schema.Duplicates == "") {
			return &Misfit{row, r.Sheet.Column(r.Schema.Time.Columns[0].Name),
				fault.Invalidf("line %d: clocks in %s never showed %s; correct the time, or leave "+
					"timezone out if the file ignores clock changes",
					r.Sheet.Line(row), r.Schema.Time.Timezone, time.UnixMicro(t).UTC().Format("2006-01-02 15:04"))}
		}
		instants[row] = candidates[max(free, 0)]
		used[useOf(instants[row])] = true
	}
	return nil
}

// holdsNoNumber is true of a row with none outside the columns that place it, and those that never change.
func (r *Reader) holdsNoNumber(row int) bool {
	for column, name := range r.Sheet.Names {
		own := r.Sheet.Cell(row, column)
		isSame := func(text string) bool { return text == own }
		if cell.IsNumber(own) && !slices.Contains(r.Schema.Index(), name) && !r.Sheet.All(column, isSame) {
			return false
		}
	}
	return true
}
