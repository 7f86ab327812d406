package learned

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/prequel/prequel/engine/cache"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/events"
	"github.com/prequel/prequel/engine/forecast/learned/internal/expert"
	"github.com/prequel/prequel/engine/forecast/learned/internal/expert/gaussian"
	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/forecast/learned/internal/prior"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/random"
)

// forecaster pools the pretrained network with some experts. All series and targets share its parameters.
type forecaster struct {
	Model
	stage *firstStage
	// task is the easy one, without its levers.
	task           *forecast.Task
	pasts          *pasts
	describer      *expert.Describer
	experts        []expert.Expert
	pool           *pool
	layout         nn.Layout
	observedBefore func() []int

	workspaces []func() *workspace // by slot
	// outputs are kept since an episode's origins are forecast from several times over.
	outputs     *cache.Cache[forecast.Origin, []networkOutput]
	entries     *cache.Cache[entriesKey, []float32]
	lastDecoded atomic.Pointer[fittedExperts]
	multipliers multiplierCache
}

// workspace is one thread's working memory.
type workspace struct {
	analysis history.Analysis
	batch    prior.Batch
	// preparing is for the pretrained network, which may run while other work is in scratch.
	preparing, scratch nn.Scratch
	paths              forecast.Paths
}

func newForecaster(m Model, stage *firstStage, threads int) *forecaster {
	easy := stage.easy()
	task := stage.withoutLevers(easy)
	f := &forecaster{Model: m, stage: stage, task: task, describer: expert.NewDescriber(task)}
	f.pasts = newPasts(task, stage.ofItems, m.TrustOutliers)
	for target := 0; target < len(task.Targets) && events.Concern(easy, stage.levers); target++ {
		record := func() *events.Record { return events.New(easy, target, stage.levers) }
		f.pasts.events = append(f.pasts.events, sync.OnceValue(record))
	}
	f.outputs = cache.New[forecast.Origin, []networkOutput](mostCachedBytes)
	f.observedBefore = sync.OnceValue(func() []int { return countObserved(task) })
	f.entries = cache.New[entriesKey, []float32](mostEntriesBytes)
	for _, learner := range learners {
		if slices.Contains(m.Experts, learner.name) {
			f.experts = append(f.experts, learner.make(f))
		}
	}
	f.pool = newPool(&f.layout, m.Experts[1:])
	for range threads {
		f.workspaces = append(f.workspaces, sync.OnceValue(func() *workspace { return new(workspace) }))
	}
	return f
}

// Traits implements forecast.Forecaster.
func (f *forecaster) Traits() forecast.Traits {
	return forecast.Traits{Name: "learned", Leads: f.task.Horizon, OriginsAtOnce: 8}
}

// WeightsDigest implements forecast.Pretrained.
func (*forecaster) WeightsDigest() string { return prior.Digest() }

// Gamma implements forecast.Pooled. The loss is in units of the network's usual error, so one independent example would
// have about 1.5. But the leads and targets of one origin, and neighbouring origins, share much of their error.
func (f *forecaster) Gamma() float64 {
	overlap := f.ExampleShare * float64(f.task.Horizon-1) / exampleLeads
	together := float64(min(f.task.Horizon, exampleLeads)) * math.Sqrt(float64(len(f.task.Targets)))
	return 1.5 / (together * (1 + overlap))
}

// Layout implements forecast.Forecaster.
func (f *forecaster) Layout() *forecast.Layout { return &f.layout }

// keyOf names the choices that are made once for an origin, whatever the job's seed.
func keyOf(at forecast.Origin) random.Key { return random.Key(at.Series).At(at.Step) }

// Trains implements forecast.Forecaster.
func (f *forecaster) Trains(at forecast.Origin) bool {
	const fewestSteps = 4
	return at.Step >= f.task.Series[at.Series].First+fewestSteps && keyOf(at).Uniform() < f.ExampleShare
}

// JumpChance implements forecast.Doubter.
func (f *forecaster) JumpChance(at forecast.Origin, target int) float64 {
	_, chance := f.pasts.jump(at, target)
	return chance
}

// GradientSeconds implements forecast.Differentiable.
func (f *forecaster) GradientSeconds() float64 { return 1.3 * f.Cost().Loss }

// Cost implements forecast.Forecaster. Its figures are fitted to the runs in docs/reference/limits.md.
func (f *forecaster) Cost() forecast.Cost {
	const (
		originSeconds = 25e-6
		stepSeconds   = 120e-9 // of the window, and for each covariate a third as much again
		leadSeconds   = 6e-6
		memberSeconds = 0.4e-6
		refitSeconds  = 0.8
		eventSeconds  = 0.5e-6
		eventBytes    = 40
	)
	t := f.task
	targets, observations := float64(len(t.Targets)), float64(t.Observations())
	window := min(float64(f.pasts.span), observations/float64(2*len(t.Series)))
	analysis := targets * (originSeconds + stepSeconds*window*(1+float64(len(t.Known)+len(t.Past))/3))
	cases := min(mostCases, observations*targets*float64(t.Horizon))
	refits := 5 + 3*math.Log(max(observations*targets*float64(t.Horizon)/mostCases, 1))
	refits = min(refits, 4.5*math.Log(max(float64(t.Training())/12, 1)))
	var eventful float64 // values
	if f.pasts.events != nil {
		eventful = targets * observations
	}
	return forecast.Cost{
		Share: min(f.ExampleShare*exampleLeads*targets, mostExamples/observations), Loss: 8e-9,
		Features: f.ExampleShare*observations*(analysis+exampleLeads*targets*leadSeconds) + eventful*eventSeconds +
			refits*refitSeconds*cases/mostCases,
		Origin: func(members, _ int) float64 {
			return analysis + targets*(float64(t.Horizon)*leadSeconds+float64(members)*memberSeconds)
		},
		HeldBytes: eventful*eventBytes + 13*cases*float64(f.describer.Width()) +
			min(gaussian.MostBytes, 16*window*window*float64(len(t.Series))) +
			min(mostCachedBytes+mostEntriesBytes, observations*targets*float64(t.Horizon)*rowBytes),
		ScratchBytes: func(int) float64 { return 4e6 + 8e3*float64(t.Horizon) },
	}
}
