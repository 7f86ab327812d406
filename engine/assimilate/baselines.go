package assimilate

import (
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/features"
	"github.com/prequel/prequel/engine/model"
	"github.com/prequel/prequel/engine/optimize"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// Baselines is the state of the methods that the posterior is compared with.
type Baselines struct {
	Frozen, Finetuned Predictive
	OfflineMetrics    []Metric // which never change
	Filters           map[string][]Candidate
}

func (j *Job) has(baseline string) bool { return slices.Contains(j.Settings.Baselines, baseline) }

func (j *Job) checkBaselines() error {
	s := j.Settings
	if j.has("offline") && s.Holdout == 0 {
		return fault.Invalidf("baselines: offline is fitted to all the training rows, so only held-out ones can score it; set holdout, or leave it out")
	}
	for name := range filterBanks {
		if j.has(name) && (len(s.Targets) < 4 || len(s.Targets) > 200 || len(j.series) > 1 || s.Horizon > 1) {
			return fault.Invalidf("baselines: %s models the targets as a Lorenz-96 ring, so it needs one series of 4 to 200 targets and horizon 1", name)
		}
	}
	return nil
}

// BaselineBacktest is a baseline's forecasts of one episode, from the origins that the posterior's backtest has.
type BaselineBacktest struct {
	Method    string
	Forecasts []Forecast
}

// eachBaseline visits those of the job's that can forecast from any origin, with what they know before a step.
func (j *Job) eachBaseline(b Baselines, before int, visit func(name string, sample sampler) error) error {
	samplers := map[string]sampler{
		"naive": j.naive(before), "climatology": j.climatology(before),
		"frozen": j.sampling(b.Frozen), "finetuned": j.sampling(b.Finetuned),
	}
	for _, name := range []string{"naive", "climatology", "frozen", "finetuned"} {
		if !j.has(name) {
			continue
		}
		if err := visit(name, samplers[name]); err != nil {
			return err
		}
	}
	return nil
}

// backtestBaselines forecasts from some origins at a step or later, with the noise that the posterior has.
func (j *Job) backtestBaselines(
	ctx context.Context, b Baselines, from int, origins []features.Origin, key random.Key,
) (backtests []BaselineBacktest, err error) {
	err = j.eachBaseline(b, from, func(name string, sample sampler) error {
		forecasts, err := j.forecasts(ctx, sample, origins, j.Settings.Horizon, key)
		backtests = append(backtests, BaselineBacktest{name, forecasts})
		return err
	})
	return backtests, err
}

// scoreBaselines adds their metrics on the steps [from, to), with the noise that the posterior had.
func (j *Job) scoreBaselines(ctx context.Context, b Baselines, record *Record, split string, from, to int, key random.Key) error {
	err := j.eachBaseline(b, from, func(name string, sample sampler) error {
		outcomes, err := j.judge(ctx, sample, from, to, key)
		j.addMetric(record, name, split, outcomes)
		return err
	})
	if split == "holdout" {
		record.Metrics = append(record.Metrics, b.OfflineMetrics...)
	}
	return err
}

// trainBaselines brings those that use the forecaster up to the end of an episode.
func (j *Job) trainBaselines(ctx context.Context, s *State) (err error) {
	b, settings, key := &s.Baselines, j.Settings, j.seed.At(baselineStream).At(s.Episode)
	if j.has("frozen") && s.Episode <= settings.FrozenAfter {
		b.Frozen = j.predictiveOf(*s, j.holdoutMembers())
	}
	fit := func(start Predictive, examples, steps int, key random.Key) (Predictive, error) {
		if start.Members == nil {
			start.Members = j.sampler.Start(1, j.seed.At(priorStream))[0].Particles[:1]
		}
		first := 0
		if settings.Memory > 0 && s.Episode > settings.Memory {
			first = j.episodeEnds[s.Episode-settings.Memory]
		}
		theta, err := j.minimise(ctx, optimize.Adam{Steps: steps, Rate: settings.AdamRate, Decay: settings.AdamDecay}, start.Members[0], first, examples, key)
		fitted := Predictive{model.Mixture{Members: [][]float32{theta}}, 1}
		if err == nil && settings.Score == "squared" {
			fitted.ExtraNoise, err = j.residualSD(ctx, theta, first, examples)
		}
		return fitted, err
	}
	if j.has("finetuned") {
		if b.Finetuned, err = fit(b.Finetuned, j.episodeEnds[s.Episode], settings.AdamSteps, key.At(0)); err != nil {
			return err
		}
	}
	if !j.has("offline") || s.Episode > 1 {
		return nil
	}
	offline, err := fit(Predictive{}, len(j.examples.Origins), settings.AdamSteps*min(j.Episodes(), 100), key.At(1))
	if err != nil {
		return err
	}
	var record Record
	outcomes, err := j.judge(ctx, j.sampling(offline), j.length-settings.Holdout, j.length, j.seed.At(holdoutStream))
	j.addMetric(&record, "offline", "holdout", outcomes)
	b.OfflineMetrics = record.Metrics
	return err
}

// minimise runs Adam on mini-batches of the examples [first, end).
func (j *Job) minimise(ctx context.Context, adam optimize.Adam, start []float32, first, end int, key random.Key) (theta []float32, err error) {
	if first >= end {
		return start, nil
	}
	stream, batch := key.Stream(), make([]int, j.Settings.Batch)
	weights := slices.Repeat([]float32{1 / float32(len(batch))}, len(batch))
	err = j.pool.InTurns(ctx, 1, func(turn *parallel.Turn, _ int) (err error) {
		var steps int
		theta, err = adam.Minimise(start, func(theta, grad []float32) error {
			for i := range batch {
				batch[i] = first + int(stream.Float64()*float64(end-first))
			}
			j.sampler.Loss(turn.Slot, theta, batch, weights, stream.Key(), grad)
			if steps++; steps%64 == 0 {
				return turn.Pass(ctx)
			}
			return ctx.Err()
		})
		return err
	})
	return theta, err
}

// residualSD is the root mean squared error of a point forecaster on the examples [first, end).
func (j *Job) residualSD(ctx context.Context, theta []float32, first, end int) (sd float32, err error) {
	examples, weights := smc.Examples([]smc.Block{{From: first, To: end, Start: 1, End: 1}})
	err = j.pool.Each(ctx, 1, func(slot, _ int) error {
		loss := j.sampler.Loss(slot, theta, examples, weights, j.sampler.FixedNoise, nil)
		sd = float32(math.Sqrt(2 * loss / float64(max(1, len(examples)*len(j.Settings.Targets)))))
		return nil
	})
	return sd, err
}
