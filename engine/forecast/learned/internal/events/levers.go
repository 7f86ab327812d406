package events

import (
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// Lever is a known covariate whose effect is one slope, measured around its changes. A price that has had a few values
// in some years is one: a regression on it would take all that differs between its eras for its effect.
type Lever struct {
	Known int
	// Sign is 1 or -1 if it is declared, and else 0.
	Sign float64
	// Unit is 0 for a covariate that is always positive, whose slope is against its log.
	Unit float64
}

// FindLevers lists the known covariates that have a declared sign, or are positive and seldom change.
func FindLevers(task *forecast.Task) (levers []Lever) {
	const fewestSteps, fewestDays = 10, 14 // between changes
	spell := float64(fewestSteps)
	if task.Timeline.IsCalendar() {
		step := task.Timeline.Clock(fewestSteps).Sub(task.Timeline.Clock(0)) / fewestSteps
		spell = max(spell, float64(fewestDays*24*time.Hour)/float64(step))
	}
	for k, name := range task.Known {
		l := Lever{Known: k, Sign: map[string]float64{"positive": 1, "negative": -1}[task.Effects[name]]}
		c := surveyCovariate(task, k)
		isCode := c.isWhole && c.low <= 1 // such as a month's number
		if l.Sign == 0 && (c.low <= 0 || isCode || c.count <= spell*max(c.changes, 1)) {
			continue
		}
		if c.low <= 0 { // A power of two seldom changes as rows arrive.
			l.Unit = math.Exp2(math.Ceil(math.Log2(max(c.high-c.low, 1e-9))))
		}
		levers = append(levers, l)
	}
	return levers
}

type covariateSurvey struct {
	count, changes, low, high float64
	isWhole                   bool
}

// surveyCovariate reads only the past, so that a what-if has the same levers.
func surveyCovariate(task *forecast.Task, k int) covariateSurvey {
	c := covariateSurvey{low: math.Inf(1), high: math.Inf(-1), isWhole: true}
	for i := range task.Series {
		s := &task.Series[i]
		if s.IsGroup() {
			continue
		}
		last := math.NaN()
		for _, v := range s.Known[k].Between(min(s.First, s.End), s.End) {
			if v != last && table.Observed(v) {
				c.low = min(c.low, v)
				c.high = max(c.high, v)
				c.isWhole = c.isWhole && v == math.Floor(v)
				if table.Observed(last) {
					c.changes++
				}
				last = v
			}
			if table.Observed(last) {
				c.count++
			}
		}
	}
	return c
}

// position is what the slope multiplies.
func (l Lever) position(v float64) float64 {
	if l.Unit > 0 {
		return v / l.Unit
	}
	return math.Log(max(v, 1e-9))
}

// farthestMove bounds the change in a position that a slope is trusted over.
const farthestMove = 1.5

// slopeAt is an item's slope as far as it is known at an origin, before any declared sign is heeded.
func (l *leverRecord) slopeAt(at forecast.Origin) belief {
	own := l.own[at.Series].before(at.Step)
	others := l.pooled.before(at.Step).less(own)
	precision := 1/usualSlopeVariance + others.weight
	prior := belief{others.sum / precision, 1/precision + betweenSeries}
	kept := prior.variance * own.weight / (1 + prior.variance*own.weight)
	return belief{prior.mean + kept*(own.mean-prior.mean), (1 - kept) * prior.variance}
}

// signedSlope is a normal belief that is cut off at 0 if it has a sign.
type signedSlope struct {
	belief
	sign float64
}

// cut is how many sds inside its side of 0 the uncut mean lies.
func (s signedSlope) cut() float64 { return max(s.sign*s.mean/math.Sqrt(s.variance), -6) }

func (s signedSlope) moments() belief {
	if s.sign == 0 {
		return s.belief
	}
	z := s.cut()
	hazard := distuv.UnitNormal.Prob(z) / distuv.UnitNormal.CDF(z)
	return belief{s.sign * math.Sqrt(s.variance) * (z + hazard), s.variance * (1 - hazard*(z+hazard))}
}

func (s signedSlope) quantile(level float64) float64 {
	if s.sign == 0 {
		return s.mean + math.Sqrt(s.variance)*distuv.UnitNormal.Quantile(level)
	}
	if s.sign > 0 {
		level = 1 - level
	}
	z := s.cut()
	return s.sign * math.Sqrt(s.variance) * (z - distuv.UnitNormal.Quantile(level*distuv.UnitNormal.CDF(z)))
}

func (l *leverRecord) signedSlopeAt(at forecast.Origin) signedSlope {
	return signedSlope{l.slopeAt(at), l.Sign}
}

// addLevers adds to each lead's lift what the levers do by moving from where they last stood.
func (r *Record) addLevers(lifts []Lift, at forecast.Origin) {
	for i := range r.levers {
		l := &r.levers[i]
		slope, start := l.signedSlopeAt(at).moments(), l.positions[at.Series].At(at.Step-1)
		var move float64
		for lead, v := range r.task.KnownBetween(at, l.Known, at.Step, at.Step+len(lifts)) {
			if table.Observed(v + start) {
				move = min(max(l.position(v)-start, -farthestMove), farthestMove)
			}
			if move == 0 {
				continue
			}
			e := estimate{effect: slope.mean * move, lasting: slope.variance * move * move}
			if !lifts[lead].isSigned {
				factor := math.Exp(e.effect)
				e = estimate{effect: factor - 1, lasting: factor * factor * math.Expm1(e.lasting)}
			}
			lifts[lead].parts = append(lifts[lead].parts, part{estimate: e, event: l.event, weekday: 1})
		}
	}
}

// AtNewestLevers returns some plain values, from a step on, as they would have been with the levers where they stand
// just before an origin. Whole numbers are rounded up or down by chance, if they are to stay whole.
func (r *Record) AtNewestLevers(values []float64, from int, at forecast.Origin, staysWhole bool) []float64 {
	if r.levers == nil || r.task.Series[at.Series].IsGroup() {
		return values
	}
	effects := make([]float64, len(values))
	for i := range r.levers {
		l := &r.levers[i]
		positions := l.positions[at.Series]
		slope, start := l.signedSlopeAt(at).moments().mean, positions.At(at.Step-1)
		for k, position := range positions.Between(from, from+len(values)) {
			if move := position - start; move != 0 && table.Observed(move) {
				effects[k] += slope * min(max(move, -farthestMove), farthestMove)
			}
		}
	}
	values = slices.Clone(values)
	lift := r.itemLift(nil, at, at.Step)
	effect, factor := 0.0, 1.0
	for k, v := range values {
		switch {
		case effects[k] == 0:
			continue
		case lift.isSigned:
			v -= lift.unit * effects[k]
		case effects[k] != effect:
			effect, factor = effects[k], math.Exp(-effects[k])
			fallthrough
		default:
			v *= factor
		}
		if staysWhole {
			v = math.Floor(v + random.Key(at.Series).At(from+k).Uniform())
		}
		values[k] = v
	}
	return values
}

// Levers gives each one's effect on an item, for a rise of a tenth.
func (r *Record) Levers(at forecast.Origin) (all []forecast.Lever) {
	const tail = 0.05
	for i := 0; i < len(r.levers) && !r.task.Series[at.Series].IsGroup(); i++ {
		l := &r.levers[i]
		lever := forecast.Lever{Name: r.task.Known[l.Known], Rise: "10%", In: "percent"}
		move := math.Log(1.1)
		if l.Unit > 0 {
			rise := math.Pow(10, math.Floor(math.Log10(l.Unit)))
			lever.Rise = strconv.FormatFloat(rise, 'g', -1, 64)
			move = rise / l.Unit
		}
		effectOf := func(slope float64) float64 { return 100 * math.Expm1(slope*move) }
		if lift := r.itemLift(nil, at, at.Step); lift.isSigned {
			lever.In = "units"
			effectOf = func(slope float64) float64 { return lift.unit * slope * move }
		}
		slope := l.signedSlopeAt(at)
		lever.Mean = effectOf(slope.moments().mean)
		lever.Low = effectOf(slope.quantile(tail))
		lever.High = effectOf(slope.quantile(1 - tail))
		all = append(all, lever)
	}
	return all
}
