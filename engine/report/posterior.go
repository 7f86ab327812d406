package report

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

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/metric"
)

// posterior returns each island's draws after the selected episode, and their layout.
type posterior func(Selection) ([][][]float32, *nn.Layout, error)

func (r Results) posterior(s Selection) ([][][]float32, *nn.Layout, error) {
	state, err := r.State(s.Episode)
	return r.Job.Posterior(state), r.Job.Layout(), err
}

func (p posterior) files() []File {
	return []File{
		{Name: "posterior.csv", Description: "Posterior samples of every weight", write: p.writeCSV},
		{Name: "posterior.npz", Description: "The same for NumPy", write: p.writeNPZ},
		{Name: "posterior.nc", Description: "The same for ArviZ and xarray", write: p.writeNetCDF},
	}
}

func (p posterior) writeCSV(_ context.Context, w io.Writer, selection Selection) error {
	islands, layout, err := p(selection)
	if err != nil {
		return err
	}
	s := newSheet(w, append([]string{".chain", ".iteration", ".draw"}, layout.Names()...)...)
	for island, draws := range islands {
		for i, theta := range draws {
			s.integers(island+1, i+1, island*len(draws)+i+1)
			for _, v := range theta {
				s.weight(v)
			}
			s.endRow()
		}
	}
	return s.close()
}

// Coefficient summarises the posterior of one weight.
type Coefficient struct {
	Name   string  `json:"name"`
	Mean   float64 `json:"mean"`
	SD     float64 `json:"sd"`
	Low    float64 `json:"q0.05"`
	Median float64 `json:"q0.5"`
	High   float64 `json:"q0.95"`
}

func (r Results) coefficients(s Selection) ([]Coefficient, error) {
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
		all = append(all, Coefficient{name, mean, sd, metric.Quantile(values, 0.05), metric.Quantile(values, 0.5), metric.Quantile(values, 0.95)})
	}
	return all, nil
}

// ClearestCoefficients are as many as a chart can show: those furthest from zero for their
// uncertainty, in the model's order.
func (r Results) ClearestCoefficients(s Selection) ([]Coefficient, error) {
	const most = 20
	all, err := r.coefficients(s)
	all = slices.DeleteFunc(all, func(c Coefficient) bool { return strings.HasPrefix(c.Name, "log_") }) // The noise is on another scale.
	if len(all) <= most {
		return all, err
	}
	ranked := slices.SortedFunc(slices.Values(all), func(a, b Coefficient) int { return cmp.Compare(math.Abs(b.Mean)/b.SD, math.Abs(a.Mean)/a.SD) })
	return slices.DeleteFunc(all, func(c Coefficient) bool { return !slices.Contains(ranked[:most], c) }), nil
}

func (r Results) writeCoefficients(_ context.Context, w io.Writer, selection Selection) error {
	all, err := r.coefficients(selection)
	if err != nil {
		return err
	}
	s := newSheet(w, "name", "mean", "sd", "q0.05", "q0.5", "q0.95")
	for _, c := range all {
		s.text(c.Name).numbers(c.Mean, c.SD, c.Low, c.Median, c.High).endRow()
	}
	return s.close()
}

func drawCoefficients(_ context.Context, r Results, s Selection, f *figure) error {
	all, err := r.ClearestCoefficients(s)
	if err != nil {
		return err
	}
	f.Title.Text += fmt.Sprintf(", episode %d", cmp.Or(s.Episode, r.Archive.Episode()))
	f.line(plotter.XYs{{X: 0, Y: 0.5}, {X: 0, Y: 0.5 - float64(len(all))}}, faint, 1)
	var names plot.ConstantTicks
	var means plotter.XYs
	var interval plot.Thumbnailer
	for i, c := range all {
		y := -float64(i)
		interval = f.line(plotter.XYs{{X: c.Low, Y: y}, {X: c.High, Y: y}}, paletteColour(0), 1.6)
		names, means = append(names, plot.Tick{Value: y, Label: c.Name}), append(means, plotter.XY{X: c.Mean, Y: y})
	}
	f.legend("Mean", f.dots(means, paletteColour(0), 2.2))
	f.legend("90% interval", interval)
	f.Y.Tick.Marker, f.Y.Tick.Label.Font.Size = names, 7
	return nil
}
