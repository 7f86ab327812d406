package report

import (
	"context"
	"io"
	"strings"

	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/note"
)

// Sample is the posterior after some episode.
type Sample struct {
	// Islands has each island's draws, of equal weight.
	Islands [][][]float32
	Layout  *nn.Layout
	// Caveats say how it falls short of an exact sample.
	Caveats note.Notes
}

// comment is the caveats as one text.
func (s Sample) comment() string {
	var sentences []string
	for _, caveat := range s.Caveats {
		sentences = append(sentences, caveat.Text)
	}
	return strings.Join(sentences, " ")
}

// Posterior returns the sample after the selected episode.
type Posterior func(Selection) (Sample, error)

// Files offers the draws in three forms.
func (p Posterior) Files(isExact bool) []File {
	description := "Posterior samples of every parameter"
	if !isExact {
		description = "Approximate posterior samples of every parameter"
	}
	return []File{
		{Name: "posterior.csv", Description: description, Write: p.writeCSV},
		{Name: "posterior.npz", Description: "The same for NumPy", Write: p.writeNPZ},
		{Name: "posterior.nc", Description: "The same for ArviZ and xarray", Write: p.writeNetCDF},
	}
}

func (p Posterior) writeCSV(_ context.Context, w io.Writer, selection Selection) error {
	sample, err := p(selection)
	if err != nil {
		return err
	}
	out := csv.NewWriter(w, append([]string{".chain", ".iteration", ".draw"}, sample.Layout.Names()...)...)
	for island, draws := range sample.Islands {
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
