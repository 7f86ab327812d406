package skill

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/forecast"
)

// Finding is one sentence of the verdict.
type Finding struct {
	Topic string `json:"topic" enum:"evidence,accuracy,prior,experts,rivals,bias,mean,intervals,total,islands,simulations,calibration,verdicts"`
	Tone  string `json:"tone" enum:"good,warn,unknown"`
	Text  string `json:"text"`
}

// DisagreementLimit is the share of a forecast's variance, between islands, above which they disagree.
const DisagreementLimit = 0.3

// fewestStretches is the least evidence on which a verdict is given.
const fewestStretches = 5

func (a *Assessment) findings() []Finding {
	all, total, stretches := &a.all, &a.byLead[forecast.Total], a.stretches
	if len(stretches) < fewestStretches {
		return []Finding{{"evidence", "unknown", "Too few forecasts have been checked against observations to say " +
			"how good they are."}}
	}
	findings := []Finding{a.judgeAccuracy()}
	if a.hasPrior {
		findings = append(findings, a.judgePrior())
	}
	findings = append(findings, a.judgeMeans()...)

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
	findings = append(findings, judgeIntervals(all, max(uncertainty, 0.3/math.Sqrt(all.cases))))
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

// gainOver is how much lower the model's CRPS is than a rival's, and whether that is beyond chance either way.
func (a *Assessment) gainOver(rival func(*tally) float64) (percent float64, isClear bool) {
	gain := func(t *tally) float64 { return rival(t) - t.model.crps }
	if gain(&a.all) == 0 {
		return 0, false
	}
	percent = 100 * gain(&a.all) / rival(&a.all)
	uncertainty := standardError(a.stretches, a.all.cases, gain)
	return percent, math.Abs(percent) >= 1 && math.Abs(gain(&a.all))/a.all.cases > 2*uncertainty
}

func (a *Assessment) judgeAccuracy() Finding {
	percent, isClear := a.gainOver(func(t *tally) float64 { return t.rules[a.best].crps })
	rival := fmt.Sprintf("a naive forecast from %s, which is the best of the simple rules", a.rules[a.best].Name)
	say := func(tone, verb, format string, args ...any) Finding {
		return Finding{"accuracy", tone, "The model " + verb + " " + rival + ": " + fmt.Sprintf(format, args...)}
	}
	switch {
	case a.all.rules[a.best].crps == 0:
		return say("warn", "does not beat", "with its own past errors added, that has been exact.")
	case percent > 0 && isClear:
		return say("good", "beats", "its error (CRPS) is %.0f%% lower.", percent)
	case percent >= 1:
		return say("warn", "does not clearly beat", "its error (CRPS) is %.0f%% lower, which could be chance.", percent)
	case percent > -1:
		return say("warn", "does not beat", "their errors (CRPS) are about the same.")
	}
	return say("warn", "does not beat", "its error (CRPS) is %.0f%% higher.", -percent)
}

// judgePrior tells what the posterior adds.
func (a *Assessment) judgePrior() Finding {
	percent, isClear := a.gainOver(func(t *tally) float64 { return t.prior.crps })
	switch {
	case !isClear || a.all.prior.crps == 0:
		return Finding{"prior", "unknown", "Learning from this data has made no clear difference to the error of " +
			"the learned prior alone."}
	case percent > 0:
		return Finding{"prior", "good", fmt.Sprintf("Learning from this data has lowered the error by %.0f%%, "+
			"from that of the learned prior alone.", percent)}
	}
	return Finding{"prior", "warn", fmt.Sprintf("Learning from this data has raised the error by %.0f%%, from that "+
		"of the learned prior alone. To forecast by that, set experts=prior.", -percent)}
}

// judgeMeans finds what no quantile shows: a long tail that puts the mean far from what happens.
func (a *Assessment) judgeMeans() []Finding {
	const farthest = 1.3
	all := &a.all
	factor := all.means / all.outcomes
	uncertainty := standardError(a.stretches, all.cases, func(t *tally) float64 { return t.means - t.outcomes })
	if a.isSigned || all.outcomes == 0 || factor < farthest && factor > 1/farthest ||
		math.Abs(all.means-all.outcomes)/all.cases <= 2*uncertainty {
		return nil
	}
	return []Finding{{"mean", "warn", fmt.Sprintf("Its means add up to %.2g times what was observed.", factor)}}
}

// judgeIntervals calls them right only if the evidence rules out a coverage that is far from 90%.
func judgeIntervals(t *tally, uncertainty float64) Finding {
	const farthest = 0.12
	covered, fault := judgeCoverage(t, uncertainty)
	held := fmt.Sprintf("Its 90%% intervals held %.0f%% of the observations", covered)
	miss := max(0.9-t.model.covered/t.cases, t.model.inside/t.cases-0.9, 0)
	switch {
	case fault != "":
		return Finding{"intervals", "warn", held + ": they are " + fault + "."}
	case miss+2*uncertainty > farthest:
		return Finding{"intervals", "unknown", held + ", but these are too few, or too much alike, to tell whether " +
			"the intervals are right."}
	}
	return Finding{"intervals", "good", held + ", which is about right."}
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

// standardError is the standard error of the mean, over all cases, of something that each stretch sums.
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
