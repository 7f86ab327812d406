package dataset

import (
	"slices"
	"sort"
	"time"
	_ "time/tzdata" // so that zones are known on every machine

	"github.com/prequel/prequel/engine/fault"
)

// zone is one that the user has named, or else the offsets that a file shows.
type zone struct {
	location *time.Location
	changes  []offsetChange // in order
}

// offsetChange is in ticks.
type offsetChange struct {
	UTC    int64 `json:"utc"`
	Offset int64 `json:"offset"`
}

// offset is that from UTC, in ticks, at an instant.
func (z *zone) offset(utc int64) int64 {
	if z.location != nil {
		_, seconds := time.UnixMicro(utc).In(z.location).Zone()
		return int64(seconds) * second
	}
	later := sort.Search(len(z.changes), func(i int) bool { return z.changes[i].UTC > utc })
	return z.changes[max(later-1, 0)].Offset
}

// observedZone holds each offset in the file until the next one appears.
func observedZone(s stamps) *zone {
	changes := make([]offsetChange, len(s.shown))
	for i := range changes {
		changes[i] = offsetChange{s.instant(i), s.offsets[i]}
	}
	sort.Slice(changes, func(i, j int) bool { return changes[i].UTC < changes[j].UTC })
	changes = slices.CompactFunc(changes, func(a, b offsetChange) bool { return a.Offset == b.Offset })
	return &zone{changes: slices.Clone(changes)}
}

// applyZone sets the stamps in the zone that the timezone option names.
func (r *reader) applyZone() error {
	if r.options.Timezone == "" || !r.stamps.calendar {
		return nil
	}
	location, err := time.LoadLocation(r.options.Timezone)
	if err != nil || r.options.Timezone == "Local" {
		return fault.Invalidf("timezone: %s is not known; name one such as Europe/Berlin, America/New_York or UTC", fault.Quote(r.options.Timezone))
	}
	r.stamps.zone = &zone{location: location}
	instants := r.stamps.instants()
	if r.stamps.offsets == nil {
		var bad int
		if instants, bad = r.localise(0); bad >= 0 {
			// A file that stamps each period with its end changes its clock one step later.
			var stillBad int
			if instants, stillBad = r.localise(1); stillBad >= 0 {
				return fault.Invalidf("line %d: clocks in %s never showed %s; correct the time, or leave timezone out if the file ignores clock changes",
					r.lines[bad], r.options.Timezone, time.UnixMicro(r.stamps.shown[bad]).UTC().Format("2006-01-02 15:04"))
			}
			r.Notes.Add("Took each time to be the end of its period, as the clock changes show.")
		}
	}
	r.stamps.offsets = make([]int64, len(instants))
	for row, instant := range instants {
		r.stamps.offsets[row] = r.stamps.zone.offset(instant)
		r.stamps.shown[row] = instant + r.stamps.offsets[row]
	}
	return nil
}

// localise finds the instant of each clock time, judged lag ticks earlier. Where the clock shows a
// time twice, a series' rows take the two in the order of the file. It returns the first row that
// has no instant left, or -1.
func (r *reader) localise(lag int64) (instants []int64, bad int) {
	shown, zone := r.stamps.shown, r.stamps.zone.offset
	newestFirst := len(shown) > 1 && slices.IsSortedFunc(shown[:min(len(shown), 3)], func(a, b int64) int { return int(b - a) }) && shown[0] > shown[1]
	daily := !slices.ContainsFunc(shown, func(t int64) bool { return floorMod(t, day) != floorMod(shown[0], day) })
	used := map[[2]int64]bool{}
	instants, bad = make([]int64, len(shown)), -1
	for row, t := range shown {
		candidates := slices.Compact([]int64{t - zone(t-day), t - zone(t+day)})
		instants[row] = candidates[0]
		if len(candidates) == 1 || daily {
			instants[row] = t - zone(t-zone(t))
			continue
		}
		candidates = slices.DeleteFunc(candidates, func(instant int64) bool { return zone(instant-lag) != t-instant })
		if newestFirst {
			slices.Reverse(candidates)
		}
		free := slices.IndexFunc(candidates, func(instant int64) bool { return !used[[2]int64{int64(r.series[row]), instant}] })
		if free < 0 && (len(candidates) == 0 || r.options.Duplicates == "") {
			return instants, row
		}
		instants[row] = candidates[max(free, 0)]
		used[[2]int64{int64(r.series[row]), instants[row]}] = true
	}
	return instants, bad
}
