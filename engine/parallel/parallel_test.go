package parallel

import (
	"context"
	"strings"
	"testing"
)

func TestCallersShareSlotsWithoutOverlap(t *testing.T) {
	pool := NewPool(3)
	perSlot := make([]int, pool.Size()) // Unguarded: the race detector reports a shared slot.
	err := Concurrently(t.Context(), 4, func(ctx context.Context, _ int) error {
		return pool.Each(ctx, 100, func(slot, i int) error {
			perSlot[slot] += i
			return nil
		})
	})
	if total := perSlot[0] + perSlot[1] + perSlot[2]; err != nil || total != 4*4950 {
		t.Errorf("total %d, error %v", total, err)
	}
}

func TestAPanicBecomesAnErrorAndFreesItsSlot(t *testing.T) {
	pool := NewPool(1)
	err := pool.Each(t.Context(), 2, func(int, int) error { panic("boom") })
	if err == nil || !strings.Contains(err.Error(), "boom") || len(pool.slots) != 1 {
		t.Errorf("error %v, with %d free slots", err, len(pool.slots))
	}
}
