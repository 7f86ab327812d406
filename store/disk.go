package store

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
)

// DiskState says whether the database has room.
type DiskState string

// The states of a disk.
const (
	DiskOK   DiskState = "ok"
	DiskLow  DiskState = "low"
	DiskFull DiskState = "full"
)

// Disk is the one that holds the database.
type Disk struct {
	State DiskState `json:"state" enum:"ok,low,full"`
	// FreeBytes is unknown for PostgreSQL.
	FreeBytes *int64 `json:"free_bytes,omitempty" doc:"For SQLite."`
}

// Trouble says what is wrong with the disk, or is empty.
func (d Disk) Trouble() string {
	switch d.State {
	case DiskFull:
		return "The database's disk is full, or cannot be written. No rows are taken in, and no alert is judged, " +
			"until there is room."
	case DiskLow:
		return fmt.Sprintf("The database's disk has only %s left. Once it is full, no rows are taken in, and no "+
			"alert is judged.", humanize.IBytes(uint64(*d.FreeBytes)))
	}
	return ""
}

// diskWatch is what a store has seen of its disk.
type diskWatch struct {
	// isSuspect is set by any write that finds no room. That write may just have been large.
	isSuspect atomic.Bool
	isFull    atomic.Bool
	isLow     atomic.Bool

	probing sync.Mutex
	probed  time.Time
}

// Disk looks at the free space, and now and then tries a write, since a quota or another machine's disk shows in no
// other way.
func (s *Store) Disk(ctx context.Context) Disk {
	const leastBytes, lowBytes, lowShare, recovery = 1 << 20, 1 << 30, 0.1, 1.25
	s.probeIfDue(ctx)
	d := Disk{State: DiskOK}
	free, total, isKnown := s.space()
	if isKnown {
		d.FreeBytes = new(int64(free))
		enough := min(lowBytes, lowShare*total)
		if s.disk.isLow.Load() {
			enough *= recovery
		}
		s.disk.isLow.Store(free < enough)
		if free < enough {
			d.State = DiskLow
		}
	}
	if s.disk.isFull.Load() || isKnown && free < leastBytes {
		d.State = DiskFull
	}
	return d
}

func (s *Store) probeIfDue(ctx context.Context) {
	const usualPause, usualBytes, suspectPause, suspectBytes = 30 * time.Second, 16, time.Second, 256 << 10
	if !s.disk.probing.TryLock() {
		return
	}
	defer s.disk.probing.Unlock()
	pause, bytes := usualPause, usualBytes
	if s.disk.isSuspect.Load() {
		pause, bytes = suspectPause, suspectBytes
	}
	if time.Since(s.disk.probed) < pause {
		return
	}
	err := s.probe(ctx, bytes)
	s.disk.probed = time.Now()
	if err == nil || errors.Is(err, ErrDiskFull) { // Any other error says nothing of the disk.
		s.disk.isSuspect.Store(err != nil)
		s.disk.isFull.Store(err != nil)
	}
}

// probe stores some noise, and then a word in its place.
func (s *Store) probe(ctx context.Context, bytes int) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	noise := make([]byte, bytes)
	_, _ = rand.Read(noise) // It never fails.
	for _, value := range []string{hex.EncodeToString(noise), "done"} {
		err = errors.Join(err, s.write(ctx, func(tx session) error {
			_, err := tx.exec(`INSERT INTO secrets VALUES ('probe', $1)
				ON CONFLICT (name) DO UPDATE SET value = excluded.value`, value)
			return err
		}))
	}
	return err
}
