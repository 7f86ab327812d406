// Package control is model-based reinforcement learning by Expected Thompson Sampling. An agent
// keeps a prequential posterior over its environment's dynamics, and learns a policy in its particles' worlds.
package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// These are the children of a job's root key. Stored jobs resume to the same results only while these stay.
const (
	resetStream = iota
	actionStream
	trialStream
	evaluationStream
	priorStream
	temperStream
	worldStream
	planStream
	exportStream
)

// Policy is a learner's weights, or its networks. Except for the pendulum, they apply to standardised observations.
type Policy struct {
	Scaling
	Weights  []float64
	Networks *Networks
}

// learner is a way to find a policy, in imagined worlds or alone in the real one.
type learner interface {
	first(environment.Spec) Policy
	actor(Policy) actor
	policyColumns() []string
	writePolicy(out *csv.Writer, method string, spec environment.Spec, p Policy)
	// explore is how an agent with a model plays its next episode.
	explore(a *Agent, spec environment.Spec, key random.Key) actor
	plan(ctx context.Context, m *imagination, current Policy, key random.Key) (Policy, error)
	// tryAlone is how the model-free agent plays its next episode, and learnAlone comes after it. Their key never
	// changes.
	tryAlone(a *Agent, spec environment.Spec, key random.Key) actor
	learnAlone(ctx context.Context, a *Agent, key random.Key) error
}

// Agent is one method's progress.
type Agent struct {
	Experience Experience
	Returns    []float64 // of the episodes that it learned from, less the survival bonus
	Policy     Policy
	Islands    []smc.Island
}

// State is all that the next episode needs of the earlier episodes. The zero value comes before the first.
type State struct {
	Episode int
	World   World
	Agents  []Agent // in the order of the methods
}

// Record is what is kept of an episode.
type Record struct {
	Episode int         `json:"episode"`
	Gamma   float64     `json:"gamma"`
	Results []Result    `json:"results"`
	Stages  []smc.Stage `json:"-"` // of the first method
	// Untrained, in the first episode's record, is how every agent's policy did before any learning.
	Untrained *Result `json:"-"`
}

// Result is how a method's policy does after an episode.
type Result struct {
	Method    string       `json:"method"`
	RealSteps int          `json:"real_steps"`
	Return    float64      `json:"return"`
	Distance  metric.Value `json:"distance"`
	// Angles are the Replay of one evaluation run.
	Angles []float32 `json:"-"`
}

// Job is some settings applied to an environment. It holds no progress, and is safe for concurrent use.
type Job struct {
	// Settings have every automatic value filled in.
	Settings Settings

	seed         random.Key
	environments environment.Registry
	pool         *parallel.Pool
	scratch      []nn.Scratch // by slot
}

// New checks settings and prepares a job. It starts no environment.
func New(s Settings, seed random.Key, environments environment.Registry, pool *parallel.Pool) (*Job, error) {
	err := s.fill()
	return &Job{s, seed, environments, pool, make([]nn.Scratch, pool.Size())}, err
}

func (j *Job) open(ctx context.Context) (environment.Environment, error) {
	if j.Settings.Environment == environment.Pendulum {
		return new(pendulum), nil
	}
	return j.environments.Open(ctx, j.Settings.Environment)
}

func (j *Job) learner(spec environment.Spec) learner {
	if j.Settings.Environment == environment.Pendulum {
		return iteration{j.Settings}
	}
	if j.Settings.Learner == ActorCritic {
		return actorCritic{j.Settings, newNetworks(spec, j.Settings.PolicyHidden), j.pool}
	}
	return search{j.Settings, spec.Discrete}
}

func (j *Job) dynamics(w World) *dynamics {
	if j.Settings.Environment == environment.Pendulum {
		return newDynamics(w, pendulumRules, j.Settings.Hidden)
	}
	return newDynamics(w, nil, j.Settings.Hidden)
}

// Posterior returns draws of equal weight from each of the first agent's islands, and their layout.
func (j *Job) Posterior(s State) (draws [][][]float32, layout *nn.Layout) {
	draws = smc.EqualDraws(s.Agents[0].Islands, j.seed.At(exportStream).At(s.Episode))
	return draws, &j.dynamics(s.World).layout
}

