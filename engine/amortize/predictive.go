package amortize

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
)

// Bands are a predictive check of one observed variable.
type Bands struct {
	Name   string `json:"name"`
	XLabel string `json:"x_label"`
	report.Fan
}

// checks returns the predictive checks of a data set's posterior.
func (r Results) checks(ctx context.Context, set int) ([]Bands, error) {
	draws, err := r.drawsOf(set)
	if err != nil {
		return nil, err
	}
	trained, err := r.Trained()
	if err != nil {
		return nil, err
	}
	d := r.Job.Sets[set]
	predictions, err := r.Job.Predictions(ctx, &trained.Network, d, draws)
	return bandsOf(r.Job.Model, d, predictions), err
}

// PriorCheck sets the first data set that has a value against simulations from the priors.
func (j *Job) PriorCheck(ctx context.Context) ([]Bands, error) {
	const draws = 200
	if j.Model.Simulate == nil {
		return nil, fault.Invalidf("the model has only priors, so there is nothing to simulate")
	}
	first := slices.IndexFunc(j.Sets, func(d formula.Data) bool { return len(rowsWithValues(d)) > 0 })
	if first < 0 {
		return nil, fault.Invalidf("no data set has a value of %s", fault.List(j.Model.Observed))
	}
	stream := j.seed.At(predictionStream).Stream()
	all, failure, err := j.Model.SimulateEach(ctx, priorDraws(j.Model, draws, &stream), j.Sets[first], &stream)
	all = slices.DeleteFunc(all, func(values []float64) bool { return values == nil })
	if err == nil && len(all) < 2 {
		err = fault.Invalidf("formula: nearly every simulation from the priors fails; the first cause was: %v", failure)
	}
	return bandsOf(j.Model, j.Sets[first], all), err
}

// bandsOf sets a variable against the input that varies or, where none does, sorts it in every data set alike.
// A data set of one row makes one check, over its columns.
func bandsOf(m *formula.Model, d formula.Data, predictions [][]float64) (all []Bands) {
	if len(predictions) == 0 {
		return nil
	}
	names := m.Observed
	along := varyingInput(m, d)
	label := "Rows, in order of size"
	// These keep the order of their rows.
	isInOrder := d.Rows == 1 || m.TakesSteps()
	if m.TakesSteps() {
		along = -1
		label = "Step"
	}
	if d.Rows == 1 {
		names = []string{"Value"}
		label = "Column"
	} else if along >= 0 {
		label = m.Inputs[along]
	}
	for k, name := range names {
		c, cells := Bands{Name: name, XLabel: label}, []int{}
		for cell := k; cell < len(d.Values); cell += len(names) {
			// A blank has a prediction to show wherever it has a place of its own.
			if !math.IsNaN(d.Values[cell]) || along >= 0 || isInOrder {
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
			if along < 0 && !isInOrder {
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
			c.X = append(c.X, float64(cells[i]/len(names)+1))
			if along >= 0 {
				c.X[i] = xOf(cells[i])
			} else if !isInOrder {
				c.X[i] = float64(i + 1)
			}
			values = slices.Sorted(slices.Values(slices.DeleteFunc(values, math.IsNaN)))
			for q, level := range []float64{0.05, 0.25, 0.5, 0.75, 0.95} {
				quantile := math.NaN()
				if len(values) > 1 {
					quantile = metric.Quantile(values, level)
				}
				*c.lines()[q] = append(*c.lines()[q], metric.Value(quantile))
			}
		}
		c.Observed = valuesOf(pick(d.Values), 1)
		if len(cells) > 0 {
			all = append(all, c)
		}
	}
	return all
}

// lines returns the quantiles of the bands, from the lowest.
func (b *Bands) lines() [5]*[]metric.Value {
	return [...]*[]metric.Value{&b.Low90, &b.Low50, &b.Median, &b.High50, &b.High90}
}

// varyingInput returns the place of time among the inputs, or else of the first input that differs between rows, or -1.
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
		for i, x := range c.X {
			out.Text(view.Answers[selection.Set].Dataset, c.Name).Numbers(x).Values(c.Observed[i])
			for _, line := range c.lines() {
				out.Values((*line)[i])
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
		c.Draw(f)
		f.Legend = plot.NewLegend()
		f.X.Label.Text = c.XLabel
		f.Y.Label.Text = c.Name
		f.X.Tick.Marker = figure.RoundTicks{Whole: varyingInput(r.Job.Model, r.Job.Sets[s.Set]) < 0}
		panels = append(panels, f)
	}
	columns := (len(panels) + 3) / 4
	return figure.WriteGrid(w, format, columns, 5*vg.Inch/vg.Length(min(columns, 2)),
		max(panelSide, 4.2*vg.Inch/vg.Length(len(panels))), panels)
}
