package filter

import (
	"encoding/binary"

	"github.com/prequel/prequel/engine/cache"
	"github.com/prequel/prequel/engine/formula"
)

const mostSnapshotBytes = 96 << 20

// A particle has up to three snapshots in a series: at the starts of an even and an odd episode, in the places 0 and 1,
// and at the origin that it last forecast from.
const atNewestOrigin, snapshotPlaces = 2, 3

type snapshotKey struct {
	name  string
	place int
}

// snapshots spare a particle the way from the start of a series. A result is the same with them and without.
type snapshots struct {
	cache *cache.Cache[snapshotKey, *formula.Snapshot]
}

func newSnapshots() snapshots {
	return snapshots{cache.New[snapshotKey, *formula.Snapshot](mostSnapshotBytes)}
}

// nameOf identifies a particle in a series.
func nameOf(theta []float32, series int) string {
	name, _ := binary.Append(binary.AppendUvarint(nil, uint64(series)), binary.LittleEndian, theta) // It takes floats.
	return string(name)
}

// latest returns the particle's snapshot that has taken the most steps, up to some number, or else nil.
func (s snapshots) latest(name string, steps int) (best *formula.Snapshot) {
	for place := range snapshotPlaces {
		snapshot, found := s.cache.Get(snapshotKey{name, place})
		if found && snapshot.T <= steps && (best == nil || snapshot.T > best.T) {
			best = snapshot
		}
	}
	return best
}

func (s snapshots) put(name string, place int, snapshot *formula.Snapshot) {
	const entryBytes = 150 // what the cache itself takes for each
	s.cache.Put(snapshotKey{name, place}, snapshot, int64(entryBytes+len(name)+snapshot.Bytes()))
}
