package skill

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// Finding is one sentence of the verdict.
type Finding struct {
	Topic string `json:"topic" enum:"evidence,accuracy,bias,intervals,total,islands,simulations,calibration,verdicts"`
	Tone  string `json:"tone" enum:"good,warn,unknown"`
	Text  string `json:"text"`
}

// DisagreementLimit is the share of a forecast's variance, between islands, above which they disagree.
const DisagreementLimit = 0.3

// fewestStretches is the least evidence on which a verdict is given.
const fewestStretches = 5

func judge(all, total *tally, stretches []*tally) []Finding {
	if len(stretches) < fewestStretches {
		return []Finding{{"evidence", "unknown", "Too few forecasts have been checked against observations to say " +
			"how good they are."}}
	}
	findings := []Finding{judgeAccuracy(all, stretches)}

	below := func(t *tally) float64 { return floats.Sum(t.model.pit[:PITBins/2]) }
	share := below(all) / all.cases
	if math.Abs(share-0.5) > max(0.15, 2*standardError(stretches, all.cases, below), 1/math.Sqrt(all.cases)) {
		run, side := "low", "above"
		if share > 0.5 {
			run, side = "high", "below"
		}
		findings = append(findings, Finding{"bias", "warn", fmt.Sprintf("Its forecasts run %s: "+
			"%.0f%% of the observations fell %s the median.", run, 100*max(share, 1-share), side)})
	}

	// Few stretches may all be covered, and so show no variation; a coin's then sets the floor.
	uncertainty := standardError(stretches, all.cases, func(t *tally) float64 { return t.model.inside })
	covered, fault := judgeCoverage(all, max(uncertainty, 0.3/math.Sqrt(all.cases)))
	if fault == "" {
		findings = append(findings, Finding{"intervals", "good", fmt.Sprintf("Its 90%% intervals held %.0f%% of the "+
			"observations, which is about right.", covered)})
	} else {
		findings = append(findings, Finding{"intervals", "warn", fmt.Sprintf("Its 90%% intervals held %.0f%% of the "+
			"observations: they are %s.", covered, fault)})
	}
	if covered, fault := judgeCoverage(total, 0.3/math.Sqrt(min(total.cases, float64(len(stretches))))); fault != "" {
		findings = append(findings, Finding{"total", "warn", fmt.Sprintf("Its 90%% intervals for the total over the "+
			"horizon held %.0f%% of the totals: they are %s.", covered, fault)})
	}
	if share := all.disagreement / all.cases; share > DisagreementLimit {
		findings = append(findings, Finding{"islands", "warn", fmt.Sprintf(
			"The sampler's islands disagree: that makes up %.0f%% of the forecasts' variance, so another seed would "+
				"give other forecasts. More islands or a larger thin will steady them.", 100*share)})
	}
	return findings
}

func judgeAccuracy(all *tally, stretches []*tally) Finding {
	gain := (all.naive.crps - all.model.crps) / all.cases
	percent := 100 * (1 - all.model.crps/all.naive.crps)
	uncertainty := standardError(stretches, all.cases, func(t *tally) float64 { return t.naive.crps - t.model.crps })
	switch {
	case all.naive.crps == 0:
		return Finding{"accuracy", "warn", "The model does not beat a naive forecast: the series has not changed, " +
			"so assuming no change is exact."}
	case percent >= 1 && gain > 2*uncertainty:
		return Finding{"accuracy", "good", fmt.Sprintf("The model beats a naive forecast from the last value: "+
			"its error (CRPS) is %.0f%% lower.", percent)}
	case percent >= 1:
		return Finding{"accuracy", "warn", fmt.Sprintf("The model does not clearly beat a naive forecast from the "+
			"last value: its error (CRPS) is %.0f%% lower, which could be chance.", percent)}
	case percent > -1:
		return Finding{"accuracy", "warn", "The model does not beat a naive forecast from the last value: " +
			"their errors (CRPS) are about the same."}
	}
	return Finding{"accuracy", "warn", fmt.Sprintf("The model does not beat a naive forecast from the last value: "+
		"its error (CRPS) is %.0f%% higher.", -percent)}
}

// judgeCoverage finds a fault only where it is both beyond chance and large enough to matter.
func judgeCoverage(t *tally, uncertainty float64) (percent float64, fault string) {
	switch margin := max(0.04, 2*uncertainty); {
	case t.model.covered/t.cases < 0.9-margin:
		fault = "too narrow"
	case t.model.inside/t.cases > 0.9+margin:
		fault = "wider than they need be"
	}
	return 100 * t.model.covered / t.cases, fault
}

// standardError is that of the mean, over all cases, of something that each stretch sums.
func standardError(stretches []*tally, cases float64, of func(*tally) float64) float64 {
	var mean, squares float64
	for _, t := range stretches {
		mean += of(t) / cases
	}
	for _, t := range stretches {
		miss := of(t) - t.cases*mean
		squares += miss * miss
	}
	n := float64(len(stretches))
	return math.Sqrt(squares*n/(n-1)) / cases
}
