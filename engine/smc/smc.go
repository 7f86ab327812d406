package smc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// Island is the state of one independent sampler.
type Island struct {
	Particles [][]float32
	// LogWeights are normalised. They are equal, except after an exact kernel has skipped its move.
	LogWeights []float64
	// LogEvidence estimates the log of the prior's mean of exp(-sum w loss).
	LogEvidence float64
	Tuning      Tuning
}

// Tuning is what a kernel learns in one stage for the next.
type Tuning struct {
	GradientSquares []float32 // preconditioned: the mean of f^2 / (sum w)^2
	LeapfrogStep    float64   // hmc
	WalkStep        float64   // metropolis
}

// Draws returns n particles of equal weight. They share storage with the island.
func (is Island) Draws(n int, key random.Key) [][]float32 {
	return Resample(is.Particles, is.LogWeights, n, key)
}

// EqualDraws returns all of each island's particles, resampled to equal weight.
func EqualDraws(islands []Island, key random.Key) [][][]float32 {
	draws := make([][][]float32, len(islands))
	for i, island := range islands {
		draws[i] = island.Draws(len(island.Particles), key.At(i))
	}
	return draws
}

// Stage reports one step in temperature on one island.
type Stage struct {
	Island      int     `json:"island"`
	Stage       int     `json:"stage"`
	Temperature float64 `json:"temperature"`
	ESS         float64 `json:"ess"`
	// Forced says that the step was longer than the ESS target allows, to keep within MaxStages.
	Forced      bool    `json:"forced"`
	Moved       bool    `json:"moved"`
	LogEvidence float64 `json:"log_evidence"`
	Health
}

// Health is a kernel's report on its move. Each kernel fills in its own part.
type Health struct {
	Kinetic    float64 `json:"kinetic_temperature,omitempty"` // the mean squared momentum; 1 is right
	Retries    int     `json:"retries,omitempty"`             // moves that diverged and were redone with a smaller step
	Acceptance float64 `json:"acceptance,omitempty"`
}

// Kernel moves particles while keeping the target of one stage.
type Kernel interface {
	// Exact says that the kernel is Metropolis-adjusted, on all the data and on fixed noise.
	Exact() bool
	// NeedsGradient says that it asks the Loss for one.
	NeedsGradient() bool
	// move returns ChainLength particles for each ancestor, and the tuning for the next stage.
	move(ctx context.Context, m move) ([][]float32, Tuning, Health, error)
}

// move is the work of one stage.
type move struct {
	*Sampler
	blocks      []Block
	temperature float64
	island      Island // reweighted, not yet resampled
	ancestors   [][]float32
	key         random.Key
}

// Sampler holds what stays the same from one episode to the next.
type Sampler struct {
	Prior Prior
	Loss  Loss
	// Batches, unless it is nil, takes the place of Loss. The kernel must then be Metropolis.
	Batches *Batches
	Kernel  Kernel
	// AdamShift is for the kernel Preconditioned.
	AdamShift AdamShift
	Pool      *parallel.Pool
	Size
	// FixedNoise names the draws of every loss under an exact kernel.
	FixedNoise random.Key
}

// ErrDiverged means that no particle is left with a finite loss.
var ErrDiverged = errors.New("no particle has a finite loss")

// ErrStalled means that the loss is too steep to be tempered in.
var ErrStalled = errors.New("the temperature hardly rises")

// stageLimit ends an episode whose temperature would take for ever to reach 1.
const stageLimit = 5000

// Start returns islands of draws from the prior.
func (s *Sampler) Start(key random.Key) []Island {
	islands := make([]Island, s.Islands)
	for i := range islands {
		islands[i].Particles = s.Prior.Draws(s.Particles(), key.At(i))
		s.AdamShift.share(islands[i].Particles)
		islands[i].LogWeights = equalLogWeights(s.Particles())
	}
	return islands
}

func equalLogWeights(n int) []float64 { return slices.Repeat([]float64{-math.Log(float64(n))}, n) }

// Plan is one episode's work. With its own particles, it is all that an island needs.
type Plan struct {
	Blocks []Block
	// MaxStages, unless it is 0 or the kernel is exact, bounds the stages.
	MaxStages int
	Key       random.Key
}

// Temper carries the islands from the blocks' Start weights to their End weights, and leaves its arguments
// as they are. It returns the stages too, island by island. Unless report is nil, it is called with each
// stage as that ends, one at a time.
func (s *Sampler) Temper(
	ctx context.Context, plan Plan, islands []Island, report func(Stage),
) ([]Island, []Stage, error) {
	return s.TemperWith(ctx, plan, islands, report, func(ctx context.Context, subtasks []*Subtask) error {
		return parallel.Concurrently(ctx, len(subtasks), func(ctx context.Context, i int) error {
			return subtasks[i].Do(ctx)
		})
	})
}

// Executor sees to it that each of some subtasks is done or accepted.
type Executor func(ctx context.Context, subtasks []*Subtask) error

