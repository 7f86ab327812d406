package formula

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// watchStiffness counts the explicit steps whose length was set by stability and not by accuracy. The last two stages
// are at one time, so their slopes measure the fastest rate (Hairer and Wanner 1996, IV.2).
func (s *solver) watchStiffness(h float64) {
	const edge, enough = 2.5, 15
	if s.isStiff || s.evaluations < s.patience {
		return
	}
	var rise, run float64
	for i := range s.x {
		apart := s.trial[i] - s.x[i]
		for stage, weight := range stageWeights[5] {
			apart -= h * weight * s.stages[stage][i]
		}
		steeper := s.stages[6][i] - s.stages[5][i]
		rise += steeper * steeper
		run += apart * apart
	}
	if run > 0 && h*h*rise > edge*edge*run {
		s.stiffSteps++
	}
	s.isStiff = s.stiffSteps >= enough
}

// rodas3 is the Rosenbrock method of Sandu and others (1997), which is L-stable and of order 3.
var rodas3 = [4]struct {
	time, drift       float64
	moves, correction []float64
}{
	{0, 0.5, nil, nil},
	{0, 1.5, nil, []float64{4}},
	{1, 0, []float64{2, 0}, []float64{1, -1}},
	{1, 0, []float64{2, 0, 1}, []float64{1, -1, -8. / 3}},
}

// stepImplicitly sets what stepExplicitly does, by the method rodas3.
func (s *solver) stepImplicitly(h float64) {
	const diagonal = 0.5
	solve := s.factorise(1 / (diagonal * h))
	drift := s.stages[5]
	clear(drift)
	if s.forced {
		delay := 1e-8 * max(s.now, h)
		s.evaluate(s.now+delay, s.x, drift)
		floats.Sub(drift, s.stages[0])
		floats.Scale(1/delay, drift)
	}
	increments := s.stages[1:5]
	for i, stage := range rodas3 {
		copy(s.trial, s.x)
		for earlier, weight := range stage.moves {
			floats.AddScaled(s.trial, weight, increments[earlier])
		}
		copy(increments[i], s.stages[0])
		if stage.moves != nil {
			s.evaluate(s.now+stage.time*h, s.trial, increments[i])
		}
		for earlier, weight := range stage.correction {
			floats.AddScaled(increments[i], weight/h, increments[earlier])
		}
		floats.AddScaled(increments[i], h*stage.drift, drift)
		solve(increments[i])
	}
	copy(s.gaps, increments[3])
	floats.Add(s.trial, s.gaps)
	s.evaluate(s.now+h, s.trial, s.stages[6])
}

// factorise returns what solves (shift - J) k = b in place, where J is the Jacobian by finite differences.
func (s *solver) factorise(shift float64) (solve func(b []float64)) {
	n := len(s.x) / s.members
	entries, pivots := make([]float64, len(s.x)*n), make([]int, len(s.x))
	matrixOf := func(member int) blas64.General {
		return blas64.General{Rows: n, Cols: n, Stride: n, Data: entries[member*n*n:][:n*n]}
	}
	least := max(1e-3*floats.Norm(s.x, math.Inf(1)), 1e-100)
	for column := range n {
		copy(s.trial, s.x)
		for i := column * s.members; i < (column+1)*s.members; i++ {
			s.trial[i] += 1e-8 * max(math.Abs(s.x[i]), least)
		}
		s.evaluate(s.now, s.trial, s.gaps)
		for i, slope := range s.gaps {
			row, member := i/s.members, i%s.members
			moved := column*s.members + member
			entry := (s.stages[0][i] - slope) / (s.trial[moved] - s.x[moved])
			matrixOf(member).Data[row*n+column] = entry + shift*truth(row == column)
		}
	}
	for member := range s.members {
		lapack64.Getrf(matrixOf(member), pivots[member*n:][:n]) // A singular one gives a step that is refused.
	}
	return func(b []float64) {
		for member := range s.members {
			own := blas64.General{Rows: n, Cols: 1, Stride: s.members, Data: b[member:]}
			lapack64.Getrs(blas.NoTrans, matrixOf(member), own, pivots[member*n:][:n])
		}
	}
}
