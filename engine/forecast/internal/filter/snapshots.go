package filter

import (
	"encoding/binary"

	"github.com/prequel/prequel/engine/cache"
	"github.com/prequel/prequel/engine/formula"
)

const mostSnapshotBytes = 96 << 20

// particleSnapshots are the snapshots of one particle in one series: at the starts of an even and an odd episode, and
// at the origin that it last forecast from.
type particleSnapshots [3]*formula.Snapshot

const atNewestOrigin = 2

// snapshots spare a particle the way from the start of a series. A result is the same with them and without.
type snapshots struct {
	cache *cache.Cache[string, particleSnapshots]
}

func newSnapshots() snapshots {
	return snapshots{cache.New[string, particleSnapshots](mostSnapshotBytes)}
}

// nameOf identifies a particle in a series.
func nameOf(theta []float32, series int) string {
	name, _ := binary.Append(binary.AppendUvarint(nil, uint64(series)), binary.LittleEndian, theta) // It takes floats.
	return string(name)
}

// latest returns the particle's snapshot that has taken the most steps, up to some number, or else nil.
func (s snapshots) latest(name string, steps int) (best *formula.Snapshot) {
	all, _ := s.cache.Get(name)
	for _, snapshot := range all {
		if snapshot != nil && snapshot.T <= steps && (best == nil || snapshot.T > best.T) {
			best = snapshot
		}
	}
	return best
}

// put may lose a snapshot that another thread gives the same particle at that moment, which only costs time.
func (s snapshots) put(name string, place int, snapshot *formula.Snapshot) {
	const entryBytes = 150 // what the cache itself takes for each particle
	all, _ := s.cache.Get(name)
	all[place] = snapshot
	bytes := entryBytes + len(name)
	for _, kept := range all {
		if kept != nil {
			bytes += kept.Bytes()
		}
	}
	s.cache.Put(name, all, int64(bytes))
}
