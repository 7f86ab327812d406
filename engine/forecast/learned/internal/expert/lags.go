package expert

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/table"
)

// Lags say by how many steps each outside column seems to lead each target. They are by target and column.
type Lags [][]int

// FindLags takes the lag at which a column's changes have gone most with a target's, in some series before a step.
func (d *Describer) FindLags(series []int, step int) Lags {
	const mostSteps, longestLag = 2000, 200
	longest := min(max(3*d.task.Horizon, 14), longestLag)
	from := max(0, step-mostSteps)
	lags := make(Lags, len(d.task.Targets))
	for k := range len(d.task.Known) + d.others {
		shortest := 1
		if k < len(d.task.Known) { // Its nearer lags are features anyway.
			shortest = 3
		}
		var columns [][]float64
		for _, s := range series {
			columns = append(columns, d.changes(d.column(s, k).Between(from, step)))
		}
		for target := range lags {
			products := make([]float64, longest+1)
			for i, s := range series {
				y := d.changes(d.task.Series[s].Targets[target].Between(from, step))
				for lag := shortest; lag <= min(longest, len(y)/2); lag++ {
					products[lag] += floats.Dot(y[lag:], columns[i][:len(y)-lag])
				}
			}
			floats.Mul(products, products)
			lags[target] = append(lags[target], shortest+floats.MaxIdx(products[shortest:]))
		}
	}
	return lags
}

// changes are from one step to the next, less those of a cycle before. They have a length of 1, and are 0 at gaps.
func (d *Describer) changes(values []float64) []float64 {
	const fewestCycles = 8
	var cycle int
	if len(d.periods) > 0 && fewestCycles*d.periods[0] < float64(len(values)) {
		cycle = int(math.Round(d.periods[0]))
	}
	changes := make([]float64, len(values))
	for t := cycle + 1; t < len(values); t++ {
		change := values[t] - values[t-1]
		if cycle > 0 {
			change -= values[t-cycle] - values[t-cycle-1]
		}
		if table.Observed(change) {
			changes[t] = change
		}
	}
	if length := floats.Norm(changes, 2); length > 0 {
		floats.Scale(1/length, changes)
	}
	return changes
}
