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

// islandErrand is one island's tempering in an episode. It is a kind.Errand.
type islandErrand struct {
	sampler *smc.Sampler
	plan    smc.Plan
	place   int
	before  smc.Island
	report  func(smc.Stage)

	after  smc.Island
	stages []smc.Stage
}

func (e *islandErrand) Threads() int { return e.sampler.Chains }

func (e *islandErrand) addStage(stage smc.Stage) {
	e.stages = append(e.stages, stage)
	e.report(stage)
}

func (e *islandErrand) Do(ctx context.Context) (err error) {
	e.after, err = e.sampler.TemperIsland(ctx, e.plan, e.place, e.before, e.addStage)
	return err
}

func (e *islandErrand) Brief() ([]byte, error) {
	return briefFormat.Encode(islandBrief{e.plan, e.place, smc.StoreIsland(e.before)})
}

func (e *islandErrand) Accept(data []byte) error {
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

// temper is the sampler's Temper, with the islands left to a crew.
func (j *Job) temper(
	ctx context.Context, plan smc.Plan, islands []smc.Island, report func(smc.Stage), crew kind.Crew,
) (after []smc.Island, stages []smc.Stage, err error) {
	var reporting sync.Mutex
	inTurn := func(stage smc.Stage) {
		reporting.Lock()
		defer reporting.Unlock()
		if report != nil {
			report(stage)
		}
	}
	all, errands := make([]islandErrand, len(islands)), make([]kind.Errand, len(islands))
	for i, island := range islands {
		all[i] = islandErrand{sampler: j.learning().Sampler, plan: plan, place: i, before: island, report: inTurn}
		errands[i] = &all[i]
	}
	err = crew(ctx, errands)
	for _, e := range all {
		after = append(after, e.after)
		stages = slices.Concat(stages, e.stages)
	}
	return after, stages, err
}

// RunErrand implements kind.Divisible.
func (w *Work) RunErrand(ctx context.Context, data []byte) ([]byte, error) {
	brief, err := briefFormat.Decode(data)
	if err != nil {
		return nil, err
	}
	if err := w.warmUp(ctx); err != nil {
		return nil, err
	}
	e := islandErrand{
		sampler: w.learning().Sampler, plan: brief.Plan, place: brief.Place, before: smc.RestoreIsland(brief.Island),
		report: func(smc.Stage) {},
	}
	if err := e.Do(ctx); err != nil {
		return nil, err
	}
	return outcomeFormat.Encode(islandOutcome{smc.StoreIsland(e.after), e.stages})
}
