package cli

import (
	"log/slog"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/internal/forecasters"
	"github.com/prequel/prequel/internal/gym"
	"github.com/prequel/prequel/internal/worker"
)

// byteCount is a size such as 4GiB.
type byteCount int64

func (b *byteCount) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	*b = byteCount(min(n, 1<<62))
	return err
}

type memoryFlag struct {
	MaxMemory byteCount `default:"4GiB" placeholder:"SIZE" help:"The memory that the jobs and requests under way may take, by their estimates (default: ${default}; 0 is no limit)."`
}

// AfterApply is called by the flag parser. Near the limit, it has garbage collected before the heap grows. A limit
// that is hardly more than the caches would leave the collector no rest.
func (f memoryFlag) AfterApply() error {
	const least = 512 << 20
	if f.MaxMemory >= least {
		debug.SetMemoryLimit(int64(f.MaxMemory) / 10 * 9)
	}
	return nil
}

type limitFlags struct {
	memoryFlag
	MaxCoreHours float64 `default:"48" placeholder:"N" help:"Refuse a job that is estimated to take longer on one core (default: ${default}; 0 is no limit)."`
}

func (f limitFlags) limits() engine.Limits {
	return engine.Limits{MemoryBytes: int64(f.MaxMemory), CoreHours: f.MaxCoreHours}
}

type programFlags struct {
	Environment        []string      `sep:"none" placeholder:"ID|NAME=COMMAND" help:"Let control jobs use one of Gymnasium's environments, or a program of your own; may be repeated."`
	Python             string        `default:"python3" placeholder:"PROGRAM" help:"The Python that has Gymnasium (default: ${default})."`
	EnvironmentTimeout time.Duration `default:"1m" placeholder:"TIME" help:"How long an environment may take to answer (default: ${default})."`
	Forecaster         []string      `sep:"none" placeholder:"NAME=COMMAND" help:"Let jobs forecast by a simulator of your own; may be repeated."`
	ForecasterTimeout  time.Duration `default:"1m" placeholder:"TIME" help:"How long a forecaster may take to answer (default: ${default})."`
}

// registered takes some environments besides those of the flags.
func (f programFlags) registered(environments ...string) kind.Registered {
	return kind.Registered{
		Environments: gym.NewRegistry(append(environments, f.Environment...), f.Python, f.EnvironmentTimeout),
		Programs:     forecasters.NewRegistry(f.Forecaster, f.ForecasterTimeout),
	}
}

// serviceFlags are the flags of the commands that keep running.
type serviceFlags struct {
	Threads    uint16        `placeholder:"N" help:"Threads for jobs (default: one for each core)."`
	Lease      time.Duration `default:"10s" help:"How long a silent worker keeps its job."`
	ShareAfter time.Duration `default:"1s" help:"How long an episode must take for idle workers to be offered its islands."`
	LogFormat  string        `enum:"text,json" default:"text" help:"The form of the log on standard error: text or json."`
	LogLevel   slog.Level    `default:"info" help:"The least that is logged: debug, info, warn or error."`
	programFlags
	outsideFlags
}

func (f serviceFlags) logger(c console) *slog.Logger {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	if f.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(c.err, options))
	}
	return slog.New(slog.NewTextHandler(c.err, options))
}

func (f serviceFlags) turns(pool *parallel.Pool) worker.Config {
	config := worker.DefaultConfig(pool.Size())
	config.LeaseTerm = max(f.Lease, time.Second)
	config.WorthSharing = f.ShareAfter
	return config
}

// pool leaves Go some processors that no job can fill, or every request would queue behind the sampler.
func (f serviceFlags) pool() *parallel.Pool {
	pool := parallel.NewPool(int(f.Threads))
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), pool.Size()+2))
	return pool
}
