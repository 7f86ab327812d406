package smc

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// arrowhead is a root L of a cloud's covariance that has a whole column for each of a few shared coordinates, and only
// its diagonal for the rest. So it follows how a group's value moves with the parameters that all groups share, at a
// cost that grows with the number of groups and not with its square.
type arrowhead struct {
	shared  []int
	columns [][]float64
	// diagonal is 0 at the shared coordinates.
	diagonal []float64
	mean     []float64 // of the cloud
}

func (a arrowhead) isShared(coordinate int) bool { return a.diagonal[coordinate] == 0 }

// newArrowhead is a Cholesky factorisation that stops after the shared coordinates, done on the particles themselves.
func newArrowhead(cloud [][]float64, shared []int) arrowhead {
	n, dimensions := float64(len(cloud)), len(cloud[0])
	mean := make([]float64, dimensions)
	for _, z := range cloud {
		floats.AddScaled(mean, 1/n, z)
	}
	residuals := make([][]float64, len(cloud))
	for i, z := range cloud {
		residuals[i] = floats.SubTo(make([]float64, dimensions), z, mean)
	}
	// The floor lets particles that have collapsed onto a plane leave it.
	floor := rootMeanSquares(residuals)
	for k, sd := range floor {
		floor[k] = max(1e-5*sd, 1e-12)
	}
	a := arrowhead{shared: shared, mean: mean}
	for _, k := range shared {
		column, squares := make([]float64, dimensions), 0.0
		for _, r := range residuals {
			floats.AddScaled(column, r[k]/n, r)
			squares += r[k] * r[k] / n
		}
		sd := max(math.Sqrt(squares), floor[k])
		floats.Scale(1/sd, column)
		column[k] = sd
		for _, r := range residuals {
			floats.AddScaled(r, -r[k]/sd, column)
		}
		a.columns = append(a.columns, column)
	}
	a.diagonal = rootMeanSquares(residuals)
	for k, sd := range a.diagonal {
		a.diagonal[k] = max(sd, floor[k])
		if slices.Contains(shared, k) {
			a.diagonal[k] = 0
		}
	}
	return a
}

// shrinkTogether takes the arrowheads of two independent clouds, and scales each column down by as much of it as they
// do not share. Over thousands of groups, a column's noise would otherwise outweigh what it tells.
func shrinkTogether(a, b arrowhead) {
	for i := range a.shared {
		var common, whole float64
		for k, d := range a.diagonal {
			if !a.isShared(k) {
				x, y, unit := a.columns[i][k], b.columns[i][k], d*b.diagonal[k]
				common += x * y / unit
				whole += (x*x + y*y) / 2 / unit
			}
		}
		a.shrink(i, max(common, 0)/whole)
		b.shrink(i, max(common, 0)/whole)
	}
}

// shrink scales a column, but for its shared coordinates. What it no longer explains joins the diagonal.
func (a arrowhead) shrink(column int, factor float64) {
	for k, v := range a.columns[column] {
		if !a.isShared(k) && finite(factor) {
			a.columns[column][k] = factor * v
			a.diagonal[k] = math.Hypot(a.diagonal[k], (1-factor)*v)
		}
	}
}

func rootMeanSquares(rows [][]float64) []float64 {
	sums := make([]float64, len(rows[0]))
	for _, row := range rows {
		for k, v := range row {
			sums[k] += v * v
		}
	}
	for k, sum := range sums {
		sums[k] = math.Sqrt(sum / float64(len(rows)))
	}
	return sums
}

// drift adds step times L v to z.
func (a arrowhead) drift(z []float64, step float64, v []float64) {
	for k, d := range a.diagonal {
		z[k] += step * d * v[k]
	}
	for i, k := range a.shared {
		floats.AddScaled(z, step*v[k], a.columns[i])
	}
}

// kick adds step times Lᵀ grad to v.
func (a arrowhead) kick(v []float64, step float64, grad []float64) {
	for k, d := range a.diagonal {
		v[k] += step * d * grad[k]
	}
	for i, k := range a.shared {
		v[k] += step * floats.Dot(a.columns[i], grad)
	}
}
