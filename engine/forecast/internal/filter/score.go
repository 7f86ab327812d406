package filter

import (
	"math/bits"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/buffer"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// partners is how many other members each member is compared with.
const partners = 4

// scorer keeps its memory from one step to the next.
type scorer struct {
	order []int
	// errors are the members' errors in one target, in that order, and go round to the first few again.
	errors []float64
	// squares are those of the members' distances from the observation, and then from each partner in turn.
	squares []float64
}

// energy is an unbiased estimate of the energy score, 2 E|X - y| - E|X - X'|, of the targets that are observed.
// Each is in its own unit. Partners are chosen at random, since members that lie side by side are kin.
func (s *scorer) energy(drawn [][]float64, observed []float64, in *series, step int, key random.Key) float64 {
	n := 1
	for _, column := range drawn {
		n = max(n, len(column))
	}
	s.shuffle(n, key)
	squares := buffer.Resize(&s.squares, (1+partners)*n)
	clear(squares)
	errors := buffer.Resize(&s.errors, n+partners)
	for target, y := range observed {
		if !table.Observed(y) {
			continue
		}
		column, perUnit := drawn[target], in.perUnit[target][step-in.Begins]
		for i, member := range s.order {
			errors[i] = perUnit * (formula.Of(column, member) - y)
		}
		for i := range partners {
			errors[n+i] = errors[i%n]
		}
		for k := 1; k <= partners; k++ {
			simd.AddSquaredGap64(squares[k*n:][:n], errors, errors[k:])
		}
		simd.Mul64(errors, errors, errors)
		simd.Add64(squares[:n], squares, errors)
	}
	simd.Sqrt64(squares, squares)
	return (2*floats.Sum(squares[:n]) - floats.Sum(squares[n:])/partners) / float64(n)
}

func (s *scorer) shuffle(n int, key random.Key) {
	stream := key.Stream()
	order := buffer.Resize(&s.order, n)
	for i := range order {
		k, _ := bits.Mul64(stream.Uint64(), uint64(i+1))
		order[i] = order[k]
		order[k] = i
	}
}
