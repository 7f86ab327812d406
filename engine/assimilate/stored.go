package assimilate

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/prequel/prequel/engine/baseline"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/hierarchy"
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/rival"
	"github.com/prequel/prequel/engine/smc"
)

// The formats of what a job stores. See package blob for the rules.
var (
	stateFormat     = blob.Format[storedState]{Version: 1}
	recordFormat    = blob.Format[storedRecord]{Version: 1}
	summariesFormat = blob.Format[[]storedSummary]{Version: 1}
	baselinesFormat = blob.Format[[]storedBacktest]{Version: 1}
	readingsFormat  = blob.Format[[]storedReading]{Version: 1}
)

type storedState struct {
	// Revision and Digest are the forecaster's fingerprint. The first release stored revision 0, with no digest.
	Revision int
	Digest   string

	Episode                int
	Islands                []smc.StoredIsland
	Gammas                 []float64
	TypicalLoss, LogSpread float64
	Baselines              struct {
		Frozen, Finetuned, Ensemble storedMixture
		OfflineMetrics              []storedMetric
		Filters                     map[string][]storedCandidate
	}
	Leanings    []storedBlendStats // The field keeps the name that it was stored under.
	Persistence struct{ Sum, Weight float64 }
	// Fit serves the finetuned baseline and the ensemble too. FrozenFit is the frozen one's.
	Fit, FrozenFit []byte
	Rivals         *rival.StoredPosterior
}

type storedReading struct {
	Series, Step, Target int
	Mean, TailChance     float64
	IsStuck              bool
}

type storedBlendStats struct{ Products, Squares float64 }

type storedMixture struct {
	Mixture struct {
		Members    [][]float32
		ExtraNoise float32
	}
	Spread, Persistence float64
}

type storedCandidate struct {
	EnKF struct {
		Noise, Inflation, Tolerance float64
		Members                     [][]float64
	}
	PastCRPS, LogSpread float64
}

type storedRecord struct {
	Episode                     int
	Gamma, Spread, Disagreement float64
	Metrics                     []storedMetric
	Stages                      []smc.StoredStage
	Asymptotics                 *storedAsymptotics
	Quantities                  []storedMarginal
	Experts                     []storedExpert
}

type storedExpert struct {
	Name    string
	Error   float64
	Weights [][]storedMarginal
}

type storedMarginal struct {
	Mean, SD  float64
	Quantiles [19]float64
}

type storedMetric struct {
	Method, Split string
	Scores        struct{ CRPS, CalibrationError, NRMSE, R2, Coverage90 metric.Value }
	Blocks        []storedBlock
}

type storedBlock struct {
	Cases int
	CRPS  float64
}

type storedAsymptotics struct {
	Examples           int
	Mean, SD, Skewness []float64
	Minimizer          []float64
	Covariance         [][]float64
}

type storedSummary struct {
	Series, Origin, Lead, Target int
	Mean                         float64
	Quantiles                    [19]float64
	Extra                        []float64
	Disagreement                 float64
	// Name is as in storedIssued, and is only in the forecasts that the first two releases issued.
	Name string
}

type storedBacktest struct {
	Method    string
	Forecasts []storedSummary
}

// EncodeState returns a checkpoint, which says what forecaster made it.
func (j *Job) EncodeState(s State) ([]byte, error) {
	stored := storedState{
		Revision: j.fingerprint().Revision, Digest: j.fingerprint().Digest,
		Episode: s.Episode, Islands: blob.Each(s.Islands, smc.StoreIsland), Gammas: s.Gammas,
		TypicalLoss: s.TypicalLoss, LogSpread: s.LogSpread,
		Persistence: s.Persistence, Rivals: rival.StorePosterior(s.Rivals),
		Leanings: blob.Each(s.Blends, func(l hierarchy.BlendStats) storedBlendStats { return storedBlendStats(l) }),
	}
	b := &stored.Baselines
	b.Frozen = storeMixture(s.Baselines.Frozen)
	b.Finetuned = storeMixture(s.Baselines.Finetuned)
	b.Ensemble = storeMixture(s.Baselines.Ensemble)
	b.OfflineMetrics = blob.Each(s.Baselines.OfflineMetrics, storeMetric)
	b.Filters = map[string][]storedCandidate{}
	for name, bank := range s.Baselines.Banks {
		b.Filters[name] = blob.Each(bank, func(c baseline.Candidate) storedCandidate {
			return storedCandidate{c.EnKF, c.PastCRPS, c.LogSpread}
		})
	}
	var err, frozenErr error
	stored.Fit, err = encodeFit(s.Fit)
	stored.FrozenFit, frozenErr = encodeFit(s.Baselines.Frozen.Fit)
	if err := cmp.Or(err, frozenErr); err != nil {
		return nil, err
	}
	return stateFormat.Encode(stored)
}

