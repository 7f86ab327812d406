package learned

import (
	"sync"

	"github.com/prequel/prequel/engine/cache"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/events"
	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/forecast/learned/internal/prior"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/random"
)

// forecaster has an adapter for each target, which all series share.
type forecaster struct {
	Model
	task     *forecast.Task
	inputs   inputs
	pasts    *pasts
	layout   nn.Layout
	adapters []adapter

	workspaces []func() *workspace // by slot
	// outputs are kept since an episode's origins are forecast from several times over.
	outputs     *cache.Cache[forecast.Origin, []networkOutput]
	multipliers multiplierCache
}

// workspace is one thread's working memory.
type workspace struct {
	analysis history.Analysis
	batch    prior.Batch
	// preparing is for the pretrained network, which may run while an adapter's work is in scratch.
	preparing, scratch nn.Scratch
	paths              forecast.Paths
}

func newForecaster(m Model, task *forecast.Task, inputs inputs, threads int) *forecaster {
	f := &forecaster{Model: m, task: task, inputs: inputs, pasts: newPasts(task, m.TrustOutliers)}
	f.outputs = cache.New[forecast.Origin, []networkOutput](mostCachedBytes)
	for _, target := range task.Targets {
		f.adapters = append(f.adapters, newAdapter(&f.layout, target, inputs, m.AdapterWidth))
	}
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

// ExampleWorth implements forecast.Weighted. Neighbouring origins are scored on many of the same outcomes, so each
// says less than an independent one.
func (f *forecaster) ExampleWorth() float64 {
	overlap := f.ExampleShare * float64(f.task.Horizon-1) / exampleLeads
	return 1 / (1 + overlap)
}

// Layout implements forecast.Forecaster.
func (f *forecaster) Layout() *forecast.Layout { return &f.layout }

// keyOf names the choices that are made once for an origin, whatever the job's seed.
func keyOf(at forecast.Origin) random.Key { return random.Key(at.Series).At(at.Step) }

// Trains implements forecast.Forecaster.
func (f *forecaster) Trains(at forecast.Origin) bool {
	const fewestSteps = 4
	return at.Step >= f.task.Series[at.Series].First+fewestSteps &&
		float64(keyOf(at)>>11)*0x1p-53 < f.ExampleShare
}

// JumpChance implements forecast.Doubter.
func (f *forecaster) JumpChance(at forecast.Origin, target int) float64 {
	_, chance := f.pasts.jump(at, target)
	return chance
}

// GradientSeconds implements forecast.Differentiable.
func (f *forecaster) GradientSeconds() float64 { return 2.5 * f.Cost().Loss }

// Cost implements forecast.Forecaster. Its figures are fitted to the runs in docs/reference/limits.md.
func (f *forecaster) Cost() forecast.Cost {
	const (
		originSeconds = 25e-6
		stepSeconds   = 80e-9 // of the window, and for each covariate half as much again
		leadSeconds   = 2e-6
		weightSeconds = 0.05e-9
		rowBytes      = 120
		eventSeconds  = 0.5e-6
		eventBytes    = 40
	)
	t := f.task
	targets, leads := float64(len(t.Targets)), float64(min(t.Horizon, exampleLeads))
	window := float64(min(f.pasts.span, t.Observations()/len(t.Series)/2))
	analysis := targets * (originSeconds + stepSeconds*window*(1+float64(len(f.inputs.outside))/2))
	adapting := targets * (60e-9 + weightSeconds*float64(f.layout.Size())/targets)
	examples := f.ExampleShare * float64(t.Observations())
	bytesInLead := targets * float64(4*f.inputs.width()+rowBytes)
	var eventful float64 // values
	if events.Concern(t) {
		eventful = targets * float64(t.Observations())
	}
	return forecast.Cost{
		Share: f.ExampleShare, Loss: leads * adapting,
		Features: examples*(analysis+leads*targets*leadSeconds) + eventful*eventSeconds,
		Origin: func(members, _ int) float64 {
			return analysis/2 + float64(t.Horizon)*(targets*leadSeconds/2+float64(members)*adapting)
		},
		HeldBytes: examples*(leads*bytesInLead+150*targets) + eventful*eventBytes +
			min(mostCachedBytes, float64(t.Observations()*t.Horizon)*bytesInLead),
		ScratchBytes: func(int) float64 { return 4e6 + 8e3*float64(t.Horizon) },
	}
}
