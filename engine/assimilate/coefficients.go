package assimilate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
)

// Coefficient summarises the posterior of one weight.
type Coefficient struct {
	Name   string  `json:"name"`
	Mean   float64 `json:"mean"`
	SD     float64 `json:"sd"`
	Low    float64 `json:"q0.05"`
	Median float64 `json:"q0.5"`
	High   float64 `json:"q0.95"`
}

func (r Results) coefficients(s report.Selection) ([]Coefficient, error) {
	islands, layout, err := r.posterior(s)
	if err != nil {
		return nil, err
	}
	draws := slices.Concat(islands...)
	var all []Coefficient
	values := make([]float64, len(draws))
	for i, name := range layout.Names() {
		for k, theta := range draws {
			values[k] = float64(theta[i])
		}
		slices.Sort(values)
		mean, sd := stat.MeanStdDev(values, nil)
		all = append(all, Coefficient{
			name, mean, sd, metric.Quantile(values, 0.05), metric.Quantile(values, 0.5), metric.Quantile(values, 0.95),
		})
	}
	return all, nil
}

// ClearestCoefficients are as many as a chart can show: those furthest from zero for their
// uncertainty, in the model's order.
func (r Results) ClearestCoefficients(s report.Selection) ([]Coefficient, error) {
	const most = 20
	all, err := r.coefficients(s)
	// The noise is on another scale.
	all = slices.DeleteFunc(all, func(c Coefficient) bool { return strings.HasPrefix(c.Name, "log_") })
	if len(all) <= most {
		return all, err
	}
	ranked := slices.SortedFunc(slices.Values(all), func(a, b Coefficient) int {
		return cmp.Compare(math.Abs(b.Mean)/b.SD, math.Abs(a.Mean)/a.SD)
	})
	return slices.DeleteFunc(all, func(c Coefficient) bool { return !slices.Contains(ranked[:most], c) }), nil
}

func (r Results) writeCoefficients(_ context.Context, w io.Writer, selection report.Selection) error {
	all, err := r.coefficients(selection)
	if err != nil {
		return err
	}
	out := csv.NewWriter(w, "name", "mean", "sd", "q0.05", "q0.5", "q0.95")
	for _, c := range all {
		out.Text(c.Name).Numbers(c.Mean, c.SD, c.Low, c.Median, c.High).EndRow()
	}
	return out.Close()
}

func (r Results) drawCoefficients(_ context.Context, s report.Selection, f *figure.Figure) error {
	all, err := r.ClearestCoefficients(s)
	if err != nil {
		return err
	}
	f.Title.Text += fmt.Sprintf(", episode %d", cmp.Or(s.Episode, r.Archive.Episode()))
	f.Line(plotter.XYs{{X: 0, Y: 0.5}, {X: 0, Y: 0.5 - float64(len(all))}}, figure.Faint, 1)
	var names plot.ConstantTicks
	var means plotter.XYs
	var interval plot.Thumbnailer
	for i, c := range all {
		y := -float64(i)
		interval = f.Line(plotter.XYs{{X: c.Low, Y: y}, {X: c.High, Y: y}}, figure.Colour(0), 1.6)
		names = append(names, plot.Tick{Value: y, Label: c.Name})
		means = append(means, plotter.XY{X: c.Mean, Y: y})
	}
	f.AddToLegend("Mean", f.Dots(means, figure.Colour(0), 2.2))
	f.AddToLegend("90% interval", interval)
	f.Y.Tick.Marker, f.Y.Tick.Label.Font.Size = names, 7
	return nil
}
