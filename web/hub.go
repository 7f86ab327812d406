package web

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/prequel/prequel/store"
)

// hub tails the events table, so it sees what has committed on any machine. Connections that have
// come equally far share one poll; a slow one polls for itself, and delays no other.
type hub struct {
	store *store.Store
	polls singleflight.Group
}

// next returns a job's events after one, or none if none comes for a while. They are not to be changed.
func (h *hub) next(ctx context.Context, job string, after int64) ([]json.RawMessage, error) {
	shared := h.polls.DoChan(fmt.Sprint(job, " ", after), func() (any, error) {
		return h.poll(context.WithoutCancel(ctx), job, after)
	})
	select {
	case result := <-shared:
		return result.Val.([]json.RawMessage), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// poll slows down while the job is quiet.
func (h *hub) poll(ctx context.Context, job string, after int64) ([]json.RawMessage, error) {
	const page, polls, quickPolls = 500, 50, 20
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for i := range polls {
		if last, err := h.store.LastEvent(ctx, job); err != nil {
			return nil, err
		} else if last > after {
			return h.store.Events(ctx, job, after, page)
		}
		time.Sleep(time.Duration(1+i/quickPolls) * 50 * time.Millisecond)
	}
	return nil, nil
}
