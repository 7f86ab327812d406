package formula

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/random"
)

// sampler draws from a family for the members of an ensemble. From the same noise, nearby arguments give nearby
// values, which keeps a loss smooth in the parameters.
type sampler struct {
	*distribution
	name     string
	from     func(a []float64, n *noise) float64
	supports func(x float64) bool
	// logDensities, unless it is nil, is a quick way to those of a supported value under all members.
	logDensities quickDensity
	// isNormal says that the family's values are normal or, if isOfLogs, that their logs are.
	isNormal, isOfLogs bool
}

// noise is the noise of one member for one line.
type noise struct {
	// normal is the score of the level uniform.
	uniform, normal float64
	key             random.Key
	member          int
	stream          random.Stream
}

// gamma draws from the gamma distribution with a rate of 1. A member can have two such draws, numbered 0 and 1.
func (n *noise) gamma(shape float64, number int) float64 {
	n.stream = n.key.At(2*n.member + number).Stream()
	return distuv.Gamma{Alpha: shape, Beta: 1, Src: &n.stream}.Rand()
}

var quickDraws = map[string]func(a []float64, n *noise) float64{
	"normal":      func(a []float64, n *noise) float64 { return a[0] + a[1]*n.normal },
	"lognormal":   func(a []float64, n *noise) float64 { return math.Exp(a[0] + a[1]*n.normal) },
	"uniform":     func(a []float64, n *noise) float64 { return a[0] + (a[1]-a[0])*n.uniform },
	"exponential": func(a []float64, n *noise) float64 { return -math.Log(n.uniform) / a[0] },
	"halfnormal":  func(a []float64, n *noise) float64 { return a[0] * math.Abs(n.normal) },
	"gamma":       func(a []float64, n *noise) float64 { return n.gamma(a[0], 0) / a[1] },
	"beta": func(a []float64, n *noise) float64 {
		return 1 / (1 + n.gamma(a[1], 1)/max(n.gamma(a[0], 0), 1e-300))
	},
	"student": func(a []float64, n *noise) float64 {
		return a[1] + a[2]*n.normal/math.Sqrt(2*n.gamma(a[0]/2, 0)/a[0])
	},
	"poisson":     func(a []float64, n *noise) float64 { return n.count(a[0], 0) },
	"negbinomial": func(a []float64, n *noise) float64 { return n.count(a[0]*n.gamma(a[1], 0)/a[1], 0) },
	"bernoulli":   func(a []float64, n *noise) float64 { return truth(1-n.uniform < a[0]) },
	"binomial":    func(a []float64, n *noise) float64 { return n.binomial(a[0], a[1]) },
}

func isPositive(x float64) bool { return x > 0 }

func isNotNegative(x float64) bool { return x >= 0 }

var supports = map[string]func(float64) bool{
	"lognormal": isPositive, "gamma": isPositive, "exponential": isNotNegative, "halfnormal": isNotNegative,
	"halfcauchy": isNotNegative, "poisson": isCount, "negbinomial": isCount, "binomial": isCount,
	"beta":      func(x float64) bool { return x > 0 && x < 1 },
	"bernoulli": func(x float64) bool { return x == 0 || x == 1 },
}

func samplerOf(d draw, isTruncated bool) *sampler {
	s := &sampler{distribution: d.distribution, name: d.name, from: quickDraws[d.name], supports: supports[d.name]}
	s.isOfLogs = d.name == "lognormal"
	s.isNormal = (s.isOfLogs || d.name == "normal") && !isTruncated
	if isTruncated {
		s.name = "truncated " + d.name
	} else {
		s.logDensities = quickDensities[d.name]
	}
	if s.from == nil || isTruncated {
		s.from = func(a []float64, n *noise) float64 { return d.fromNormal(a, n.normal) }
	}
	if s.supports == nil {
		s.supports = finite
	}
	return s
}

// canDraw reports whether some arguments are allowed. It also allows an sd of 0, as when noise grows with a state that
// has died out.
func (s *sampler) canDraw(a []float64) bool {
	if s.isNormal {
		return a[1] >= 0
	}
	return s.allowed(a)
}

func (n *noise) binomial(trials, chance float64) float64 {
	if chance <= 0.5 {
		return min(n.count(trials*chance, max(chance, 0)), trials)
	}
	mirrored := noise{uniform: 1 - n.uniform, normal: -n.normal}
	return trials - min(mirrored.count(trials*(1-chance), max(1-chance, 0)), trials)
}

// count inverts the binomial distribution that has a mean and a chance of up to a half, or for a chance of 0 the
// Poisson. A small count is summed. A large count takes the expansion of Giles (2016), whose distribution function is
// off by under 0.0002.
func (n *noise) count(mean, chance float64) float64 {
	const smallest = 10
	failure := 1 - chance
	if variance := mean * failure; variance > smallest {
		sd, z, both := math.Sqrt(variance), n.normal, chance*failure
		skew := (2 + 2*chance + (failure-chance)*z*z) / 6
		return max(math.Floor(mean+sd*z+skew+z*(14*both-2-(1+2*both)*z*z)/(72*sd)), 0)
	}
	if mean <= 0 {
		return 0
	}
	logNone := -mean
	if chance > 0 {
		logNone *= -math.Log1p(-chance) / chance
	}
	var k float64
	mass := math.Exp(logNone)
	for left := n.uniform - mass; left > 0 && mass > 0; left -= mass {
		mass *= (mean - k*chance) / ((k + 1) * failure)
		k++
	}
	return k
}
