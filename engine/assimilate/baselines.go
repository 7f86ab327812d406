package assimilate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/baseline"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/optimize"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// baseliner takes a job's baselines through its episodes.
type baseliner struct{ *Job }

// PriorMethod names the backtest of a pretrained forecaster by itself, which the verdict compares with.
const PriorMethod = "prior"

// mostOfflineEpisodes bounds the episodes for which the offline baseline takes AdamSteps.
const mostOfflineEpisodes = 100

// trainedBaselines are those that Adam fits.
var trainedBaselines = []string{"finetuned", "ensemble", "offline"}

// banks names the job's Kalman baselines, in order.
func (r baseliner) banks() []string {
	names := slices.Compact(slices.Sorted(slices.Values(r.Settings.Baselines)))
	return slices.DeleteFunc(names, func(name string) bool { return baseline.NewBank(name) == nil })
}

func (r baseliner) check() error {
	if r.Settings.HasBaseline("offline") && r.Holdout == 0 {
		return fault.Invalidf("baselines: offline is fitted to all the training rows, so only held-out ones " +
			"can score it; set holdout, or leave it out")
	}
	for _, name := range r.banks() {
		if err := baseline.CheckBank(name, r.Task); err != nil {
			return err
		}
	}
	return nil
}

type namedSource struct {
	name string
	forecast.Source
}

// sources returns the baselines that can forecast from any origin, with what they know before a step.
func (r baseliner) sources(b Baselines, known int) []namedSource {
	all := []namedSource{
		{"naive", baseline.Naive(r.Task, known, r.Pool)},
		{"climatology", baseline.Climatology(r.Task, known, r.Pool)},
		{"frozen", r.Source(b.Frozen)},
		{"finetuned", r.Source(b.Finetuned)},
		{"ensemble", r.Source(b.Ensemble)},
	}
	return slices.DeleteFunc(all, func(s namedSource) bool { return !r.Settings.HasBaseline(s.name) })
}

// backtest forecasts from some origins at a step or later, with the noise that the posterior has.
func (r baseliner) backtest(
	ctx context.Context, b Baselines, from int, origins []forecast.Origin, key random.Key,
) (backtests []BaselineBacktest, err error) {
	sources := r.sources(b, from)
	if r.IsPretrained() {
		sources = append(sources, namedSource{PriorMethod, r.Source(r.pretrained())})
	}
	for _, source := range sources {
		summaries, err := r.Summaries(ctx, source.Source, origins, r.Horizon, key)
		if err != nil {
			return nil, err
		}
		backtests = append(backtests, BaselineBacktest{source.name, summaries})
	}
	return backtests, nil
}

// learn brings them up to the end of an episode that the posterior has learned.
func (r baseliner) learn(ctx context.Context, out *Outcome) error {
	s, b := r.Settings, &out.State.Baselines
	episode := out.State.Episode
	key := r.Seed.At(baselineStream).At(episode)
	if s.HasBaseline("frozen") && episode <= s.FrozenAfter {
		b.Frozen = r.Mixture(out.State, r.holdoutMembers())
		b.Frozen.Adjuster = nil
	}
	err := r.runBanks(ctx, out)
	if err == nil && s.HasBaseline("finetuned") {
		l := r.learningIn(out.State)
		examples := l.remembered(out.State, s.Memory)
		b.Finetuned, err = r.fit(ctx, l, b.Finetuned.Members, examples, s.AdamSteps, key.At(0))
	}
	if err == nil && s.HasBaseline("ensemble") {
		b.Ensemble, err = r.trainEnsemble(ctx, out, key.At(2))
	}
	if err == nil && s.HasBaseline("offline") && episode == 1 {
		b.OfflineMetrics, err = r.scoreOffline(ctx, key.At(1))
	}
	return err
}

// trainEnsemble gives a network for each island as many gradients as an island has had in an episode.
func (r baseliner) trainEnsemble(ctx context.Context, out *Outcome, key random.Key) (forecast.Mixture, error) {
	l, before := r.learningIn(out.State), out.State.Baselines.Ensemble
	steps := l.Gradients(l.blocks(out.State.Gammas, r.Settings.Memory), out.Record.Stages)
	keys := make([]random.Key, l.Islands)
	for i := range keys {
		keys[i] = key.At(i)
	}
	after, err := r.fit(ctx, l, before.Members, l.remembered(out.State, r.Settings.Memory), steps, keys...)
	after.Spread = cmp.Or(before.Spread, r.spread(State{}))
	return after, err
}

