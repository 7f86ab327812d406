package quantity

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/table"
)

// Easy returns the values that are forecast in place of a series': a total's rises, a share's log odds, or a sum for a
// usual number of days. Each rests on no later one. Corrections become gaps.
func (q *Quantity) Easy(values table.Values) table.Values {
	if q.IsPlain() {
		return values
	}
	easy := table.Values{Start: values.Start, Data: make([]float64, len(values.Data))}
	m := newMeter(values)
	for i, v := range values.Data {
		step := values.Start + i
		if v < 0 && q.Corrections > 0 {
			v = math.NaN()
		}
		switch {
		case q.IsTotal():
			v = m.read(reading{step, v}, q.restartsAt(step))
		case q.IsByLogOdds():
			v = q.logOdds(v)
		case q.lengths != nil:
			v /= q.lengths[step]
		}
		easy.Data[i] = v
	}
	return easy
}

func (q *Quantity) logOdds(v float64) float64 {
	v = min(max(v, q.Low), q.High)
	return math.Log((v - q.Low + q.margin) / (q.High - v + q.margin))
}

// Undo turns draws of a series' Easy values into draws of its values, all of which the quantity can take. It takes the
// draws of each lead from an origin, and nil for a lead that has no value. The series must have begun.
func (q *Quantity) Undo(leads [][]float64, values table.Values, origin int) {
	if q.IsTotal() {
		q.accumulate(leads, values, origin)
	}
	for lead, draws := range leads {
		switch {
		case q.IsByLogOdds():
			q.undoLogOdds(draws)
		case q.lengths != nil:
			floats.Scale(q.lengths[origin+lead], draws)
		}
		// Draws of plain values that have all been whole are so already.
		q.confine(draws, q.isWhole && (q.IsDeclared || !q.IsPlain()))
	}
}

// Scale multiplies each of some draws of an amount by a factor. It leaves any other kind as it is.
func (q *Quantity) Scale(draws, factors []float64) {
	if q.Low == 0 && q.Kind != Share {
		floats.Mul(draws, factors)
		q.confine(draws, q.isWhole)
	}
}

func (q *Quantity) confine(draws []float64, rounds bool) {
	low, high := q.Low, q.High
	if q.isWhole {
		low = math.Ceil(low)
		high = math.Floor(high)
	}
	for i := 0; i < len(draws) && rounds; i++ {
		draws[i] = math.Round(draws[i])
	}
	simd.Clamp64(draws, draws, low, high)
}

// undoLogOdds gives the bounds back exactly.
func (q *Quantity) undoLogOdds(draws []float64) {
	least, most := q.logOdds(q.Low), q.logOdds(q.High)
	for i, x := range draws {
		switch {
		case x <= least:
			draws[i] = q.Low
		case x >= most:
			draws[i] = q.High
		default:
			draws[i] = q.Low - q.margin + (q.High-q.Low+2*q.margin)/(1+math.Exp(-x))
		}
	}
}