// Play has every agent play an episode, learn from it and be evaluated. It reports each of the first
// agent's tempering stages as it ends, one at a time. After an error the state is spoiled.
func (j *Job) Play(ctx context.Context, s *State, onStage func(smc.Stage)) (record Record, err error) {
	env, err := j.open(ctx)
	if err != nil {
		return record, err
	}
	defer env.Close()
	if s.Episode == 0 {
		record.Untrained, err = j.begin(ctx, env, s)
		if err != nil {
			return record, err
		}
	}
	s.Episode++
	if env.Spec() != s.World.Spec {
		return record, fmt.Errorf("the environment has changed since the job began: it was %+v, and is %+v",
			s.World.Spec, env.Spec())
	}
	for i, method := range j.Settings.Methods {
		a := &s.Agents[i]
		if err := j.gather(ctx, env, j.behaviour(s, method, a), j.seed.At(resetStream).At(s.Episode), a); err != nil {
			return record, err
		}
	}
	if x := &s.Agents[0].Experience; s.Episode == j.Settings.RandomEpisodes {
		s.World.Inputs = x.observationScaling()
		s.World.Targets = scalingOf(x.Steps(), s.World.Observations+1, x.target)
	}

	err = j.learnAndEvaluate(ctx, env, s, &record, onStage)
	return record, err
}

// begin gives every agent the same first policy, and evaluates that.
func (j *Job) begin(ctx context.Context, env environment.Environment, s *State) (*Result, error) {
	s.World.Spec = env.Spec()
	s.Agents = make([]Agent, len(j.Settings.Methods))
	for i := range s.Agents {
		s.Agents[i].Policy = j.learner(env.Spec()).first(env.Spec())
	}
	untrained, err := j.evaluate(ctx, env, s, 0)
	return &untrained, err
}

// gather adds an episode to an agent's experience: one run or, where episodes have a set length, as many as fill it.
func (j *Job) gather(ctx context.Context, env environment.Environment, act actor, key random.Key, a *Agent) error {
	x, before := &a.Experience, a.Experience.Steps()
	if j.Settings.EpisodeSteps == 0 {
		total, _, err := play(ctx, env, act, key, env.Spec().Steps, x)
		a.Returns = append(a.Returns, total-j.Settings.SurvivalBonus*float64(x.Steps()-before))
		return err
	}
	for run, left := 0, j.Settings.EpisodeSteps; left > 0; run++ {
		if _, _, err := play(ctx, env, act, key.At(run), min(left, env.Spec().Steps), x); err != nil {
			return err
		}
		if x.Steps() == x.Starts[len(x.Starts)-1] {
			return errors.New("the environment has ended a run before its first step")
		}
		left = before + j.Settings.EpisodeSteps - x.Steps()
	}
	return nil
}

func (j *Job) learnAndEvaluate(
	ctx context.Context, env environment.Environment, s *State, record *Record, onStage func(smc.Stage),
) error {
	record.Episode = s.Episode
	record.Gamma = j.Settings.Gamma
	record.Results = make([]Result, len(s.Agents))
	var evaluating sync.Mutex
	return parallel.Concurrently(ctx, len(s.Agents), func(ctx context.Context, agent int) (err error) {
		if agent == 0 {
			record.Stages, err = j.learn(ctx, s, agent, onStage)
		} else {
			_, err = j.learn(ctx, s, agent, nil)
		}
		if err != nil {
			return err
		}
		evaluating.Lock()
		defer evaluating.Unlock()
		record.Results[agent], err = j.evaluate(ctx, env, s, agent)
		return err
	})
}

// behaviour is how an agent plays the episode that it will learn from. The random episodes are the same for all agents.
func (j *Job) behaviour(s *State, method string, a *Agent) actor {
	spec := s.World.Spec
	key := j.seed.At(actionStream).At(s.Episode)
	switch {
	case s.Episode <= j.Settings.RandomEpisodes:
		return randomly(spec, key)
	case method == ModelFree:
		return j.learner(spec).tryAlone(a, spec, j.seed.At(trialStream))
	}
	return j.learner(spec).explore(a, spec, key)
}

