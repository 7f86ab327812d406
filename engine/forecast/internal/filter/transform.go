package filter

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/internal/buffer"
	"github.com/prequel/prequel/engine/random"
)

// mostTransformed bounds the columns of a transform, whose work grows with their square.
const mostTransformed = 16

// span is the range of a column.
type span struct {
	low, high float64
	isWhole   bool
}

func spanOf(column []float64) span {
	s := span{column[0], column[0], true}
	for _, v := range column {
		if v < s.low {
			s.low = v
		} else if v > s.high {
			s.high = v
		}
		s.isWhole = s.isWhole && v == math.Floor(v)
	}
	return s
}

// isCoarse is true of a few whole numbers, such as regimes, whose shape a mean and a variance do not tell.
func (s span) isCoarse() bool { return s.isWhole && s.high > s.low && s.high-s.low < 4 }

// limits keep regimes within their range, and an amount from turning negative.
func (s span) limits() (floor, ceiling float64) {
	switch {
	case s.isCoarse():
		return s.low, s.high
	case s.low >= 0:
		return s.low / 100, math.Inf(1)
	}
	return math.Inf(-1), math.Inf(1)
}

// widened leaves room on each side, without which a column that gets no fresh noise could only ever narrow.
// An amount stays one, and so does a share.
func (s span) widened() (floor, ceiling float64) {
	room := (s.high - s.low) / 8
	floor, ceiling = s.low-room, s.high+room
	if s.low >= 0 {
		floor = max(floor, s.low/2)
	}
	if s.low >= 0 && s.high <= 1 {
		ceiling = min(ceiling, (s.high+1)/2)
	}
	if s.isWhole {
		return math.Ceil(floor), math.Floor(ceiling)
	}
	return floor, ceiling
}

// transformer moves members so that, with equal weights, they have the means and covariances that they had with
// unequal ones (Tödter and Ahrens 2015). Unlike resampling, that is continuous in the weights. It takes one column
// after another, by Gram-Schmidt, so that a later one changes nothing in those before it.
type transformer struct {
	// plain has vectors that are orthonormal under equal weights, and tilted has vectors that are so under the given
	// weights. Both have one vector for each column.
	plain, tilted []float64
	weighted      []float64
	// room is how many more columns the later ones are to follow. Any others get only their own means and variances,
	// and their covariances with those.
	room int
}

func (t *transformer) reset(room int) {
	t.room = room
	t.plain = t.plain[:0]
	t.tilted = t.tilted[:0]
}

// move keeps a column near its range, and whole if it was.
func (t *transformer) move(column, weights []float64, within span, key random.Key) {
	n, earlier := len(column), len(t.plain)
	t.plain = append(t.plain, column...)
	t.tilted = append(t.tilted, column...)
	plain, tilted := t.plain[earlier:], t.tilted[earlier:]
	mean := floats.Dot(column, weights)
	floats.AddConst(-floats.Sum(column)/float64(n), plain)
	floats.AddConst(-mean, tilted)
	for i := range column {
		column[i] = mean
	}
	weighted := floats.MulTo(buffer.Resize(&t.weighted, n), tilted, weights)
	for from := 0; from < earlier; from += n {
		earlierPlain, earlierTilted := t.plain[from:][:n], t.tilted[from:][:n]
		floats.AddScaled(plain, -floats.Dot(plain, earlierPlain)/float64(n), earlierPlain)
		loading := floats.Dot(weighted, earlierTilted)
		floats.AddScaled(tilted, -loading, earlierTilted)
		floats.AddScaled(column, loading, earlierPlain)
	}
	least := 1e-6 * (within.high - within.low)
	standardise(plain, math.Sqrt(floats.Dot(plain, plain)/float64(n)), least)
	sd := math.Sqrt(floats.Dot(floats.MulTo(weighted, tilted, weights), tilted))
	standardise(tilted, sd, least)
	floats.AddScaled(column, sd, plain)
	t.room--
	if t.room < 0 {
		t.plain = t.plain[:earlier]
		t.tilted = t.tilted[:earlier]
	}

	floor, ceiling := within.widened()
	for i, v := range column {
		column[i] = min(max(v, floor), ceiling)
	}
	if within.isWhole {
		roundFairly(column, key)
	}
}

// standardise makes zeros of a column that has nothing of its own.
func standardise(residuals []float64, sd, least float64) {
	if sd > least {
		floats.Scale(1/sd, residuals)
	} else {
		clear(residuals)
	}
}

// roundFairly rounds a column at random. That keeps the mean, since a shift of under a half would otherwise be lost.
func roundFairly(column []float64, key random.Key) {
	stream := key.Stream()
	for i, v := range column {
		column[i] = math.Floor(v + 0.001 + 0.998*stream.Float64())
	}
}
