// Package assimilate keeps the prequential posterior of a forecaster up to date, an episode at a time.
package assimilate

import (
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/features"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/model"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/score"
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
)

// Job is some settings applied to one version of a dataset. It holds no progress, and is safe
// for concurrent use.
type Job struct {
	Task

	seed random.Key
	pool *parallel.Pool

	// Examples are in the order of their last lead; those of episode e end at episodeEnds[e].
	examples    *features.Examples
	episodeEnds []int

	forecaster model.Forecaster // for its sizes alone
	layout     *nn.Layout
	runners    []*model.Runner // one for each slot of the pool
	sampler    *smc.Sampler
}

// New checks settings against the data and prepares a job.
func New(s Settings, seed random.Key, data *table.Table, pool *parallel.Pool) (*Job, error) {
	task, err := NewTask(s, data)
	if err != nil {
		return nil, err
	}
	j := &Job{Task: task, seed: seed, pool: pool}
	if err := j.listExamples(j.newEncoder()); err != nil {
		return nil, err
	}
	if err := j.prepareModel(); err != nil {
		return nil, err
	}
	j.prepareSampler()
	return j, j.checkBaselines()
}

// scoring also says how many added noises the forecaster has under that score.
func (s Settings) scoring() (_ model.Scoring, noises int, err error) {
	sampled := model.Scoring{Rule: score.EnergyPower(s.Beta), Draws: s.Draws, TotalWeight: float32(s.TotalWeight)}
	switch s.Score {
	case "squared":
		return model.Scoring{Rule: score.Squared, Draws: 1}, 0, nil
	case "log":
		if s.Model != "linear" {
			err = fault.Invalidf("score: log needs a density, which only model=linear has")
		}
		return model.Scoring{Rule: score.Log, Draws: 2, Moments: true}, 1, err
	case "kernel":
		sampled.Rule = score.Kernel(s.Bandwidth)
	case "variogram":
		if len(s.Targets) < 2 {
			err = fault.Invalidf("score: variogram compares targets with each other, so it needs two or more")
		}
		sampled.Rule = score.Variogram(float32(s.EnergyWeight))
	}
	return sampled, 2, err
}

func (j *Job) prepareModel() error {
	s, shape := j.Settings, j.examples.Shape()
	scoring, noises, err := s.scoring()
	if err != nil {
		return err
	}
	if s.Patch > 0 {
		scoring.Rule = score.Patched(len(j.Grid.Latitudes), len(j.Grid.Longitudes), s.Patch)
	}
	if j.Grid != nil && s.Score == "energy" && s.Texture > 0 {
		scoring.Rule = score.Textured(scoring.Rule, len(j.Grid.Longitudes), float32(s.Texture))
	}
	for range j.pool.Size() {
		switch s.Model {
		case "unet":
			j.forecaster = model.NewUNet(shape, model.UNetSize{Channels: s.Hidden, Latent: s.Noise, Noises: noises})
		case "linear":
			j.forecaster = model.NewLinear(shape, noises)
		default:
			j.forecaster = model.NewGRU(shape, model.GRUSize{Hidden: s.Hidden, Head: s.Head, Latent: s.Noise, Noises: noises})
		}
		j.runners = append(j.runners, model.NewRunner(j.forecaster, scoring))
	}
	j.layout = j.forecaster.Layout()
	if err := j.Settings.fitSampler(j.layout.Size()); err != nil {
		return err
	}
	if max(j.forecaster.Footprint(max(scoring.Draws, s.ForecastDraws/j.members())), s.Horizon*len(s.Targets)*s.ForecastDraws) > maxValues {
		return fault.Invalidf("one forecast would take more than the limit of %d values; lower horizon, window, draws or forecast_draws, or name fewer targets", maxValues)
	}
	return nil
}

func (j *Job) prepareSampler() {
	s := j.Settings
	scale, freedom := j.layout.PriorSD(), 0
	simd.Scale(scale, scale, float32(s.PriorScale))
	if s.Prior == "student" {
		freedom = s.PriorFreedom
	}
	var kernel smc.Kernel = smc.Preconditioned{Batch: s.Batch, Friction: s.Friction, StepScale: s.StepScale, StepCurvature: s.StepCurvature}
	switch s.Kernel {
	case "hmc":
		kernel = smc.HMC{Leapfrogs: s.Leapfrogs}
	case "santa":
		kernel = smc.Santa{Batch: s.Batch, Rate: s.SantaRate}
	}
	var from model.Examples = j.examples
	if s.Features == "auto" && s.Model != "unet" { // Those take as long to work out as the network does.
		from = model.Cached(from, len(j.examples.Origins))
	}
	j.sampler = &smc.Sampler{
		Prior: smc.NewPrior(scale, freedom), Kernel: kernel, Pool: j.pool,
		Chains: s.Chains, ChainLength: s.ChainLength, Thin: s.Thin, ESSTarget: s.ESSTarget,
		FixedNoise: j.seed.At(fixedNoiseStream),
		Loss: func(slot int, theta []float32, examples []int, weights []float32, noise random.Key, grad []float32) float64 {
			return j.runners[slot].Loss(theta, from, examples, weights, noise, grad)
		},
	}
}

// Layout names the weights of a particle.
func (j *Job) Layout() *nn.Layout { return j.layout }

// Posterior returns draws of equal weight from each island.
func (j *Job) Posterior(s State) [][][]float32 {
	draws := make([][][]float32, len(s.Islands))
	for i, island := range s.Islands {
		draws[i] = island.Draws(len(island.Particles), j.seed.At(exportStream).At(s.Episode).At(i))
	}
	return draws
}
