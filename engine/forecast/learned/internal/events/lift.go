package events

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/holiday"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// Lift is what events do to one step of a series. The zero value does nothing.
type Lift struct {
	parts []part
	step  int
	// isSigned says that it adds its unit times the factor less 1. Otherwise it multiplies.
	isSigned bool
	unit     float64
}

// part is one event's factor in a lift. Its estimate is of the effect at that step.
type part struct {
	estimate
	event *event
	// weekday is 1, unless the day of the week takes the series the same way as the event. See onWeekday.
	weekday float64
}

// onWeekday adapts the part of a day off, which takes a series to a multiple of its usual working day. A Sunday may
// have taken it part of that way already, or all of it. The weekday is as a multiple of the usual one.
func (p part) onWeekday(weekday float64) part {
	if (weekday-1)*p.effect <= 0 || weekday <= 0 {
		return p
	}
	left := p.factor()/weekday - 1
	if left*p.effect < 0 {
		left = 0
	}
	p.weekday = weekday
	p.effect = left
	return p
}

func (p part) factor() float64 { return 1 + p.effect }

// without returns the product of a lift's factors, but for the factor of one part.
func (l Lift) without(left part) belief {
	product := belief{mean: 1}
	for _, p := range l.parts {
		if p.event != left.event {
			product.variance = product.variance*p.factor()*p.factor() + p.variance()*product.mean*product.mean
			product.mean *= p.factor()
		}
	}
	return product
}

// noiseGrowth is the factor on a value's variance. It lies between that of a count and that of an amount.
func (l Lift) noiseGrowth() float64 {
	if l.isSigned {
		return 1
	}
	return math.Pow(max(l.without(part{}).mean, leastFactor), 1.5)
}

func (l Lift) applyTo(plain belief) belief {
	factor, unit := l.without(part{}), plain.mean
	if l.isSigned {
		unit = l.unit
	}
	return belief{plain.mean + unit*(factor.mean-1), plain.variance*l.noiseGrowth() + factor.variance*unit*unit}
}

// Lifts returns a lift for each lead from an origin. It leaves out the holidays of some names, and the days around
// those.
func (r *Record) Lifts(at forecast.Origin, withoutHolidays []string) []Lift {
	if r.task.Series[at.Series].IsGroup() {
		return r.groupLifts(at, withoutHolidays)
	}
	lifts := make([]Lift, r.task.Horizon)
	var events []*event
	for lead := range lifts {
		events = r.appendEvents(events[:0], at.Series, at.Step+lead)
		events = slices.DeleteFunc(events, func(e *event) bool { return slices.Contains(withoutHolidays, e.holiday) })
		lifts[lead] = r.itemLift(events, at, at.Step+lead)
	}
	r.addLevers(lifts, at)
	return lifts
}

// itemLift returns the lift of some events at a step, by what is known at an origin.
func (r *Record) itemLift(events []*event, at forecast.Origin, step int) Lift {
	l := Lift{step: step, isSigned: r.isSigned(at)}
	if it := &r.items[at.Series]; it.unitSince < at.Step {
		l.unit = it.unit
	}
	for _, e := range events {
		p := part{estimate: r.estimateAt(e, at), event: e, weekday: 1}
		if !l.isSigned {
			p.effect = max(p.effect, -1)
		}
		if e.family.isDayOff && !l.isSigned && holiday.IsByDay(r.task.Timeline) {
			p = p.onWeekday(r.weekdayFactor(at, step))
		}
		l.parts = append(l.parts, p)
	}
	return l
}

// usual is the mean of a series' last few plain values at the same point of the week as a step, or NaN.
func (r *Record) usual(at forecast.Origin, step int) float64 {
	const weeks = 8
	week := r.task.Week()
	newest := step - ((step-at.Step)/week+1)*week
	if step < at.Step {
		newest = step
	}
	var sum, count float64
	for back := range weeks {
		if v := r.Plain[at.Series].At(newest - back*week); table.Observed(v) {
			sum += v
			count++
		}
	}
	return sum / count
}

// weekdayFactor sets what is usual at a step against the median of the week's days at that time of day.
func (r *Record) weekdayFactor(at forecast.Origin, step int) float64 {
	const days, leastContrast = 7, 0.15
	if r.task.Week()%days != 0 {
		return 1
	}
	var usual [days]float64
	for day := range usual {
		usual[day] = r.usual(at, step-day*r.task.Week()/days)
	}
	own := usual[0]
	slices.Sort(usual[:])
	median := usual[days/2]
	// Most days are working days, so those next to the median show how far chance takes one.
	chance := usual[days/2+1] - usual[days/2-1]
	if !(median > 0) || !(math.Abs(own-median) > max(leastContrast*median, 2*chance)) {
		return 1
	}
	return own / median
}

// IsNone is true of a step with no event.
func (l Lift) IsNone() bool { return len(l.parts) == 0 }

// Apply turns draws of a plain value into draws of the value. All series have the same shared key, so that they are
// wrong about an event together. Whole numbers may come out of it with fractions.
func (l Lift) Apply(draws []float64, isWhole bool, shared, own random.Key) {
	mean, variance := stat.PopMeanVariance(draws, nil)
	s := newScaler(belief{mean, variance}, isWhole)
	source := rand.New(new(own.At(l.step).Stream()))
	for i, factor := range l.drawFactors(len(draws), shared, own) {
		if l.isSigned {
			draws[i] += l.unit * (factor - 1)
		} else {
			draws[i] = s.scale(draws[i], factor, source)
		}
	}
}

// drawFactors gives each part's factor a lognormal error, or a normal one if the lift is signed.
func (l Lift) drawFactors(count int, shared, own random.Key) []float64 {
	const widest = 1 // the sd of a log
	factors := slices.Repeat([]float64{1}, count)
	errors, normals := make([]float64, count), make([]float32, count)
	for _, p := range l.parts {
		clear(errors)
		key := shared.At(int(p.event.noise))
		for _, source := range []struct {
			key      random.Key
			variance float64
		}{{key, p.lasting}, {key.At(l.step), p.passing}, {own.At(int(p.event.noise)), p.own}} {
			new(source.key.Stream()).Normals(normals)
			sd := math.Sqrt(source.variance)
			for i, z := range normals {
				errors[i] += sd * float64(z)
			}
		}
		logSD := min(math.Sqrt(math.Log1p(p.variance()/(p.factor()*p.factor()+1e-12))), widest)
		perError := logSD / math.Sqrt(p.variance()+1e-300)
		for i, e := range errors {
			if l.isSigned {
				factors[i] *= p.factor() + e
			} else {
				factors[i] *= p.factor() * math.Exp(perError*e-logSD*logSD/2)
			}
		}
	}
	return factors
}
