package resultfile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/report"
)

// weightFiles writes the coefficients, the loss minimizer and the posterior's limit.
type weightFiles struct{ query.Results }

func (r weightFiles) writeCoefficients(_ context.Context, w io.Writer, selection report.Selection) error {
	all, err := r.Coefficients(selection)
	if err != nil {
		return err
	}
	out := csv.NewWriter(w, "name", "mean", "sd", "q0.05", "q0.5", "q0.95")
	for _, c := range all {
		out.Text(c.Name).Numbers(c.Mean, c.SD, c.Low, c.Median, c.High).EndRow()
	}
	return out.Close()
}

func (r weightFiles) drawCoefficients(_ context.Context, s report.Selection, f *figure.Figure) error {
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

func (r weightFiles) asymptotics() (all []assimilate.Record, err error) {
	all, err = assimilate.RecordPart.All(r.Archive)
	return slices.DeleteFunc(all, func(record assimilate.Record) bool { return record.Asymptotics == nil }), err
}

func limitSD(a *assimilate.Asymptotics, i int) float64 {
	if a.Covariance == nil {
		return math.NaN()
	}
	return math.Sqrt(a.Covariance[i][i])
}

func (r weightFiles) writeAsymptotics(_ context.Context, w io.Writer, _ report.Selection) error {
	records, err := r.asymptotics()
	out := csv.NewWriter(w, "episode", "examples", "name", "mean", "sd", "skewness", "minimizer", "limit_sd")
	for _, record := range records {
		for i, name := range r.Job.Forecaster.Layout().Names() {
			a := record.Asymptotics
			out.Integers(record.Episode, a.Examples).Text(name).Numbers(a.Mean[i], a.SD[i], a.Skewness[i],
				a.Minimizer[i], limitSD(a, i)).EndRow()
		}
	}
	return out.CloseAfter(err)
}

func (r weightFiles) writeMinimizer(ctx context.Context, w io.Writer, selection report.Selection) error {
	state, err := r.State(selection.Episode)
	if err != nil {
		return err
	}
	theta, err := r.Job.Minimizer(ctx, state)
	out := csv.NewWriter(w, "name", "value")
	names := r.Job.Forecaster.Layout().Names()
	for i, v := range theta {
		out.Text(names[i]).Weight(v).EndRow()
	}
	return out.CloseAfter(err)
}

// drawConcentration sets the first few weights' root mean squared distance from the minimizer against the limit's sd.
func (r weightFiles) drawConcentration(_ context.Context, _ report.Selection, f *figure.Figure) error {
	records, err := r.asymptotics()
	names := r.Job.Forecaster.Layout().Names()
	var dashed plot.Thumbnailer
	for i, name := range names[:min(len(names), 4)] {
		var distances, limits plotter.XYs
		for _, record := range records {
			a := record.Asymptotics
			if distance := math.Hypot(a.SD[i], a.Mean[i]-a.Minimizer[i]); distance > 0 {
				distances = append(distances, plotter.XY{X: float64(a.Examples), Y: distance})
			}
			if sd := limitSD(a, i); sd > 0 {
				limits = append(limits, plotter.XY{X: float64(a.Examples), Y: sd})
			}
		}
		line := f.Line(limits, figure.Colour(i), 1)
		line.Dashes, dashed = []vg.Length{4, 3}, line
		f.AddToLegend(name, f.Dots(distances, figure.Colour(i), 1.4))
	}
	f.AddToLegend("Normal limit", dashed)
	if f.X.Min < f.X.Max && f.Y.Min < f.Y.Max {
		f.AddToLegend("Slope 1/√T", f.Line(plotter.XYs{
			{X: f.X.Min, Y: 1.5 * f.Y.Max}, {X: f.X.Max, Y: 1.5 * f.Y.Max * math.Sqrt(f.X.Min/f.X.Max)},
		}, figure.Faint, 2))
		f.X.Scale = plot.LogScale{}
		f.X.Tick.Marker = figure.LogTicks{}
		f.Y.Scale = plot.LogScale{}
		f.Y.Tick.Marker = figure.LogTicks{}
	}
	f.X.Label.Text = "Observations, T"
	f.Y.Label.Text = "Distance from the loss minimizer"
	return err
}

// drawNormality draws the limit's ellipses over the particles, in the last two weights.
func (r weightFiles) drawNormality(_ context.Context, s report.Selection, f *figure.Figure) error {
	state, err := r.State(s.Episode)
	if err != nil {
		return err
	}
	names := r.Job.Forecaster.Layout().Names()
	x, y := len(names)-2, len(names)-1
	var particles plotter.XYs
	for _, theta := range slices.Concat(r.Job.Posterior(state)...) {
		particles = append(particles, plotter.XY{X: float64(theta[x]), Y: float64(theta[y])})
	}
	f.AddToLegend("Posterior", f.Dots(particles, figure.Translucent(figure.Colour(0), 110), 1.2))
	f.X.Label.Text, f.Y.Label.Text = names[x], names[y]
	return assimilate.RecordPart.Each(r.Archive, state.Episode, state.Episode, func(record assimilate.Record) error {
		a := record.Asymptotics
		if a == nil || a.Covariance == nil {
			return nil
		}
		f.Title.Text += fmt.Sprintf(", T = %d", a.Examples)
		sdX := limitSD(a, x)
		along := a.Covariance[x][y] / sdX
		across := math.Sqrt(max(0, a.Covariance[y][y]-along*along))
		var outline plot.Thumbnailer
		for _, mass := range []float64{0.5, 0.9, 0.99} {
			var ellipse plotter.XYs
			for degree, radius := 0.0, math.Sqrt(-2*math.Log(1-mass)); degree <= 360; degree += 4 {
				sin, cos := math.Sincos(degree * math.Pi / 180)
				ellipse = append(ellipse, plotter.XY{
					X: a.Minimizer[x] + radius*sdX*cos, Y: a.Minimizer[y] + radius*(along*cos+across*sin),
				})
			}
			outline = f.Line(ellipse, figure.Colour(1), 1.3)
		}
		f.AddToLegend("Normal limit", outline)
		f.AddToLegend("Loss minimizer",
			f.Dots(plotter.XYs{{X: a.Minimizer[x], Y: a.Minimizer[y]}}, figure.Colour(1), 3))
		return nil
	})
}
