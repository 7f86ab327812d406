package prior

import (
	"slices"

	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/internal/simd"
)

// The places of the network's outputs for one lead. Those up to atCorrections are logs.
const (
	atRules       = 0
	atGaps        = atRules + history.RuleCount
	atCorrections = atGaps + Knots - 1
	atShift       = atCorrections + history.CorrectionCount
	atOdds        = atShift + 1
	atLink        = atOdds + 2
	outputs       = 64
)

// oddsGain lets outputs of ordinary size say that an atom is all but certain.
const oddsGain = 3

// decoded is a distribution with what its gradient needs.
type decoded struct {
	Distribution
	// exps are the rules' weights, and the gaps between the quantiles.
	exps    [atCorrections]float32
	average float32 // of the rules
}

// decode makes the median of a weighted mean of the rules, the corrections, and a shift.
func (d *decoded) decode(out []float32, lead *history.Lead) {
	copy(d.exps[:], out)
	heaviest := slices.Max(out[:atGaps])
	for k := range atGaps {
		d.exps[k] -= heaviest
	}
	simd.Clamp(d.exps[:], d.exps[:], -20, 12)
	simd.Exp(d.exps[:], d.exps[:])
	var total float32
	for _, weight := range d.exps[:atGaps] {
		total += weight
	}
	d.average = 0
	for k, rule := range &lead.Rules {
		d.exps[k] /= total
		d.average += d.exps[k] * rule
	}
	median := d.average + out[atShift]
	for k, correction := range &lead.Corrections {
		median += out[atCorrections+k] * correction
	}
	gaps := d.exps[atGaps:]
	for k := range gaps {
		gaps[k] *= Scores[k+1] - Scores[k]
	}
	d.Quantiles[Median] = median
	for k := Median; k < Knots-1; k++ {
		d.Quantiles[k+1] = d.Quantiles[k] + gaps[k]
	}
	for k := Median - 1; k >= 0; k-- {
		d.Quantiles[k] = d.Quantiles[k+1] - gaps[k]
	}
	d.Odds = [2]float32{oddsGain * out[atOdds], oddsGain * out[atOdds+1]}
	d.Link = Link{out[atLink], out[atLink+1]}
}

// backward sets the gradient of the outputs, given the gradient of the distribution.
func (d *decoded) backward(grad []float32, by *Distribution, lead *history.Lead) {
	clear(grad)
	var above, below float32
	for k := Knots - 1; k > Median; k-- {
		above += by.Quantiles[k]
		grad[atGaps+k-1] = above * d.exps[atGaps+k-1]
	}
	for k := range Median {
		below += by.Quantiles[k]
		grad[atGaps+k] = -below * d.exps[atGaps+k]
	}
	byMedian := above + below + by.Quantiles[Median]
	grad[atShift] = byMedian
	for k, rule := range &lead.Rules {
		grad[atRules+k] = byMedian * d.exps[k] * (rule - d.average)
	}
	for k, correction := range &lead.Corrections {
		grad[atCorrections+k] = byMedian * correction
	}
	grad[atOdds] = oddsGain * by.Odds[Low]
	grad[atOdds+1] = oddsGain * by.Odds[High]
	grad[atLink] = by.Link.Share
	grad[atLink+1] = by.Link.Fading
}
