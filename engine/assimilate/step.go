package assimilate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// State is all that the next episode needs of the earlier ones. The zero value comes before the first.
type State struct {
	Episode int
	Islands []smc.Island
	Gammas  []float64 // of each episode so far
	// TypicalLoss is the running mean that the automatic gamma rests on; 0 until there is one.
	TypicalLoss float64
	LogSpread   float64 // of the automatic spread
	Baselines   Baselines
}

// Record is what is kept of an episode once its particles are gone.
type Record struct {
	Episode int         `json:"episode"`
	Gamma   float64     `json:"gamma"`
	Spread  float64     `json:"spread"`
	Metrics []Metric    `json:"metrics"`
	Stages  []smc.Stage `json:"-"`
	// Disagreement is the mean of that of the episode's backtest forecasts.
	Disagreement float64      `json:"disagreement"`
	Asymptotics  *Asymptotics `json:"-"`
}

// Metric scores one method on one part of the data.
type Metric struct {
	Method string `json:"method"`
	// Split is "next" for the episode before it was assimilated, and "holdout" for the held-out steps after.
	Split string `json:"split"`
	metric.Scores
	// Blocks let two methods' CRPS be paired. Of the episodes' metrics only the holdout's have them.
	Blocks []metric.Block `json:"-"`
}

// Metric finds one. Its scores are NaN if there is none.
func (r Record) Metric(method, split string) Metric {
	for _, m := range r.Metrics {
		if m.Method == method && m.Split == split {
			return m
		}
	}
	return Metric{Method: method, Split: split, Scores: metric.NoScores()}
}

func (j *Job) addMetric(r *Record, method, split string, outcomes [][]metric.Outcome) {
	scores, scored := metric.Summarise(outcomes)
	if !scored {
		return
	}
	m := Metric{Method: method, Split: split, Scores: scores}
	if split == "holdout" {
		from, to := j.HeldOut()
		m.Blocks = metric.Blocks(outcomes, from, to, 2*j.Settings.Horizon)
	}
	r.Metrics = append(r.Metrics, m)
}

// Outcome is what one step yields.
type Outcome struct {
	State             State
	Record            Record
	Backtest          []Forecast
	BaselineBacktests []BaselineBacktest
}

// Step forecasts the next episode and then assimilates it. It reports each tempering stage as it
// ends, one at a time.
func (j *Job) Step(ctx context.Context, before State, report func(smc.Stage)) (Outcome, error) {
	e := before.Episode + 1
	if e == 1 {
		before.Islands = j.sampler.Start(j.Settings.Islands, j.seed.At(priorStream))
	}
	out := Outcome{Record: Record{Episode: e, Gamma: j.gamma(before), Spread: j.spread(before), Metrics: []Metric{}}}
	out.State = before
	out.State.Episode, out.State.Gammas = e, append(slices.Clone(before.Gammas), out.Record.Gamma)

	maxStages := 0 // The step away from the prior may take as long as it needs.
	if j.hasLearned(before) {
		maxStages = j.Settings.MaxStages
	} else if j.Settings.Model == "unet" { // There it would need thousands.
		maxStages = 3 * j.Settings.MaxStages
	}
	if e > 1 {
		if err := j.forecastEpisode(ctx, before, &out); err != nil {
			return out, err
		}
	}

	var mu sync.Mutex
	var err error
	out.State.Islands, err = j.sampler.Temper(ctx, before.Islands, j.blocks(out.State.Gammas), maxStages, j.seed.At(temperStream).At(e), func(stage smc.Stage) {
		mu.Lock()
		defer mu.Unlock()
		out.Record.Stages = append(out.Record.Stages, stage)
		report(stage)
	})
	if errors.Is(err, smc.ErrDiverged) {
		return out, fmt.Errorf("episode %d: %w; if the values are very large, use features that scale them", e, err)
	} else if err != nil {
		return out, fmt.Errorf("episode %d: %w", e, err)
	}
	slices.SortFunc(out.Record.Stages, func(a, b smc.Stage) int { return cmp.Or(a.Island-b.Island, a.Stage-b.Stage) })

	err = j.review(ctx, &out)
	return out, err
}

// review does all that comes after an episode is assimilated.
func (j *Job) review(ctx context.Context, out *Outcome) (err error) {
	if err := j.runFilters(ctx, out); err != nil {
		return err
	}
	if err := j.trainBaselines(ctx, &out.State); err != nil {
		return err
	}
	if j.Settings.Holdout > 0 {
		if _, err := j.score(ctx, out.State, &out.Record, "holdout", j.length-j.Settings.Holdout, j.length, j.seed.At(holdoutStream)); err != nil {
			return err
		}
	}
	if j.Settings.Asymptotics && j.hasLearned(out.State) {
		out.Record.Asymptotics, err = j.asymptotics(ctx, out.State)
	}
	return err
}

// score records the metrics of the posterior and the baselines on some steps, and returns the posterior's outcomes.
func (j *Job) score(ctx context.Context, s State, record *Record, split string, from, to int, key random.Key) ([][]metric.Outcome, error) {
	members := map[string]int{"next": j.members(), "holdout": j.holdoutMembers()}[split]
	outcomes, err := j.judge(ctx, j.sampling(j.predictiveOf(s, members)), from, to, key)
	if err != nil {
		return nil, err
	}
	j.addMetric(record, "posterior", split, outcomes)
	return outcomes, j.scoreBaselines(ctx, s.Baselines, record, split, from, to, key)
}

// forecastEpisode records how the posterior fares on an episode that it has not seen.
func (j *Job) forecastEpisode(ctx context.Context, before State, out *Outcome) error {
	e := out.Record.Episode
	from, to := j.StepsOf(e)
	outcomes, err := j.score(ctx, before, &out.Record, "next", from, to, j.seed.At(nextStream).At(e))
	if err != nil {
		return err
	}
	origins, key := j.origins(from, to, j.Settings.BacktestEvery), j.seed.At(backtestStream).At(e)
	out.BaselineBacktests, err = j.backtestBaselines(ctx, before.Baselines, from, origins, key)
	if err != nil {
		return err
	}
	out.Backtest, err = j.forecasts(ctx, j.sampling(j.predictive(before)), origins, j.Settings.Horizon, key)
	for _, f := range out.Backtest {
		out.Record.Disagreement += f.Disagreement / float64(len(out.Backtest))
	}
	if err != nil || !j.hasLearned(before) { // The prior's errors say nothing of the posterior's.
		return err
	}
	out.State.LogSpread = updateLogSpread(before.LogSpread, outcomes)
	if j.Settings.Gamma == 0 {
		out.State.TypicalLoss, err = j.updateTypicalLoss(ctx, before)
	}
	return err
}

func (j *Job) hasLearned(s State) bool { return j.episodeEnds[s.Episode] > 0 }

// blocks weighs the episodes that are remembered. It tempers the newest in, and one beyond the memory out.
func (j *Job) blocks(gammas []float64) []smc.Block {
	blocks := make([]smc.Block, len(gammas))
	for i, gamma := range gammas {
		blocks[i] = smc.Block{From: j.episodeEnds[i], To: j.episodeEnds[i+1], Start: gamma, End: gamma}
	}
	newest := len(blocks) - 1
	blocks[newest].Start = 0
	if oldest := newest - j.Settings.Memory; j.Settings.Memory > 0 && oldest >= 0 {
		blocks[oldest].End = 0
		return blocks[oldest:]
	}
	return blocks
}