// TemperWith is Temper, with the islands left to an executor.
func (s *Sampler) TemperWith(
	ctx context.Context, plan Plan, islands []Island, report func(Stage), execute Executor,
) (after []Island, stages []Stage, err error) {
	var reporting sync.Mutex
	reportInTurn := func(stage Stage) {
		if report != nil {
			reporting.Lock()
			defer reporting.Unlock()
			report(stage)
		}
	}
	subtasks := make([]*Subtask, len(islands))
	for i, island := range islands {
		subtasks[i] = &Subtask{sampler: s, plan: plan, place: i, before: island, report: reportInTurn}
	}
	err = execute(ctx, subtasks)
	for _, t := range subtasks {
		after = append(after, t.after)
		stages = append(stages, t.stages...)
	}
	return after, stages, err
}

// temperIsland is Temper for the island at one place, from 0.
func (s *Sampler) temperIsland(
	ctx context.Context, plan Plan, place int, island Island, report func(Stage),
) (Island, error) {
	if s.Kernel.Exact() {
		plan.MaxStages = 0
	}
	change := listExamples(plan.Blocks, func(b Block) float64 { return b.End - b.Start })
	stage := Stage{Island: place + 1, LogEvidence: island.LogEvidence}
	for stage.Temperature < 1 {
		var err error
		stage, err = s.advance(ctx, plan, change, &island, stage)
		if err != nil {
			return island, err
		}
		report(stage)
	}
	return island, nil
}

// advance takes one stage: reweight, resample, move.
func (s *Sampler) advance(ctx context.Context, plan Plan, change weighted, island *Island, last Stage) (Stage, error) {
	stream := plan.Key.At(last.Island - 1).At(last.Stage).Stream()
	// All particles meet the same noise, or else the weights would measure noise.
	noise := stream.Key()
	if s.Kernel.Exact() {
		noise = s.FixedNoise
	}
	losses, err := s.Losses(ctx, island.Particles, change.examples, change.weights,
		func(int) random.Key { return noise })
	if err != nil {
		return Stage{}, err
	}
	stage, logWeights, err := heat(last, island.LogWeights, losses, s.ESSTarget, plan.MaxStages)
	if err != nil {
		return Stage{}, err
	}
	island.LogWeights, island.LogEvidence = logWeights, stage.LogEvidence

	// A move on all the data is dear, so an exact kernel carries the weights while they serve.
	if len(change.examples) == 0 || s.Kernel.Exact() && stage.Temperature == 1 {
		return stage, nil
	}
	stage.Moved = true
	m := move{s, plan.Blocks, stage.Temperature, *island, island.Draws(s.Chains, stream.Key()), stream.Key()}
	if stage.Temperature == 1 && s.AdamShift.Steps > 0 {
		m.ancestors, err = s.carry(ctx, plan.Blocks, m.ancestors, stream.Key())
		if err != nil {
			return stage, err
		}
	}
	island.Particles, island.Tuning, stage.Health, err = s.Kernel.move(ctx, m)
	island.LogWeights = equalLogWeights(len(losses))
	return stage, err
}

// Losses are those of some particles, each with the noise that is named for its place.
func (s *Sampler) Losses(
	ctx context.Context, thetas [][]float32, examples []int, weights []float32, noise func(i int) random.Key,
) ([]float64, error) {
	losses := make([]float64, len(thetas))
	size := s.batchSize()
	err := s.Pool.Each(ctx, (len(thetas)+size-1)/size, func(slot, batch int) error {
		from := batch * size
		some := thetas[from:min(from+size, len(thetas))]
		found, err := s.batchLosses(ctx, slot, some, weighted{examples, weights}, noise(from))
		copy(losses[from:], found)
		return err
	})
	return losses, err
}

func (s *Sampler) batchSize() int {
	if s.Batches == nil {
		return 1
	}
	return s.Batches.Size
}

func (s *Sampler) batchLosses(
	ctx context.Context, slot int, thetas [][]float32, on weighted, noise random.Key,
) ([]float64, error) {
	if s.Batches != nil {
		return s.Batches.Loss(ctx, slot, thetas, on.examples, on.weights)
	}
	return []float64{s.Loss(slot, thetas[0], on.examples, on.weights, noise, nil)}, nil
}

// heat raises the temperature until the ESS falls to its target share, or further where maxStages
// would be passed otherwise. It returns the stage that this makes, and the particles' new weights.
func heat(last Stage, logWeights, losses []float64, essTarget float64, maxStages int) (Stage, []float64, error) {
	if last.Stage == stageLimit {
		return Stage{}, nil, fmt.Errorf("%w: it is still %.3g after %d stages",
			ErrStalled, last.Temperature, stageLimit)
	}
	survivors := reweighted(logWeights, losses, 0)
	if math.IsInf(floats.Max(survivors), -1) {
		return Stage{}, nil, ErrDiverged
	}

	left := 1 - last.Temperature
	target := essTarget * float64(floats.Count(finite, survivors))
	step := largestStep(logWeights, losses, left, target)
	stage := Stage{Island: last.Island, Stage: last.Stage + 1, Temperature: 1}
	least := left / float64(maxStages-last.Stage)
	if maxStages > 0 && step < least {
		step, stage.Forced = least, true
	}
	if step < left {
		stage.Temperature = last.Temperature + step
	}
	logWeights = reweighted(logWeights, losses, step)
	gain := floats.LogSumExp(logWeights)
	floats.AddConst(-gain, logWeights)
	stage.ESS = effectiveSize(logWeights)
	stage.LogEvidence = last.LogEvidence + gain
	return stage, logWeights, nil
}
