package smc

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// Metropolis needs no gradient, and takes all the data. Most of its proposals are draws from a distribution that is
// fitted to the island's particles. The rest are by differential evolution (ter Braak 2006): along the difference of
// two particles, and now and then by all of it, from mode to mode. The lengths of both kinds, and that of the chains,
// are tuned between stages. It suits up to some tens of parameters, or more if the loss has Parts.
type Metropolis struct{}

// Exact implements Kernel.
func (Metropolis) Exact() bool { return true }

// NeedsGradient implements Kernel.
func (Metropolis) NeedsGradient() bool { return false }

func (Metropolis) move(ctx context.Context, m move) ([][]float32, Tuning, Health, error) {
	data := listExamples(m.blocks, func(b Block) float64 { return b.weightAt(m.temperature) })
	if m.Batches != nil && m.Batches.Parts != nil {
		return m.Batches.Parts.move(ctx, m, data)
	}
	stepSize := cmp.Or(m.island.Tuning.WalkStep, firstWalkStep(len(m.Prior.scale)))
	var guides [][]float64
	for _, theta := range m.island.Draws(m.Particles(), m.key.At(-1)) {
		guides = append(guides, converted[float64](theta))
	}
	w := walk{
		pool: m.Pool, chainLength: m.ChainLength, thin: thinFor(m.island.Tuning.Jump, m.Thin),
		proposer: newProposer(guides, stepSize), fitted: fitTo(guides), reach: cmp.Or(m.island.Tuning.Reach, 1),
		abreast: m.batchSize(),
		losses: func(ctx context.Context, slot int, all [][]float64) ([]float64, error) {
			thetas := make([][]float32, len(all))
			for i, z := range all {
				thetas[i] = converted[float32](z)
			}
			return m.batchLosses(ctx, slot, thetas, data, m.FixedNoise)
		},
		energy: func(p point) float64 { return p.loss + m.Prior.energy(converted[float32](p.z)) },
	}
	losses, err := m.Losses(ctx, m.ancestors, data.examples, data.weights, func(int) random.Key { return m.FixedNoise })
	if err != nil {
		return nil, Tuning{}, Health{}, err
	}
	ancestors := make([]point, len(losses))
	for i, loss := range losses {
		ancestors[i] = point{converted[float64](m.ancestors[i]), loss}
	}
	points, record, err := w.run(ctx, ancestors, m.key)
	var particles [][]float32
	for _, p := range points {
		particles = append(particles, converted[float32](p.z))
	}
	tuning := Tuning{
		WalkStep: nextWalkStep(stepSize, record.walked), Reach: nextWalkStep(w.reach, record.drawn),
		Jump: record.jump(),
	}
	return particles, tuning, Health{Acceptance: record.walked.plus(record.drawn).share()}, err
}

// thinFor takes fewer steps between kept states than the most, where the last stage's steps went far.
func thinFor(jump float64, most int) int {
	const usualJump = 0.15 // of a random walk in ten dimensions
	if jump <= usualJump {
		return most
	}
	return int(math.Ceil(float64(most) * usualJump / jump))
}

func converted[To, From float](values []From) []To {
	all := make([]To, len(values))
	for i, v := range values {
		all[i] = To(v)
	}
	return all
}

// firstWalkStep is the step that suits a normal target best.
func firstWalkStep(dimensions int) float64 { return 1.7 / math.Sqrt(float64(dimensions)) }

func nextWalkStep(stepSize float64, proposals tally) float64 {
	const wanted = 0.3
	if proposals.made == 0 {
		return stepSize
	}
	return min(1, stepSize*math.Exp(3*(proposals.share()-wanted)))
}

// tally counts proposals.
type tally struct{ made, accepted float64 }

func (t tally) plus(other tally) tally {
	return tally{t.made + other.made, t.accepted + other.accepted}
}

func (t tally) share() float64 { return t.accepted / t.made }

// walkRecord is how the proposals of each kind have fared.
type walkRecord struct {
	walked, drawn tally
	// distance sums the squares of the steps, in sds and for one dimension.
	distance float64
}

// jump is the mean square of a step. It is 2 for independent draws, and 0 if it has not been measured.
func (r walkRecord) jump() float64 { return r.distance / r.walked.plus(r.drawn).made }

// point is a particle with its loss.
type point struct {
	z    []float64
	loss float64
}

