package filter

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/internal/buffer"
	"github.com/prequel/prequel/engine/internal/simd"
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
	isFraction := func(v float64) bool { return v != math.Floor(v) }
	low, high := simd.Extremes64(column)
	return span{low, high, !slices.ContainsFunc(column, isFraction)}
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
	mean := simd.Dot64(column, weights)
	simd.Affine64(plain, plain, 1, -floats.Sum(column)/float64(n))
	simd.Affine64(tilted, tilted, 1, -mean)
	simd.Fill64(column, mean)
	weighted := buffer.Resize(&t.weighted, n)
	simd.Mul64(weighted, tilted, weights)
	for from := 0; from < earlier; from += n {
		earlierPlain, earlierTilted := t.plain[from:][:n], t.tilted[from:][:n]
		shared, loading := simd.Dot64(plain, earlierPlain)/float64(n), simd.Dot64(weighted, earlierTilted)
		simd.AddScaled64(plain, plain, earlierPlain, -shared)
		simd.AddScaled64(tilted, tilted, earlierTilted, -loading)
		simd.AddScaled64(column, column, earlierPlain, loading)
	}
	least := 1e-6 * (within.high - within.low)
	standardise(plain, math.Sqrt(simd.Dot64(plain, plain)/float64(n)), least)
	simd.Mul64(weighted, tilted, weights)
	sd := math.Sqrt(simd.Dot64(weighted, tilted))
	standardise(tilted, sd, least)
	simd.AddScaled64(column, column, plain, sd)
	t.room--
	if t.room < 0 {
		t.plain = t.plain[:earlier]
		t.tilted = t.tilted[:earlier]
	}

	floor, ceiling := within.widened()
	simd.Clamp64(column, column, floor, ceiling)
	if within.isWhole {
		roundFairly(column, key)
	}
}

// standardise makes zeros of a column that has nothing of its own.
func standardise(residuals []float64, sd, least float64) {
	if sd > least {
		simd.Affine64(residuals, residuals, 1/sd, 0)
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
