package prior

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// Knots is the number of a Distribution's quantiles, and Median the place of the middle one.
const (
	Knots  = 13
	Median = Knots / 2
)

// Scores are the standard normal's quantiles at the knots' levels, which run from 0.001 to 0.999.
var Scores = [Knots]float32{-3.1, -2.4, -1.8, -1.3, -0.85, -0.4, 0, 0.4, 0.85, 1.3, 1.8, 2.4, 3.1}

// levels are the knots' quantile levels, and shares the part of all levels that each stands for.
var levels, shares = func() (levels, shares [Knots]float32) {
	for k, score := range Scores {
		levels[k] = float32(distuv.UnitNormal.CDF(float64(score)))
	}
	for k := range shares {
		shares[k] = (levels[min(k+1, Knots-1)] - levels[max(k-1, 0)]) / 2
	}
	return levels, shares
}()

// The atoms, as places in a list.
const (
	Low = iota
	High
)

// Distribution is the forecast for one lead, in the units of its history.Lead.
type Distribution struct {
	// Quantiles describe a value that is at neither atom. Between them, it is linear in its normal score.
	Quantiles [Knots]float32
	// Odds are the logs of the atoms' chances over the chance of any other value.
	Odds [2]float32
	Link Link
}

// Spread is the sd of the normal distribution that has the same middle four fifths.
func (d *Distribution) Spread() float32 {
	return (d.Quantiles[Median+3] - d.Quantiles[Median-3]) / (2 * Scores[Median+3])
}

// Chances returns the chances of the atoms.
func Chances(odds [2]float32, s *history.Support) (chances [2]float64) {
	if !s.HasLow && !s.HasHigh {
		return chances
	}
	total := 1.0
	if s.OnlyAtoms {
		total = 0
	}
	for atom, exists := range [...]bool{s.HasLow, s.HasHigh} {
		if exists {
			chances[atom] = math.Exp(float64(min(max(odds[atom], -25), 25)))
			total += chances[atom]
		}
	}
	chances[Low] /= total
	chances[High] /= total
	return chances
}

// Outcome is an observation, as a Distribution is scored on it.
type Outcome struct {
	IsAt [2]bool // each atom
	// Value is for an outcome that is at neither atom. A whole number is blurred over the values that round to it.
	Value float32
	// Blur is uniform on [0, 1).
	Blur float32
}

// IsBetween reports whether it is at neither atom.
func (o Outcome) IsBetween() bool { return !o.IsAt[Low] && !o.IsAt[High] }

// NewOutcome is false for a gap, and for a value that the forecast could not have been adapted to.
func NewOutcome(y float64, a *history.Analysis, lead *history.Lead, key random.Key) (o Outcome, ok bool) {
	s := &a.Support
	o.Blur = float32(key>>40) / (1 << 24)
	o.IsAt = [2]bool{s.HasLow && y == s.Low, s.HasHigh && y == s.High}
	if s.Whole {
		y += float64(o.Blur) - 0.5
	}
	const farthest = 1e4
	o.Value = float32(min(max((a.Warp.Apply(y)-lead.Centre)/lead.Unit, -farthest), farthest))
	return o, table.Observed(y) && lead.Unit > 0 && (!s.OnlyAtoms || !o.IsBetween())
}

// Pinball is twice the CRPS by the quantiles, which in one dimension is the energy score. It sets slopes to
// the gradient.
func Pinball(slopes, quantiles *[Knots]float32, y float32) (loss float32) {
	for k, q := range quantiles {
		slope := -levels[k]
		if q > y {
			slope++
		}
		slopes[k] = 4 * shares[k] * slope
		loss += slopes[k] * (q - y)
	}
	return loss
}

// AtomLoss is the log score of whether the outcome is at an atom, with its gradient by the odds.
func AtomLoss(odds [2]float32, s *history.Support, o Outcome) (loss float32, slopes [2]float32) {
	if !s.HasLow && !s.HasHigh {
		return 0, slopes
	}
	chances := Chances(odds, s)
	chance := 1 - chances[Low] - chances[High]
	for atom, isAt := range o.IsAt {
		slopes[atom] = float32(chances[atom])
		if isAt {
			slopes[atom]--
			chance = chances[atom]
		}
	}
	return float32(-math.Log(chance + 1e-12)), slopes
}

// NormalScore is where an outcome fell in the distribution, as a standard normal value.
func (d *Distribution) NormalScore(s *history.Support, o Outcome) float32 {
	const rarest = 0.002
	k := 1
	for k < Knots-1 && d.Quantiles[k] < o.Value {
		k++
	}
	within := (o.Value - d.Quantiles[k-1]) / max(d.Quantiles[k]-d.Quantiles[k-1], 1e-9)
	level := distuv.UnitNormal.CDF(float64(Scores[k-1] + within*(Scores[k]-Scores[k-1])))
	chances := Chances(d.Odds, s)
	switch {
	case o.IsAt[Low]:
		level = chances[Low] * float64(o.Blur)
	case o.IsAt[High]:
		level = 1 - chances[High]*float64(o.Blur)
	default:
		level = chances[Low] + level*(1-chances[Low]-chances[High])
	}
	return float32(distuv.UnitNormal.Quantile(min(max(level, rarest), 1-rarest)))
}
