package events

import (
	"math"

	"github.com/prequel/prequel/engine/forecast"
)

// baseline is a quick forecast of a plain series' next value: a level, and one cycle that multiplies it or, if the
// series is signed, adds to it. It follows whichever of some fading means has lately missed least.
type baseline struct {
	isSigned bool
	levels   [len(levelGrowths)]level
	phases   []fading
	// noise is the squared error, over the value that was expected unless the series is signed.
	noise fading
	count int
	// tails are the squared errors over their variances, each weighted by itself. The first are of falls.
	tails [2]fading
	// last is the step of the newest value.
	last int
}

// levelGrowths say, for each level from the quickest on, how much the error's variance grows with each step that it
// has not seen, in a series that it suits.
var levelGrowths = [...]float64{0.8, 0.25, 0.03, 0}

type level struct {
	fading
	miss float64
}

// fading is a ratio of sums in which older terms count for less.
type fading struct{ sum, weight float64 }

func (f *fading) add(v, weight, kept float64) {
	f.sum = kept*f.sum + v
	f.weight = kept*f.weight + weight
}

func (f fading) ratio() float64 {
	if f.weight == 0 {
		return 0
	}
	return f.sum / f.weight
}

// cycleOf is the week if there is one, and else the longest of the periods that is whole and not too long.
func cycleOf(task *forecast.Task) int {
	const longest = 400
	cycle := task.Week()
	for _, period := range task.Periods {
		if task.Week() == 1 && period <= longest && period == math.Floor(period) {
			cycle = max(cycle, int(period))
		}
	}
	return cycle
}

func newBaseline(cycle int, isSigned bool) baseline {
	return baseline{isSigned: isSigned, phases: make([]fading, cycle)}
}

// isWarm is true once it has seen each phase, and its errors mean something.
func (b *baseline) isWarm() bool { return b.count >= len(b.phases)+5 }

// season is a phase's factor, or its offset. It is shrunk by how noisy the series is.
func (b *baseline) season(phase int) float64 {
	const leastPrior = 1e-3 // so that no factor is 0
	p := b.phases[phase]
	if b.isSigned {
		return p.sum / (p.weight + 0.3)
	}
	prior := 3*b.noise.ratio() + leastPrior*p.weight + 1e-300
	return (p.sum + prior) / (p.weight + prior)
}

func (b *baseline) combine(level, season float64) float64 {
	if b.isSigned {
		return level + season
	}
	return level * season
}

// expect returns the mean and the variance of the value at a later step.
func (b *baseline) expect(step, phase int) belief {
	const clearly, leastShare = 0.95, 1e-4
	best := len(b.levels) - 1
	for k := best - 1; k >= 0; k-- {
		if b.levels[k].miss < clearly*b.levels[best].miss {
			best = k
		}
	}
	mean := b.combine(b.levels[best].ratio(), b.season(phase))
	variance := b.noise.ratio() * (1 + levelGrowths[best]*float64(step-b.last-1))
	if !b.isSigned {
		variance *= mean
	}
	return belief{mean, max(variance, leastShare*leastShare*mean*mean)}
}

// wildness is the square of how far the worse errors to one side have gone, in sds.
func (b *baseline) wildness(miss float64) float64 { return b.tails[side(miss)].ratio() }

func side(miss float64) int {
	if miss > 0 {
		return 1
	}
	return 0
}

func (b *baseline) add(v float64, step, phase int) {
	const wildest, phaseKept, tailsKept = 16, 0.94, 0.999
	cycle := float64(max(len(b.phases), 6))
	errorsKept := 1 - 1/max(30, cycle)
	if b.count > 0 {
		expected := b.expect(b.last+1, phase)
		square := (v - expected.mean) * (v - expected.mean)
		if b.isWarm() && expected.variance > 0 {
			far := square / max(expected.variance, b.noise.ratio()/4)
			b.tails[side(v-expected.mean)].add(far*far, far, tailsKept)
			square = min(square, wildest*max(expected.variance, math.Abs(v)/wildest))
		}
		if b.isSigned {
			b.noise.add(square, 1, errorsKept)
		} else {
			b.noise.add(square, expected.mean, errorsKept)
		}
	}
	season := b.season(phase)
	for k, kept := range [...]float64{0.1, 0.5, 1 - 1/cycle, 1 - 1/(8*cycle)} {
		l := &b.levels[k]
		if b.count > 0 {
			miss := v - b.combine(l.ratio(), season)
			l.miss = errorsKept*l.miss + miss*miss
		}
		if b.isSigned {
			l.add(v-season, 1, kept)
		} else {
			l.add(v, season, kept)
		}
	}
	b.count++
	b.last = step
	switch usual := b.levels[2].ratio(); {
	case len(b.phases) == 1:
	case b.isSigned:
		b.phases[phase].add(v-usual, 1, phaseKept)
	default:
		b.phases[phase].add(v, usual, phaseKept)
	}
}
