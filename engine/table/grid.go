package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"gonum.org/v1/gonum/stat"
)

// Grid says that a table's columns are the cells of one field, row after row, and then those of each covariate.
type Grid struct {
	Variable   string    `json:"variable"`
	Units      string    `json:"units,omitempty"`
	Latitudes  []float64 `json:"latitudes" doc:"Of its rows."`
	Longitudes []float64 `json:"longitudes" doc:"Of its columns. Where the file's wrap round, some are moved by 360 to keep them in order."`
	Calendar   string    `json:"calendar,omitempty" doc:"Given if it has days that ours lacks. Times are then its days since the year 0."`
	Covariates []string  `json:"covariates,omitempty" doc:"Further variables on the same cells, which are not forecast."`
}

// Cells is their number.
func (g *Grid) Cells() int { return len(g.Latitudes) * len(g.Longitudes) }

// Columns is how many the table has.
func (g *Grid) Columns() int { return g.Cells() * (1 + len(g.Covariates)) }

// CellName returns the name of a cell's column. It is like z[3,12], by row and column from 1.
func (g *Grid) CellName(column int) string {
	variable, cell := g.Variable, column%g.Cells()
	if column >= g.Cells() {
		variable = g.Covariates[column/g.Cells()-1]
	}
	return fmt.Sprintf("%s[%d,%d]", variable, cell/len(g.Longitudes)+1, cell%len(g.Longitudes)+1)
}

// CirclesTheGlobe is true if its last column lies one even step west of its first.
func (g *Grid) CirclesTheGlobe() bool {
	const fewestColumns = 4
	n := len(g.Longitudes)
	if n < fewestColumns {
		return false
	}
	step := math.Abs(g.Longitudes[n-1]-g.Longitudes[0]) / float64(n-1)
	return math.Abs(step*float64(n)-360) < step/4
}

// Areas returns each cell's area, as a multiple of their mean. A cell reaches halfway to the next row, or to the pole.
func (g *Grid) Areas() []float64 {
	n := len(g.Latitudes)
	areas := make([]float64, 0, g.Cells())
	for row, latitude := range g.Latitudes {
		before, after := g.Latitudes[max(row-1, 0)], g.Latitudes[min(row+1, n-1)]
		half := cmp.Or(math.Abs(after-before)/float64(max(1, min(row+1, n-1)-max(row-1, 0))), 1) / 2
		band := math.Sin(min(latitude+half, 90)*math.Pi/180) - math.Sin(max(latitude-half, -90)*math.Pi/180)
		areas = append(areas, slices.Repeat([]float64{band}, len(g.Longitudes))...)
	}
	floats.Scale(float64(len(areas))/floats.Sum(areas), areas)
	return areas
}

// cellOf is the inverse of CellName, and -1 for any other name.
func (g *Grid) cellOf(name string) int {
	for layer, variable := range slices.Concat([]string{g.Variable}, g.Covariates) {
		var row, column int
		_, _ = fmt.Sscanf(strings.TrimPrefix(name, variable), "[%d,%d]", &row, &column) // The name is checked next.
		cell := (row-1)*len(g.Longitudes) + column - 1
		if cell >= 0 && cell < g.Cells() && g.CellName(layer*g.Cells()+cell) == name {
			return layer*g.Cells() + cell
		}
	}
	return -1
}

// Field returns every cell's value at a step.
func (t *Table) Field(step int) []float64 {
	field := make([]float64, t.Grid.Cells())
	for cell := range field {
		field[cell] = t.Series[0].Values(cell).At(step)
	}
	return field
}

// FieldMeans returns the mean of the cells that have a value, at every step.
func (t *Table) FieldMeans() []float64 {
	means := make([]float64, t.Steps)
	for step := range means {
		means[step] = stat.Mean(slices.DeleteFunc(t.Field(step), math.IsNaN), nil)
	}
	return means
}

// CovariateCells has the values of each cell of each of a grid's covariates.
func (t *Table) CovariateCells() (covariates [][]Values) {
	cells := t.Grid.Cells()
	for layer := range t.Grid.Covariates {
		values := make([]Values, cells)
		for cell := range values {
			values[cell] = t.Series[0].Values((1+layer)*cells + cell)
		}
		covariates = append(covariates, values)
	}
	return covariates
}

// MovingCovariate names the first of a grid's that changes over time, or is "".
func (t *Table) MovingCovariate() string {
	changes := func(cell Values) bool {
		first := math.NaN()
		return slices.ContainsFunc(cell.Data, func(v float64) bool {
			if !Observed(first) {
				first = v
			}
			return Observed(v) && v != first
		})
	}
	for layer, cells := range t.CovariateCells() {
		if slices.ContainsFunc(cells, changes) {
			return t.Grid.Covariates[layer]
		}
	}
	return ""
}
