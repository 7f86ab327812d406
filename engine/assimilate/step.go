package assimilate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/smc"
)

// State is all that the next episode needs of the earlier ones. The zero value comes before the first.
type State struct {
	Episode int
	Islands []smc.Island
	Gammas  []float64 // of each episode so far
	// TypicalLoss is the running mean that the automatic gamma rests on; 0 until there is one.
	TypicalLoss float64
}

// Record is what is kept of an episode once its particles are gone.
type Record struct {
	Episode int         `json:"episode"`
	Gamma   float64     `json:"gamma"`
	Metrics []Metric    `json:"metrics"`
	Stages  []smc.Stage `json:"-"`
}

// Metric scores one method on one part of the data.
type Metric struct {
	Method string `json:"method"`
	// Split is "next" for the episode before it was assimilated, and "holdout" for the held-out steps after.
	Split string `json:"split"`
	metric.Scores
}

// Outcome is what one step yields.
type Outcome struct {
	State    State
	Record   Record
	Backtest []Forecast
}

// Step forecasts the next episode and then assimilates it. It reports each tempering stage as it
// ends, one at a time.
func (j *Job) Step(ctx context.Context, before State, report func(smc.Stage)) (Outcome, error) {
	e := before.Episode + 1
	if e == 1 {
		before.Islands = j.sampler.Start(j.Settings.Islands, j.seed.At(priorStream))
	}
	out := Outcome{Record: Record{Episode: e, Gamma: j.gamma(before), Metrics: []Metric{}}}
	out.State = State{Episode: e, Gammas: append(slices.Clone(before.Gammas), out.Record.Gamma), TypicalLoss: before.TypicalLoss}

	// Until some example has been assimilated, forecasts and losses would be the prior's.
	maxStages := 0
	if j.episodeEnds[e-1] > 0 {
		maxStages = j.Settings.MaxStages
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

	if j.Settings.Holdout > 0 {
		err = j.addMetric(ctx, &out.Record, "holdout", out.State, j.length-j.Settings.Holdout, j.length, j.seed.At(holdoutStream))
	}
	return out, err
}

// forecastEpisode records how the posterior fares on an episode that it has not seen.
func (j *Job) forecastEpisode(ctx context.Context, before State, out *Outcome) (err error) {
	e := out.Record.Episode
	from, to := j.StepsOf(e)
	if err = j.addMetric(ctx, &out.Record, "next", before, from, to, j.seed.At(nextStream).At(e)); err != nil {
		return err
	}
	out.Backtest, err = j.forecasts(ctx, before, j.origins(from, to, j.Settings.BacktestEvery), j.Settings.Horizon, j.seed.At(backtestStream).At(e))
	if err != nil || j.Settings.Gamma != 0 {
		return err
	}
	out.State.TypicalLoss, err = j.updateTypicalLoss(ctx, before)
	return err
}

// blocks weighs every episode so far, and tempers the newest in.
func (j *Job) blocks(gammas []float64) []smc.Block {
	blocks := make([]smc.Block, len(gammas))
	for i, gamma := range gammas {
		blocks[i] = smc.Block{From: j.episodeEnds[i], To: j.episodeEnds[i+1], Start: gamma, End: gamma}
	}
	blocks[len(blocks)-1].Start = 0
	return blocks
}

// gamma is the weight of the next episode's losses.
func (j *Job) gamma(s State) float64 {
	if j.Settings.Gamma == 0 && j.Settings.Horizon > 1 {
		// A path says more than one of its steps does, but far less than that many independent ones.
		return 2 * j.stepGamma(s)
	}
	return j.stepGamma(s)
}

// stepGamma is the weight at which one step's loss says as much as a normal likelihood would.
func (j *Job) stepGamma(s State) float64 {
	d := float64(len(j.Settings.Targets))
	// The floors keep gamma finite on a series that is forecast exactly.
	switch squared := j.Settings.Score == "squared"; {
	case j.Settings.Gamma != 0:
		return float64(j.Settings.Gamma)
	case squared && s.TypicalLoss == 0:
		return 1
	case squared:
		return d / (2 * max(s.TypicalLoss, 1e-6))
	case s.TypicalLoss == 0:
		return math.Sqrt(d / 2)
	default:
		return d / max(s.TypicalLoss, 1e-3)
	}
}

// updateTypicalLoss blends in the particles' mean loss on the next episode.
func (j *Job) updateTypicalLoss(ctx context.Context, s State) (float64, error) {
	const decay = 0.8
	var examples []int
	var observed float64
	for example := j.episodeEnds[s.Episode]; example < j.episodeEnds[s.Episode+1]; example++ {
		examples = append(examples, example)
		observed += float64(j.observedLeads(j.examples.Origins[example])) / float64(j.Settings.Horizon)
	}
	members, weights := j.mixture(s).Members, slices.Repeat([]float32{1}, len(examples))
	losses := make([]float64, len(members))
	err := j.pool.Each(ctx, len(members), func(slot, i int) error {
		losses[i] = j.sampler.Loss(slot, members[i], examples, weights, j.seed.At(gammaStream).At(s.Episode).At(i), nil)
		return nil
	})
	var mean float64
	for _, loss := range losses {
		mean += loss / observed / float64(len(losses))
	}
	if math.IsNaN(mean) || math.IsInf(mean, 0) {
		return s.TypicalLoss, err
	}
	return decay*cmp.Or(s.TypicalLoss, mean) + (1-decay)*mean, err
}
