package worker

import (
	"context"
	"fmt"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/store"
)

var waitingForMemory = note.New("waiting_for_memory", "This job has had to wait for memory that other work is using.")

// reserveMemory checks a job against the limit again if its dataset has changed.
func (w *worker) reserveMemory(
	ctx context.Context, lease *store.Lease, estimate engine.Estimate, lane string,
) (release func(), err error) {
	err = engine.Limits{MemoryBytes: w.catalog.Limits().MemoryBytes}.Check(estimate)
	if err != nil && lease.Job.WantedVersion() != lease.Job.DatasetVersion {
		return nil, fmt.Errorf("its dataset has grown: %w", err)
	}
	reserve := w.catalog.Memory().Reserve
	if lane == store.ShortLane {
		reserve = w.catalog.Memory().ReserveBriefly
	}
	onWait := func() error { return lease.AddNote(ctx, waitingForMemory) }
	return reserve(ctx, estimate.MemoryBytes-engine.ProgramBytes, onWait)
}
