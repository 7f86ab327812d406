package assimilate

import (
	"context"

	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/smc"
)

// forIslands lets a job's executor take the sampler's subtasks.
func forIslands(executor kind.Executor) smc.Executor {
	return func(ctx context.Context, islands []*smc.Subtask) error {
		subtasks := make([]kind.Subtask, len(islands))
		for i, island := range islands {
			subtasks[i] = island
		}
		return executor(ctx, subtasks)
	}
}

// RunSubtask implements kind.Divisible.
func (j *Job) RunSubtask(ctx context.Context, brief []byte) ([]byte, error) {
	if err := j.warmUp(ctx); err != nil {
		return nil, err
	}
	return j.learning().RunSubtask(ctx, brief)
}
