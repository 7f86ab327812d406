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
	Distances          []float64   // from held-out simulations to those, sorted
}

const atlasSize, neighbours = 2000, 5

// place is a data set's scaled values or, where its rows are exchangeable, a few order statistics of each column.
func place(scales Scales, values []float64) (at []float32) {
	scaled := make([]float32, len(values))
	scales.apply(scaled, values)
	width, rows := len(scales), len(values)/len(scales)
	columns := simd.Matrix{Rows: width, Cols: rows, Data: make([]float32, len(values))}
	simd.Transpose(columns, simd.Matrix{Rows: rows, Cols: width, Data: scaled})
	for k := range width {
		slices.Sort(columns.Row(k))
		for i, kept := 0, min(rows, 11); i < kept; i++ {
			at = append(at, columns.Row(k)[i*(rows-1)/max(1, kept-1)])
		}
	}
	return at
}

func newAtlas(scales Scales, training []example) (a Atlas) {
	for _, e := range training[:min(len(training), atlasSize)] {
		a.Places = append(a.Places, place(scales, e.Values))
		a.Parameters = append(a.Parameters, e.z)
	}
	return a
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
