package smc

import (
	"context"
	"slices"
	"sync"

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
	// Stages counts those that it has been through under a limit, and Forced those of them that were forced.
	Stages, Forced int
}

// Tuning is what a kernel learns in one stage for the next.
type Tuning struct {
	GradientSquares []float32 // preconditioned: the mean of f^2 / (sum w)^2
	LeapfrogStep    float64   // hmc
	// These are for metropolis: the lengths of its two kinds of proposal, and the mean square of a step, in sds.
	WalkStep, Reach, Jump float64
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

// Kernel moves particles while keeping the target of one stage.
type Kernel interface {
	// Exact says that the kernel is Metropolis-adjusted, on all the data and on fixed noise.
	Exact() bool
	// NeedsGradient says that the kernel asks the Loss for a gradient.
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
	// AdamShift applies only under the kernel Preconditioned.
	AdamShift AdamShift
	Pool      *parallel.Pool
	Size
	// FixedNoise names the draws of every loss under an exact kernel.
	FixedNoise random.Key
}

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

// Plan is one episode's work. With its own particles, it is all that an island needs.
type Plan struct {
	Blocks []Block
	// MaxStages, unless it is 0 or the kernel is exact, bounds the stages.
	MaxStages int
	Key       random.Key
}

// stageKeys name the random streams of one stage on one island.
type stageKeys struct{ noise, resample, move, shift random.Key }

func (p Plan) keysOf(place, stage int) stageKeys {
	stream := p.Key.At(place).At(stage - 1).Stream()
	return stageKeys{stream.Key(), stream.Key(), stream.Key(), stream.Key()}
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
	t := tempering[[]float32]{essTarget: s.ESSTarget, maxStages: plan.MaxStages}
	t.losses = func(ctx context.Context, stage int, particles [][]float32) ([]float64, error) {
		// All particles meet the same noise, or else the weights would measure noise.
		noise := plan.keysOf(place, stage).noise
		if s.Kernel.Exact() {
			noise = s.FixedNoise
		}
		return s.Losses(ctx, particles, change.examples, change.weights, func(int) random.Key { return noise })
	}
	t.needsMove = func(stage Stage) bool {
		// A move on all the data is dear, so an exact kernel carries the weights while they serve.
		return len(change.examples) > 0 && (stage.Temperature < 1 || !s.Kernel.Exact())
	}
	t.move = func(
		ctx context.Context, stage Stage, from population[[]float32],
	) (moved [][]float32, health Health, err error) {
		keys := plan.keysOf(place, stage.Stage)
		weighted := Island{Particles: from.particles, LogWeights: from.logWeights, Tuning: island.Tuning}
		m := move{s, plan.Blocks, stage.Temperature, weighted, weighted.Draws(s.Chains, keys.resample), keys.move}
		if stage.Temperature == 1 && s.AdamShift.Steps > 0 {
			m.ancestors, err = s.shift(ctx, plan.Blocks, m.ancestors, keys.shift)
			if err != nil {
				return nil, Health{}, err
			}
		}
		moved, island.Tuning, health, err = s.Kernel.move(ctx, m)
		return moved, health, err
	}
	t.report = func(stage Stage, _ []float64) {
		if plan.MaxStages > 0 {
			island.Stages++
		}
		if stage.Forced {
			island.Forced++
		}
		stage.Island = place + 1
		report(stage)
	}
	p, err := t.run(ctx, population[[]float32]{island.Particles, island.LogWeights, island.LogEvidence})
	island.Particles = p.particles
	island.LogWeights = p.logWeights
	island.LogEvidence = p.logEvidence
	return island, err
}

// Gradients is the work of an island's moves in some stages of a plan, as a number of gradients on mini-batches.
func (s *Sampler) Gradients(blocks []Block, stages []Stage) int {
	u := newUrn(blocks, 1)
	each := float64(s.Chains * (s.ChainLength - 1) * s.Thin)
	if s.Kernel.Exact() {
		each *= u.count / float64(s.Batch)
	}
	if hmc, ok := s.Kernel.(HMC); ok {
		each *= float64(hmc.Leapfrogs)
	}
	var total float64
	for _, stage := range stages {
		if stage.Moved {
			total += each
		}
	}
	return int(total/float64(s.Islands)) + s.shiftBy(&u).Steps
}

// Losses returns the losses of some particles, each with the noise that is named for its place.
func (s *Sampler) Losses(
	ctx context.Context, thetas [][]float32, examples []int, weights []float32, noise func(i int) random.Key,
) ([]float64, error) {
	distinct := thetas
	if s.Batches != nil { // Its noise is its own, so a state that a chain has stayed in need be judged only once.
		distinct = slices.CompactFunc(slices.Clone(thetas), slices.Equal)
	}
	found, size := make([]float64, len(distinct)), s.batchSize()
	err := s.Pool.Each(ctx, (len(distinct)+size-1)/size, func(slot, batch int) error {
		from := batch * size
		some := distinct[from:min(from+size, len(distinct))]
		losses, err := s.batchLosses(ctx, slot, some, weighted{examples, weights}, noise(from))
		copy(found[from:], losses)
		return err
	})
	if len(distinct) == len(thetas) {
		return found, err
	}
	losses := make([]float64, len(thetas))
	for i, theta := range thetas {
		if i > 0 && !slices.Equal(theta, thetas[i-1]) {
			found = found[1:]
		}
		losses[i] = found[0]
	}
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
