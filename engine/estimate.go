package engine

import (
	"context"
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/prequel/prequel/engine/fault"
)

// Estimate is what a job is expected to take, from its settings and the size of its data.
type Estimate struct {
	MemoryBytes int64   `json:"memory_bytes"`
	CoreSeconds float64 `json:"core_seconds" doc:"Its time on one core, usually to within a factor of two."`

	advice string
}

// ProgramBytes is the memory that the program takes with no job.
const ProgramBytes = 100 << 20

// Estimate does none of the job's work. It fails if the job cannot run here, as for lack of its environment.
func (j *Job) Estimate(ctx context.Context) (Estimate, error) {
	cost, err := j.Cost(ctx)
	const withGarbage = 2 // The heap grows to nearly twice what is in use.
	bytes := ProgramBytes + withGarbage*(float64(j.Bytes())+cost.WorkingBytes)
	return Estimate{int64(min(bytes, 1e18)), math.Ceil(cost.CoreSeconds), cost.Advice}, err
}

// Bytes is about the most memory that the job holds between episodes.
func (j *Job) Bytes() int64 {
	const rivalBytes = 300
	return j.inputs.Table.Bytes() + int64(min(j.HeldBytes(), 1e18)) + rivalBytes*int64(len(j.inputs.Rivals))
}

// Then is the estimate of one job after another.
func (e Estimate) Then(next Estimate) Estimate {
	return Estimate{MemoryBytes: max(e.MemoryBytes, next.MemoryBytes), CoreSeconds: e.CoreSeconds + next.CoreSeconds}
}

// InWords gives the time on that many threads, and the memory.
func (e Estimate) InWords(threads int) string {
	return fmt.Sprintf("about %s on %s, and %s of memory", roughly(e.CoreSeconds/float64(threads)),
		plural(float64(threads), "thread"), humanize.IBytes(uint64(e.MemoryBytes)))
}

func roughly(seconds float64) string {
	switch {
	case seconds < 100:
		return plural(seconds, "second")
	case seconds < 100*60:
		return plural(seconds/60, "minute")
	case seconds < 72*3600:
		return plural(seconds/3600, "hour")
	}
	return plural(seconds/86400, "day")
}

func plural(count float64, unit string) string {
	if count < 1.5 {
		return "1 " + unit
	}
	return humanize.Commaf(math.Round(count)) + " " + unit + "s"
}

// Limits cap the estimate of one job. Zero is no cap.
type Limits struct {
	MemoryBytes int64
	CoreHours   float64
}

// Admit returns a job's estimate, unless that is beyond the limits.
func (l Limits) Admit(ctx context.Context, job *Job) (Estimate, error) {
	e, err := job.Estimate(ctx)
	if err != nil {
		return e, err
	}
	if err := l.Check(e); err != nil {
		return e, fmt.Errorf("%w%s", err, e.advice)
	}
	return e, nil
}

// Check refuses an estimate beyond the limits.
func (l Limits) Check(e Estimate) error {
	if l.MemoryBytes > 0 && e.MemoryBytes > l.MemoryBytes {
		return fault.Invalidf("the job would take about %s of memory, and the limit is %s; "+
			"use fewer particles, a smaller network or less data, or raise --max-memory",
			humanize.IBytes(uint64(e.MemoryBytes)), humanize.IBytes(uint64(l.MemoryBytes)))
	}
	if l.CoreHours > 0 && e.CoreSeconds > 3600*l.CoreHours {
		return fault.Invalidf("the job would take about %s of one core, and the limit is %s; "+
			"use fewer particles, steps or epochs, or a smaller network, or raise --max-core-hours",
			roughly(e.CoreSeconds), roughly(3600*l.CoreHours))
	}
	return nil
}
