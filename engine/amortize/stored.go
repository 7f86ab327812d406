package amortize

import (
	"cmp"

	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/optimize"
)

// These are the formats of what a job stores. See package blob for the rules.
var (
	stateFormat     = blob.Format[storedState]{Version: 1}
	recordFormat    = blob.Format[storedRecord]{Version: 1}
	drawsFormat     = blob.Format[[][][]float64]{Version: 1}
	rowScoresFormat = blob.Format[[][]float64]{Version: 1}
)

type storedState struct {
	Step     int
	Network  storedNetwork
	Training struct {
		Moments  storedMoments
		Best     []float32
		BestLoss float64
	}
}

type storedNetwork struct {
	Weights []float32
	Scales  []storedScale
	Atlas   storedAtlas
}

type storedScale struct {
	Centre, Bend, Mean, SD float64
	Whole                  bool
}

type storedAtlas struct {
	Places, Parameters [][]float32
	Distances          []float64
}

type storedMoments struct {
	Steps         int
	First, Second []float32
}

type storedRecord struct {
	Epochs      []storedEpoch
	Diagnostics *storedDiagnostics
	Answers     []storedAnswer
}

type storedEpoch struct{ Training, HeldOut storedLosses }

type storedLosses struct{ Posterior, Likelihood, Consistency float64 }

type storedDiagnostics struct {
	Simulations, Failed, HeldOut                           int
	EvidenceWidth95, HeldOutLogLikelihood, InformationGain metric.Value
	MMD, CalibrationError                                  metric.Value
	Calibrated                                             bool
	Calibration                                            []storedQuantity
}

type storedQuantity struct {
	Name                      string
	Error                     metric.Value
	WithinBand                bool
	R2, Contraction           metric.Value
	Ranks, Truths, Means, SDs []float64
}

type storedAnswer struct {
	Dataset, Verdict, Reason                                string
	LogEvidence, Error, Low, High, ParetoK, ESS, Typicality metric.Value
	Parameters                                              []storedMarginal
	Fit                                                     storedFit
	Conflict, Digest, UnorderedDigest                       string
	LeaveOneOut                                             *storedLeaveOneOut
}

type storedFit struct{ Grade, Statistic, Failure string }

type storedLeaveOneOut struct {
	Score, Error metric.Value
	Doubtful     int
}

type storedMarginal struct {
	Mean, SD  metric.Value
	Quantiles [7]metric.Value
}

func storeNetwork(n Network) storedNetwork {
	scales := blob.Each(n.Scales, func(s Scale) storedScale { return storedScale(s) })
	return storedNetwork{n.Weights, scales, storedAtlas(n.Atlas)}
}

func (n storedNetwork) restored() Network {
	return Network{n.Weights, blob.Each(n.Scales, func(s storedScale) Scale { return Scale(s) }), Atlas(n.Atlas)}
}

func encodeState(s State) ([]byte, error) {
	stored := storedState{Step: s.Step, Network: storeNetwork(s.Network)}
	stored.Training.Moments = storedMoments(s.Training.Moments)
	stored.Training.Best = s.Training.Best
	stored.Training.BestLoss = s.Training.BestLoss
	return stateFormat.Encode(stored)
}

// decodeState gives the state before the first step if there is no checkpoint.
func decodeState(checkpoint []byte) (State, error) {
	if checkpoint == nil {
		return State{}, nil
	}
	stored, err := stateFormat.Decode(checkpoint)
	t := stored.Training
	return State{stored.Step, stored.Network.restored(), Training{optimize.Moments(t.Moments), t.Best, t.BestLoss}}, err
}

func storeDiagnostics(d *Diagnostics) *storedDiagnostics {
	if d == nil {
		return nil
	}
	return &storedDiagnostics{
		d.Simulations, d.Failed, d.HeldOut, d.EvidenceWidth95, d.HeldOutLogLikelihood, d.InformationGain,
		d.MMD, d.CalibrationError, d.Calibrated,
		blob.Each(d.Calibration, func(q Quantity) storedQuantity { return storedQuantity(q) }),
	}
}

func (d *storedDiagnostics) restored() *Diagnostics {
	if d == nil {
		return nil
	}
	return &Diagnostics{
		d.Simulations, d.Failed, d.HeldOut, d.EvidenceWidth95, d.HeldOutLogLikelihood, d.InformationGain,
		d.MMD, d.CalibrationError, d.Calibrated,
		blob.Each(d.Calibration, func(q storedQuantity) Quantity { return Quantity(q) }),
	}
}

func storeAnswer(a Posterior) storedAnswer {
	return storedAnswer{
		a.Dataset, a.Verdict, a.Reason, a.LogEvidence, a.Error, a.Low, a.High, a.ParetoK, a.ESS, a.Typicality,
		blob.Each(a.Parameters, func(m Marginal) storedMarginal { return storedMarginal(m) }),
		storedFit(a.Fit), a.Conflict, a.Digest, a.UnorderedDigest,
		&storedLeaveOneOut{a.LeaveOneOut.Score, a.LeaveOneOut.Error, a.LeaveOneOut.Doubtful},
	}
}

func (a storedAnswer) restored() Posterior {
	// A stored list that was empty comes back as nil.
	marginals := blob.Each(append([]storedMarginal{}, a.Parameters...),
		func(m storedMarginal) Marginal { return Marginal(m) })
	fit, loo := Fit(a.Fit), noLeaveOneOut
	fit.Grade = cmp.Or(fit.Grade, UnknownFit)
	if l := a.LeaveOneOut; l != nil {
		loo = LeaveOneOut{Score: l.Score, Error: l.Error, Doubtful: l.Doubtful}
	}
	return Posterior{
		a.Dataset, a.Verdict, a.Reason, a.LogEvidence, a.Error, a.Low, a.High, a.ParetoK, a.ESS,
		a.Typicality, fit, a.Conflict, loo, a.Digest, a.UnorderedDigest, marginals,
	}
}

func encodeRecord(r Record) ([]byte, error) {
	epochs := blob.Each(r.Epochs, func(e Epoch) storedEpoch {
		return storedEpoch{storedLosses(e.Training), storedLosses(e.HeldOut)}
	})
	return recordFormat.Encode(storedRecord{epochs, storeDiagnostics(r.Diagnostics), blob.Each(r.Answers, storeAnswer)})
}

func decodeRecord(data []byte) (Record, error) {
	stored, err := recordFormat.Decode(data)
	epochs := blob.Each(stored.Epochs, func(e storedEpoch) Epoch {
		return Epoch{Losses(e.Training), Losses(e.HeldOut)}
	})
	return Record{epochs, stored.Diagnostics.restored(), blob.Each(stored.Answers, storedAnswer.restored)}, err
}

func encodeDraws(all []Draws) ([]byte, error) {
	return drawsFormat.Encode(blob.Each(all, func(d Draws) [][]float64 { return d }))
}

func decodeDraws(data []byte) ([]Draws, error) {
	stored, err := drawsFormat.Decode(data)
	return blob.Each(stored, func(d [][]float64) Draws { return d }), err
}

func encodeRowScores(answers []Posterior) ([]byte, error) {
	return rowScoresFormat.Encode(blob.Each(answers, func(a Posterior) []float64 { return a.LeaveOneOut.rows }))
}
