package report

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/prequel/prequel/engine/assimilate"
)

func (r Results) asymptotics() (all []assimilate.Record, err error) {
	all, err = Records(r.Archive)
	return slices.DeleteFunc(all, func(record assimilate.Record) bool { return record.Asymptotics == nil }), err
}

func limitSD(a *assimilate.Asymptotics, i int) float64 {
	if a.Covariance == nil {
		return math.NaN()
	}
	return math.Sqrt(a.Covariance[i][i])
}

func (r Results) writeAsymptotics(_ context.Context, w io.Writer, _ Selection) error {
	records, err := r.asymptotics()
	s := newSheet(w, "episode", "examples", "name", "mean", "sd", "skewness", "minimizer", "limit_sd")
	for _, record := range records {
		for i, name := range r.Job.Layout().Names() {
			a := record.Asymptotics
			s.integers(record.Episode, a.Examples).text(name).numbers(a.Mean[i], a.SD[i], a.Skewness[i], a.Minimizer[i], limitSD(a, i)).endRow()
		}
	}
	return s.closeAfter(err)
}

func (r Results) writeMinimizer(ctx context.Context, w io.Writer, selection Selection) error {
	state, err := r.State(selection.Episode)
	if err != nil {
		return err
	}
	theta, err := r.Job.Minimizer(ctx, state)
	s, names := newSheet(w, "name", "value"), r.Job.Layout().Names()
	for i, v := range theta {
		s.text(names[i]).weight(v).endRow()
	}
	return s.closeAfter(err)
}

// drawConcentration sets the first few weights' root mean squared distance from the minimizer against the limit's sd.
func drawConcentration(_ context.Context, r Results, _ Selection, f *figure) error {
	records, err := r.asymptotics()
	names := r.Job.Layout().Names()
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
		line := f.line(limits, paletteColour(i), 1)
		line.Dashes, dashed = []vg.Length{4, 3}, line
		f.legend(name, f.dots(distances, paletteColour(i), 1.4))
	}
	if f.legend("Normal limit", dashed); f.X.Min < f.X.Max && f.Y.Min < f.Y.Max {
		f.legend("Slope 1/√T", f.line(plotter.XYs{{X: f.X.Min, Y: 1.5 * f.Y.Max}, {X: f.X.Max, Y: 1.5 * f.Y.Max * math.Sqrt(f.X.Min/f.X.Max)}}, faint, 2))
		f.X.Scale, f.X.Tick.Marker, f.Y.Scale, f.Y.Tick.Marker = plot.LogScale{}, logTicks{}, plot.LogScale{}, logTicks{}
	}
	f.X.Label.Text, f.Y.Label.Text = "Observations, T", "Distance from the loss minimizer"
	return err
}

// drawNormality draws the limit's ellipses over the particles, in the last two weights.
func drawNormality(_ context.Context, r Results, s Selection, f *figure) error {
	state, err := r.State(s.Episode)
	if err != nil {
		return err
	}
	names := r.Job.Layout().Names()
	x, y := len(names)-2, len(names)-1
	var particles plotter.XYs
	for _, theta := range slices.Concat(r.Job.Posterior(state)...) {
		particles = append(particles, plotter.XY{X: float64(theta[x]), Y: float64(theta[y])})
	}
	f.legend("Posterior", f.dots(particles, translucent(paletteColour(0), 110), 1.2))
	f.X.Label.Text, f.Y.Label.Text = names[x], names[y]
	return each(r.Archive, RecordPart, state.Episode, state.Episode, func(record assimilate.Record) error {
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
				ellipse = append(ellipse, plotter.XY{X: a.Minimizer[x] + radius*sdX*cos, Y: a.Minimizer[y] + radius*(along*cos+across*sin)})
			}
			outline = f.line(ellipse, paletteColour(1), 1.3)
		}
		f.legend("Normal limit", outline)
		f.legend("Loss minimizer", f.dots(plotter.XYs{{X: a.Minimizer[x], Y: a.Minimizer[y]}}, paletteColour(1), 3))
		return nil
	})
}