func encodeFit(fit forecast.Fit) ([]byte, error) {
	if fit == nil {
		return nil, nil
	}
	return fit.Encode()
}

func (j *Job) decodeFit(data []byte) (forecast.Fit, error) {
	if data == nil {
		return nil, nil
	}
	return j.Forecaster.(forecast.Pooled).DecodeFit(data)
}

// DecodeState is the inverse of EncodeState. No checkpoint gives the state before the first episode.
func (j *Job) DecodeState(checkpoint []byte) (State, error) {
	if checkpoint == nil {
		return State{}, nil
	}
	stored, err := stateFormat.Decode(checkpoint)
	if err != nil {
		return State{}, err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(checkpoint))
	if !stored.isMadeBy(j) && j.IsPretrained() {
		islands := blob.Each(stored.Islands, smc.RestoreIsland)
		return State{Episode: stored.Episode, Superseded: islands, Digest: digest}, nil
	}
	if !stored.isMadeBy(j) {
		return State{}, kind.ErrOtherForecaster
	}
	b := stored.Baselines
	s := State{
		Episode: stored.Episode, Islands: blob.Each(stored.Islands, smc.RestoreIsland), Gammas: stored.Gammas,
		TypicalLoss: stored.TypicalLoss, LogSpread: stored.LogSpread,
		Persistence: stored.Persistence, Rivals: rival.RestorePosterior(stored.Rivals),
		Blends: blob.Each(stored.Leanings, func(l storedBlendStats) hierarchy.BlendStats {
			return hierarchy.BlendStats(l)
		}),
		Digest: digest,
		Baselines: Baselines{
			Frozen: b.Frozen.restored(), Finetuned: b.Finetuned.restored(), Ensemble: b.Ensemble.restored(),
			OfflineMetrics: blob.Each(b.OfflineMetrics, storedMetric.restored), Banks: map[string]baseline.Bank{},
		},
	}
	for name, bank := range b.Filters {
		s.Baselines.Banks[name] = blob.Each(bank, func(c storedCandidate) baseline.Candidate {
			return baseline.Candidate{EnKF: c.EnKF, PastCRPS: c.PastCRPS, LogSpread: c.LogSpread}
		})
	}
	var frozenErr error
	s.Fit, err = j.decodeFit(stored.Fit)
	s.Baselines.Finetuned.Fit = s.Fit
	s.Baselines.Ensemble.Fit = s.Fit
	s.Baselines.Frozen.Fit, frozenErr = j.decodeFit(stored.FrozenFit)
	return s, cmp.Or(err, frozenErr)
}

// isMadeBy reports whether a state's weights are those of the job's forecaster, as far as the state tells.
func (s storedState) isMadeBy(j *Job) bool {
	own := j.fingerprint()
	return s.Revision == own.Revision && cmp.Or(s.Digest, own.Digest) == own.Digest &&
		len(smc.RestoreIsland(s.Islands[0]).Particles[0]) == j.Forecaster.Layout().Size()
}

func storeMixture(mix forecast.Mixture) storedMixture {
	stored := storedMixture{Spread: mix.Spread, Persistence: mix.Persistence}
	stored.Mixture.Members = mix.Members
	stored.Mixture.ExtraNoise = mix.Noise
	return stored
}

func (s storedMixture) restored() forecast.Mixture {
	return forecast.Mixture{
		Members: s.Mixture.Members, Noise: s.Mixture.ExtraNoise, Spread: s.Spread, Persistence: s.Persistence,
	}
}

func storeMetric(m Metric) storedMetric {
	stored := storedMetric{Method: m.Method, Split: m.Split}
	stored.Scores = struct{ CRPS, CalibrationError, NRMSE, R2, Coverage90 metric.Value }(m.Scores)
	stored.Blocks = blob.Each(m.Blocks, func(b metric.Block) storedBlock { return storedBlock(b) })
	return stored
}

func (s storedMetric) restored() Metric {
	blocks := blob.Each(s.Blocks, func(b storedBlock) metric.Block { return metric.Block(b) })
	return Metric{Method: s.Method, Split: s.Split, Scores: metric.Scores(s.Scores), Blocks: blocks}
}

func storeMarginals(all []Marginal) []storedMarginal {
	return blob.Each(all, func(m Marginal) storedMarginal { return storedMarginal(m) })
}

func restoreMarginals(all []storedMarginal) []Marginal {
	return blob.Each(all, func(m storedMarginal) Marginal { return Marginal(m) })
}
