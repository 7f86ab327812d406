package amortize

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

var (
	posteriorLossChart = report.Chart{
		Name: "posterior_loss", Title: "Loss of the posterior", Data: "losses.csv",
		Caption: "0 is no better than the prior, and lower is better. A held-out curve that turns upwards means " +
			"that the simulations are too few.",
	}
	likelihoodLossChart = report.Chart{
		Name: "likelihood_loss", Title: "Loss of the likelihood", Data: "losses.csv",
		Caption: "Minus the learned log likelihood of a simulation.",
	}
	consistencyLossChart = report.Chart{
		Name: "consistency_loss", Title: "Self-consistency", Data: "losses.csv",
		Caption: "The variance of the log evidence over parameter values, once the term has started. " +
			"It is 0 for an exact posterior.",
	}
	pairsChart = report.Chart{
		Name: "pairs", Title: "Posterior", Data: "posterior.csv",
		Caption: "Each parameter alone, and each pair. Up to eight are drawn, and none that has an index.",
	}
	groupsChart = report.Chart{
		Name: "groups", Title: "Indexed parameters", Data: "summary.csv",
		Caption: "Each group's median, with its 50% and 90% intervals, from the lowest to the highest.",
	}
	predictiveChart = report.Chart{
		Name: "predictive", Title: "Posterior predictive check", Data: "predictive.csv",
		Caption: "The data (dots) against 50% and 90% of data sets simulated from the posterior. " +
			"Many dots outside the bands mean that the model does not suit the data.",
	}
	calibrationChart = report.Chart{
		Name: "calibration", Title: "Simulation-based calibration", Data: "recovery.csv",
		Caption: "Where the truth ranks among the network's draws, on held-out simulations. A calibrated network " +
			"stays within the band. The last panel also fails a network that ignores its data.",
	}
	recoveryChart = report.Chart{
		Name: "recovery", Title: "Recovery and contraction", Data: "recovery.csv",
		Caption: "Above, estimates against the truth. Below, how far the posterior has narrowed from the prior, " +
			"against its error in sds. A posterior with several modes can be right and still recover badly.",
	}

	// lossCharts are in the order of terms.
	lossCharts = []report.Chart{posteriorLossChart, likelihoodLossChart, consistencyLossChart}
	allCharts  = slices.Concat(lossCharts, []report.Chart{
		pairsChart, groupsChart, predictiveChart, calibrationChart, recoveryChart,
	})
)

const panelSide = 2.3 * vg.Inch

func valuesOf(numbers []float64, sign float64) (values []metric.Value) {
	for _, v := range numbers {
		values = append(values, metric.Value(sign*v))
	}
	return values
}

func writeNothing(w io.Writer, format, title string) error {
	return figure.WritePanels(w, format, figure.New(title))
}

func (r Results) drawPairs(_ context.Context, w io.Writer, format string, s report.Selection) error {
	draws, err := r.drawsOf(s.Set)
	if err != nil {
		return err
	}
	if len(draws) == 0 {
		return writeNothing(w, format, "Posterior")
	}
	places := r.Job.unindexed()
	for k := 0; len(r.Job.unindexed()) == 0 && k < min(len(draws[0]), 3); k++ {
		places = append(places, k)
	}
	var names []string
	var columns [][]float64
	for _, k := range places {
		values := column(draws, k)
		if sum := floats.Sum(values); table.Observed(sum - sum) { // A report may have no value.
			names = append(names, r.Job.Model.Quantities[k])
			columns = append(columns, values)
		}
	}
	return figure.WritePairs(w, format, names, columns)
}

func (r Results) drawGroups(_ context.Context, w io.Writer, format string, s report.Selection) error {
	const mostPanels = 6
	draws, err := r.drawsOf(s.Set)
	if err != nil {
		return err
	}
	if len(draws) == 0 {
		return writeNothing(w, format, groupsChart.Title)
	}
	all := marginals(draws)
	var panels []*figure.Figure
	for _, v := range r.Job.Model.Variables {
		if v.Columns != nil && len(panels) < mostPanels {
			panels = append(panels, groupsPanel(v, all[v.First:]))
		}
	}
	columns := min(len(panels), 2)
	return figure.WriteGrid(w, format, columns, 10*vg.Inch/vg.Length(columns), 1.6*panelSide, panels)
}

