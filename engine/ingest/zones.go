package ingest

import (
	"slices"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/table"
)

// namedZone returns the zone of the timezone option, or nil.
func (r *reader) namedZone() (*table.Zone, error) {
	zone, err := table.LoadZone(r.options.Timezone)
	if err != nil || r.options.Timezone == "Local" {
		return nil, fault.Invalidf("timezone: %s is not known; name one such as Europe/Berlin, "+
			"America/New_York or UTC", fault.Quote(r.options.Timezone))
	}
	return zone, nil
}

// applyZone sets the stamps in the zone that the timezone option names.
func (r *reader) applyZone() error {
	if r.options.Timezone == "" || !r.stamps.Calendar {
		return nil
	}
	zone, err := r.namedZone()
	if err != nil {
		return err
	}
	r.stamps.Zone = zone
	instants := r.stamps.Instants()
	if r.stamps.Offsets == nil {
		var bad int
		instants, bad = r.localise(0)
		if bad >= 0 {
			// A file that stamps each period with its end changes its clock one step later.
			var stillBad int
			instants, stillBad = r.localise(1)
			if stillBad >= 0 {
				return fault.Invalidf("line %d: clocks in %s never showed %s; correct the time, or leave timezone "+
					"out if the file ignores clock changes",
					r.lines[bad], r.options.Timezone,
					time.UnixMicro(r.stamps.Shown[bad]).UTC().Format("2006-01-02 15:04"))
			}
			r.Notes.Add("period_ends", "Took each time to be the end of its period, as the clock changes show.")
		}
	}
	r.stamps.Offsets = make([]int64, len(instants))
	for row, instant := range instants {
		r.stamps.Offsets[row] = r.stamps.Zone.Offset(instant)
		r.stamps.Shown[row] = instant + r.stamps.Offsets[row]
	}
	return nil
}

// localise finds the instant of each clock time, judged lag ticks earlier. Where the clock shows a
// time twice, a series' rows take the two in the order of the file. It returns the first row that
// has no instant left, or -1.
func (r *reader) localise(lag int64) (instants []int64, bad int) {
	shown, zone := r.stamps.Shown, r.stamps.Zone.Offset
	newestFirst := len(shown) > 1 && slices.IsSortedFunc(shown[:min(len(shown), 3)],
		func(a, b int64) int { return int(b - a) }) && shown[0] > shown[1]
	daily := !slices.ContainsFunc(shown, func(t int64) bool { return floorMod(t, day) != floorMod(shown[0], day) })
	type use struct {
		series  int
		issue   string
		instant int64
	}
	used := map[use]bool{}
	instants = make([]int64, len(shown))
	bad = -1
	for row, t := range shown {
		candidates := slices.Compact([]int64{t - zone(t-day), t - zone(t+day)})
		instants[row] = candidates[0]
		if len(candidates) == 1 || daily {
			instants[row] = t - zone(t-zone(t))
			continue
		}
		candidates = slices.DeleteFunc(candidates, func(instant int64) bool { return zone(instant-lag) != t-instant })
		if len(candidates) == 0 && r.holdsNoNumber(row) { // An export may keep a place for the hour that is skipped.
			continue
		}
		if newestFirst {
			slices.Reverse(candidates)
		}
		free := slices.IndexFunc(candidates, func(instant int64) bool {
			return !used[use{r.series[row], r.issueName(row), instant}]
		})
		if free < 0 && (len(candidates) == 0 || r.options.Duplicates == "") {
			return instants, row
		}
		instants[row] = candidates[max(free, 0)]
		used[use{r.series[row], r.issueName(row), instants[row]}] = true
	}
	return instants, bad
}

// holdsNoNumber is true of a row with none outside the columns that place it, and those that never change.
func (r *reader) holdsNoNumber(row int) bool {
	for column, name := range r.Names {
		own := r.Cell(row, column)
		isSame := func(text string) bool { return text == own }
		if cell.IsNumber(own) && !slices.Contains(r.form.places(), name) && !r.all(column, isSame) {
			return false
		}
	}
	return true
}