func (j *Job) learn(ctx context.Context, s *State, agent int, onStage func(smc.Stage)) ([]smc.Stage, error) {
	a := &s.Agents[agent]
	method := j.Settings.Methods[agent]
	learner := j.learner(s.World.Spec)
	if s.Episode < j.Settings.RandomEpisodes {
		return nil, nil
	}
	if method == ModelFree {
		return nil, learner.learnAlone(ctx, a, j.seed.At(trialStream))
	}
	m := &imagination{
		dynamics: j.dynamics(s.World), real: &a.Experience, pool: j.pool, scratch: j.scratch,
		bonus: float32(j.Settings.SurvivalBonus),
	}
	stages, err := j.assimilate(ctx, m.dynamics, a, onStage)
	if err != nil {
		return nil, fmt.Errorf("episode %d: %w", s.Episode, err)
	}
	m.particles = j.worlds(a.Islands, method, j.seed.At(worldStream).At(s.Episode))
	fewestEnds := 2
	if j.Settings.Learner == ActorCritic { // Among its hundreds of runs a few end at a record of any value by chance.
		fewestEnds = max(2, len(a.Experience.Starts)/8)
	}
	m.bound(fewestEnds)
	a.Policy, err = learner.plan(ctx, m, a.Policy, j.seed.At(planStream).At(s.Episode))
	return stages, err
}

// assimilate tempers in the transitions that the agent's islands have not yet seen.
func (j *Job) assimilate(
	ctx context.Context, d *dynamics, a *Agent, onStage func(smc.Stage),
) (stages []smc.Stage, err error) {
	s, x := j.Settings, &a.Experience
	sampler := &smc.Sampler{
		Prior: smc.NewPrior(d.layout.PriorSD(), 0), Size: s.Size, Pool: j.pool,
		AdamShift: smc.AdamShift{Steps: s.CarrySteps, Rate: 0.005},
		Kernel:    smc.Preconditioned{Friction: 0.1, StepScale: 0.02, StepCurvature: 0.5},
		Loss: func(
			slot int, theta []float32, examples []int, weights []float32, noise random.Key, grad []float32,
		) float64 {
			return d.loss(&j.scratch[slot], x, theta, examples, weights, noise, grad)
		},
	}
	plan := smc.Plan{MaxStages: s.MaxStages, Key: j.seed.At(temperStream).At(len(x.Starts))}
	seen := x.Starts[len(x.Starts)-1]
	if s.EpisodeSteps > 0 {
		seen = x.Steps() - s.EpisodeSteps
	}
	if a.Islands == nil {
		a.Islands = sampler.Start(j.seed.At(priorStream))
		seen = 0
		plan.MaxStages *= 4
	}
	plan.Blocks = []smc.Block{{To: seen, Start: s.Gamma, End: s.Gamma}, {From: seen, To: x.Steps(), End: s.Gamma}}
	a.Islands, stages, err = sampler.Temper(ctx, plan, a.Islands, onStage)
	return stages, err
}

// worlds picks particles to imagine by, spread evenly from a random first one. Ordinary Thompson sampling keeps to that
// one.
func (j *Job) worlds(islands []smc.Island, method string, key random.Key) (worlds [][]float32) {
	all := slices.Concat(smc.EqualDraws(islands, key)...)
	stream := key.Stream()
	first := int(stream.Float64() * float64(len(all)))
	for i := range j.Settings.Worlds {
		if method == Thompson {
			i = 0
		}
		worlds = append(worlds, all[(first+i*len(all)/j.Settings.Worlds)%len(all)])
	}
	return worlds
}

func (j *Job) evaluate(ctx context.Context, env environment.Environment, s *State, agent int) (Result, error) {
	a, runs := &s.Agents[agent], float64(j.Settings.Evaluations)
	r := Result{Method: j.Settings.Methods[agent], RealSteps: a.Experience.Steps()}
	for run := range j.Settings.Evaluations {
		var x Experience
		total, distance, err := play(ctx, env, j.learner(s.World.Spec).actor(a.Policy),
			j.seed.At(evaluationStream).At(s.Episode).At(run), env.Spec().Steps, &x)
		if err != nil {
			return r, err
		}
		r.Return, r.Distance = r.Return+total, r.Distance+metric.Value(distance)
		if run == 0 {
			r.Angles = replayOf(j.Settings.Environment, &x)
		}
	}
	r.Return, r.Distance = r.Return/runs, r.Distance/metric.Value(runs)
	return r, nil
}