// groupsPanel draws the groups of an indexed variable. The marginals start with that of its first group.
func groupsPanel(v formula.Variable, all []Marginal) *figure.Figure {
	const mostNamed, low90, low50, median, high50, high90 = 20, 1, 2, 3, 4, 5
	var order []int
	for i := range v.Labels {
		if mean := float64(all[i].Mean); table.Observed(mean - mean) {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(all[a].Quantiles[median], all[b].Quantiles[median])
	})
	f, width := figure.New(""), vg.Length(min(1, 60/float64(len(v.Labels))))
	var medians plotter.XYs
	var names plot.ConstantTicks
	for rank, i := range order {
		at := func(level int) plotter.XY {
			return plotter.XY{X: float64(all[i].Quantiles[level]), Y: float64(rank + 1)}
		}
		f.Line(plotter.XYs{at(low90), at(high90)}, figure.Translucent(figure.Colour(0), 130), 1.2*width)
		f.Line(plotter.XYs{at(low50), at(high50)}, figure.Colour(0), 3*width)
		medians = append(medians, at(median))
		names = append(names, plot.Tick{Value: float64(rank + 1), Label: v.Labels[i]})
	}
	f.Dots(medians, color.Gray{Y: 20}, max(2*width, 0.6))
	f.X.Label.Text = v.Name
	f.Y.Label.Text = strings.Join(v.Columns, ", ")
	f.Y.Min, f.Y.Max = 0.5, float64(len(order))+0.5
	if len(order) <= mostNamed {
		f.Y.Tick.Marker = names
	} else {
		f.Y.Label.Text += ", by rank"
	}
	return f
}

// panelsInARow keeps the rows of many panels even.
func panelsInARow(n int) int { rows := (n + 5) / 6; return (n + rows - 1) / rows }

func (r Results) drawCalibration(_ context.Context, w io.Writer, format string, _ report.Selection) error {
	d, err := diagnosticsOf(r.Archive)
	if err != nil {
		return err
	}
	var panels []*figure.Figure
	for i, q := range d.Calibration {
		u := metric.CheckRanks(q.Ranks)
		f := figure.New(q.Name)
		colour := figure.Colour(0)
		if !u.Inside {
			f.Title.Text = q.Name + " (outside)"
			colour = figure.Colour(5)
		}
		f.Band(u.Levels, valuesOf(u.Band, -1), valuesOf(u.Band, 1), figure.Colour(4), 50)
		f.Line(figure.PointsOf(u.Levels, u.Gaps, len(u.Levels)), colour, 1.4)
		f.X.Label.Text = "Rank"
		f.X.Tick.Marker = (figure.RoundTicks{Few: true})
		if i%panelsInARow(len(d.Calibration)) == 0 {
			f.Y.Label.Text = "Excess share below"
		}
		panels = append(panels, f)
	}
	return figure.WriteGrid(w, format, panelsInARow(len(panels)), 1.15*panelSide, panelSide, panels)
}

func (r Results) drawRecovery(_ context.Context, w io.Writer, format string, _ report.Selection) error {
	const shown = 400
	d, err := diagnosticsOf(r.Archive)
	if err != nil {
		return err
	}
	parameters := d.Calibration[:len(d.Calibration)-1]
	columns := panelsInARow(len(parameters))
	panels := make([]*figure.Figure, 2*columns*((len(parameters)+columns-1)/columns))
	for i, q := range parameters {
		above := figure.New(fmt.Sprintf("%s: R² %.2f", q.Name, q.R2))
		below := figure.New(fmt.Sprintf("Contraction %.2f", q.Contraction))
		truths := q.Truths[:min(len(q.Truths), shown)]
		errors := make([]float64, len(q.Truths))
		above.Line(plotter.XYs{
			{X: slices.Min(truths), Y: slices.Min(truths)}, {X: slices.Max(truths), Y: slices.Max(truths)},
		}, color.Gray{Y: 150}, 1)
		above.Dots(figure.PointsOf(q.Truths, q.Means, shown), figure.Translucent(figure.Colour(0), 90), 1.3)
		for k, truth := range q.Truths {
			errors[k] = (q.Means[k] - truth) / q.SDs[k]
		}
		below.Dots(figure.PointsOf(q.Contractions(), errors, shown), figure.Translucent(figure.Colour(0), 90), 1.3)
		below.Guide(0)
		below.X.Min = min(0, max(below.X.Min, -1))
		below.X.Max = 1
		above.X.Label.Text = "Truth"
		below.X.Label.Text = "Contraction"
		above.X.Tick.Marker = figure.RoundTicks{Few: true}
		below.X.Tick.Marker = figure.RoundTicks{Few: true}
		if i%columns == 0 {
			above.Y.Label.Text = "Posterior mean"
			below.Y.Label.Text = "Error in sds"
		}
		at := i/columns*2*columns + i%columns
		panels[at], panels[at+columns] = above, below
	}
	return figure.WriteGrid(w, format, columns, 1.15*panelSide, panelSide, panels)
}
