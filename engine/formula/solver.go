package formula

import (
	"errors"
	"math"
	"slices"
)

// system is some differential equations, for each of some members that do not affect one another.
// A vector of it has the first state of every member, then the second, and so on.
type system struct {
	slopesAt func(t float64, x, slopes []float64)
	members  int
	// breaks give, of the values, the times at which an equation may switch. forced says that one depends on time.
	breaks  []expression
	values  []float64
	forced  bool
	longest float64 // step
	// After patience evaluations the solver looks out for stiffness, and after mostSlopes it gives up.
	patience, mostSlopes int
}

// pace is what a solver has learned of a system.
type pace struct {
	step    float64
	isStiff bool
}

// solver is the 5(4) method of Dormand and Prince (1980), with steps that keep each state's relative error near the
// tolerance. It turns to an implicit method if the equations prove stiff.
type solver struct {
	system
	pace
	now                     float64
	evaluations, stiffSteps int
	memory                  []float64
	x, trial, peaks, gaps   []float64
	// The first of the stages is the slopes at x, and the last is the slopes at trial.
	stages [7][]float64
}

const tolerance = 1e-6

var errUnsolved = errors.New("the equations could not be solved: they blow up, give no number, or change too fast")

var (
	stageTimes   = [7]float64{0, 1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1}
	stageWeights = [7][]float64{
		{}, {1. / 5}, {3. / 40, 9. / 40}, {44. / 45, -56. / 15, 32. / 9},
		{19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
		{9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
		{35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84},
	}
	errorWeights = [7]float64{71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40}
)

// resize starts afresh, with vectors of zeros.
func (s *solver) resize(n int) {
	const vectors = 11
	s.memory = slices.Grow(s.memory[:0], vectors*n)[:vectors*n]
	clear(s.memory)
	for i, vector := range []*[]float64{&s.x, &s.trial, &s.peaks, &s.gaps} {
		*vector = s.memory[i*n:][:n]
	}
	for i := range s.stages {
		s.stages[i] = s.memory[(4+i)*n:][:n]
	}
	s.evaluations = 0
	s.stiffSteps = 0
}

func (s *solver) evaluate(t float64, x, slopes []float64) {
	s.evaluations++
	s.slopesAt(t, x, slopes)
}

// advance solves up to a time.
func (s *solver) advance(until float64) error {
	if s.step == 0 {
		s.step = until / 100
	}
	if until > s.now {
		s.evaluate(s.now, s.x, s.stages[0])
	}
	for s.now < until {
		stop := until
		for _, at := range s.breaks {
			if t := at(s.values); t > s.now && t < stop {
				stop = t
			}
		}
		h := min(s.step, s.longest, stop-s.now)
		if s.evaluations > s.mostSlopes || h < stop-s.now && h < 1e-14*until {
			return errUnsolved
		}
		miss, reached := s.try(h), h == stop-s.now
		// A slope that switches on from rest has a large relative error over any step, so a very short one is let
		// through.
		if s.forced && h < 1e-9*until && finite(miss) {
			miss = min(miss, 0.01)
		}
		if !(miss <= 1) {
			s.step = h * 0.25
			continue
		}
		s.watchStiffness(h)
		s.now += h
		if reached {
			s.now = stop
		} else {
			s.step = h * min(5, 0.9*math.Pow(miss, -0.2))
		}
		s.x, s.trial, s.stages[0], s.stages[6] = s.trial, s.x, s.stages[6], s.stages[0]
	}
	return nil
}

// try takes a step to trial, and returns its largest error as a multiple of what is allowed.
func (s *solver) try(h float64) (miss float64) {
	if s.isStiff {
		s.stepImplicitly(h)
	} else {
		s.stepExplicitly(h)
	}
	var largest float64
	for i, x := range s.x {
		s.peaks[i] = max(s.peaks[i], math.Abs(x))
		largest = max(largest, s.peaks[i], math.Abs(s.trial[i]))
	}
	for i, x := range s.x {
		// A state that has all but died away, or has yet to leave zero, is judged by the size of others.
		size := max(math.Abs(x), math.Abs(s.trial[i]), 1e-8*s.peaks[i], 1e-15*largest, 1e-100)
		miss = max(miss, math.Abs(s.gaps[i])/(tolerance*size))
	}
	return miss
}

// stepExplicitly sets trial, the slopes there, and the estimates of its errors.
func (s *solver) stepExplicitly(h float64) {
	for stage := 1; stage < len(s.stages); stage++ {
		for i, x := range s.x {
			for earlier, weight := range stageWeights[stage] {
				x += h * weight * s.stages[earlier][i]
			}
			s.trial[i] = x
		}
		s.evaluate(s.now+stageTimes[stage]*h, s.trial, s.stages[stage])
	}
	for i := range s.x {
		var gap float64
		for stage, weight := range errorWeights {
			gap += h * weight * s.stages[stage][i]
		}
		s.gaps[i] = gap
	}
}
