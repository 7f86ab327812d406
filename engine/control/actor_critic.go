package control

import (
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/optimize"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// actorCritic trains a soft actor-critic. With a model it learns mostly from short simulated branches off real states,
// as in model-based policy optimisation (Janner et al. 2019). Without one it has the real transitions alone.
type actorCritic struct {
	Settings
	*softNetworks
	pool *parallel.Pool
}

const (
	discount        = 0.99
	lessonsInABatch = 128
	// realInABatch is how many of those are real transitions, where there is a model.
	realInABatch = 16
	// updatesInASpell is how many share one set of branches.
	updatesInASpell = 250
	// criticUpdates is how many the critics get for each of the actor's.
	criticUpdates = 2
	// trailing is the share of the way to the critics that the slow ones go in an update.
	trailing = 0.01
)

func (actorCritic) first(environment.Spec) Policy { return Policy{} }

// standardise writes an observation as the policy's networks take it.
func (p Policy) standardise(to, observation []float32) {
	for k, v := range observation {
		to[k] = (v - p.Centre[k]) / p.Scale[k]
	}
}

// drawing acts by the policy's draws or, with no stream, by its means. An untrained one does nothing.
func (l actorCritic) drawing(p Policy, stream *random.Stream) actor {
	s := new(nn.Scratch)
	return func(observation, action []float32) {
		if p.Networks == nil {
			return
		}
		s.Release(0)
		seen := s.Matrix(1, len(observation))
		p.standardise(seen.Data, observation)
		copy(action, l.choose(s, p.Networks.Actor, seen, stream).actions.Data)
	}
}

func (l actorCritic) actor(p Policy) actor { return l.drawing(p, nil) }

// explore adds noise that drifts, since noise that is new at each step averages out before it moves a body.
func (l actorCritic) explore(a *Agent, _ environment.Spec, key random.Key) actor {
	const kept = 0.9
	act, stream := l.drawing(a.Policy, new(key.At(0).Stream())), key.At(1).Stream()
	drift, noise := make([]float32, l.Actions), make([]float32, l.Actions)
	return func(observation, action []float32) {
		act(observation, action)
		stream.Normals(noise)
		simd.Scale(drift, drift, kept)
		simd.AddScaled(drift, drift, noise, float32(l.Exploration*math.Sqrt(1-kept*kept)))
		simd.Add(action, action, drift)
		simd.Clamp(action, action, -1, 1)
	}
}

func (l actorCritic) tryAlone(a *Agent, spec environment.Spec, key random.Key) actor {
	return l.explore(a, spec, key.At(0).At(a.Experience.Steps()))
}

func (l actorCritic) learnAlone(ctx context.Context, a *Agent, key random.Key) (err error) {
	a.Policy, err = l.train(ctx, &a.Experience, nil, a.Policy, key.At(1).At(a.Experience.Steps()))
	return err
}

func (l actorCritic) plan(ctx context.Context, m *imagination, p Policy, key random.Key) (Policy, error) {
	return l.train(ctx, m.real, m, p, key)
}

// rescaleInputs has a network give the same from observations that are standardised another way.
func rescaleInputs(network nn.Perceptron, theta []float32, from, to Scaling) {
	weights, bias := network[0].In(theta), network[0].Bias.In(theta).Data
	for k, centre := range to.Centre {
		simd.AddScaled(bias, bias, weights.Row(k), (centre-from.Centre[k])/from.Scale[k])
		simd.Scale(weights.Row(k), weights.Row(k), to.Scale[k]/from.Scale[k])
	}
}

func (l actorCritic) rescaleNetworks(p Policy, to Scaling) {
	rescaleInputs(l.softNetworks.actor, p.Networks.Actor, p.Scaling, to)
	for _, critic := range l.critics {
		rescaleInputs(critic, p.Networks.Critics, p.Scaling, to)
		rescaleInputs(critic, p.Networks.SlowCritics, p.Scaling, to)
	}
}

// train makes one episode's updates, in place. The imagination may be nil.
func (l actorCritic) train(
	ctx context.Context, real *Experience, m *imagination, p Policy, key random.Key,
) (Policy, error) {
	scaling := real.observationScaling()
	if p.Networks == nil {
		p.Networks = l.start(key.At(0))
	} else {
		l.rescaleNetworks(p, scaling)
	}
	p.Scaling = scaling
	t := &training{
		actorCritic: l, model: m, unit: l.rewardUnit(real), policy: p, stream: key.At(1).Stream(),
		actorGrad: make([]float32, len(p.Networks.Actor)), criticGrad: make([]float32, len(p.Networks.Critics)),
	}
	t.real = t.lessonsOf(real)
	return p, l.pool.InTurns(ctx, 1, func(turn *parallel.Turn, _ int) error {
		for update := range int(math.Ceil(l.Updates * float64(l.EpisodeSteps))) {
			if update%updatesInASpell == 0 {
				if err := turn.Pass(ctx); err != nil {
					return err
				}
				t.imagine()
			}
			t.update()
		}
		return nil
	})
}

// training is one episode's.
type training struct {
	actorCritic
	model                 *imagination // may be nil
	unit                  float32      // of reward
	policy                Policy
	stream                random.Stream
	scratch               nn.Scratch
	real, imagined        lessonBook
	actorGrad, criticGrad []float32
}

// batch draws lessons at random.
func (t *training) batch() lessons {
	s, rows := &t.scratch, lessonsInABatch
	l := lessons{
		seen: s.Matrix(rows, t.Observations), actions: s.Matrix(rows, t.Actions), later: s.Matrix(rows, t.Observations),
		rewards: s.Vector(rows), discounts: s.Vector(rows),
	}
	for i := range rows {
		book := &t.imagined
		if book.count() == 0 || i < realInABatch {
			book = &t.real
		}
		book.copyTo(&l, i, int(t.stream.Float64()*float64(book.count())))
	}
	return l
}

func (t *training) update() {
	w, adam := t.policy.Networks, optimize.Adam{Steps: math.MaxInt, Rate: t.Rate}
	t.scratch.Release(0)
	batch := t.batch()
	mark := t.scratch.Mark()
	t.criticGradient(&t.scratch, w, batch, &t.stream, t.criticGrad)
	adam.Step(w.Critics, t.criticGrad, &w.CriticMoments)
	simd.Scale(w.SlowCritics, w.SlowCritics, 1-trailing)
	simd.AddScaled(w.SlowCritics, w.SlowCritics, w.Critics, trailing)
	if w.CriticMoments.Steps%criticUpdates == 0 {
		t.scratch.Release(mark)
		t.improveActor(batch.seen, adam)
	}
}

// improveActor also steers the temperature, towards that at which the policy has some entropy left.
func (t *training) improveActor(seen simd.Matrix, adam optimize.Adam) {
	const wantedEntropy, temperatureRate = -0.5, 1e-3 // The first is for each value of an action.
	w := t.policy.Networks
	var world []float32
	var steps int
	if t.model != nil {
		world = t.model.particles[int(t.stream.Float64()*float64(len(t.model.particles)))]
		steps = t.Foresight
	}
	clear(t.actorGrad)
	t.foresee(world, seen, slices.Repeat([]float32{1 / float32(seen.Rows)}, seen.Rows), steps)
	adam.Step(w.Actor, t.actorGrad, &w.ActorMoments)

	var entropy float64
	for _, log := range t.choose(&t.scratch, w.Actor, seen, &t.stream).logDensities {
		entropy -= float64(log) / float64(seen.Rows*t.Actions)
	}
	change := temperatureRate * min(max(wantedEntropy-entropy, -1), 1)
	w.Temperature = min(w.Temperature*float32(math.Exp(change)), highestTemperature)
}
