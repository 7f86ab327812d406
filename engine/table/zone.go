package table

import (
	"slices"
	"sort"
	"time"
	_ "time/tzdata" // so that zones are known on every machine
)

// Zone is a named time zone, or else the offsets from UTC that some rows have shown.
type Zone struct {
	location *time.Location
	changes  []offsetChange // in order
}

// offsetChange is in ticks.
type offsetChange struct {
	UTC    int64 `json:"utc"`
	Offset int64 `json:"offset"`
}

// LoadZone finds a zone of the IANA database, such as Europe/Berlin. The empty name gives nil.
func LoadZone(name string) (*Zone, error) {
	if name == "" {
		return nil, nil
	}
	location, err := time.LoadLocation(name)
	return &Zone{location: location}, err
}

// Name is what LoadZone takes. It is empty for nil, and for a zone with no name.
func (z *Zone) Name() string {
	if z == nil || z.location == nil {
		return ""
	}
	return z.location.String()
}

// Offset returns the zone's offset from UTC at an instant, in ticks.
func (z *Zone) Offset(utc int64) int64 {
	if z.location != nil {
		_, seconds := time.UnixMicro(utc).In(z.location).Zone()
		return int64(seconds) * Second
	}
	later := sort.Search(len(z.changes), func(i int) bool { return z.changes[i].UTC > utc })
	return z.changes[max(later-1, 0)].Offset
}

// zone is the named one, or else holds each of the offsets until the next one appears.
func (s Times) zone() *Zone {
	if s.Zone != nil {
		return s.Zone
	}
	changes := make([]offsetChange, len(s.Shown))
	for i := range changes {
		changes[i] = offsetChange{s.Instant(i), s.Offsets[i]}
	}
	sort.Slice(changes, func(i, j int) bool { return changes[i].UTC < changes[j].UTC })
	changes = slices.CompactFunc(changes, func(a, b offsetChange) bool { return a.Offset == b.Offset })
	return &Zone{changes: slices.Clone(changes)}
}
