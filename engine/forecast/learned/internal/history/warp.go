package history

import (
	"math"

	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/table"
)

// Warp evens out noise that grows with a series' level. It is log(1 + (y - centre)/width), and goes on as a
// straight line above a knee, so that no forecast can explode. With a width of 0 it only takes away the centre.
type Warp struct {
	Centre, Width, Knee float64
	// elasticity is how the noise grows with the level, from 0 for not at all to 1 for in proportion.
	elasticity float64
}

const leastShare = 1e-4

// Apply warps a value.
func (w Warp) Apply(y float64) float64 {
	if w.Width == 0 {
		return y - w.Centre
	}
	share := 1 + (y-w.Centre)/w.Width
	switch {
	case share > w.Knee:
		return math.Log(w.Knee) + share/w.Knee - 1
	case share < leastShare:
		share = leastShare
	}
	return math.Log(share)
}

// applyAll is Apply for some values in place, which may be NaN. It overwrites as many spare ones.
func (w Warp) applyAll(values, spare []float64) {
	simd.Affine64(values, values, 1, -w.Centre)
	if w.Width == 0 {
		return
	}
	simd.Affine64(values, values, 1/w.Width, 1)
	simd.Affine64(spare, values, 1/w.Knee, -1)
	simd.Clamp64(spare, spare, 0, math.Inf(1))
	simd.Clamp64(values, values, leastShare, w.Knee)
	simd.Log64(values, values)
	simd.Add64(values, values, spare)
}

// Undo is the inverse of Apply.
func (w Warp) Undo(z float64) float64 {
	if w.Width == 0 {
		return z + w.Centre
	}
	return w.fromExp(z, math.Exp(z))
}

func (w *Warp) fromExp(z, exp float64) float64 {
	if exp > w.Knee {
		exp = w.Knee * (1 + z - math.Log(w.Knee))
	}
	return w.Centre + w.Width*(exp-1)
}

// Slope is the slope of Undo, as a multiple of its slope at the series' mean.
func (w *Warp) Slope(z float64) float64 {
	if w.Width == 0 {
		return 1
	}
	return min(math.Exp(z), w.Knee)
}

// UndoAll sets dst to Undo(centre + unit*x).
func (w *Warp) UndoAll(dst []float64, centre, unit float64, x []float32) {
	if w.Width == 0 {
		for i, v := range x {
			dst[i] = w.Centre + centre + unit*float64(v)
		}
		return
	}
	var buffer [256]float32
	factor := math.Exp(centre)
	for from := 0; from < len(x); from += len(buffer) {
		exps := buffer[:min(len(buffer), len(x)-from)]
		simd.Scale(exps, x[from:], float32(unit))
		simd.Exp(exps, exps)
		for i, exp := range exps {
			dst[from+i] = w.fromExp(centre+unit*float64(x[from+i]), factor*float64(exp))
		}
	}
}

// warpValues leaves the low atom out, so that a closed day says nothing of the next one's level.
func (a *Analysis) warpValues(lag int) {
	a.warped = a.floats.zeros(a.steps)
	a.newest = -1
	for t, v := range a.past.Values {
		if a.Support.HasLow && v == a.Support.Low {
			v = math.NaN()
		}
		if table.Observed(v) {
			a.newest = t
		}
		a.warped[t] = v
	}
	if a.newest < 0 { // Nothing says how large another value would be.
		a.newest = 0
		a.warped[0] = a.Support.Low + 1
	}
	a.Warp = Warp{Centre: a.warped[a.newest]}
	if a.Support.Least >= 0 {
		a.Warp = fitWarp(a.warped, lag)
	}
	a.Warp.applyAll(a.warped, a.floats.zeros(a.steps))
}

// fitWarp regresses the size of the changes over a lag on the level.
func fitWarp(values []float64, lag int) Warp {
	const usual, usualVariance, leastVariation = 0.7, 0.15, 0.003
	var count, total, largest, pairs, level, size, levels, sizes, products float64
	for t, v := range values {
		if !table.Observed(v) {
			continue
		}
		count++
		total += v
		if v > largest {
			largest = v
		}
		if t >= lag && table.Observed(values[t-lag]) {
			x := (v + values[t-lag]) / 2
			y := math.Abs(v - values[t-lag])
			pairs++
			level += x
			size += y
			levels += x * x
			sizes += y * y
			products += x * y
		}
	}
	w := Warp{Centre: total / count, elasticity: usual}
	if spread := levels - ratio(level*level, pairs); pairs > 3 && spread > 0 && size > 0 {
		slope := (products - level*size/pairs) / spread
		variance := max(sizes-size*size/pairs, 0) / spread / (pairs - 2) * (level / size) * (level / size)
		w.elasticity += (slope*level/size - usual) * usualVariance / (usualVariance + 2*variance)
	}
	w.elasticity = clamp(w.elasticity, 0, 0.98)
	if w.elasticity > 0.1 && w.Centre > 0 && (largest > (1+leastVariation)*w.Centre || count < 5) {
		w.Width = w.Centre / w.elasticity
		w.Knee = 2 * (1 + (largest-w.Centre)/w.Width)
	} else {
		w.Centre = largest // A constant is then warped to exactly 0.
	}
	return w
}
