package formula

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// continuous is a distribution that a parameter can have. Its two maps match its quantiles with those of the standard
// normal, to full precision however far out on either side.
type continuous interface {
	LogProb(x float64) float64
	fromNormal(z float64) float64
	toNormal(x float64) float64
}

type uniform struct{ distuv.Uniform }

// fromNormal measures from the nearest of the ends and the middle, to keep the digits there.
func (u uniform) fromNormal(z float64) float64 {
	half := (u.Max - u.Min) / 2
	switch {
	case z < -1:
		return u.Min + half*math.Erfc(-z/math.Sqrt2)
	case z > 1:
		return u.Max - half*math.Erfc(z/math.Sqrt2)
	}
	return u.Min + half + half*math.Erf(z/math.Sqrt2)
}

func (u uniform) toNormal(x float64) float64 {
	width := u.Max - u.Min
	return tails{math.Log((x - u.Min) / width), math.Log((u.Max - x) / width)}.normalScore()
}

type exponential struct{ distuv.Exponential }

func (e exponential) fromNormal(z float64) float64 { return -normalTails(z).above / e.Rate }

func (e exponential) toNormal(x float64) float64 { return tailsAbove(-e.Rate * x).normalScore() }

type halfNormal struct{ scale float64 }

func (h halfNormal) LogProb(x float64) float64 {
	if x < 0 {
		return math.Inf(-1)
	}
	return math.Ln2 + distuv.Normal{Sigma: h.scale}.LogProb(x)
}

func (h halfNormal) fromNormal(z float64) float64 { return h.scale * normalTails(z).foldedScore() }

func (h halfNormal) toNormal(x float64) float64 { return foldedTails(x / h.scale).normalScore() }

type halfCauchy struct{ scale float64 }

func (h halfCauchy) LogProb(x float64) float64 {
	if x < 0 {
		return math.Inf(-1)
	}
	return math.Log(2/math.Pi/h.scale) - 2*math.Log(math.Hypot(1, x/h.scale))
}

func (h halfCauchy) fromNormal(z float64) float64 {
	slope := math.Tan(math.Pi / 4 * math.Erfc(math.Abs(z)/math.Sqrt2))
	if z > 0 {
		return h.scale / slope
	}
	return h.scale * slope
}

func (h halfCauchy) toNormal(x float64) float64 {
	share := func(slope float64) float64 { return math.Log(2 / math.Pi * math.Atan(slope)) }
	return tails{share(x / h.scale), share(h.scale / x)}.normalScore()
}

type gamma struct{ distuv.Gamma }

func (g gamma) fromNormal(z float64) float64 {
	return math.Exp(newLogOfGamma(g.Alpha).quantile(normalTails(z))) / g.Beta
}

func (g gamma) toNormal(x float64) float64 {
	return newLogOfGamma(g.Alpha).tails(math.Log(x * g.Beta)).normalScore()
}

type beta struct{ distuv.Beta }

func (b beta) fromNormal(z float64) float64 {
	return math.Exp(logLogistic(newLogitOfBeta(b.Alpha, b.Beta.Beta).quantile(normalTails(z))))
}

func (b beta) toNormal(x float64) float64 {
	return newLogitOfBeta(b.Alpha, b.Beta.Beta).tails(math.Log(x) - math.Log1p(-x)).normalScore()
}

// student rests on this: where t is standard, t² / freedom is the odds of a beta(1/2, freedom/2).
type student struct{ distuv.StudentsT }

// LogProb does not square x, which would overflow far out.
func (s student) LogProb(x float64) float64 {
	return s.StudentsT.LogProb(s.Mu) - (s.Nu+1)*math.Log(math.Hypot(1, (x-s.Mu)/s.Sigma/math.Sqrt(s.Nu)))
}

func (s student) fromNormal(z float64) float64 {
	logOdds := newLogitOfBeta(0.5, s.Nu/2).quantile(foldedTails(z))
	return s.Mu + math.Copysign(s.Sigma*math.Sqrt(s.Nu)*math.Exp(logOdds/2), z)
}

func (s student) toNormal(x float64) float64 {
	logOdds := 2*math.Log(math.Abs(x-s.Mu)/s.Sigma) - math.Log(s.Nu)
	return math.Copysign(newLogitOfBeta(0.5, s.Nu/2).tails(logOdds).foldedScore(), x-s.Mu)
}
