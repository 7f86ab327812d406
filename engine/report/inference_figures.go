package report

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/metric"
)

const panelSide = 2.3 * vg.Inch

func pointsOf(x, y []float64, most int) (points plotter.XYs) {
	for i := range min(len(x), most) {
		if sum := x[i] + y[i]; !math.IsNaN(sum) && !math.IsInf(sum, 0) {
			points = append(points, plotter.XY{X: x[i], Y: y[i]})
		}
	}
	return points
}

func valuesOf(numbers []float64, sign float64) (values []metric.Value) {
	for _, v := range numbers {
		values = append(values, metric.Value(sign*v))
	}
	return values
}

// bulk is the range of some values, but for the furthest few.
func bulk(values []float64) (low, high float64) {
	sorted := slices.Sorted(slices.Values(values))
	low, high = metric.Quantile(sorted, 0.002), metric.Quantile(sorted, 0.998)
	room := max((high-low)/20, 1e-9*math.Abs(low), 1e-300)
	return low - room, high + room
}

func (f *figure) histogram(values []float64, low, high float64) {
	const bins = 36
	counts, width := make([]float64, bins), (high-low)/bins
	for _, v := range values {
		if v >= low && v < high {
			counts[min(int((v-low)/width), bins-1)]++
		}
	}
	outline := plotter.XYs{{X: low}}
	for i, count := range counts {
		outline = append(outline, plotter.XY{X: low + float64(i)*width, Y: count}, plotter.XY{X: low + float64(i+1)*width, Y: count})
	}
	f.fill(append(outline, plotter.XY{X: high}), translucent(paletteColour(0), 150))
	f.HideY()
}

func writeNothing(w io.Writer, format, title string) error {
	return writePanels(w, format, newFigure(title))
}

func (r Inference) drawPairs(_ context.Context, w io.Writer, format string, s Selection) error {
	draws, err := r.drawsOf(s.Set)
	if err != nil {
		return err
	} else if len(draws) == 0 {
		return writeNothing(w, format, "Posterior")
	}
	names := r.Job.Model.Parameters[:min(len(r.Job.Model.Parameters), 8)]
	n := len(names)
	columns, panels := make([][]float64, n), make([]*figure, n*n)
	for k := range columns {
		for _, theta := range draws {
			columns[k] = append(columns[k], theta[k])
		}
	}
	for y := range n {
		for x := range y + 1 {
			f := newFigure("")
			low, high := bulk(columns[x])
			if x == y {
				f.histogram(columns[x], low, high)
			} else {
				f.dots(pointsOf(columns[x], columns[y], max(400, 3000/n)), translucent(paletteColour(0), 70), 1.1)
				f.Y.Min, f.Y.Max = bulk(columns[y])
			}
			if x == 0 && y > 0 {
				f.Y.Label.Text = names[y]
			} else {
				f.Y.Tick.Marker = plot.ConstantTicks{}
			}
			if f.X.Tick.Marker = (plot.ConstantTicks{}); y == n-1 {
				f.X.Label.Text, f.X.Tick.Marker = names[x], roundTicks{few: true}
			}
			f.X.Min, f.X.Max, panels[y*n+x] = low, high, f
		}
	}
	side := max(1.7*vg.Inch, 5*vg.Inch/vg.Length(n))
	return writeGrid(w, format, n, side, 0.85*side, panels)
}

// check is a posterior predictive check of one observed variable.
type check struct {
	name, xLabel string
	x, observed  []float64
	bands        [5][]metric.Value // quantiles at 0.05, 0.25, 0.5, 0.75 and 0.95
}

