package assimilate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/smc"
)

// Assimilate forecasts the next episode and then learns from it. Unless report is nil, it is called with
// each tempering stage as that ends, one at a time.
func (j *Job) Assimilate(
	ctx context.Context, before State, report func(smc.Stage), executor kind.Executor,
) (Outcome, error) {
	then, err := j.asOfEpisode(before.Episode + 1)
	if err != nil {
		return Outcome{}, err
	}
	return stepper{then}.step(ctx, before, report, executor)
}

// stepper takes a job's posterior through an episode.
type stepper struct{ *Job }

func (j stepper) step(
	ctx context.Context, before State, report func(smc.Stage), executor kind.Executor,
) (Outcome, error) {
	if before.Superseded != nil {
		return Outcome{}, kind.ErrOtherForecaster
	}
	if err := j.warmUp(ctx); err != nil {
		return Outcome{}, err
	}
	episode, published := before.Episode+1, before // Before any episode, a pretrained model forecasts by its centre.
	if episode == 1 {
		before.Islands = j.newSampler().Start(j.Seed.At(priorStream))
	}
	out := Outcome{
		State:  before,
		Record: Record{Episode: episode, Gamma: j.gamma(before), Spread: j.spread(before), Metrics: []Metric{}},
	}
	out.State.Episode = episode
	out.State.Gammas = append(slices.Clone(before.Gammas), out.Record.Gamma)
	if episode > 1 {
		if err := j.forecastEpisode(ctx, before, &out); err != nil {
			return out, err
		}
	}

	if err := j.forecastCutoffs(ctx, published, &out); err != nil {
		return out, err
	}
	if err := j.findSurprises(ctx, published, &out); err != nil {
		return out, err
	}

	var err error
	out.State.Fit, err = j.advance(ctx, before.Fit, episode, episode)
	if err != nil {
		return out, err
	}
	if out.State.Fit != nil || j.Revisions != nil { // Another process would lack the fit, or the data as it stood.
		executor = kind.Alone
	}
	l := j.learningIn(out.State)
	plan := j.planEpisode(l, before, out.State.Gammas)
	out.State.Islands, out.Record.Stages, err = l.TemperWith(ctx, plan, before.Islands, report, forIslands(executor))
	if errors.Is(err, smc.ErrDiverged) {
		return out, j.explainDivergence(ctx, before, err)
	}
	if err != nil {
		return out, fmt.Errorf("episode %d: %w", episode, err)
	}
	err = j.review(ctx, &out)
	return out, err
}

// explainDivergence says why no particle of some island got through the episode after a state.
func (j stepper) explainDivergence(ctx context.Context, before State, diverged error) error {
	episode := before.Episode + 1
	fallible, ok := j.Forecaster.(forecast.Fallible)
	if !ok {
		return fmt.Errorf("episode %d: %w; if the values are very large, use features that scale them",
			episode, diverged)
	}
	_, end := j.StepsOf(episode)
	members := j.Mixture(before, j.Members()).Members
	err := j.Pool.Each(ctx, 1, func(slot, _ int) error { return fallible.Diagnose(ctx, slot, members, end) })
	return cmp.Or(err, diverged)
}

func (j stepper) planEpisode(l *learning, before State, gammas []float64) smc.Plan {
	plan := smc.Plan{Blocks: l.blocks(gammas, j.Settings.Memory), Key: j.Seed.At(temperStream).At(len(gammas))}
	// On the way from the prior, only a steep loss has a bound on its stages.
	if j.hasLearned(before) {
		plan.MaxStages = j.Settings.MaxStages
	} else if steep, ok := j.Forecaster.(forecast.Steep); ok {
		plan.MaxStages = steep.FirstStages(j.Settings.MaxStages)
	}
	return plan
}

// forecastEpisode records how the posterior fares on an episode that it has not seen.
func (j stepper) forecastEpisode(ctx context.Context, before State, out *Outcome) error {
	episode := out.Record.Episode
	from, to := j.StepsOf(episode)
	next := split{name: "next", from: from, to: to, key: j.Seed.At(nextStream).At(episode), every: judgedEvery(j.Job)}
	outcomes, err := j.score(ctx, before, j.Members(), next, &out.Record)
	if err != nil {
		return err
	}
	origins := j.Origins(from, to, j.Settings.BacktestEvery)
	key := j.Seed.At(BacktestStream).At(episode)
	out.BaselineBacktests, err = baseliner(j).backtest(ctx, before.Baselines, from, origins, key)
	if err != nil {
		return err
	}
	out.Backtest, out.State.Blends, err = j.backtest(ctx, before, origins, to, key)
	if f, ok := j.Forecaster.(forecast.Persistent); ok {
		out.State.Persistence = f.UpdatePersistence(before.Persistence, out.Backtest, to, j.backtestShare())
	}
	for _, f := range out.Backtest {
		out.Record.Disagreement += f.Disagreement / float64(len(out.Backtest))
	}
	if err != nil || !j.hasLearned(before) { // The prior's errors say nothing of the posterior's.
		return err
	}
	// Each island learns noise as wide as its own errors. Pooling cancels part of those errors and also adds
	// the islands' disagreement to the spread, so the plain mixture is too wide.
	out.State.LogSpread = metric.Recalibrate(before.LogSpread, outcomes["posterior"])
	baseliner(j).recalibrate(&out.State.Baselines, outcomes["ensemble"])
	if j.Settings.Gamma == 0 && before.Fit == nil {
		out.State.TypicalLoss, err = j.updateTypicalLoss(ctx, before)
	}
	return err
}

// review does all that comes after an episode is learned.
func (j stepper) review(ctx context.Context, out *Outcome) error {
	out.Record.Quantities = j.SummariseQuantities(out.State)
	out.Record.Experts = j.summariseExperts(out.State)
	err := baseliner(j).learn(ctx, out)
	if err == nil && j.Holdout > 0 {
		_, err = j.score(ctx, out.State, j.holdoutMembers(), j.holdoutSplit(), &out.Record)
	}
	if err == nil && j.Settings.Asymptotics && j.hasLearned(out.State) {
		out.Record.Asymptotics, err = j.asymptotics(ctx, out.State)
	}
	return err
}

func (j *Job) holdoutSplit() split {
	from, to := j.HeldOut()
	return split{name: "holdout", from: from, to: to, key: j.Seed.At(HoldoutStream), every: 1}
}

// score records the metrics of the posterior and the baselines on a split, and returns their outcomes by method.
func (j stepper) score(
	ctx context.Context, s State, members int, on split, record *Record,
) (map[string][][]metric.Outcome, error) {
	sources := []namedSource{{"posterior", j.Source(j.Mixture(s, members))}}
	outcomes := map[string][][]metric.Outcome{}
	for _, source := range append(sources, baseliner(j).sources(s.Baselines, on.from)...) {
		judged, err := j.judge(ctx, source.Source, on)
		if err != nil {
			return nil, err
		}
		outcomes[source.name] = judged
		record.Metrics = append(record.Metrics, metricsOf(j.Task, source.name, on, judged)...)
	}
	if on.name == "holdout" {
		record.Metrics = append(record.Metrics, s.Baselines.OfflineMetrics...)
	}
	return outcomes, nil
}
