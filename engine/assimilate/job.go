// Package assimilate is the kind of job that keeps the prequential posterior of a forecaster up to date,
// an episode at a time.
package assimilate

import (
	"cmp"
	"sync"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
)

// The children of a job's root key. Stored jobs resume to the same results only while these stay.
const (
	priorStream = iota
	fixedNoiseStream
	temperStream
	gammaStream
	memberStream
	nextStream
	backtestStream
	holdoutStream
	forecastStream
	exportStream
	baselineStream
	filterStream
	hiddenStream
	roundingStream
	pastStream
)

// Plan is what a job forecasts, and how. It holds no features, so it can be kept when the job is not.
type Plan struct {
	*forecast.Task
	// Settings have every automatic value filled in. Their Targets have a whole grid under its one name.
	Settings Settings
}

// Job is some settings applied to one version of a dataset. It holds no progress, and is safe for concurrent
// use. It takes next to no memory until it first learns or forecasts.
type Job struct {
	Plan
	Forecaster forecast.Forecaster
	// Mechanism is the same with no scenarios, if it is one, and otherwise nil.
	Mechanism forecast.Mechanism

	// certain is the Forecaster with no scenarios: it takes the known covariates as the table has them.
	certain     forecast.Forecaster
	seed        random.Key
	pool        *parallel.Pool
	learning    func() *learning
	fingerprint func() forecast.Fingerprint
	knowsEvents bool
	memo        *memo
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
	advice := model.Advise(task)
	if err := s.checkLength(task.Length, cmp.Or(advice.FewestSteps, usualFewestSteps)); err != nil {
		return nil, err
	}
	s.complete(task, advice)
	if err := s.checkPlanning(advice, declared != nil); err != nil {
		return nil, err
	}
	if err := s.extendTask(task, data, advice.KnowsEvents); err != nil {
		return nil, err
	}
	forecaster, err := model.New(task, pool.Size())
	if err != nil {
		return nil, err
	}
	if s.OwnModel == nil {
		s.ModelValues = settings.Merge(s.ModelValues, settings.Encode(model))
	}
	if err := s.fitSampler(forecaster); err != nil {
		return nil, err
	}

	j := &Job{Plan: Plan{task, s}, certain: forecaster, seed: seed, pool: pool, knowsEvents: advice.KnowsEvents}
	j.Forecaster = forecast.WithScenarios(task, forecaster)
	j.memo = new(memo)
	j.Mechanism, _ = forecaster.(forecast.Mechanism)
	j.learning = sync.OnceValue(j.newLearning)
	j.fingerprint = sync.OnceValue(func() forecast.Fingerprint { return forecast.FingerprintOf(forecaster) })
	for _, check := range []func() error{j.checkExamples, j.checkForecastSize, rivals{j}.check} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	return j, nil
}

func (j *Job) checkForecastSize() error {
	s := j.Settings
	scratch := j.Forecaster.Cost().ScratchBytes(max(s.Draws, s.ForecastDraws/j.members())) / 4
	if max(scratch, float64(j.Horizon*len(j.Targets)*j.drawsFor(s.Quantiles))) > maxValues {
		return fault.Invalidf("one forecast would take more than the limit of %d values; "+
			"lower horizon, window, draws or forecast_draws, or name fewer targets%s", maxValues, s.adviceOnSize())
	}
	return nil
}

func (j *Job) prior() smc.Prior {
	scale := j.Forecaster.Layout().PriorSD()
	simd.Scale(scale, scale, float32(j.Settings.PriorScale))
	if j.Settings.Prior == "student" {
		return smc.NewPrior(scale, j.Settings.PriorFreedom)
	}
	return smc.NewPrior(scale, 0)
}

// Posterior returns draws of equal weight from each island.
func (j *Job) Posterior(s State) [][][]float32 {
	return smc.EqualDraws(s.Islands, j.seed.At(exportStream).At(s.Episode))
}

// members is how many particles a forecast mixes. More would cost time and add nothing visible.
func (p Plan) members() int {
	s := p.Settings
	return s.Islands * min(s.Particles(), max(1, 128/s.Islands))
}

// holdoutMembers are fewer, since every episode forecasts every held-out step, and each member reads each window.
func (p Plan) holdoutMembers() int {
	return min(p.members(), p.Settings.Islands*max(1, 16/p.Settings.Islands))
}

// mixture is the predictive distribution of some members of the posterior, as many from each island.
func (j *Job) mixture(s State, members int) forecast.Mixture {
	if s.Islands == nil {
		return j.pretrained()
	}
	mix := forecast.Mixture{Spread: j.spread(s), Noise: j.pointNoise(s), Persistence: s.Persistence.Factor()}
	for i, island := range s.Islands {
		key := j.seed.At(memberStream).At(s.Episode).At(i)
		mix.Members = append(mix.Members, island.Draws(members/len(s.Islands), key)...)
	}
	return mix
}

// IsPretrained reports whether the job can forecast before it has learned anything.
func (j *Job) IsPretrained() bool { return j.Forecaster.Traits().Weights != "" }

// pretrained is the centre of the prior.
func (j *Job) pretrained() forecast.Mixture {
	centre := make([]float32, j.Forecaster.Layout().Size())
	return forecast.Mixture{Members: [][]float32{centre}, Spread: j.spread(State{})}
}

func (j *Job) source(mix forecast.Mixture) forecast.Source {
	return forecast.SourceOf(j.Task, j.Forecaster, mix, j.pool)
}

// predictive is what the job's forecaster draws in a state, before any groups are made to add up.
func (j *Job) predictive(s State) forecast.Source { return j.source(j.mixture(s, j.members())) }
