package amortize

import (
	"bytes"
	"context"
	"encoding/csv"
	"slices"
	"strconv"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/table"
)

// ExampleData returns a file of a few held-out simulations, for a job that is given no observations.
// It also shows the shape that those should have.
func ExampleData(s Settings, simulations *table.Table) ([]byte, error) {
	const sets = 8
	if s.Forecaster != "" {
		return nil, fault.Invalidf("there is no data: a program takes its rows and inputs from a file of data sets")
	}
	s.MaxRows = nil
	j, err := prepare(s, 0, simulations, parallel.NewPool(1))
	if err != nil {
		return nil, err
	}
	if j.Model.Design.Rows == 0 {
		return nil, fault.Invalidf("there is no data: give a file with the columns %s",
			fault.List(slices.Concat([]string{"dataset"}, j.Model.Indices, j.Model.Inputs, j.Model.Observed)))
	}
	var examples []example
	if simulations != nil {
		examples = j.made.test
	} else {
		examples, err = j.simulate(context.Background(), 5*sets, testKey)
	}
	if err != nil {
		return nil, err
	}
	rows := [][]string{slices.Concat([]string{"dataset"}, j.Model.Inputs, j.Model.Observed)}
	for i, e := range examples[:sets] {
		for row := range e.Rows {
			cells := []string{"simulated " + strconv.Itoa(i+1)}
			for _, v := range slices.Concat(part(e.Inputs, row, e.Rows), part(e.Values, row, e.Rows)) {
				cells = append(cells, strconv.FormatFloat(v, 'g', -1, 64))
			}
			rows = append(rows, cells)
		}
	}
	var file bytes.Buffer
	err = csv.NewWriter(&file).WriteAll(rows)
	return file.Bytes(), err
}
