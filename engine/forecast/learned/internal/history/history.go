// Package history turns the past of one series into what the pretrained network reads: features of the origin,
// and for each lead some simple forecasts to choose among. It is the same for simulated series and real ones.
//
// The values are first warped so that their noise is even. The effects of covariates, cycles and the calendar are
// then taken out, and what is left is called the adjusted series.
package history

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/table"
)

// Past is what is known at an origin.
type Past struct {
	// Values end just before the origin. At least one is observed.
	Values  []float64
	Horizon int
	// Known, Clock and Dates start where the Values do, and go on to the horizon. Dates is nil unless steps are days.
	Known [][]float64
	Clock []float64
	Dates []Date
	// Periods are in rising order. Those that the Values are too short for are passed over.
	Periods []float64
	// Signed says that values may be negative, IsAmount that they cannot, and YesNo that they can only be 0 or 1.
	Signed, IsAmount, YesNo bool
}

// Between returns the past of an origin, from a step on. The past that it is cut from must reach that far.
func (p Past) Between(from, origin int) Past {
	end := origin + p.Horizon
	p.Values = p.Values[from:origin]
	p.Clock = p.Clock[from:end]
	if p.Dates != nil {
		p.Dates = p.Dates[from:end]
	}
	p.Known = slices.Clone(p.Known)
	for k, values := range p.Known {
		p.Known[k] = values[from:end]
	}
	return p
}

// Span is how many steps before an origin are worth reading.
func Span(periods []float64) int {
	const shortest, longest = 400, 3000
	span := shortest
	for _, period := range periods {
		if 2*period <= longest {
			span = max(span, int(min(10*period, max(4.05*period, 1200))))
		}
	}
	return min(span, longest)
}

// Analysis holds the statistics of one Past at a time. It keeps its memory for the next, and is for one thread.
type Analysis struct {
	Support Support
	Warp    Warp

	past    Past
	steps   int       // before the origin
	warped  []float64 // NaN at gaps, and at the support's low atom
	newest  int       // the last step with a warped value
	hasGaps bool
	// adjusted is warped less effect, which goes on to the horizon.
	adjusted, effect []float64

	covariates covariates
	cycles     []cycle
	calendar   []float64 // its effect, or nil
	level      level
	// The autoregressions are of the warped values, and of the values as they are.
	warpedRegression, plainRegression autoregression
	low, high                         atom

	floats  arena[float64]
	indices arena[int32]
	scratch nn.Scratch
}

// Analyse replaces what the analysis held.
func (a *Analysis) Analyse(past Past) {
	a.floats.reset()
	a.indices.reset()
	a.scratch.Release(0)
	a.past = past
	a.steps = len(past.Values)
	periods := usablePeriods(past.Periods, a.steps)
	lag := 1
	if len(periods) > 0 && 2*periods[0] < float64(a.steps) {
		lag = int(math.Round(periods[0]))
	}

	a.hasGaps = slices.ContainsFunc(past.Values, math.IsNaN)
	a.Support = supportOf(past)
	a.warpValues(lag)
	a.readCovariates()
	a.decompose(periods, lag)
	a.measureLevel()
	a.regress()
	a.low = a.countAtom(a.Support.HasLow, a.Support.Low)
	a.high = a.countAtom(a.Support.HasHigh, a.Support.High)
}

// usablePeriods leaves out the periods that have not begun to repeat, and of three or more the first, if it divides the
// next.
func usablePeriods(periods []float64, steps int) []float64 {
	tooLong := slices.IndexFunc(periods, func(period float64) bool { return 1.25*period > float64(steps) })
	if tooLong >= 0 {
		periods = periods[:tooLong]
	}
	for len(periods) > 2 && math.Mod(periods[1], periods[0]) == 0 {
		periods = periods[1:]
	}
	return periods
}

// decompose takes the effects out one after another. The calendar's come before the year's, which would take them for
// its own.
func (a *Analysis) decompose(periods []float64, lag int) {
	const month = 30
	a.adjusted = a.floats.zeros(a.steps)
	copy(a.adjusted, a.warped)
	a.effect = a.floats.zeros(a.steps + a.past.Horizon)
	a.fitCovariates(lag)
	a.cycles = a.cycles[:0]
	for ; len(periods) > 0 && periods[0] < month; periods = periods[1:] {
		a.fitCycle(periods[0])
	}
	a.fitCalendar()
	for _, period := range periods {
		a.fitCycle(period)
	}
}

func (a *Analysis) takeOut(effect []float64) {
	for t, v := range effect {
		a.effect[t] += v
	}
	for t := range a.adjusted {
		a.adjusted[t] -= effect[t]
	}
}

// deviations are the adjusted values less their mean over a centred window. Near the ends, where the window
// cannot be centred, that mean is carried on along its slope.
func (a *Analysis) deviations(width int) []float64 {
	n := a.steps
	width = min(width, n)
	means := a.floats.zeros(n - width + 1)
	var sum, count, mean float64
	for t, v := range a.adjusted {
		if table.Observed(v) {
			sum += v
			count++
		}
		if t >= width && table.Observed(a.adjusted[t-width]) {
			sum -= a.adjusted[t-width]
			count--
		}
		if count > 0 {
			mean = sum / count
		}
		if t >= width-1 {
			means[t-width+1] = mean
		}
	}
	last := len(means) - 1
	span := min(last, width)
	// A slope over a short span is mostly noise.
	firstSlope := (means[span] - means[0]) / max(float64(span), float64(width)/2)
	lastSlope := (means[last] - means[last-span]) / max(float64(span), float64(width)/2)
	centre := float64(width-1) / 2
	deviations := a.floats.zeros(n)
	for t, v := range a.adjusted {
		switch place := float64(t) - centre; {
		case place <= 0:
			deviations[t] = v - means[0] - firstSlope*place
		case place >= float64(last):
			deviations[t] = v - means[last] - lastSlope*(place-float64(last))
		default:
			deviations[t] = v - (means[int(place)]+means[int(place+0.5)])/2
		}
	}
	return deviations
}

// arena hands out slices that last until it is reset.
type arena[T any] struct {
	memory []T
	used   int
}

func (r *arena[T]) reset() { r.used = 0 }

func (r *arena[T]) zeros(n int) []T {
	start := r.used
	r.used += n
	if r.used > len(r.memory) {
		r.memory = make([]T, 2*r.used)
	}
	part := r.memory[start:r.used:r.used]
	clear(part)
	return part
}

// ratio is 0 where there is nothing to divide by.
func ratio(x, y float64) float64 {
	if y == 0 {
		return 0
	}
	return x / y
}

// orZero takes a gap for 0.
func orZero(v float64) float64 {
	if table.Observed(v) {
		return v
	}
	return 0
}

func clamp(x, low, high float64) float64 {
	switch {
	case x < low:
		return low
	case x > high:
		return high
	}
	return x
}
