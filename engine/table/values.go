package table

import (
	"math"
	"slices"
)

// Values are one column of one series. The zero value has only gaps.
type Values struct {
	// Start is the step of the first of the Data.
	Start int
	Data  []float64
}

// Observed reports whether a number is a value, and not a gap.
func Observed(v float64) bool { return !math.IsNaN(v) }

// Gaps returns that many.
func Gaps(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// End is the step after the last of the Data.
func (v Values) End() int { return v.Start + len(v.Data) }

// At returns the value at any step, or NaN.
func (v Values) At(step int) float64 {
	if step < v.Start || step >= v.End() {
		return math.NaN()
	}
	return v.Data[step-v.Start]
}

// Span returns the first step that is observed, and the one after the last. With no observation, it
// returns a step beyond all others, and 0.
func (v Values) Span() (first, end int) {
	first = slices.IndexFunc(v.Data, Observed)
	if first < 0 {
		return math.MaxInt, 0
	}
	end = len(v.Data)
	for !Observed(v.Data[end-1]) {
		end--
	}
	return v.Start + first, v.Start + end
}

// Between returns the values at the steps [from, to). They may share storage with the Data.
func (v Values) Between(from, to int) []float64 {
	if from >= v.Start && to <= v.End() {
		return v.Data[from-v.Start : to-v.Start : to-v.Start]
	}
	values := make([]float64, to-from)
	for i := range values {
		values[i] = v.At(from + i)
	}
	return values
}
