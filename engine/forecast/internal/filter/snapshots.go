package filter

import (
	"encoding/binary"
	"sync"

	"github.com/prequel/prequel/engine/formula"
)

const mostSnapshotBytes = 96 << 20

// snapshotCache spares a particle the way from the start of a series. A result is the same with it and without.
type snapshotCache struct {
	mutex        sync.Mutex
	newer, older map[string]*snapshots
	newerBytes   int
}

// snapshots are one particle's in one series: at the starts of an even and an odd episode, and where it last forecast.
type snapshots [3]*formula.Snapshot

const atNewestOrigin = 2

// nameOf identifies a particle in a series.
func nameOf(theta []float32, series int) string {
	name, _ := binary.Append(binary.AppendUvarint(nil, uint64(series)), binary.LittleEndian, theta) // It takes floats.
	return string(name)
}

// latest is the one that has taken the most steps up to some number, or nil.
func (c *snapshotCache) latest(name string, steps int) (best *formula.Snapshot) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.newer[name] == nil && c.older[name] == nil {
		return nil
	}
	for _, s := range c.entry(name) {
		if s != nil && s.T <= steps && (best == nil || s.T > best.T) {
			best = s
		}
	}
	return best
}

func (c *snapshotCache) put(name string, place int, s *formula.Snapshot) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	entry := c.entry(name)
	if entry[place] != nil {
		c.newerBytes -= entry[place].Bytes()
	}
	entry[place] = s
	c.newerBytes += s.Bytes()
}

// entry makes one among the newer, of any that is among the older.
func (c *snapshotCache) entry(name string) *snapshots {
	if entry := c.newer[name]; entry != nil {
		return entry
	}
	entry := c.older[name]
	if entry == nil {
		entry = new(snapshots)
	}
	if c.newer == nil || c.newerBytes > mostSnapshotBytes/2 {
		c.older = c.newer
		c.newer = map[string]*snapshots{}
		c.newerBytes = 0
	}
	c.newer[name] = entry
	c.newerBytes += 100 + len(name)
	for _, s := range entry {
		if s != nil {
			c.newerBytes += s.Bytes()
		}
	}
	return entry
}
