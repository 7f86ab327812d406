package web

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/prequel/prequel/store"
)

// Hub tails the events table and wakes the websockets that follow a job. It passes on no events
// itself: each connection reads what has committed at its own pace, so a slow one delays no other.
type Hub struct {
	store *store.Store

	mu      sync.Mutex
	waiting map[string]*watch // by job
}

// watch is closed once its job has an event after seen.
type watch struct {
	seen    int64
	changed chan struct{}
}

// NewHub returns a hub, which does nothing until Run.
func NewHub(s *store.Store) *Hub { return &Hub{store: s, waiting: map[string]*watch{}} }

// changed returns a channel that is closed when the job may have an event after seen.
func (h *Hub) changed(job string, seen int64) <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	w := h.waiting[job]
	if w == nil {
		w = &watch{seen, make(chan struct{})}
		h.waiting[job] = w
	}
	w.seen = min(w.seen, seen)
	return w.changed
}

// Run polls until ctx ends.
func (h *Hub) Run(ctx context.Context) {
	// Now and then every watch is ended, which forgets those whose connections have gone.
	const interval, sweepEvery = 50 * time.Millisecond, 200
	tick := time.Tick(interval)
	for round := 1; ; round++ {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		h.mu.Lock()
		waiting := maps.Clone(h.waiting)
		h.mu.Unlock()
		for job, w := range waiting {
			last, err := h.store.LastEvent(ctx, job)
			h.mu.Lock()
			if err != nil || last > w.seen || round%sweepEvery == 0 {
				close(w.changed)
				delete(h.waiting, job)
			}
			h.mu.Unlock()
		}
	}
}
