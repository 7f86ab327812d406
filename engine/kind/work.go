package kind

import (
	"context"
	"fmt"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
)

// Work is one job of some kind. It holds no progress, and is safe for concurrent use. Every kind calls the
// unit that it stores an episode.
type Work interface {
	// Recorded are the kind's own settings, with every automatic value filled in.
	Recorded() settings.Values
	Episodes() int
	// InputHash identifies the data that an episode and all before it read. It is empty past the last.
	InputHash(episode int) string
	// Notes are what a user should know about the results.
	Notes() note.Notes
	// Findings are the further notes that learning up to a checkpoint has given.
	Findings(checkpoint []byte) (note.Notes, error)
	// Cost is estimated from shapes, and does none of the work.
	Cost(ctx context.Context) (Cost, error)
	// HeldBytes is about the most memory that it keeps between episodes, besides its table.
	HeldBytes() float64

	// Step takes the episode that follows a checkpoint; nil comes before the first. It emits one event at a time.
	Step(ctx context.Context, checkpoint []byte, emit func(Event)) (Step, error)
	// Issue returns what a following job publishes after its last episode, for an archive's Issues, or nil.
	Issue(ctx context.Context, checkpoint []byte) ([]byte, error)

	// Files are the kind's own.
	Files(report.Archive) report.Catalogue
	// Select finds a series and a target by their names; empty means the first.
	Select(series, target string) (report.Selection, error)
	// EpisodeCharts are those that have a point for each episode, by name.
	EpisodeCharts(report.Archive) (map[string]report.Lines, error)
	// Verdict says in sentences how far a finished job's results can be trusted.
	Verdict(report.Archive) ([]string, error)
	// Excerpts are the parts of its tables that it reads: of the data, and then of any simulations.
	Excerpts() []Excerpt
}

// Plain gives a Work that embeds it the answers of one that has no series, and follows nothing.
type Plain struct{}

// Findings implements Work.
func (Plain) Findings([]byte) (note.Notes, error) { return nil, nil }

// Issue implements Work.
func (Plain) Issue(context.Context, []byte) ([]byte, error) { return nil, nil }

// Select implements Work.
func (Plain) Select(_, _ string) (report.Selection, error) { return report.Selection{}, nil }

// Inputs are all that a job reads. A kind takes those that it needs.
type Inputs struct {
	Table *table.Table
	Attachment
	// SimulationTable, which a bundle has, stands for the attachment's Simulations.
	SimulationTable *table.Table
	Registered
}

// Registered are the outside programs that the operator allows. Either may be nil.
type Registered struct {
	Environments environment.Registry
	Programs     forecast.Programs
}

// Request is what a Work is made from.
type Request struct {
	// Values are the values of the kind's Keys, with their defaults.
	Values settings.Values
	Inputs
	Seed random.Key
	Pool *parallel.Pool
}

// Cost is what a job is expected to take.
type Cost struct {
	CoreSeconds float64
	// WorkingBytes is the most memory that an episode or a file takes, beyond the HeldBytes.
	WorkingBytes float64
	// Advice, if any, ends the sentence that refuses the job for its size.
	Advice string
}

// Excerpt is some columns of a table.
type Excerpt struct {
	Table   *table.Table
	Columns []string
}

// Event is news of an episode. A repeated episode repeats its events under the same keys.
type Event struct {
	Type, Key string
	Data      any // marshals to a JSON object
}

// StageEvent tells of a tempering stage in the episode that has an input hash.
func StageEvent(hash string, episode int, stage smc.Stage) Event {
	return Event{"stage", fmt.Sprintf("%s/%d/%d", hash, stage.Island, stage.Stage), struct {
		Episode int `json:"episode"`
		smc.Stage
	}{episode, stage}}
}

// Step is a finished episode, ready to store.
type Step struct {
	Episode    int
	InputHash  string
	Checkpoint []byte
	Results    map[string][]byte // by part
	// News marshals to the JSON object of the episode's event.
	News any
}

// Event tells that the episode has ended.
func (s Step) Event() Event { return Event{"episode", s.InputHash, s.News} }

// ErrOtherForecaster refuses a checkpoint whose weights would mean something else to the job's forecaster.
var ErrOtherForecaster = fault.Coded("other_forecaster", fault.New(fault.Conflict,
	"this job's weights are those of another revision of its forecaster. Its scores and earlier forecasts are "+
		"kept, and it refits when it next has rows to take in. To refit now, clone it"))
