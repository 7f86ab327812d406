// Package assimilate keeps the prequential posterior of a forecaster up to date, an episode at a time. It is the
// learning loop of a job that forecasts. Package forecasting makes a kind of job of it.
package assimilate

import (
	"cmp"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/rival"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
)

// The children of a job's root key. Stored jobs resume to the same results only while these stay. Questions to a job
// draw from the exported ones.
const (
	priorStream = iota
	fixedNoiseStream
	temperStream
	gammaStream
	memberStream
	nextStream
	BacktestStream
	HoldoutStream
	ForecastStream
	exportStream
	baselineStream
	filterStream
	HiddenStream
	roundingStream
	PastStream
	cutoffStream
	rivalStream
	surpriseStream
)

// Job is some settings applied to one version of a dataset. It holds no progress, and is safe for concurrent
// use. It takes next to no memory until it first learns or forecasts.
type Job struct {
	Plan
	// Forecaster takes the known covariates as the table has them.
	Forecaster forecast.Forecaster
	// Drawer is the same forecaster, but its paths start from draws of any nowcast, run through any issued forecasts of
	// the covariates, and heed a mixture's Adjuster.
	Drawer forecast.Forecaster
	Seed   random.Key
	Pool   *parallel.Pool
	// Cutoffs are the origins that follow those of the settings, in order.
	Cutoffs []int
	Rivals  func() *rival.Set

	build       func(*forecast.Task) (forecast.Forecaster, error)
	learning    func() *learning
	fingerprint func() forecast.Fingerprint
	knowsEvents bool
}

// New checks settings against the data and prepares a job.
func New(s Settings, seed random.Key, data *table.Table, pool *parallel.Pool) (*Job, error) {
	declared, err := s.declaredModel(data)
	if err != nil {
		return nil, err
	}
	task, err := s.newTask(data)
	if err != nil {
		return nil, err
	}
	task.Noise = seed.At(fixedNoiseStream)
	s.Horizon = cmp.Or(s.Horizon, DefaultHorizon(data, task.Length-s.Holdout))
	s.describe(task)
	model, err := s.chooseModel(task, declared)
	if err != nil {
		return nil, err
	}
	if err := model.Suits(task); err != nil {
		return nil, err
	}
	advice := model.Advise(task)
	if err := s.checkLength(task.Length, cmp.Or(advice.FewestSteps, usualFewestSteps)); err != nil {
		return nil, err
	}
	asksToCarry := s.CarrySteps != nil && *s.CarrySteps > 0
	s.complete(task, advice)
	eventModel, knowsEvents := model.(forecast.EventModel)
	var events []string
	if knowsEvents {
		events = eventModel.EventColumns(s.Roles)
	}
	err = cmp.Or(s.checkPlanning(knowsEvents, declared != nil), s.checkEvaluation(task), s.CheckMeanings(task))
	if err != nil {
		return nil, err
	}
	if err := s.extendTask(task, data, events); err != nil {
		return nil, err
	}
	build := builderOf(model, pool.Size())
	forecaster, err := build(task)
	if err != nil {
		return nil, err
	}
	if s.OwnModel == nil {
		s.ModelValues = settings.Merge(s.ModelValues, settings.Encode(model))
	}
	if err := s.fitSampler(forecaster, asksToCarry); err != nil {
		return nil, err
	}

	j := &Job{
		Plan: Plan{task, s}, Forecaster: forecaster, Seed: seed, Pool: pool, build: build, knowsEvents: knowsEvents,
	}
	j.Drawer = j.newDrawer(true)
	j.Rivals = sync.OnceValue(func() *rival.Set { return rival.NewSet(task, s.Rivals) })
	j.learning = sync.OnceValue(func() *learning { return newLearning(j) })
	j.fingerprint = sync.OnceValue(func() forecast.Fingerprint { return forecast.FingerprintOf(forecaster) })
	if advice.FewestSteps == 0 {
		err = j.checkExamples()
	}
	if err := cmp.Or(err, j.checkForecastSize(), baseliner{j}.check(), j.chooseCutoffs()); err != nil {
		return nil, err
	}
	return j, nil
}

// WithQuantiles returns the job as it would be with other extra levels, which are in order.
func (j *Job) WithQuantiles(levels []float64) (*Job, error) {
	other := *j
	other.Settings.Quantiles = levels
	return &other, other.checkForecastSize()
}

func (j *Job) checkForecastSize() error {
	s := j.Settings
	scratch := j.Drawer.Cost().ScratchBytes(max(s.Draws, s.ForecastDraws/j.Members())) / 4
	if max(scratch, float64(j.Horizon*len(j.Targets)*j.DrawsFor(s.Quantiles))) > maxValues {
		return fault.Invalidf("one forecast would take more than the limit of %d values; "+
			"lower horizon, window, draws or forecast_draws, or name fewer targets%s", maxValues, s.adviceOnSize())
	}
	return nil
}

// Prior returns the prior of the forecaster's parameters.
func (j *Job) Prior() smc.Prior {
	scale := j.Forecaster.Layout().PriorSD()
	simd.Scale(scale, scale, float32(j.Settings.PriorScale))
	if j.Settings.Prior == "student" {
		return smc.NewPrior(scale, j.Settings.PriorFreedom)
	}
	return smc.NewPrior(scale, 0)
}

// Posterior returns draws of equal weight from each island.
func (j *Job) Posterior(s State) [][][]float32 {
	return smc.EqualDraws(slices.Concat(s.Islands, s.Superseded), j.Seed.At(exportStream).At(s.Episode))
}

// Mixture is the predictive distribution of some members of the posterior, as many from each island.
func (j *Job) Mixture(s State, members int) forecast.Mixture {
	if s.Islands == nil {
		return j.pretrained()
	}
	mix := forecast.Mixture{
		Spread: j.spread(s), Noise: j.pointNoise(s), Persistence: s.Persistence.Factor(), Fit: s.Fit,
		Adjuster: j.adjuster(s),
	}
	for i, island := range s.Islands {
		key := j.Seed.At(memberStream).At(s.Episode).At(i)
		mix.Members = append(mix.Members, island.Draws(members/len(s.Islands), key)...)
	}
	return mix
}

// IsPretrained reports whether the job can forecast before it has learned anything.
func (j *Job) IsPretrained() bool { return is[forecast.Pretrained](j.Forecaster) }

// is reports whether a forecaster meets an optional interface.
func is[Optional any](f forecast.Forecaster) bool {
	_, ok := f.(Optional)
	return ok
}

// pretrained is the centre of the prior.
func (j *Job) pretrained() forecast.Mixture {
	centre := make([]float32, j.Forecaster.Layout().Size())
	return forecast.Mixture{Members: [][]float32{centre}, Spread: j.spread(State{})}
}

// Source returns the paths that a mixture draws, through any scenarios.
func (j *Job) Source(mix forecast.Mixture) forecast.Source {
	return forecast.SourceOf(j.Task, j.Drawer, mix, j.Pool)
}

// Predictive is what the job's forecaster draws in a state, before any groups are made to add up.
func (j *Job) Predictive(s State) forecast.Source { return j.Source(j.Mixture(s, j.Members())) }
