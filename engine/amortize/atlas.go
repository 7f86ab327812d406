package amortize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/internal/simd"
)

// Atlas says where the simulations lie, without the help of the network, whose summary could hide what is odd.
type Atlas struct {
	Places, Parameters [][]float32 // of some of the simulations that were trained on
	Distances          []float64   // from held-out simulations to their nearest places, sorted
}

const atlasSize, neighbours = 2000, 5

// placeStatistics is how many order statistics of a column a place has.
const placeStatistics = 11

// orderStatistics sorts some values, and picks that many evenly from the least to the greatest. With no values, they
// are all 0.
func orderStatistics(values []float32, count int) []float32 {
	picked := make([]float32, count)
	slices.Sort(values)
	for i := 0; i < count && len(values) > 0; i++ {
		picked[i] = values[i*(len(values)-1)/max(1, count-1)]
	}
	return picked
}

func newAtlas(r reader, scales Scales, training []example) (a Atlas) {
	for _, e := range training[:min(len(training), atlasSize)] {
		at, _ := r.place(scales, e.Data)
		a.Places = append(a.Places, at)
		a.Parameters = append(a.Parameters, e.z)
	}
	return a
}

// spans reports whether the last values of a place lie within the simulations' range, or a tenth of that range beyond.
func (a Atlas) spans(at []float32, last int) bool {
	for k := len(at) - last; k < len(at); k += 2 { // They are ranges.
		low, high := slices.Min(column(a.Places, k)), slices.Max(column(a.Places, k+1))
		margin := (high-low)/10 + 1e-5
		if float64(at[k]) < low-margin || float64(at[k+1]) > high+margin {
			return false
		}
	}
	return true
}

// locate returns the mean distance to the nearest simulations, and the mean of their parameters.
func (a Atlas) locate(at []float32) (distance float64, guess []float32) {
	squares := make([]float64, len(a.Places))
	for i, other := range a.Places {
		for k, v := range at {
			squares[i] += float64((v - other[k]) * (v - other[k]))
		}
	}
	guess = make([]float32, len(a.Parameters[0]))
	for range neighbours {
		nearest := floats.MinIdx(squares)
		simd.AddScaled(guess, guess, a.Parameters[nearest], 1.0/neighbours)
		distance += math.Sqrt(squares[nearest]) / neighbours
		squares[nearest] = math.Inf(1)
	}
	return distance, guess
}

// typicality is the share of simulations that lie at least as far out as a place, which counts itself among them.
func (a Atlas) typicality(at []float32) (share float64, typical bool) {
	distance, _ := a.locate(at)
	nearer, _ := slices.BinarySearch(a.Distances, distance)
	further := len(a.Distances) - nearer
	share = float64(further+1) / float64(len(a.Distances)+1)
	return share, further > 0 && share > 0.002
}