// checks sets a variable against the input that varies or, where none does, sorts it in every data set alike.
// A data set of one row makes one check, over its columns.
func (r Inference) checks(ctx context.Context, set int) (all []check, err error) {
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
	names, along, label := m.Observed, varyingInput(m, d), "Rows, in order of size"
	if d.Rows == 1 {
		names, label = []string{"Value"}, "Column"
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
			if c.x = append(c.x, float64(cells[i]/len(names)+1)); along >= 0 {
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
		if c.observed = pick(d.Values); len(cells) > 0 {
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

func (r Inference) writePredictive(ctx context.Context, w io.Writer, selection Selection) error {
	view, err := r.View()
	if err != nil {
		return err
	}
	checks, err := r.checks(ctx, selection.Set)
	s := newSheet(w, ".dataset", "variable", "x", "observed", "q0.05", "q0.25", "q0.5", "q0.75", "q0.95")
	for _, c := range checks {
		for i, x := range c.x {
			s.text(view.Answers[selection.Set].Dataset, c.name).numbers(x, c.observed[i])
			for _, band := range c.bands {
				s.values(band[i])
			}
			s.endRow()
		}
	}
	return s.closeAfter(err)
}

func (r Inference) drawPredictive(ctx context.Context, w io.Writer, format string, s Selection) error {
	checks, err := r.checks(ctx, s.Set)
	if err != nil {
		return err
	} else if len(checks) == 0 {
		return writeNothing(w, format, "Posterior predictive check")
	}
	var panels []*figure
	for _, c := range checks[:min(len(checks), 12)] {
		f := newFigure("")
		f.fan(Fan{X: c.x, Low90: c.bands[0], Low50: c.bands[1], Median: c.bands[2], High50: c.bands[3], High90: c.bands[4]})
		f.dots(pointsOf(c.x, c.observed, len(c.x)), color.Gray{Y: 20}, 2.2)
		f.Legend, f.X.Label.Text, f.Y.Label.Text = plot.NewLegend(), c.xLabel, c.name
		f.X.Tick.Marker = roundTicks{whole: varyingInput(r.Job.Model, r.Job.Sets[s.Set]) < 0}
		panels = append(panels, f)
	}
	columns := (len(panels) + 3) / 4
	return writeGrid(w, format, columns, 5*vg.Inch/vg.Length(min(columns, 2)), max(panelSide, 4.2*vg.Inch/vg.Length(len(panels))), panels)
}

// panelsInARow keeps the rows of many panels even.
func panelsInARow(n int) int { rows := (n + 5) / 6; return (n + rows - 1) / rows }

func (r Inference) drawCalibration(_ context.Context, w io.Writer, format string, _ Selection) error {
	d, err := DiagnosticsOf(r.Archive)
	if err != nil {
		return err
	}
	var panels []*figure
	for i, q := range d.Calibration {
		u, f, colour := metric.CheckRanks(q.Ranks), newFigure(q.Name), paletteColour(0)
		if !u.Inside {
			f.Title.Text, colour = q.Name+" (outside)", paletteColour(5)
		}
		f.band(u.Levels, valuesOf(u.Band, -1), valuesOf(u.Band, 1), paletteColour(4), 50)
		f.line(pointsOf(u.Levels, u.Gaps, len(u.Levels)), colour, 1.4)
		if f.X.Label.Text, f.X.Tick.Marker = "Rank", (roundTicks{few: true}); i%panelsInARow(len(d.Calibration)) == 0 {
			f.Y.Label.Text = "Excess share below"
		}
		panels = append(panels, f)
	}
	return writeGrid(w, format, panelsInARow(len(panels)), 1.15*panelSide, panelSide, panels)
}

func (r Inference) drawRecovery(_ context.Context, w io.Writer, format string, _ Selection) error {
	const shown = 400
	d, err := DiagnosticsOf(r.Archive)
	if err != nil {
		return err
	}
	parameters := d.Calibration[:len(d.Calibration)-1]
	columns := panelsInARow(len(parameters))
	panels := make([]*figure, 2*columns*((len(parameters)+columns-1)/columns))
	for i, q := range parameters {
		above, below := newFigure(fmt.Sprintf("%s: R² %.2f", q.Name, q.R2)), newFigure(fmt.Sprintf("Contraction %.2f", q.Contraction))
		truths, errors := q.Truths[:min(len(q.Truths), shown)], make([]float64, len(q.Truths))
		above.line(plotter.XYs{{X: slices.Min(truths), Y: slices.Min(truths)}, {X: slices.Max(truths), Y: slices.Max(truths)}}, color.Gray{Y: 150}, 1)
		above.dots(pointsOf(q.Truths, q.Means, shown), translucent(paletteColour(0), 90), 1.3)
		for k, truth := range q.Truths {
			errors[k] = (q.Means[k] - truth) / q.SDs[k]
		}
		below.dots(pointsOf(q.Contractions(), errors, shown), translucent(paletteColour(0), 90), 1.3)
		below.guide(0)
		below.X.Min, below.X.Max = min(0, max(below.X.Min, -1)), 1
		above.X.Label.Text, below.X.Label.Text, above.X.Tick.Marker, below.X.Tick.Marker = "Truth", "Contraction", roundTicks{few: true}, roundTicks{few: true}
		if i%columns == 0 {
			above.Y.Label.Text, below.Y.Label.Text = "Posterior mean", "Error in sds"
		}
		at := i/columns*2*columns + i%columns
		panels[at], panels[at+columns] = above, below
	}
	return writeGrid(w, format, columns, 1.15*panelSide, panelSide, panels)
}
