package assimilate

import (
	"context"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/smc"
)

// What passes between processes is in these formats. Both have the same version of the program, so neither lasts.
var (
	briefFormat   = blob.Format[islandBrief]{Version: 1}
	outcomeFormat = blob.Format[islandOutcome]{Version: 1}
)

type islandBrief struct {
	Plan   smc.Plan
	Place  int
	Island smc.StoredIsland
}

type islandOutcome struct {
	Island smc.StoredIsland
	Stages []smc.Stage
}

// islandSubtask is one island's tempering in an episode. It is a kind.Subtask.
type islandSubtask struct {
	sampler *smc.Sampler
	plan    smc.Plan
	place   int
	before  smc.Island
	report  func(smc.Stage)

	after  smc.Island
	stages []smc.Stage
}

func (e *islandSubtask) Threads() int { return e.sampler.Chains }

func (e *islandSubtask) addStage(stage smc.Stage) {
	e.stages = append(e.stages, stage)
	e.report(stage)
}

func (e *islandSubtask) Do(ctx context.Context) (err error) {
	e.after, err = e.sampler.TemperIsland(ctx, e.plan, e.place, e.before, e.addStage)
	return err
}

func (e *islandSubtask) Brief() ([]byte, error) {
	return briefFormat.Encode(islandBrief{e.plan, e.place, smc.StoreIsland(e.before)})
}

func (e *islandSubtask) Accept(data []byte) error {
	outcome, err := outcomeFormat.Decode(data)
	if err != nil {
		return err
	}
	e.after = smc.RestoreIsland(outcome.Island)
	for _, stage := range outcome.Stages[len(e.stages):] {
		e.addStage(stage)
	}
	return nil
}

// temper is the sampler's Temper, with the islands left to an executor.
func (j *Job) temper(
	ctx context.Context, plan smc.Plan, islands []smc.Island, report func(smc.Stage), executor kind.Executor,
) (after []smc.Island, stages []smc.Stage, err error) {
	var reporting sync.Mutex
	inTurn := func(stage smc.Stage) {
		reporting.Lock()
		defer reporting.Unlock()
		if report != nil {
			report(stage)
		}
	}
	all, subtasks := make([]islandSubtask, len(islands)), make([]kind.Subtask, len(islands))
	for i, island := range islands {
		all[i] = islandSubtask{sampler: j.learning().Sampler, plan: plan, place: i, before: island, report: inTurn}
		subtasks[i] = &all[i]
	}
	err = executor(ctx, subtasks)
	for _, e := range all {
		after = append(after, e.after)
		stages = slices.Concat(stages, e.stages)
	}
	return after, stages, err
}

// RunSubtask implements kind.Divisible.
func (w *Work) RunSubtask(ctx context.Context, data []byte) ([]byte, error) {
	brief, err := briefFormat.Decode(data)
	if err != nil {
		return nil, err
	}
	if err := w.warmUp(ctx); err != nil {
		return nil, err
	}
	e := islandSubtask{
		sampler: w.learning().Sampler, plan: brief.Plan, place: brief.Place, before: smc.RestoreIsland(brief.Island),
		report: func(smc.Stage) {},
	}
	if err := e.Do(ctx); err != nil {
		return nil, err
	}
	return outcomeFormat.Encode(islandOutcome{smc.StoreIsland(e.after), e.stages})
}
