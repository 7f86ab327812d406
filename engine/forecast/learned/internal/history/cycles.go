package history

import (
	"math"
	"math/cmplx"

	"github.com/prequel/prequel/engine/table"
)

// cycle is a profile over a period, of which the first few harmonics have a trust of their own.
type cycle struct {
	profile
	period float64
	lag    int
	means  []float64 // of the bins, at full trust
	// left is what the effect leaves of the deviations.
	left   []float64
	closed []bool // by bin, or nil
}

func (a *Analysis) fitCycle(period float64) {
	lag := int(math.Round(period))
	bins := a.indices.zeros(len(a.effect))
	offsets := a.floats.zeros(len(bins)) // from the middle of the bin
	for t := range bins {
		turns := a.past.Clock[t] / period
		place := (turns - math.Floor(turns)) * float64(lag)
		bin := int(place + 0.5)
		offsets[t] = place - float64(bin)
		if bin < lag {
			bins[t] = int32(bin)
		}
	}
	c := cycle{period: period, lag: lag, left: a.deviations(lag), means: a.floats.zeros(lag)}
	c.profile = a.newProfile(bins, lag, c.left, lag)
	c.merge(c.means, c.halves)

	smoothHalves := a.harmonics(c.halves, min(max(lag/6, 1), 6))
	for half, values := range smoothHalves {
		for bin, v := range values {
			c.halves[half][bin] -= v
		}
	}
	smooth, sharp := a.floats.zeros(lag+2), a.floats.zeros(lag)
	smoothTrust := c.merge(smooth[1:lag+1], smoothHalves)
	c.trust = c.merge(sharp, c.halves)
	smooth[0] = smooth[lag]
	smooth[lag+1] = smooth[1]
	for t, bin := range bins {
		slope := (smooth[bin+2] - smooth[bin]) / 2
		c.effect[t] = smoothTrust*(smooth[bin+1]+offsets[t]*slope) + c.trust*sharp[bin]
	}
	for t := range c.left {
		c.left[t] -= c.effect[t]
	}
	a.takeOut(c.effect)
	c.closed = a.findClosed(&c)
	a.cycles = append(a.cycles, c)
}

// harmonics keeps the first few of each half.
func (a *Analysis) harmonics(halves [2][]float64, count int) [2][]float64 {
	n := len(halves[0])
	smooth := [2][]float64{a.floats.zeros(n), a.floats.zeros(n)}
	for k := 1; k <= count && 2*k < n; k++ {
		turn := cmplx.Rect(1, 2*math.Pi*float64(k)/float64(n))
		var first, second complex128
		wave := complex(2/float64(n), 0)
		for bin := range n {
			first += complex(halves[0][bin]*real(wave), -halves[0][bin]*imag(wave))
			second += complex(halves[1][bin]*real(wave), -halves[1][bin]*imag(wave))
			wave *= turn
		}
		for bin := range n {
			smooth[0][bin] += real(first)
			smooth[1][bin] += real(second)
			first *= turn
			second *= turn
		}
	}
	return smooth
}

// before returns the step that is some cycles before another, counting only the cycles before the origin. It follows
// the clock, and may be negative.
func (c *cycle) before(step, cycles, origin int) int {
	cycles += int(float64(step-origin) / c.period)
	t := step - int(float64(cycles)*c.period+0.5)
	for _, near := range [...]int{t, t - 1, t + 1} {
		if near >= 0 && near < origin && c.bins[near] == c.bins[step] {
			return near
		}
	}
	return min(t, origin-1)
}

// correlation is the correlation of a series with itself some steps before, over its recent past.
func correlation(values []float64, lag int) float64 {
	var products, squares float64
	for t := max(lag, len(values)-max(4*lag, 200)); t < len(values); t++ {
		if product := values[t] * values[t-lag]; table.Observed(product) {
			products += product
			squares += (values[t]*values[t] + values[t-lag]*values[t-lag]) / 2
		}
	}
	return ratio(products, squares)
}
