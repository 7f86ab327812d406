package kind

import (
	"context"

	"github.com/prequel/prequel/engine/parallel"
)

// Divisible is a Work whose steps have parts that other processes can do, if they have opened the same job.
type Divisible interface {
	// StepWith is Step, to the same bytes, with those parts left to an executor.
	StepWith(ctx context.Context, checkpoint []byte, emit func(Event), executor Executor) (Step, error)
	// RunSubtask turns a subtask's brief into its outcome.
	RunSubtask(ctx context.Context, brief []byte) (outcome []byte, err error)
}

// Subtask is a part of a step that another process can do.
type Subtask interface {
	// Threads is how many it can keep busy.
	Threads() int
	// Do does it here.
	Do(ctx context.Context) error
	// Brief describes it for RunSubtask, and Accept takes the outcome in place of Do, or after one that was cancelled.
	Brief() ([]byte, error)
	Accept(outcome []byte) error
}

// Executor sees to it that each of some subtasks is done or accepted.
type Executor func(ctx context.Context, subtasks []Subtask) error

// Alone is the Executor that does them all here, at once.
func Alone(ctx context.Context, subtasks []Subtask) error {
	return parallel.Concurrently(ctx, len(subtasks), func(ctx context.Context, i int) error {
		return subtasks[i].Do(ctx)
	})
}
