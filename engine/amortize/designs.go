package amortize

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/random"
)

func below(n int, stream *random.Stream) int { return int(stream.Float64() * float64(n)) }

// designs returns the data sets whose inputs and gaps the simulations take after, and the formula's own design.
func (j *Job) designs() []formula.Data {
	all := slices.DeleteFunc(slices.Clone(j.Sets), func(d formula.Data) bool { return !j.suits(d) })
	if own := j.Model.Design; own.Rows > 0 {
		own.Values = make([]float64, own.Rows*len(j.Model.Observed))
		all = append(all, slices.Repeat([]formula.Data{own}, 1+len(all)/2)...)
	}
	return all
}

// drawDesign returns the rows, inputs and gaps of a simulation for a network that serves any shape.
func (j *Job) drawDesign(like []formula.Data, stream *random.Stream) formula.Data {
	const shareAsGiven = 0.25
	m, d := j.Model, like[below(len(like), stream)]
	if stream.Float64() < shareAsGiven && d.Rows <= j.maxRows() {
		return m.Blank(d)
	}
	rows := make([]int, j.drawLength(stream))
	start := below(d.Rows, stream)
	for i := range rows {
		rows[i] = below(d.Rows, stream)
		if m.TakesSteps() {
			rows[i] = (start + i) % d.Rows
		}
	}
	time := slices.Index(m.Inputs, formula.Time)
	if time >= 0 {
		rows = someInOrder(d.Rows, len(rows), stream)
	}
	design := formula.Data{Rows: len(rows), Values: make([]float64, len(rows)*len(m.Observed))}
	for _, row := range rows {
		design.Inputs = append(design.Inputs, part(d.Inputs, row, d.Rows)...)
	}
	if time >= 0 && stream.Float64() < 0.5 {
		shiftTimes(design, time, stream)
	}
	punchGaps(design.Values, stream)
	return design
}

// drawLength draws a number of rows. It is often the largest allowed, and otherwise as often small as not.
func (j *Job) drawLength(stream *random.Stream) int {
	switch n, u := j.maxRows(), stream.Float64(); {
	case u < 0.2:
		return n
	case u < 0.6:
		return 1 + below(n, stream)
	default:
		return int(math.Pow(float64(n+1), stream.Float64()))
	}
}

// someInOrder returns up to count of the numbers below n: the first ones, or any.
func someInOrder(n, count int, stream *random.Stream) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	if stream.Float64() < 0.5 {
		shuffle(all, stream)
	}
	return slices.Sorted(slices.Values(all[:min(count, n)]))
}

// shiftTimes moves each time but the last some way towards the next.
func shiftTimes(d formula.Data, time int, stream *random.Stream) {
	width := len(d.Inputs) / d.Rows
	for k := time; k+width < len(d.Inputs); k += width {
		d.Inputs[k] += stream.Float64() * (d.Inputs[k+width] - d.Inputs[k])
	}
}

// punchGaps leaves most data sets whole. In the others it blanks a stretch or scattered values, but never all.
func punchGaps(values []float64, stream *random.Stream) {
	kept, share := below(len(values), stream), 0.6*stream.Float64()
	from := below(len(values), stream)
	sort := stream.Float64()
	for k := range values {
		isScattered := sort < 0.25 && stream.Float64() < share
		isInStretch := sort > 0.9 && k >= from && float64(k-from) < share*float64(len(values))
		if k != kept && (isScattered || isInStretch) {
			values[k] = math.NaN()
		}
	}
}

// withGapsOf blanks what a design has blank.
func withGapsOf(design formula.Data, values []float64) []float64 {
	for k, v := range design.Values {
		if math.IsNaN(v) {
			values[k] = v
		}
	}
	return values
}

// shortened cuts a user's own simulations to other lengths and gives them gaps, for a network that serves any shape.
func (j *Job) shortened(examples []example, key random.Key) []example {
	if j.maxRows() == 0 || j.shape == nil {
		return examples
	}
	all, stream := slices.Clone(examples), key.Stream()
	for i := range all {
		e, rows := &all[i], j.drawLength(&stream)
		e.Inputs = e.Inputs[:rows*len(j.Model.Inputs)]
		e.Values = slices.Clone(e.Values[:rows*len(j.Model.Observed)])
		e.Rows = rows
		punchGaps(e.Values, &stream)
	}
	return all
}
