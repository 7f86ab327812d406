package simulate

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/random"
)

// Benchmarks are the inference problems that a formula cannot express, by name.
var Benchmarks = map[string]*formula.Model{
	"gaussian-mixture": pointModel("theta1 ~ normal(0, 1)\ntheta2 ~ normal(0, 1)\nrows 10", drawMixture, logMixture),
	"two-moons":        pointModel("theta1 ~ uniform(-2, 2)\ntheta2 ~ uniform(-2, 2)", drawMoon, logMoon),
	"sbibm-two-moons":  pointModel("theta1 ~ uniform(-1, 1)\ntheta2 ~ uniform(-1, 1)", drawMoon, logMoon),
	"slcp": pointModel("theta1 ~ uniform(-3, 3)\ntheta2 ~ uniform(-3, 3)\ntheta3 ~ uniform(-3, 3)\ntheta4 ~ "+
		"uniform(-3, 3)\ntheta5 ~ uniform(-3, 3)\nrows 4",
		drawSLCP, logSLCP),
}

// pointModel has independent rows, each a point in the plane. A point with a missing coordinate is passed over.
func pointModel(
	priors string, draw func(theta []float64, s *random.Stream) (y1, y2 float64),
	logDensity func(theta []float64, y1, y2 float64) float64,
) *formula.Model {
	m, err := formula.Parse(priors)
	if err != nil {
		panic(err)
	}
	m.Observed = []string{"y1", "y2"}
	m.Simulate = func(theta []float64, d formula.Data, s *random.Stream) error {
		for y := d.Values; len(y) > 0; y = y[2:] {
			y[0], y[1] = draw(theta, s)
		}
		return nil
	}
	m.LogLikelihood = func(theta []float64, d formula.Data) (sum float64) {
		for y := d.Values; len(y) > 0; y = y[2:] {
			if !math.IsNaN(y[0] + y[1]) {
				sum += logDensity(theta, y[0], y[1])
			}
		}
		return sum
	}
	return m
}

func normal(s *random.Stream) float64 { return distuv.Normal{Sigma: 1, Src: s}.Rand() }

// The mixture is half N(theta, I/2) and half N(-theta, I/2).
func drawMixture(theta []float64, s *random.Stream) (y1, y2 float64) {
	sign := math.Copysign(1, s.Float64()-0.5)
	return sign*theta[0] + normal(s)/math.Sqrt2, sign*theta[1] + normal(s)/math.Sqrt2
}

func logMixture(theta []float64, y1, y2 float64) float64 {
	along := 2 * math.Abs(theta[0]*y1+theta[1]*y2)
	return along + math.Log1p(math.Exp(-2*along)) - y1*y1 - y2*y2 - theta[0]*theta[0] - theta[1]*theta[1] -
		math.Log(2*math.Pi)
}

var moonRadius = distuv.Normal{Mu: 0.1, Sigma: 0.01}

func moonCentre(theta []float64) (y1, y2 float64) {
	return 0.25 - math.Abs(theta[0]+theta[1])/math.Sqrt2, (theta[1] - theta[0]) / math.Sqrt2
}

func drawMoon(theta []float64, s *random.Stream) (y1, y2 float64) {
	y1, y2 = moonCentre(theta)
	sin, cos := math.Sincos(math.Pi * (s.Float64() - 0.5))
	r := moonRadius.Mu + moonRadius.Sigma*normal(s)
	return y1 + r*cos, y2 + r*sin
}

func logMoon(theta []float64, y1, y2 float64) float64 {
	c1, c2 := moonCentre(theta)
	if y1 <= c1 {
		return math.Inf(-1)
	}
	r := math.Hypot(y1-c1, y2-c2)
	return moonRadius.LogProb(r) - math.Log(math.Pi*r)
}

// slcpRoot is the lower Cholesky factor of the covariance in "simple likelihood, complex posterior".
func slcpRoot(theta []float64) (first, along, across float64) {
	sd1, sd2 := theta[2]*theta[2], theta[3]*theta[3]
	first = math.Sqrt(sd1*sd1 + 1e-6)
	along = math.Tanh(theta[4]) * sd1 * sd2 / first
	return first, along, math.Sqrt(sd2*sd2 + 1e-6 - along*along)
}

func drawSLCP(theta []float64, s *random.Stream) (y1, y2 float64) {
	first, along, across := slcpRoot(theta)
	z := normal(s)
	return theta[0] + first*z, theta[1] + along*z + across*normal(s)
}

func logSLCP(theta []float64, y1, y2 float64) float64 {
	first, along, across := slcpRoot(theta)
	z1 := (y1 - theta[0]) / first
	z2 := (y2 - theta[1] - along*z1) / across
	return -(z1*z1+z2*z2)/2 - math.Log(2*math.Pi*first*across)
}
