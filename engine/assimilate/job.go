// Package assimilate keeps the prequential posterior of a forecaster up to date, an episode at a time.
package assimilate

import (
	"slices"

	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/features"
	"github.com/prequel/prequel/engine/model"
	"github.com/prequel/prequel/engine/nn"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/score"
	"github.com/prequel/prequel/engine/simd"
	"github.com/prequel/prequel/engine/smc"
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
)

// Job is some settings applied to one version of a dataset. It holds no progress, and is safe
// for concurrent use.
type Job struct {
	// Settings have every automatic value filled in.
	Settings Settings
	Timeline dataset.Timeline

	series []features.Series
	length int // steps up to the newest observation of a target
	seed   random.Key
	pool   *parallel.Pool

	// Examples are in the order of their last lead; those of episode e end at episodeEnds[e].
	examples    *features.Examples
	episodeEnds []int

	layout  *nn.Layout
	runners []*model.Runner // one for each slot of the pool
	sampler *smc.Sampler
}

// New checks settings against the data and prepares a job.
func New(s Settings, seed random.Key, table *dataset.Table, pool *parallel.Pool) (*Job, error) {
	if err := s.chooseTargets(table); err != nil {
		return nil, err
	}
	j := &Job{Settings: s, Timeline: table.Timeline, series: seriesOf(table, s), seed: seed, pool: pool}
	for _, series := range j.series {
		_, end := features.Span(series.Targets...)
		j.length = max(j.length, end)
	}
	if err := j.Settings.fitLength(j.length); err != nil {
		return nil, err
	}
	if err := j.listExamples(j.newEncoder()); err != nil {
		return nil, err
	}
	if err := j.prepareModel(); err != nil {
		return nil, err
	}
	j.prepareSampler()
	return j, nil
}

func seriesOf(table *dataset.Table, s Settings) []features.Series {
	columns := func(names []string) (all [][]float64) {
		for _, name := range names {
			column, _ := table.Column(name) // chooseTargets has checked the names.
			all = append(all, column.Values)
		}
		return all
	}
	return []features.Series{{Targets: columns(s.Targets), Known: columns(s.Known), Past: columns(s.Past)}}
}

func (j *Job) newEncoder() features.Encoder {
	s := j.Settings
	config := features.Config{
		Window: s.Window, Horizon: s.Horizon, Episode: s.Episode, Recurrent: s.Model == "gru",
		Targets: s.Targets, Known: s.Known, Past: s.Past,
	}
	if s.Features == "none" {
		return features.NewRaw(config, j.series)
	}
	return features.NewLevels(config, j.series)
}

// listExamples lists every origin with something observed on both sides of it.
func (j *Job) listExamples(encoder features.Encoder) error {
	j.examples, j.episodeEnds = &features.Examples{Encoder: encoder}, []int{0}
	horizon := j.Settings.Horizon
	for e := 1; e <= j.Episodes(); e++ {
		from, to := j.StepsOf(e)
		for _, at := range j.origins(from+1-horizon, to+1-horizon, 1) {
			if encoder.Trains(at) && j.observedLeads(at) > 0 {
				j.examples.Origins = append(j.examples.Origins, at)
			}
		}
		j.episodeEnds = append(j.episodeEnds, len(j.examples.Origins))
	}
	if n := len(j.examples.Origins); n < fewestSteps/2 {
		return fault.Invalidf("too few rows: only %d forecasts of %s can be learned from, and at least %d are needed; add rows, or lower window or holdout",
			n, fault.List(j.Settings.Targets), fewestSteps/2)
	}
	return nil
}

// origins lists the multiples of every in [from, to) at which a series has begun.
func (j *Job) origins(from, to, every int) (all []features.Origin) {
	firsts := make([]int, len(j.series))
	for i, series := range j.series {
		firsts[i], _ = features.Span(series.Targets...)
	}
	for step := (max(from, 1) + every - 1) / every * every; step < to; step += every {
		for i, first := range firsts {
			if step > first {
				all = append(all, features.Origin{Series: i, Step: step})
			}
		}
	}
	return all
}

// observedLeads counts the leads of an origin at which some target is observed.
func (j *Job) observedLeads(at features.Origin) (n int) {
	for step := at.Step; step < at.Step+j.Settings.Horizon; step++ {
		if slices.ContainsFunc(j.series[at.Series].Targets, func(column []float64) bool { return features.Observed(features.At(column, step)) }) {
			n++
		}
	}
	return n
}

func (j *Job) prepareModel() error {
	s, shape := j.Settings, j.examples.Shape()
	point, rule, draws := false, score.Energy, s.Draws
	if s.Score == "squared" {
		point, rule, draws = true, score.Squared, 1
	}
	var forecaster model.Forecaster
	for range j.pool.Size() {
		if s.Model == "linear" {
			forecaster = model.NewLinear(shape, point)
		} else {
			forecaster = model.NewGRU(shape, model.GRUSize{Hidden: s.Hidden, Head: s.Head, Latent: s.Noise, Point: point})
		}
		j.runners = append(j.runners, model.NewRunner(forecaster, rule, draws))
	}
	j.layout = forecaster.Layout()
	if err := j.Settings.fitSampler(j.layout.Size()); err != nil {
		return err
	}
	if max(forecaster.Footprint(max(draws, s.ForecastDraws/j.members())), s.Horizon*len(s.Targets)*s.ForecastDraws) > maxValues {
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
	if s.Kernel == "hmc" {
		kernel = smc.HMC{Leapfrogs: s.Leapfrogs}
	}
	j.sampler = &smc.Sampler{
		Prior: smc.NewPrior(scale, freedom), Kernel: kernel, Pool: j.pool,
		Chains: s.Chains, ChainLength: s.ChainLength, Thin: s.Thin, ESSTarget: s.ESSTarget,
		FixedNoise: j.seed.At(fixedNoiseStream),
		Loss: func(slot int, theta []float32, examples []int, weights []float32, noise random.Key, grad []float32) float64 {
			return j.runners[slot].Loss(theta, j.examples, examples, weights, noise, grad)
		},
	}
}

// Episodes is the number of episodes, an incomplete last one included.
func (j *Job) Episodes() int {
	return (j.length - j.Settings.Holdout + j.Settings.Episode - 1) / j.Settings.Episode
}

// StepsOf returns the steps [from, to) of an episode. Episodes count from 1, and steps from 0.
func (j *Job) StepsOf(episode int) (from, to int) {
	return (episode - 1) * j.Settings.Episode, min(episode*j.Settings.Episode, j.length-j.Settings.Holdout)
}

// Observation returns a target's value at a step, or NaN.
func (j *Job) Observation(series, target, step int) float64 {
	return features.At(j.series[series].Targets[target], step)
}

// Parameters names the weights, in the order of a particle.
func (j *Job) Parameters() []string { return j.layout.Names() }
