package report

import (
	"context"
	"io"

	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/nn"
)

// Posterior returns each island's draws after the selected episode, and their layout.
type Posterior func(Selection) ([][][]float32, *nn.Layout, error)

// Files offers the draws in three forms.
func (p Posterior) Files() []File {
	return []File{
		{Name: "posterior.csv", Description: "Posterior samples of every weight", Write: p.writeCSV},
		{Name: "posterior.npz", Description: "The same for NumPy", Write: p.writeNPZ},
		{Name: "posterior.nc", Description: "The same for ArviZ and xarray", Write: p.writeNetCDF},
	}
}

func (p Posterior) writeCSV(_ context.Context, w io.Writer, selection Selection) error {
	islands, layout, err := p(selection)
	if err != nil {
		return err
	}
	out := csv.NewWriter(w, append([]string{".chain", ".iteration", ".draw"}, layout.Names()...)...)
	for island, draws := range islands {
		for i, theta := range draws {
			out.Integers(island+1, i+1, island*len(draws)+i+1)
			for _, v := range theta {
				out.Weight(v)
			}
			out.EndRow()
		}
	}
	return out.Close()
}
