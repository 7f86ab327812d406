package amortize

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// WritePrior writes some data sets from a formula's priors as a long CSV file, with the parameters that made each. They
// have the rows, inputs and groups of the first data set in a file or, if that is nil, of the formula's own design. A
// data set that fails has blanks.
func WritePrior(ctx context.Context, w io.Writer, text string, like []byte, sets int, seed random.Key) error {
	m, d, err := priorDesign(text, like)
	if err != nil {
		return err
	}
	inputs := slices.DeleteFunc(slices.Clone(m.Inputs), func(name string) bool {
		return slices.Contains(m.Indices, name)
	})
	header := slices.Concat([]string{"dataset"}, m.Parameters, m.Indices, inputs, m.Observed)
	out := csv.NewWriter(w, header...)
	for set := 0; set < sets && out.Err() == nil; set++ {
		stream := seed.At(set).Stream()
		thetas := priorDraws(m, 1, &stream)
		all, _, err := m.SimulateEach(ctx, thetas, d, &stream)
		if err != nil {
			return out.CloseAfter(err)
		}
		if all[0] == nil {
			all[0] = table.Gaps(len(d.Values))
		}
		for row := range d.Rows {
			out.Integers(set + 1).Numbers(thetas[0]...).Text(part(d.Labels, row, d.Rows)...)
			for _, name := range inputs {
				out.Numbers(part(d.Inputs, row, d.Rows)[slices.Index(m.Inputs, name)])
			}
			for k, value := range part(all[0], row, d.Rows) {
				if words := m.Levels[m.Observed[k]]; words != nil && !math.IsNaN(value) {
					out.Text(words[int(value)-1])
				} else {
					out.Numbers(value)
				}
			}
			out.EndRow()
		}
	}
	return out.Close()
}

func priorDesign(text string, like []byte) (m *formula.Model, d formula.Data, err error) {
	m, err = formula.Parse(text)
	switch {
	case err != nil:
		return nil, d, err
	case m.Simulate == nil:
		return nil, d, fault.Invalidf("formula: it has only priors; add a line such as `observe y ~ normal(a, 1)`")
	case like == nil && m.Design.Rows == 0:
		return nil, d, fault.Invalidf("the formula does not give the values of %s; name a file that has them with "+
			"--like",
			fault.List(slices.Concat(m.Indices, m.Inputs)))
	case like == nil:
		return m, m.Blank(m.Design), nil
	}
	data, err := ReadConfigFor(m).Read(ingest.Upload{File: like})
	if err != nil {
		return nil, d, err
	}
	j := &Job{Model: m}
	if err := j.readSets(data); err != nil {
		return nil, d, err
	}
	return j.Model, j.Sets[0], nil
}
