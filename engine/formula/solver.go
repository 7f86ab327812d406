package formula

import (
	"errors"
	"math"
)

// solver is the 5(4) method of Dormand and Prince (1980), with steps that keep each state's relative error near the
// tolerance.
type solver struct {
	*run
	now, step, longest float64
	x, trial, peaks    []float64
	stages             [7][]float64
}

const (
	tolerance  = 1e-6
	mostSlopes = 200_000
)

var errStiff = errors.New("the equations could not be solved: they blow up, give no number, or are too stiff")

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

// newSolver takes the last time. Where nothing moves, steps grow until they could leap over a pulse in
// the forcing, so they are bounded, and end at every time that an equation tests for.
func (r *run) newSolver(end float64) *solver {
	n := len(r.states)
	memory := make([]float64, 10*n)
	s := &solver{run: r, x: memory[:n], trial: memory[n : 2*n], peaks: memory[2*n : 3*n]}
	for i := range s.stages {
		s.stages[i] = memory[(3+i)*n:][:n]
	}
	s.longest = end
	if r.forced {
		s.longest = end / 300
	}
	s.moveTo(0, s.x)
	for i, state := range r.states {
		s.x[i] = state.initial(r.values)
	}
	return s
}

func (s *solver) moveTo(t float64, x []float64) {
	s.values[s.inputs[s.time]] = t
	for i := range s.states {
		s.values[s.states[i].slot] = x[i]
	}
	define(s.moving, s.values)
}

func (s *solver) slopesAt(t float64, x, slopes []float64) {
	s.moveTo(t, x)
	s.slopes++
	for i := range s.states {
		slopes[i] = s.states[i].slope(s.values)
	}
}

// advance solves up to a time.
func (s *solver) advance(until float64) error {
	if s.step == 0 {
		s.step = until / 100
	}
	if until > s.now {
		s.slopesAt(s.now, s.x, s.stages[0])
	}
	for s.now < until {
		stop := until
		for _, at := range s.breaks {
			if t := at(s.values); t > s.now && t < stop {
				stop = t
			}
		}
		h := min(s.step, s.longest, stop-s.now)
		if s.slopes > mostSlopes || h < stop-s.now && h < 1e-14*until {
			return errStiff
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
	for stage := 1; stage < len(s.stages); stage++ {
		for i, x := range s.x {
			for earlier, weight := range stageWeights[stage] {
				x += h * weight * s.stages[earlier][i]
			}
			s.trial[i] = x
		}
		s.slopesAt(s.now+stageTimes[stage]*h, s.trial, s.stages[stage])
	}
	var largest float64
	for i, x := range s.x {
		s.peaks[i] = max(s.peaks[i], math.Abs(x))
		largest = max(largest, s.peaks[i], math.Abs(s.trial[i]))
	}
	for i, x := range s.x {
		var gap float64
		for stage, weight := range errorWeights {
			gap += h * weight * s.stages[stage][i]
		}
		// A state that has all but died away, or has yet to leave zero, is judged by the size of others.
		size := max(math.Abs(x), math.Abs(s.trial[i]), 1e-8*s.peaks[i], 1e-15*largest, 1e-100)
		miss = max(miss, math.Abs(gap)/(tolerance*size))
	}
	return miss
}

// jump adds to the states what a row gives them, if its inputs for that are not blank.
func (s *solver) jump(inputs []float64) {
	s.setInputs(inputs)
	s.moveTo(s.now, s.x)
	for i, state := range s.states {
		if state.jump != nil {
			if amount := state.jump(s.values); !math.IsNaN(amount) {
				s.x[i] += amount
			}
		}
	}
	s.moveTo(s.now, s.x)
}
