package kind

import (
	"context"

	"github.com/prequel/prequel/engine/parallel"
)

// Divisible is a Work whose steps have parts that other processes can do, if they have opened the same job.
type Divisible interface {
	// StepWith is Step, to the same bytes, with those parts left to a crew.
	StepWith(ctx context.Context, checkpoint []byte, emit func(Event), crew Crew) (Step, error)
	// RunErrand turns an errand's brief into its outcome.
	RunErrand(ctx context.Context, brief []byte) (outcome []byte, err error)
}

// Errand is one such part.
type Errand interface {
	// Threads is how many it can keep busy.
	Threads() int
	// Do does it here.
	Do(ctx context.Context) error
	// Brief describes it for RunErrand, and Accept takes the outcome in place of Do, or after one that was cancelled.
	Brief() ([]byte, error)
	Accept(outcome []byte) error
}

// Crew sees to it that each of some errands is done or accepted.
type Crew func(ctx context.Context, errands []Errand) error

// Alone is the Crew that does them all here, at once.
func Alone(ctx context.Context, errands []Errand) error {
	return parallel.Concurrently(ctx, len(errands), func(ctx context.Context, i int) error {
		return errands[i].Do(ctx)
	})
}
