package smc

import (
	"context"

	"github.com/prequel/prequel/engine/internal/blob"
)

// What passes between processes is in these formats. Both have the same version of the program, so neither lasts.
var (
	briefFormat   = blob.Format[islandBrief]{Version: 1}
	outcomeFormat = blob.Format[islandOutcome]{Version: 1}
)

type islandBrief struct {
	Plan   Plan
	Place  int
	Island StoredIsland
}

type islandOutcome struct {
	Island StoredIsland
	Stages []Stage
}

// Subtask is one island's tempering in an episode. Another process can do it, to the same bytes, if it has a
// Sampler that was made in the same way.
type Subtask struct {
	sampler *Sampler
	plan    Plan
	place   int // of the island, from 0
	before  Island
	report  func(Stage)

	after  Island
	stages []Stage
}

// Threads returns how many threads the subtask can keep busy.
func (t *Subtask) Threads() int { return t.sampler.Chains }

// Do tempers the island in this process.
func (t *Subtask) Do(ctx context.Context) (err error) {
	t.after, err = t.sampler.temperIsland(ctx, t.plan, t.place, t.before, t.addStage)
	return err
}

// Brief describes the subtask for [Sampler.RunSubtask].
func (t *Subtask) Brief() ([]byte, error) {
	return briefFormat.Encode(islandBrief{t.plan, t.place, StoreIsland(t.before)})
}

// Accept takes the outcome of [Sampler.RunSubtask] in place of Do, or after a Do that was cancelled.
func (t *Subtask) Accept(data []byte) error {
	outcome, err := outcomeFormat.Decode(data)
	if err != nil {
		return err
	}
	t.after = RestoreIsland(outcome.Island)
	for _, stage := range outcome.Stages[len(t.stages):] {
		t.addStage(stage)
	}
	return nil
}

func (t *Subtask) addStage(stage Stage) {
	t.stages = append(t.stages, stage)
	t.report(stage)
}

// RunSubtask turns a subtask's brief into its outcome.
func (s *Sampler) RunSubtask(ctx context.Context, data []byte) ([]byte, error) {
	brief, err := briefFormat.Decode(data)
	if err != nil {
		return nil, err
	}
	var stages []Stage
	island, err := s.temperIsland(ctx, brief.Plan, brief.Place, RestoreIsland(brief.Island), func(stage Stage) {
		stages = append(stages, stage)
	})
	if err != nil {
		return nil, err
	}
	return outcomeFormat.Encode(islandOutcome{StoreIsland(island), stages})
}
