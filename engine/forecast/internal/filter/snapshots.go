package filter

import (
	"github.com/prequel/prequel/engine/cache"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/random"
)

const mostSnapshotBytes = 192 << 20

// snapshots spare a particle the way from the start of a series. A result is the same with them and without. They
// outlive a forecaster, since each append to a job's data makes a new one.
var snapshots = cache.New[particleName, particleSnapshots](mostSnapshotBytes)

// particleName is all but the data that decides a particle's way through a series.
type particleName struct {
	model           any
	members, series int
	isLog           bool
	noise           random.Key
	// parameters are the bytes of those that the series reads.
	parameters string
}

func (f *filter) nameOf(at point, series int) particleName {
	return particleName{f.Identity, f.Members, series, f.isLog, f.task.Noise, f.hierarchy.bytesOf(at, series)}
}

// particleSnapshots are the snapshots of one particle in one series: at the starts of an even and an odd episode, and
// at the origin that it last forecast from.
type particleSnapshots [3]struct {
	*formula.Snapshot
	// digest is that of the data which it had read.
	digest random.Key
}

const atNewestOrigin = 2

// latestSnapshot returns the one that has taken the most steps of a series, up to some number, or else nil.
func latestSnapshot(name particleName, steps int, s *series) (best *formula.Snapshot) {
	all, _ := snapshots.Get(name)
	for _, kept := range all {
		isOnTheWay := kept.Snapshot != nil && kept.T <= steps && kept.digest == s.digests[kept.T]
		if isOnTheWay && (best == nil || kept.T > best.T) {
			best = kept.Snapshot
		}
	}
	return best
}

// putSnapshot may lose one that another thread gives the same particle at that moment, which only costs time.
func putSnapshot(name particleName, place int, snapshot *formula.Snapshot, s *series) {
	const entryBytes = 300 // what the cache itself takes for each particle
	all, _ := snapshots.Get(name)
	all[place].Snapshot = snapshot
	all[place].digest = s.digests[snapshot.T]
	bytes := entryBytes + len(name.parameters)
	for _, kept := range all {
		if kept.Snapshot != nil {
			bytes += kept.Bytes()
		}
	}
	snapshots.Put(name, all, int64(bytes))
}
