package revision

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/random"
)

// Estimate is what a value that may still be revised will become.
type Estimate struct {
	Step int
	// Reported is the value so far.
	Reported float64

	mean, least float64
	isWhole     bool
	// errors are those of earlier values of the same age, at this one's size.
	errors []float64
}

// Expected is the best guess, and is a value that the series could have.
func (e *Estimate) Expected() float64 { return e.Confine(e.mean) }

// Confine returns the nearest value that the series could have.
func (e *Estimate) Confine(v float64) float64 {
	if e.isWhole {
		v = math.Round(v)
	}
	return max(v, e.least)
}

// Draws go through the past errors in order, so those of several series move together as they have done. They are
// wider than the past errors by as much as those are few.
func (e *Estimate) Draws(n int, key random.Key) []float64 {
	source := rand.New(new(key.Stream()))
	cases := float64(len(e.errors))
	doubt := math.Sqrt(stat.MomentAbout(2, e.errors, 0, nil) / cases)
	variances := distuv.ChiSquared{K: max(cases-1, 3), Src: source}
	draws := make([]float64, n)
	for i := range draws {
		miss := e.errors[i%len(e.errors)] + doubt*source.NormFloat64()
		draws[i] = e.Confine(e.mean + miss*math.Sqrt((variances.K+1)/variances.Rand()))
	}
	return draws
}

// Bytes is about how much memory it holds.
func (e *Estimate) Bytes() int { return 64 + 8*len(e.errors) }
