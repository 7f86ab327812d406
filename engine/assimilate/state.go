package assimilate

import (
	"github.com/prequel/prequel/engine/baseline"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/hierarchy"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/rival"
	"github.com/prequel/prequel/engine/smc"
)

// State is all that the next episode needs of the earlier ones. The zero value comes before the first.
type State struct {
	Episode int
	Islands []smc.Island
	Gammas  []float64 // of each episode so far
	// Fit is nil unless the forecaster is pooled.
	Fit forecast.Fit
	// TypicalLoss is the running mean that the automatic gamma rests on; 0 until there is one.
	TypicalLoss float64
	LogSpread   float64 // of the automatic spread
	Baselines   Baselines
	Persistence forecast.Persistence
	// Blends say, for each grouping, how the groups' two forecasts have fared.
	Blends []hierarchy.BlendStats
	// Rivals is empty unless the job combines them.
	Rivals rival.Posterior

	// Superseded, unless it is nil, takes the place of Islands and Fit. It is the posterior of an earlier revision of a
	// pretrained forecaster, which can be read but cannot forecast or learn.
	Superseded []smc.Island

	// Digest is the hash of the checkpoint that the state was read from, and otherwise empty.
	Digest string
}

// Baselines is the state of the methods that the posterior is compared with.
type Baselines struct {
	Frozen, Finetuned, Ensemble forecast.Mixture
	OfflineMetrics              []Metric // which never change
	Banks                       map[string]baseline.Bank
}

// Record is what is kept of an episode once its particles are gone.
type Record struct {
	Episode int         `json:"episode"`
	Gamma   float64     `json:"gamma"`
	Spread  float64     `json:"spread"`
	Metrics []Metric    `json:"metrics"`
	Stages  []smc.Stage `json:"-"`
	// Disagreement is the islands' mean disagreement over the episode's backtest forecasts.
	Disagreement float64      `json:"disagreement"`
	Asymptotics  *Asymptotics `json:"-"`
	// Quantities are the marginals of what the forecaster reports, after the episode.
	Quantities []Marginal     `json:"-"`
	Experts    []ExpertRecord `json:"-"`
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

// Metric finds a method's metric on a split. Its scores are NaN if there is none.
func (r Record) Metric(method, split string) Metric {
	for _, m := range r.Metrics {
		if m.Method == method && m.Split == split {
			return m
		}
	}
	return Metric{Method: method, Split: split, Scores: metric.NoScores()}
}

// BaselineBacktest is a baseline's forecasts of one episode, from the origins that the posterior's backtest has.
type BaselineBacktest struct {
	Method    string
	Forecasts []forecast.Summary
}

// Outcome is what one episode yields.
type Outcome struct {
	State             State
	Record            Record
	Backtest          []forecast.Summary
	BaselineBacktests []BaselineBacktest
	// Cutoffs are the forecasts from the job's own cutoffs, and from those of its rivals. They and the Surprises are
	// nil only if the job keeps none, since an empty list must replace what an earlier pass has stored.
	Cutoffs   []forecast.Summary
	Surprises []Reading
}
