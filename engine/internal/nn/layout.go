// Package nn holds neural network layers whose weights are parts of one flat float32 vector.
//
// A layer stores only where its weights lie. Forward passes read theta; backward passes add
// to grad, which has theta's layout.
package nn

import (
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/internal/simd"
)

// Axis labels the entries along one index of a block. Empty labels are left out of names.
type Axis []string

// Count returns the axis 1, 2, ..., n.
func Count(n int) Axis {
	axis := make(Axis, n)
	for i := range axis {
		axis[i] = strconv.Itoa(i + 1)
	}
	return axis
}

// Brief hides the label of an axis with a single entry, which keeps names short.
func (a Axis) Brief() Axis {
	if len(a) == 1 {
		return Axis{""}
	}
	return a
}

// Axes index the rows or the columns of a block, slowest first. No axes mean one entry.
type Axes []Axis

// Size is the number of entries.
func (axes Axes) Size() int {
	n := 1
	for _, axis := range axes {
		n *= len(axis)
	}
	return n
}

// Layout divides a weight vector into named blocks, each with the scale of its prior.
type Layout struct {
	blocks []block
	size   int
}

type block struct {
	name    string
	axes    Axes
	priorSD float64
	factor  func(row, col int) float64 // of priorSD; may be nil
	Weights
}

// Add appends a matrix of weights.
func (l *Layout) Add(name string, priorSD float64, rows, cols Axes) Weights {
	w := Weights{offset: l.size, Rows: rows.Size(), Cols: cols.Size()}
	l.blocks = append(l.blocks, block{name, slices.Concat(rows, cols), priorSD, nil, w})
	l.size += w.Rows * w.Cols
	return w
}

// VaryPrior multiplies the prior scale of each weight in the matrix that was added last.
func (l *Layout) VaryPrior(factor func(row, col int) float64) {
	l.blocks[len(l.blocks)-1].factor = factor
}

// Size is the length of the weight vector.
func (l *Layout) Size() int { return l.size }

// PriorSD returns the prior scale of every weight.
func (l *Layout) PriorSD() []float32 {
	sd := make([]float32, 0, l.size)
	for _, b := range l.blocks {
		for i := range b.axes.Size() {
			factor := 1.0
			if b.factor != nil {
				factor = b.factor(i/b.Cols, i%b.Cols)
			}
			sd = append(sd, float32(factor*b.priorSD))
		}
	}
	return sd
}

// Names returns the name of every weight, such as "intercept" or "head.state[3,12]".
func (l *Layout) Names() []string {
	names := make([]string, 0, l.size)
	for _, b := range l.blocks {
		for i := range b.axes.Size() {
			names = append(names, b.nameOf(i))
		}
	}
	return names
}

// Array is a block seen as an array. Its shape leaves out the axes that have no labels.
type Array struct {
	Name string
	Axes Axes
	Weights
}

// Arrays lists the blocks that hold any weights.
func (l *Layout) Arrays() (all []Array) {
	for _, b := range l.blocks {
		if b.axes.Size() > 0 {
			all = append(all, Array{
				b.name, slices.DeleteFunc(slices.Clone(b.axes), func(a Axis) bool { return a[0] == "" }), b.Weights,
			})
		}
	}
	return all
}

func (b block) nameOf(i int) string {
	var labels []string
	stride := b.axes.Size()
	for _, axis := range b.axes {
		stride /= len(axis)
		if label := axis[i/stride%len(axis)]; label != "" {
			labels = append(labels, label)
		}
	}
	if len(labels) == 0 {
		return b.name
	}
	return b.name + "[" + strings.Join(labels, ",") + "]"
}

// Weights is the place of one matrix in a weight vector.
type Weights struct {
	offset     int
	Rows, Cols int
}

// In returns the matrix, sharing storage with a weight or gradient vector.
func (w Weights) In(vector []float32) simd.Matrix {
	return simd.Matrix{Rows: w.Rows, Cols: w.Cols, Data: vector[w.offset : w.offset+w.Rows*w.Cols]}
}
