package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// Grid says that a table's columns are the cells of one field, row after row.
type Grid struct {
	Variable   string    `json:"variable"`
	Units      string    `json:"units,omitempty"`
	Latitudes  []float64 `json:"latitudes" doc:"Of its rows."`
	Longitudes []float64 `json:"longitudes" doc:"Of its columns. Where the file's wrap round, some are moved by 360 to keep them in order."`
	Calendar   string    `json:"calendar,omitempty" doc:"Given if it has days that ours lacks. Times are then its days since the year 0."`
}

// Cells is their number.
func (g *Grid) Cells() int { return len(g.Latitudes) * len(g.Longitudes) }

// CellName is like z[3,12], by row and column from 1.
func (g *Grid) CellName(cell int) string {
	return fmt.Sprintf("%s[%d,%d]", g.Variable, cell/len(g.Longitudes)+1, cell%len(g.Longitudes)+1)
}

// cellOf is the inverse of CellName, and -1 for any other name.
func (g *Grid) cellOf(name string) int {
	var row, column int
	_, _ = fmt.Sscanf(strings.TrimPrefix(name, g.Variable), "[%d,%d]", &row, &column) // The name is checked next.
	cell := (row-1)*len(g.Longitudes) + column - 1
	if cell >= 0 && cell < g.Cells() && g.CellName(cell) == name {
		return cell
	}
	return -1
}

// Field returns every cell's value at a step.
func (t *Table) Field(step int) []float64 {
	field := make([]float64, len(t.Columns))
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
