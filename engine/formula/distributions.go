package formula

import (
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/random"
)

// distribution is a family. Its functions take only arguments that it allows. A chance is followed by its complement.
type distribution struct {
	arguments  []string
	needs      string // what allowed asks, in words
	allowed    func(a []float64) bool
	logDensity func(a []float64, x float64) float64
	draw       func(a []float64, s *random.Stream) float64
	// These functions match the family's quantiles with those of the standard normal. They are nil for a family that no
	// parameter can have.
	fromNormal, toNormal func(a []float64, v float64) float64
	// exactPartial is the derivative of logDensity along an argument. It may be nil.
	exactPartial func(a []float64, x float64, i int) float64
	// isNormalAfter is true of the normal and the lognormal.
	isNormalAfter, isCount bool
	// outcomes is how many outcomes there are, where they are numbered from 1.
	outcomes int
}

// at is the value that has a normal score, or NaN if there is none.
func (d *distribution) at(a []float64, z float64) float64 {
	if d.allows(a) && finite(z) {
		return d.fromNormal(a, z)
	}
	return math.NaN()
}

// scoreOf is the inverse of at.
func (d *distribution) scoreOf(a []float64, x float64) float64 {
	if d.allows(a) && d.logDensity(a, x) > math.Inf(-1) {
		return d.toNormal(a, x)
	}
	return math.NaN()
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func (d *distribution) allows(a []float64) bool {
	return !slices.ContainsFunc(a, func(x float64) bool { return !finite(x) }) && d.allowed(a)
}

// inside keeps a probability where its quantiles are finite.
func inside(p float64) float64 { return min(max(p, 1e-15), 1-1e-15) }

func normalOf(s *random.Stream) float64 { return distuv.UnitNormal.Quantile(inside(s.Float64())) }

func family(
	needs string, allowed func([]float64) bool, of func([]float64) continuous, arguments ...string,
) *distribution {
	return &distribution{
		arguments: arguments, needs: needs, allowed: allowed,
		logDensity: func(a []float64, x float64) float64 { return of(a).LogProb(x) },
		fromNormal: func(a []float64, z float64) float64 { return of(a).fromNormal(z) },
		toNormal:   func(a []float64, x float64) float64 { return of(a).toNormal(x) },
		draw:       func(a []float64, s *random.Stream) float64 { return of(a).fromNormal(normalOf(s)) },
	}
}

// normalAfter is the family that is normal after a transform, however far out in its tails.
func normalAfter(transform, inverse, logSlope func(float64) float64, arguments ...string) *distribution {
	d := &distribution{
		arguments: arguments, needs: arguments[1] + " above 0", allowed: func(a []float64) bool { return a[1] > 0 },
		fromNormal: func(a []float64, z float64) float64 { return inverse(a[0] + a[1]*z) },
		toNormal:   func(a []float64, x float64) float64 { return (transform(x) - a[0]) / a[1] },
	}
	d.draw = func(a []float64, s *random.Stream) float64 {
		return inverse(distuv.Normal{Mu: a[0], Sigma: a[1], Src: s}.Rand())
	}
	d.logDensity = func(a []float64, x float64) float64 {
		return distuv.Normal{Mu: a[0], Sigma: a[1]}.LogProb(transform(x)) + logSlope(x)
	}
	d.isNormalAfter = true
	d.exactPartial = func(a []float64, x float64, i int) float64 {
		z := d.toNormal(a, x)
		return []float64{z, z*z - 1}[i] / a[1]
	}
	return d
}

// timesLog is n log(p), and 0 for no n whatever p is.
func timesLog(n, p float64) float64 {
	if n == 0 {
		return 0
	}
	return n * math.Log(p)
}

func logGamma(x float64) float64 {
	log, _ := math.Lgamma(x)
	return log
}

// logRising is the log of Γ(a+k)/Γ(a). For a large a, the two logs would cancel to nothing but their rounding errors,
// so it takes the difference of their Stirling series.
func logRising(a, k float64) float64 {
	if a < 1e5 {
		return logGamma(a+k) - logGamma(a)
	}
	return (a+k-0.5)*math.Log1p(k/a) + k*(math.Log(a)-1) - k/(12*a)/(a+k)
}

func isCount(x float64) bool { return x >= 0 && x == math.Floor(x) }

// counts gives no density to a value that is not a count.
func counts(d distribution) *distribution {
	d.isCount = true
	logMass := d.logDensity
	d.logDensity = func(a []float64, k float64) float64 {
		if !isCount(k) {
			return math.Inf(-1)
		}
		return logMass(a, k)
	}
	return &d
}

// slack lets a mean or a probability pass its bounds by the error of a solver.
const slack = 1e-6

func poisson(mean float64, s *random.Stream) float64 {
	if mean <= 0 {
		return 0
	}
	return distuv.Poisson{Lambda: min(mean, 1e15), Src: s}.Rand()
}

func binomial(n, success, failure, k float64) float64 {
	if k > n {
		return math.Inf(-1)
	}
	success = min(max(success, 0), 1)
	failure = min(max(failure, 0), 1)
	if success > failure {
		k, success = n-k, failure
	}
	return logRising(n-k+1, k) - logGamma(k+1) + timesLog(k, success) + (n-k)*math.Log1p(-success)
}

// ratio is 0 for no count, whatever it is divided by.
func ratio(count, by float64) float64 {
	if count == 0 {
		return 0
	}
	return count / by
}

func isChance(p float64) bool { return p >= -slack && p <= 1+slack }

func positive(a []float64) bool { return slices.Min(a) > 0 }

// shapely reports whether some shapes lie within bounds. Any beyond are of no use, and defeat the quantile functions.
func shapely(shapes ...float64) bool { return slices.Min(shapes) >= 1e-3 && slices.Max(shapes) <= 1e8 }

func same(x float64) float64 { return x }

var distributions = map[string]*distribution{
	"normal": normalAfter(same, same, func(float64) float64 { return 0 }, "mean", "sd"),
	"lognormal": normalAfter(math.Log, math.Exp, func(x float64) float64 { return -math.Log(x) },
		"log_median", "log_sd"),
	"uniform": family("low below high", func(a []float64) bool { return a[0] < a[1] },
		func(a []float64) continuous { return uniform{distuv.Uniform{Min: a[0], Max: a[1]}} }, "low", "high"),
	"gamma": family("shape from 0.001 to 1e8, and rate above 0",
		func(a []float64) bool { return shapely(a[0]) && a[1] > 0 },
		func(a []float64) continuous { return gamma{distuv.Gamma{Alpha: a[0], Beta: a[1]}} }, "shape", "rate"),
	"beta": family("a and b from 0.001 to 1e8", func(a []float64) bool { return shapely(a...) },
		func(a []float64) continuous { return beta{distuv.Beta{Alpha: a[0], Beta: a[1]}} }, "a", "b"),
	"exponential": family("rate above 0", positive,
		func(a []float64) continuous { return exponential{distuv.Exponential{Rate: a[0]}} }, "rate"),
	"halfnormal": family("scale above 0", positive, func(a []float64) continuous { return halfNormal{a[0]} }, "scale"),
	"halfcauchy": family("scale above 0", positive, func(a []float64) continuous { return halfCauchy{a[0]} }, "scale"),
	"student": family("freedom from 0.001 to 1e8, and scale above 0",
		func(a []float64) bool { return shapely(a[0]) && a[2] > 0 },
		func(a []float64) continuous { return student{distuv.StudentsT{Nu: a[0], Mu: a[1], Sigma: a[2]}} },
		"freedom", "centre", "scale"),

	"poisson": counts(distribution{
		arguments: []string{"mean"}, needs: "a mean of 0 or more",
		allowed: func(a []float64) bool { return a[0] >= -slack },
		logDensity: func(a []float64, k float64) float64 {
			return timesLog(k, max(a[0], 0)) - max(a[0], 0) - logGamma(k+1)
		},
		draw:         func(a []float64, s *random.Stream) float64 { return poisson(a[0], s) },
		exactPartial: func(a []float64, k float64, _ int) float64 { return ratio(k, a[0]) - 1 },
	}),
	"negbinomial": counts(distribution{
		arguments: []string{"mean", "size"}, needs: "a mean of 0 or more, and size above 0",
		allowed: func(a []float64) bool { return a[0] >= -slack && a[1] > 0 },
		logDensity: func(a []float64, k float64) float64 {
			mean, size := max(a[0], 0), a[1]
			return logRising(size, k) - logGamma(k+1) - size*math.Log1p(mean/size) +
				timesLog(k, mean/(mean+size))
		},
		draw: func(a []float64, s *random.Stream) float64 {
			return poisson(a[0]*distuv.Gamma{Alpha: a[1], Beta: a[1], Src: s}.Rand(), s)
		},
		exactPartial: func(a []float64, k float64, i int) float64 {
			mean, size := a[0], a[1]
			if i == 0 {
				return ratio(k, mean) - (k+size)/(mean+size)
			}
			return mathext.Digamma(k+size) - mathext.Digamma(size) - math.Log1p(mean/size) + (mean-k)/(mean+size)
		},
	}),
	"binomial": counts(distribution{
		arguments: []string{"trials", "chance"}, needs: "a whole number of trials, and a chance from 0 to 1",
		allowed:    func(a []float64) bool { return isCount(a[0]) && a[0] < 1e15 && isChance(a[1]) },
		logDensity: func(a []float64, k float64) float64 { return binomial(a[0], a[1], a[2], k) },
		draw: func(a []float64, s *random.Stream) float64 {
			if a[1] <= 0 || a[1] >= 1 {
				return a[0] * math.Round(max(a[1], 0))
			}
			return distuv.Binomial{N: a[0], P: a[1], Src: s}.Rand()
		},
		exactPartial: func(a []float64, k float64, i int) float64 {
			return truth(i == 1) * (ratio(k, a[1]) - ratio(a[0]-k, a[2]))
		},
	}),
	"bernoulli": counts(distribution{
		arguments: []string{"chance"}, needs: "a chance from 0 to 1",
		allowed: func(a []float64) bool { return isChance(a[0]) },
		logDensity: func(a []float64, k float64) float64 {
			if k > 1 {
				return math.Inf(-1)
			}
			return math.Log(min(max(a[int(1-k)], 0), 1))
		},
		exactPartial: func(a []float64, k float64, _ int) float64 { return ratio(k, a[0]) - ratio(1-k, a[1]) },
		draw:         func(a []float64, s *random.Stream) float64 { return truth(s.Float64() < a[0]) },
	}),
}

// Distributions lists how each distribution is written.
func Distributions() string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(distributions)) {
		all = append(all, name+"("+strings.Join(distributions[name].arguments, ", ")+")")
	}
	return strings.Join(all, ", ")
}
