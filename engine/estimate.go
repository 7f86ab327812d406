package engine

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/prequel/prequel/engine/fault"
)

// Estimate is what a job is expected to take, from its settings and the size of its data.
type Estimate struct {
	MemoryBytes int64   `json:"memory_bytes"`
	CoreSeconds float64 `json:"core_seconds" doc:"Its time on one core, usually to within a factor of two."`
}

// Estimate does no work of the job's.
func (j *Job) Estimate() Estimate {
	const program = 100 << 20
	table := j.inputs.Table.Bytes()
	seconds, bytes := j.cost()
	return Estimate{int64(min(float64(program+table)+bytes, 1e18)), math.Ceil(seconds)}
}

// Bytes is about how much memory the job holds while it does nothing.
func (j *Job) Bytes() int64 { return j.Estimate().MemoryBytes - 100<<20 }

// Then is the estimate of one job after another.
func (e Estimate) Then(next Estimate) Estimate {
	return Estimate{max(e.MemoryBytes, next.MemoryBytes), e.CoreSeconds + next.CoreSeconds}
}

// InWords gives the time on that many threads, and the memory.
func (e Estimate) InWords(threads int) string {
	return fmt.Sprintf("about %s on %s, and %s of memory", roughly(e.CoreSeconds/float64(threads)), plural(float64(threads), "thread"), humanize.IBytes(uint64(e.MemoryBytes)))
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

// Check refuses an estimate beyond the limits.
func (l Limits) Check(e Estimate) error {
	if l.MemoryBytes > 0 && e.MemoryBytes > l.MemoryBytes {
		return fault.Invalidf("the job would take about %s of memory, and the limit is %s; use fewer particles, a smaller network or less data, or raise --max-memory",
			humanize.IBytes(uint64(e.MemoryBytes)), humanize.IBytes(uint64(l.MemoryBytes)))
	}
	if l.CoreHours > 0 && e.CoreSeconds > 3600*l.CoreHours {
		return fault.Invalidf("the job would take about %s of one core, and the limit is %s; use fewer particles, steps or epochs, or a smaller network, or raise --max-core-hours",
			roughly(e.CoreSeconds), roughly(3600*l.CoreHours))
	}
	return nil
}
