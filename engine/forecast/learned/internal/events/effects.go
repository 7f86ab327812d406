package events

import (
	"math"
	"sort"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/random"
)

// An effect is what an event adds to a value, as a share of the baseline. Each is shrunk toward the one above it:
// a series' own toward that of its kind, if it has static columns, that toward the event's, and the event's toward its
// family's.

// belief is a mean, and the variance of its error.
type belief struct{ mean, variance float64 }

// shrunk draws a measured effect toward a prior. One that lies far out for its own error widens the prior, so that
// the few events which matter are not held back by the many which do not. The noise of a count grows with it, so for a
// rise, chance is judged on the scale of roots. A unit of the effect adds some growth to the factor, as a share of it.
func shrunk(measured tally, prior belief, growth float64) belief {
	const chance = 3 // variances
	if measured.weight == 0 {
		return prior
	}
	gap, variance := measured.mean-prior.mean, 1/measured.weight
	root := (1 + math.Sqrt(1+growth*max(gap, 0))) / 2
	spread := prior.variance
	if far := gap*gap - chance*variance*root*root; far > spread*root*root {
		spread = far
		variance *= root * root
	}
	kept := spread / (spread + variance)
	return belief{prior.mean + kept*gap, kept * variance}
}

// tally is a weighted mean in which older cases fade. Each weight is one over a variance.
type tally struct{ mean, weight float64 }

func (t tally) with(v, weight float64) tally {
	const kept = 0.98
	t.weight = kept*t.weight + weight
	t.mean += weight / t.weight * (v - t.mean)
	return t
}

// history is a value as it stood after each step that changed it. A nil one has only the zero value.
type history[T any] struct {
	steps  []int32
	values []T
}

func (h *history[T]) set(step int, v T) {
	if last := len(h.steps) - 1; last >= 0 && int(h.steps[last]) == step {
		h.values[last] = v
		return
	}
	h.steps = append(h.steps, int32(step))
	h.values = append(h.values, v)
}

func (h *history[T]) before(step int) (v T) {
	if h == nil {
		return v
	}
	count := len(h.steps)
	if count > 0 && int(h.steps[count-1]) >= step {
		count = sort.Search(count, func(i int) bool { return int(h.steps[i]) >= step })
	}
	if count == 0 {
		return v
	}
	return h.values[count-1]
}

// event is a level of a category, or a day at one distance from a named holiday.
type event struct {
	family  *family
	holiday string // empty for a level
	noise   random.Key
	history history[eventState]
}

// sizeOf is the unit in which a series' own effect differs from the pool's. An item that sells well on one promotion
// does so on another, in proportion.
func (e *event) sizeOf(effect float64) float64 {
	const least = 0.3
	if effect < -least && e.holiday == "" {
		return effect
	}
	return max(math.Abs(effect), least)
}

// measured is its effect as the steps before one have shown it. A holiday comes at the same time of each year, so
// part of the baseline's error comes with it, and never averages out.
func (e *event) measured(step int) tally {
	const recurring = 0.25
	own := e.history.before(step)
	if e.holiday != "" && own.weight > 0 {
		own.weight = 1 / (1/own.weight + recurring*own.noise)
	}
	return own.tally
}

// eventState pools the series.
type eventState struct {
	tally
	// occasions counts the steps that it has had, and excess sums how much more they differed than chance explains.
	occasions, excess float64
	// noise is the variance with which the newest occasion was measured.
	noise float64
}

// scatter is the variance of the effect between occasions. It starts at a share of the effect, and is none for an event
// that stops everything.
func (s eventState) scatter(effect float64) float64 {
	const share, priorOccasions = 0.15, 3
	usual := share * effect * min(max(1+effect, 0), 1)
	return max(priorOccasions*usual*usual+s.excess, 0) / (priorOccasions + s.occasions)
}

// with takes in the effect that one step has shown.
func (s eventState) with(measured tally) eventState {
	const wildest = 9 // variances
	s.noise = 1 / measured.weight
	if s.occasions == 0 {
		s.mean = measured.mean
	} else {
		gap, chance := measured.mean-s.mean, s.noise+1/s.weight
		reliability := min(1, s.mean*s.mean/s.noise/4)
		s.excess += reliability * (min(gap*gap, wildest*(chance+s.scatter(s.mean))) - chance)
	}
	s.occasions++
	s.tally = s.tally.with(measured.mean, 1/(s.noise+s.scatter(s.mean)))
	return s
}

// family is some events that are alike before anything is known of them.
type family struct {
	// priorSD is the sd of what the family's events do in general, before any is seen.
	priorSD float64
	// isDayOff is true of holidays and bridge days.
	isDayOff, isBridge bool
	seen               []*event
	history            history[familyState]
}