// walk is the Metropolis chains of one stage.
type walk struct {
	pool              *parallel.Pool
	chainLength, thin int
	proposer          proposer
	// fitted, unless it is nil, makes most of the proposals.
	fitted *fitted
	reach  float64
	// abreast is how many chains step together, and so the most points that losses takes.
	abreast int
	losses  func(ctx context.Context, slot int, z [][]float64) ([]float64, error)
	energy  func(point) float64
}

// walkChain is one of the chains of a walk.
type walkChain struct {
	source  *rand.Rand
	current point
	kept    []point
	walkRecord
}

// run returns the kept states of a chain from each ancestor, and how they fared.
func (w walk) run(ctx context.Context, ancestors []point, key random.Key) ([]point, walkRecord, error) {
	chains := make([]walkChain, len(ancestors))
	for i, ancestor := range ancestors {
		chains[i] = walkChain{source: rand.New(new(key.At(i).Stream())), current: ancestor, kept: []point{ancestor}}
	}
	groups := slices.Collect(slices.Chunk(chains, w.abreast))
	err := w.pool.InTurns(ctx, len(groups), func(turn *parallel.Turn, i int) error {
		return w.runAbreast(ctx, turn, groups[i])
	})
	var kept []point
	var record walkRecord
	for _, c := range chains {
		kept = append(kept, c.kept...)
		record = walkRecord{record.walked.plus(c.walked), record.drawn.plus(c.drawn), record.distance + c.distance}
	}
	return kept, record, err
}

// propose returns a proposal, the log of the factor by which it must be corrected, and the tally of its kind.
func (w walk) propose(c *walkChain) (z []float64, logRatio float64, of *tally) {
	const drawnShare = 0.8
	if w.fitted == nil || c.source.Float64() > drawnShare {
		return w.proposer.from(c.current.z, c.source), 0, &c.walked
	}
	z, logRatio = w.fitted.from(c.current.z, w.reach, c.source)
	return z, logRatio, &c.drawn
}

func (w walk) runAbreast(ctx context.Context, turn *parallel.Turn, chains []walkChain) error {
	const stepsInATurn = 32
	steps := (w.chainLength - 1) * w.thin
	proposals := make([][]float64, len(chains))
	logRatios, tallies := make([]float64, len(chains)), make([]*tally, len(chains))
	for done := 1; done <= steps; done++ {
		if done%stepsInATurn == 0 {
			if err := turn.Pass(ctx); err != nil {
				return err
			}
		}
		for i := range chains {
			proposals[i], logRatios[i], tallies[i] = w.propose(&chains[i])
		}
		losses, err := w.losses(ctx, turn.Slot, proposals)
		if err != nil {
			return err
		}
		for i := range chains {
			c, proposed := &chains[i], point{proposals[i], losses[i]}
			tallies[i].made++
			if c.source.Float64() < math.Exp(w.energy(c.current)-w.energy(proposed)+logRatios[i]) {
				if w.fitted != nil {
					c.distance += w.fitted.distance(c.current.z, proposed.z) / float64(len(proposed.z))
				}
				c.current = proposed
				tallies[i].accepted++
			}
			if done%w.thin == 0 {
				c.kept = append(c.kept, c.current)
			}
		}
	}
	return nil
}

// proposer makes the symmetric proposals of one stage.
type proposer struct {
	guides   [][]float64 // the particles whose differences it steps along
	stepSize float64
	// noise is the sd of what is added to each coordinate, to reach the directions that no difference has.
	noise []float64
}

func newProposer(guides [][]float64, stepSize float64) proposer {
	p := proposer{guides: guides, stepSize: stepSize}
	values := make([]float64, len(guides))
	for k := range guides[0] {
		for i, guide := range guides {
			values[i] = guide[k]
		}
		p.noise = append(p.noise, stat.StdDev(values, nil)*stepSize/200)
	}
	return p
}

func (p proposer) from(z []float64, source *rand.Rand) []float64 {
	const leapShare = 0.15
	length := p.stepSize * math.Exp(2*source.Float64()-1)
	if source.Float64() < leapShare {
		length = 1
	}
	head := p.guides[source.IntN(len(p.guides))]
	tail := p.guides[source.IntN(len(p.guides))]
	proposal := make([]float64, len(z))
	for k, v := range z {
		proposal[k] = v + length*(head[k]-tail[k]) + p.noise[k]*source.NormFloat64()
	}
	return proposal
}
