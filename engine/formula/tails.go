package formula

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// tails place a value in its distribution, by the logs of the chances of falling below it and above it.
// One chance alone would round to 1 eight standard deviations out; these stay exact at any distance.
type tails struct{ below, above float64 }

func tailsBelow(logChance float64) tails { return tails{logChance, logComplement(logChance)} }

func tailsAbove(logChance float64) tails { return tailsBelow(logChance).mirrored() }

func (t tails) mirrored() tails { return tails{t.above, t.below} }

// logComplement is log(1 - exp(x)), by Mächler (2012).
func logComplement(x float64) float64 {
	if x > -math.Ln2 {
		return math.Log(-math.Expm1(min(x, 0)))
	}
	return math.Log1p(-math.Exp(x))
}

// normalTails places z in the standard normal distribution.
func normalTails(z float64) tails {
	const furthestErfc = 37 // beyond which erfc underflows
	switch {
	case z < 0:
		return normalTails(-z).mirrored()
	case z < furthestErfc:
		return tailsAbove(math.Log(math.Erfc(z/math.Sqrt2) / 2))
	}
	s := 1 / (z * z)
	millsRatio := (1 - s*(1-3*s*(1-5*s*(1-7*s)))) / z
	return tailsAbove(distuv.UnitNormal.LogProb(z) + math.Log(millsRatio))
}

// normalScore is the inverse of normalTails.
func (t tails) normalScore() float64 {
	const leastLog = -600 // of a chance that is safe to exponentiate
	switch {
	case t.below < t.above:
		return -t.mirrored().normalScore()
	case t.above > leastLog || math.IsInf(t.above, -1):
		return -distuv.UnitNormal.Quantile(math.Exp(t.above))
	}
	z := math.Sqrt(-2 * t.above)
	for range 5 { // Newton's method; the slope of the log tail is all but -(z + 1/z).
		z += (normalTails(z).above - t.above) / (z + 1/z)
	}
	return z
}

// foldedTails places the size of z in the half-normal distribution.
func foldedTails(z float64) tails {
	size := math.Abs(z)
	if size < 1 {
		return tailsBelow(math.Log(math.Erf(size / math.Sqrt2)))
	}
	return tailsAbove(math.Ln2 + normalTails(size).above)
}

// foldedScore is the inverse of foldedTails.
func (t tails) foldedScore() float64 {
	if t.below < t.above {
		return math.Sqrt2 * math.Erfinv(math.Exp(t.below))
	}
	return tailsAbove(t.above - math.Ln2).normalScore()
}

// logConcave is a distribution on the whole line whose log density is concave, as its log tails then are.
type logConcave interface {
	logDensity(u float64) float64
	tails(u float64) tails
}

// quantile finds the value with the wanted tails, by Newton's method on the log of the smaller tail. Concavity makes
// that converge from any start.
func quantile(d logConcave, wanted tails, start float64) float64 {
	if wanted.below < wanted.above && math.IsInf(wanted.below, -1) {
		return math.Inf(-1)
	}
	u := start
	for range 200 {
		at := d.tails(u)
		logChance, gap, direction := at.below, wanted.below-at.below, 1.0
		if wanted.above < wanted.below {
			logChance, gap, direction = at.above, wanted.above-at.above, -1.0
		}
		u += direction * gap * math.Exp(logChance-d.logDensity(u))
		// The step just taken has squared this error.
		if !(math.Abs(gap) > 1e-6-1e-12*logChance) {
			break
		}
	}
	return u
}

// continuedFraction evaluates 1/(first + a1/(b1 + a2/(b2 + ...))) by Lentz's method.
func continuedFraction(first float64, term func(n float64) (a, b float64)) float64 {
	const tiny, mostTerms = 1e-300, 200_000
	value := max(first, tiny)
	numerators := value
	denominators := 0.0 // each the ratio of one convergent's to the one before
	for n := 1.0; n < mostTerms; n++ {
		a, b := term(n)
		numerators = b + a/numerators + tiny
		denominators = 1 / (b + a*denominators + tiny)
		change := numerators * denominators
		value *= change
		if !(math.Abs(change-1) > 1e-15) {
			break
		}
	}
	return 1 / value
}

// logOfGamma is the distribution of log x, where x is gamma with rate 1.
type logOfGamma struct{ shape, logNorm float64 }

func newLogOfGamma(shape float64) logOfGamma { return logOfGamma{shape, logGamma(shape)} }

func (g logOfGamma) logDensity(u float64) float64 { return g.shape*u - math.Exp(u) - g.logNorm }

// tails are the incomplete gamma functions, by DLMF 8.7.1 and 8.9.2.
func (g logOfGamma) tails(u float64) tails {
	x := math.Exp(u)
	if x >= g.shape+1 {
		fraction := continuedFraction(x+1-g.shape, func(n float64) (a, b float64) {
			return n * (g.shape - n), x + 1 - g.shape + 2*n
		})
		return tailsAbove(g.logDensity(u) + math.Log(fraction))
	}
	term := 1 / g.shape
	sum := term
	for n := 1.0; term > 1e-16*sum; n++ {
		term *= x / (g.shape + n)
		sum += term
	}
	return tailsBelow(g.logDensity(u) + math.Log(sum))
}

func (g logOfGamma) quantile(wanted tails) float64 {
	start := g.shape
	if wanted.above < wanted.below {
		// This is a bound on the quantile. From below it, a first step could go past all that a float holds.
		start += math.Sqrt(-2*g.shape*wanted.above) - wanted.above
	}
	return quantile(g, wanted, math.Log(start))
}

// logitOfBeta is the distribution of logit x, where x is beta.
type logitOfBeta struct{ a, b, logNorm float64 }

func newLogitOfBeta(a, b float64) logitOfBeta {
	return logitOfBeta{a, b, logGamma(a) + logGamma(b) - logGamma(a+b)}
}

func logLogistic(u float64) float64 { return min(u, 0) - math.Log1p(math.Exp(-math.Abs(u))) }

func (d logitOfBeta) logDensity(u float64) float64 {
	return d.a*logLogistic(u) + d.b*logLogistic(-u) - d.logNorm
}

// tails are the incomplete beta functions, by DLMF 8.17.22.
func (d logitOfBeta) tails(u float64) tails {
	if u > math.Log((d.a+1)/(d.b+1)) {
		return tailsAbove(logitOfBeta{d.b, d.a, d.logNorm}.logBelow(-u))
	}
	return tailsBelow(d.logBelow(u))
}

func (d logitOfBeta) logBelow(u float64) float64 {
	x := math.Exp(logLogistic(u))
	fraction := continuedFraction(1, func(n float64) (a, b float64) {
		m := math.Floor(n / 2)
		rise := m * (d.b - m)
		if n != 2*m {
			rise = -(d.a + m) * (d.a + d.b + m)
		}
		return rise * x / ((d.a + n - 1) * (d.a + n)), 1
	})
	return d.logDensity(u) + math.Log(fraction/d.a)
}

func (d logitOfBeta) quantile(wanted tails) float64 { return quantile(d, wanted, math.Log(d.a/d.b)) }