type familyState struct {
	// centre is what its events do in general, and spread the variance between most of them.
	centre belief
	spread float64
	events int
	// apart is by how much more than chance the series have differed from their pool, as a variance in
	// units of each event's sizeOf.
	apart tally
}

func (s familyState) between() float64 { return min(max(s.apart.mean, 0), 2) }

// refit finds the centre and the spread of its events' effects, as those of a t distribution, by EM.
func (f *family) refit(state familyState, step int) familyState {
	const rounds, freedom, mostUsual, startingSpread = 8, 3, 0.09, 0.01
	var noise float64
	for _, e := range f.seen {
		noise += e.history.before(step).noise / float64(len(f.seen))
	}
	usual := min(noise, mostUsual, f.priorSD*f.priorSD)
	state.events = len(f.seen)
	state.centre.mean = 0
	state.spread = min(startingSpread, 10*usual)
	for range rounds {
		precision, sum, squares := 1/(f.priorSD*f.priorSD), 0.0, usual
		for _, e := range f.seen {
			measured := e.measured(step)
			gap, variance := measured.mean-state.centre.mean, state.spread+1/measured.weight
			typicality := (freedom + 1) / (freedom + gap*gap/variance)
			precision += typicality / variance
			sum += typicality / variance * measured.mean
			kept := state.spread / variance
			squares += typicality*kept*kept*gap*gap + (1-kept)*state.spread
		}
		state.centre = belief{sum / precision, 1 / precision}
		state.spread = squares / float64(len(f.seen)+1)
	}
	return state
}

// estimate is of one event's effect on one item.
type estimate struct {
	effect float64
	// These are variances: of what is unknown about the event, of its scatter, and of what is the item's own.
	lasting, passing, own float64
	occasions             float64
}

func (e estimate) variance() float64 { return e.lasting + e.passing + e.own }

// pooled is the estimate for any item, from the steps before a given step.
func (e *event) pooled(step int) estimate {
	own, kin := e.history.before(step), e.family.history.before(step)
	prior := belief{kin.centre.mean, kin.centre.variance + kin.spread}
	if own.occasions == 0 {
		// The few that have been seen say little of how far the next may lie from them.
		doubt := e.family.priorSD*e.family.priorSD + prior.mean*prior.mean/2
		if e.holiday != "" && kin.events > 0 {
			doubt = prior.mean * prior.mean / float64(4*kin.events)
		}
		return estimate{effect: prior.mean, lasting: prior.variance + doubt}
	}
	b := shrunk(e.measured(step), prior, 1)
	return estimate{effect: b.mean, lasting: b.variance, passing: own.scatter(b.mean), occasions: own.occasions}
}

// offsets are how far one series, or some that are alike, have lain from what was expected of them, in units of each
// event's sizeOf.
type offsets struct {
	byEvent  map[*event]*history[tally]
	byFamily map[*family]*history[tally]
}

func (o *offsets) add(e *event, step int, gap, weight float64) {
	if o.byEvent == nil {
		o.byEvent = map[*event]*history[tally]{}
		o.byFamily = map[*family]*history[tally]{}
	}
	for _, h := range []*history[tally]{historyOf(o.byEvent, e), historyOf(o.byFamily, e.family)} {
		h.set(step, h.before(step+1).with(gap, weight))
	}
}

func historyOf[K comparable](all map[K]*history[tally], key K) *history[tally] {
	if all[key] == nil {
		all[key] = new(history[tally])
	}
	return all[key]
}

// of returns the offset of an event that has some pooled effect, from the steps before a given step. Nil offsets are 0.
func (o *offsets) of(e *event, pooled float64, step int) belief {
	if o == nil {
		return belief{}
	}
	between := e.family.history.before(step).between()
	growth := e.sizeOf(pooled) / max(1+pooled, 1)
	general := shrunk(o.byFamily[e.family].before(step), belief{0, between / 2}, growth)
	room := min(max(1+pooled, 0), 1) // What stops the others stops these too, until they show otherwise.
	prior := belief{room * general.mean, room * room * (general.variance + between/4)}
	return shrunk(o.byEvent[e].before(step), prior, growth)
}

// estimateAt adds an item's own offset, and its kind's, as far as that is known at an origin.
func (r *Record) estimateAt(e *event, at forecast.Origin) estimate {
	result := e.pooled(at.Step)
	if !r.isPanel {
		return result
	}
	it, size := &r.items[at.Series], e.sizeOf(result.effect)
	kind, own := it.kind.of(e, result.effect, at.Step), it.own.of(e, result.effect, at.Step)
	result.effect += size * (kind.mean + own.mean)
	result.own = size * size * max(kind.variance, own.variance)
	return result
}