// recalibrate sets the ensemble's spread by its forecasts of an episode, as the posterior's is set.
func (r baseliner) recalibrate(b *Baselines, outcomes [][]metric.Outcome) {
	if r.Settings.Spread == 0 && outcomes != nil {
		b.Ensemble.Spread = math.Exp(metric.Recalibrate(math.Log(b.Ensemble.Spread), outcomes))
	}
}

// runBanks takes the Kalman baselines through an episode, and records their forecasts of it.
func (r baseliner) runBanks(ctx context.Context, out *Outcome) error {
	number := out.State.Episode
	episode := baseline.Episode{
		Task: r.Task, Number: number, Members: r.Settings.FilterMembers, Key: r.Seed.At(filterStream).At(number),
	}
	before := out.State.Baselines.Banks
	out.State.Baselines.Banks = map[string]baseline.Bank{}
	for _, name := range r.banks() {
		bank := before[name]
		if bank == nil {
			bank = baseline.NewBank(name)
		}
		bank, trial, err := bank.Run(ctx, episode, r.Pool)
		if err != nil {
			return err
		}
		out.State.Baselines.Banks[name] = bank
		if number > 1 {
			metrics := metricsOf(r.Task, name, split{name: "next"}, trial.Outcomes)
			out.Record.Metrics = append(out.Record.Metrics, metrics...)
			out.BaselineBacktests = append(out.BaselineBacktests, BaselineBacktest{name, trial.Forecasts})
		}
	}
	return nil
}

func (r baseliner) scoreOffline(ctx context.Context, key random.Key) ([]Metric, error) {
	steps := r.Settings.AdamSteps * min(r.Episodes(), mostOfflineEpisodes)
	last := State{Gammas: slices.Repeat([]float64{1}, r.Episodes())}
	var err error
	last.Fit, err = r.advance(ctx, nil, 1, r.Episodes())
	if err != nil {
		return nil, err
	}
	l := r.learningIn(last)
	fitted, err := r.fit(ctx, l, nil, l.remembered(last, 0), steps, key)
	if err != nil {
		return nil, err
	}
	outcomes, err := r.judge(ctx, r.Source(fitted), r.holdoutSplit())
	return metricsOf(r.Task, "offline", r.holdoutSplit(), outcomes), err
}

// fit takes a network for each key further by Adam. With none to start from, it takes the islands' first particles.
func (r baseliner) fit(
	ctx context.Context, l *learning, starts [][]float32, examples smc.Block, steps int, keys ...random.Key,
) (forecast.Mixture, error) {
	for i := len(starts); i < len(keys); i++ {
		starts = append(starts, l.Prior.Draws(1, r.Seed.At(priorStream).At(i))...)
	}
	adam := optimize.Adam{Steps: steps, Rate: r.Settings.AdamRate, Decay: r.Settings.AdamDecay}
	fitted := forecast.Mixture{Members: make([][]float32, len(keys)), Spread: 1, Fit: l.fit}
	err := parallel.Concurrently(ctx, len(keys), func(ctx context.Context, i int) (err error) {
		fitted.Members[i], err = l.minimise(ctx, adam, starts[i], examples, keys[i])
		return err
	})
	if err == nil && r.Scoring.Score == "squared" {
		fitted.Noise, err = r.residualSD(ctx, fitted.Members[0], examples)
	}
	return fitted, err
}

// residualSD is the root mean squared error of a point forecaster.
func (r baseliner) residualSD(ctx context.Context, theta []float32, on smc.Block) (sd float32, err error) {
	l := r.learning()
	on.End = 1
	examples, weights := smc.Examples([]smc.Block{on})
	err = r.Pool.Each(ctx, 1, func(slot, _ int) error {
		loss := l.Loss(slot, theta, examples, weights, l.FixedNoise, nil)
		sd = float32(math.Sqrt(2 * loss / float64(max(1, len(examples)*len(r.Targets)))))
		return nil
	})
	return sd, err
}
