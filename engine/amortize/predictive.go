package amortize

import (
	"cmp"
	"context"
	"image/color"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
)

// check is a posterior predictive check of one observed variable.
type check struct {
	name, xLabel string
	x, observed  []float64
	bands        [5][]metric.Value // quantiles at 0.05, 0.25, 0.5, 0.75 and 0.95
}

// checks sets a variable against the input that varies or, where none does, sorts it in every data set alike.
// A data set of one row makes one check, over its columns.
func (r Results) checks(ctx context.Context, set int) (all []check, err error) {
	draws, err := r.drawsOf(set)
	if err != nil {
		return nil, err
	}
	trained, err := r.Trained()
	if err != nil {
		return nil, err
	}
	m, d := r.Job.Model, r.Job.Sets[set]
	predictions, err := r.Job.Predictions(ctx, &trained.Network, d, draws)
	if len(predictions) == 0 {
		return nil, err
	}
	names := m.Observed
	along := varyingInput(m, d)
	label := "Rows, in order of size"
	if d.Rows == 1 {
		names = []string{"Value"}
		label = "Column"
	} else if along >= 0 {
		label = m.Inputs[along]
	}
	for k, name := range names {
		c, cells := check{name: name, xLabel: label}, []int{}
		for cell := k; cell < len(d.Values); cell += len(names) {
			// A blank has a prediction to show wherever it has a place of its own.
			if !math.IsNaN(d.Values[cell]) || along >= 0 || d.Rows == 1 {
				cells = append(cells, cell)
			}
		}
		xOf := func(cell int) float64 { return d.Inputs[cell/len(names)*len(m.Inputs)+along] }
		if along >= 0 {
			slices.SortStableFunc(cells, func(a, b int) int { return cmp.Compare(xOf(a), xOf(b)) })
		}
		pick := func(values []float64) (picked []float64) {
			for _, cell := range cells {
				picked = append(picked, values[cell])
			}
			if along < 0 && d.Rows > 1 {
				slices.Sort(picked)
			}
			return picked
		}
		byCell := make([][]float64, len(cells))
		for _, prediction := range predictions {
			for i, v := range pick(prediction) {
				byCell[i] = append(byCell[i], v)
			}
		}
		for i, values := range byCell {
			c.x = append(c.x, float64(cells[i]/len(names)+1))
			if along >= 0 {
				c.x[i] = xOf(cells[i])
			} else if d.Rows > 1 {
				c.x[i] = float64(i + 1)
			}
			values = slices.Sorted(slices.Values(slices.DeleteFunc(values, math.IsNaN)))
			for q, level := range []float64{0.05, 0.25, 0.5, 0.75, 0.95} {
				quantile := math.NaN()
				if len(values) > 1 {
					quantile = metric.Quantile(values, level)
				}
				c.bands[q] = append(c.bands[q], metric.Value(quantile))
			}
		}
		c.observed = pick(d.Values)
		if len(cells) > 0 {
			all = append(all, c)
		}
	}
	return all, nil
}

// varyingInput is time, or else the first input that differs between rows, or -1.
func varyingInput(m *formula.Model, d formula.Data) int {
	n := len(m.Inputs)
	if t := slices.Index(m.Inputs, formula.Time); t >= 0 && d.Rows > 1 {
		return t
	}
	for k := n; k < len(d.Inputs); k++ {
		if math.Abs(d.Inputs[k]-d.Inputs[k%n]) > 0 {
			return k % n
		}
	}
	return -1
}

func (r Results) writePredictive(ctx context.Context, w io.Writer, selection report.Selection) error {
	view, err := r.View()
	if err != nil {
		return err
	}
	checks, err := r.checks(ctx, selection.Set)
	out := csv.NewWriter(w, ".dataset", "variable", "x", "observed", "q0.05", "q0.25", "q0.5", "q0.75", "q0.95")
	for _, c := range checks {
		for i, x := range c.x {
			out.Text(view.Answers[selection.Set].Dataset, c.name).Numbers(x, c.observed[i])
			for _, band := range c.bands {
				out.Values(band[i])
			}
			out.EndRow()
		}
	}
	return out.CloseAfter(err)
}

func (r Results) drawPredictive(ctx context.Context, w io.Writer, format string, s report.Selection) error {
	checks, err := r.checks(ctx, s.Set)
	if err != nil {
		return err
	}
	if len(checks) == 0 {
		return writeNothing(w, format, "Posterior predictive check")
	}
	var panels []*figure.Figure
	for _, c := range checks[:min(len(checks), 12)] {
		f := figure.New("")
		fan := report.Fan{
			X: c.x, Low90: c.bands[0], Low50: c.bands[1], Median: c.bands[2], High50: c.bands[3], High90: c.bands[4],
		}
		fan.Draw(f)
		f.Dots(figure.PointsOf(c.x, c.observed, len(c.x)), color.Gray{Y: 20}, 2.2)
		f.Legend = plot.NewLegend()
		f.X.Label.Text = c.xLabel
		f.Y.Label.Text = c.name
		f.X.Tick.Marker = figure.RoundTicks{Whole: varyingInput(r.Job.Model, r.Job.Sets[s.Set]) < 0}
		panels = append(panels, f)
	}
	columns := (len(panels) + 3) / 4
	return figure.WriteGrid(w, format, columns, 5*vg.Inch/vg.Length(min(columns, 2)),
		max(panelSide, 4.2*vg.Inch/vg.Length(len(panels))), panels)
}
