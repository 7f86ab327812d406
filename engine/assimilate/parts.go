package assimilate

import (
	"errors"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/smc"
)

// The parts of an episode's results, which are stored apart because the backtests are large.
var (
	RecordPart    = report.Part[Record]{Name: report.RecordPart, Decode: decodeRecord}
	BacktestPart  = report.Part[[]forecast.Summary]{Name: "backtest", Decode: decodeSummaries}
	BaselinesPart = report.Part[[]BaselineBacktest]{Name: "baselines", Decode: decodeBaselines}
	CutoffsPart   = report.Part[[]forecast.Summary]{Name: "cutoffs", Decode: decodeSummaries}
	SurprisesPart = report.Part[[]Reading]{Name: "surprises", Decode: decodeReadings}
)

// StagesPart is the records, as far as the sampler's files read them.
var StagesPart = report.Part[report.Staged]{Name: report.RecordPart, Decode: decodeStages}

func decodeStages(data []byte) (report.Staged, error) {
	record, err := decodeRecord(data)
	return report.Staged{Episode: record.Episode, Gamma: record.Gamma, Stages: record.Stages}, err
}

// Encode returns the parts of an episode's results as they are stored, by name.
func (out Outcome) Encode() (map[string][]byte, error) {
	record, recordErr := encodeRecord(out.Record)
	backtest, backtestErr := encodeSummaries(out.Backtest)
	baselines, baselinesErr := encodeBaselines(out.BaselineBacktests)
	results := map[string][]byte{RecordPart.Name: record, BacktestPart.Name: backtest}
	if out.BaselineBacktests != nil {
		results[BaselinesPart.Name] = baselines
	}
	var cutoffsErr, surprisesErr error
	if out.Cutoffs != nil {
		results[CutoffsPart.Name], cutoffsErr = encodeSummaries(out.Cutoffs)
	}
	if out.Surprises != nil {
		stored := blob.Each(out.Surprises, func(r Reading) storedReading { return storedReading(r) })
		results[SurprisesPart.Name], surprisesErr = readingsFormat.Encode(stored)
	}
	return results, errors.Join(recordErr, backtestErr, baselinesErr, cutoffsErr, surprisesErr)
}

func decodeReadings(data []byte) ([]Reading, error) {
	stored, err := readingsFormat.Decode(data)
	return blob.Each(stored, func(s storedReading) Reading { return Reading(s) }), err
}

// encodeRecord returns a record as it is stored.
func encodeRecord(r Record) ([]byte, error) {
	return recordFormat.Encode(storedRecord{
		Episode: r.Episode, Gamma: r.Gamma, Spread: r.Spread, Disagreement: r.Disagreement,
		Metrics: blob.Each(r.Metrics, storeMetric), Stages: smc.StoreStages(r.Stages),
		Asymptotics: (*storedAsymptotics)(r.Asymptotics),
		Quantities:  storeMarginals(r.Quantities),
		Experts: blob.Each(r.Experts, func(e ExpertRecord) storedExpert {
			return storedExpert{e.Name, e.Error, blob.Each(e.Weights, storeMarginals)}
		}),
	})
}

// decodeRecord is the inverse of encodeRecord.
func decodeRecord(data []byte) (Record, error) {
	s, err := recordFormat.Decode(data)
	return Record{
		Episode: s.Episode, Gamma: s.Gamma, Spread: s.Spread, Disagreement: s.Disagreement,
		Metrics: blob.Each(s.Metrics, storedMetric.restored), Stages: smc.RestoreStages(s.Stages),
		Asymptotics: (*Asymptotics)(s.Asymptotics),
		Quantities:  restoreMarginals(s.Quantities),
		Experts: blob.Each(s.Experts, func(e storedExpert) ExpertRecord {
			return ExpertRecord{e.Name, e.Error, blob.Each(e.Weights, restoreMarginals)}
		}),
	}, err
}

func storeSummaries(all []forecast.Summary) []storedSummary {
	return blob.Each(all, func(s forecast.Summary) storedSummary {
		return storedSummary{
			Series: s.Series, Origin: s.Origin, Lead: s.Lead, Target: s.Target,
			Mean: s.Mean, Quantiles: s.Quantiles, Extra: s.Extra, Disagreement: s.Disagreement,
		}
	})
}

func (s storedSummary) restored() forecast.Summary {
	return forecast.Summary{
		Series: s.Series, Origin: s.Origin, Lead: s.Lead, Target: s.Target,
		Mean: s.Mean, Quantiles: s.Quantiles, Extra: s.Extra, Disagreement: s.Disagreement,
	}
}

func restoreSummaries(all []storedSummary) []forecast.Summary {
	return blob.Each(all, storedSummary.restored)
}

// encodeSummaries returns an episode's backtest as it is stored.
func encodeSummaries(all []forecast.Summary) ([]byte, error) {
	return summariesFormat.Encode(storeSummaries(all))
}

// decodeSummaries is the inverse of encodeSummaries.
func decodeSummaries(data []byte) ([]forecast.Summary, error) {
	stored, err := summariesFormat.Decode(data)
	return restoreSummaries(stored), err
}

// encodeBaselines returns an episode's backtests of the baselines as they are stored.
func encodeBaselines(all []BaselineBacktest) ([]byte, error) {
	return baselinesFormat.Encode(blob.Each(all, func(b BaselineBacktest) storedBacktest {
		return storedBacktest{b.Method, storeSummaries(b.Forecasts)}
	}))
}

// decodeBaselines is the inverse of encodeBaselines.
func decodeBaselines(data []byte) ([]BaselineBacktest, error) {
	stored, err := baselinesFormat.Decode(data)
	return blob.Each(stored, func(b storedBacktest) BaselineBacktest {
		return BaselineBacktest{b.Method, restoreSummaries(b.Forecasts)}
	}), err
}

// Places returns the place of each series, by its name.
func (p Plan) Places() map[string]int {
	places := map[string]int{}
	for place, name := range p.SeriesNames() {
		places[name] = place
	}
	return places
}
