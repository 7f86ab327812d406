package filter

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// series is what a filter reads of a forecast.Series. An ensemble that has taken T steps is at the step Begins + T.
type series struct {
	*forecast.Series
	inputs *formula.Inputs
	firsts []float64 // each target's first value
	// perUnit has, for each target from Begins on, one over its unit there. It is 0 where there is none.
	perUnit [][]float64
	// digests have, for each number of steps, a hash of all the data that an ensemble has read by then.
	digests []random.Key
}

func (f *filter) newSeries(number int) *series {
	task := f.task
	s := &series{Series: &task.Series[number]}
	end := max(task.Steps, s.Begins) + task.Horizon
	s.inputs = inputsFrom(task, forecast.Origin{Series: number}, end)
	for target, values := range s.Targets {
		s.firsts = append(s.firsts, values.At(s.FirstOf(target)))
		s.perUnit = append(s.perUnit, inverseUnits(values.Between(s.Begins, end)))
	}
	digest := random.Key(s.Begins)
	take := func(v float64) { digest = digest.At(int(math.Float64bits(v))) }
	for _, first := range s.firsts {
		take(first)
	}
	for step := s.Begins; step <= end; step++ {
		s.digests = append(s.digests, digest)
		for _, values := range slices.Concat(s.Targets, s.Known) {
			take(values.At(step))
		}
		for k := range s.Known {
			take(s.inputs.At(k, step-s.Begins+1))
		}
	}
	return s
}

// inputsFrom returns a series' inputs before some step, as they are known at an origin.
func inputsFrom(task *forecast.Task, at forecast.Origin, end int) *formula.Inputs {
	var inputs [][]float64
	for k := range task.Known {
		inputs = append(inputs, task.KnownBetween(at, k, task.Series[at.Series].Begins, end))
	}
	return formula.NewInputs(inputs)
}

// inverseUnits put the energy scores of all steps, targets and series on one footing, so that a peak does not decide
// everything. A step's unit is the usual size of the changes before it. It owes nothing to the parameters, and after
// the first few steps nothing to its own outcome, so the score stays proper.
func inverseUnits(values []float64) []float64 {
	const rate, fewest, largest, leastShare = 0.15, 5, 4, 0.25
	inverses := make([]float64, len(values))
	last := math.NaN()
	var recent, overall, count float64
	for t, v := range values {
		if !table.Observed(v) {
			continue
		}
		change := math.Abs(v - last)
		last = v
		if !table.Observed(change) {
			continue
		}
		unit := max(recent, leastShare*overall)
		isSettled := count >= fewest && unit > 0
		if isSettled {
			change = min(change, largest*unit) // An outlier is not to drown the steps after it.
		}
		count++
		recent += max(rate, 1/count) * (change - recent)
		overall += (change - overall) / count
		if !isSettled {
			unit = max(recent, change)
		}
		if unit == 0 { // The series has never changed.
			unit = max(math.Abs(v), 1)
		}
		inverses[t] = 1 / unit
	}
	return inverses
}
