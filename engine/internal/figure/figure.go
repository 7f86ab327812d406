// Package figure draws plots and maps in the house style, as SVG, PNG or PDF.
package figure

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/prequel/prequel/engine/internal/page"
	"github.com/prequel/prequel/engine/metric"
)

func init() {
	plot.DefaultFont.Variant = "Sans"
	plot.DefaultTextHandler = page.Text{Plain: text.Plain{Fonts: font.DefaultCache}}
}

// palette starts with colours that stay distinct under the common kinds of colour blindness.
var palette = []color.NRGBA{{37, 99, 235, 255}, {217, 119, 6, 255}, {13, 148, 136, 255}, {192, 38, 211, 255},
	{100, 116, 139, 255},
	{220, 38, 38, 255}, {101, 163, 13, 255}, {109, 40, 217, 255}}

// Faint is the colour of what is there only for comparison.
var Faint = color.Gray{Y: 215}

// Colours returns how many colours there are before they repeat.
func Colours() int { return len(palette) }

// Colour returns the colour of the curve at a place, from 0.
func Colour(i int) color.NRGBA { return palette[i%len(palette)] }

// Figure is a plot in the house style.
type Figure struct{ *plot.Plot }

// New returns an empty figure.
func New(title string) *Figure {
	f := &Figure{plot.New()}
	f.Title.Text, f.Title.Padding, f.Title.TextStyle.Font.Size = title, 8, 13
	f.Legend.Top = true
	f.Legend.Left = true
	f.Legend.TextStyle.Font.Size = 9
	f.Legend.Padding = 3
	f.Legend.ThumbnailWidth, f.Legend.YOffs = 14, -24
	for _, axis := range []*plot.Axis{&f.X, &f.Y} {
		axis.Label.TextStyle.Font.Size = 10
		axis.Tick.Label.Font.Size = 9
		axis.Label.Padding = 4
		axis.Tick.Marker = RoundTicks{}
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color = nil
	grid.Horizontal.Color = color.Gray{Y: 232}
	f.Add(grid)
	return f
}

// AddToLegend names some marks, if there are any.
func (f *Figure) AddToLegend(label string, marks ...plot.Thumbnailer) {
	if len(marks) > 0 {
		const longest = 50
		if runes := []rune(label); len(runes) > longest {
			label = string(runes[:longest]) + "…"
		}
		f.Legend.Add(label, marks...)
	}
}

// Line joins some points.
func (f *Figure) Line(points plotter.XYs, colour color.Color, width vg.Length) *plotter.Line {
	line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: colour, Width: width}}
	f.Add(line)
	return line
}

// Dots marks some points.
func (f *Figure) Dots(points plotter.XYs, colour color.Color, radius vg.Length) plot.Thumbnailer {
	dots := &plotter.Scatter{
		XYs: points, GlyphStyle: draw.GlyphStyle{Color: colour, Radius: radius, Shape: draw.CircleGlyph{}},
	}
	f.Add(dots)
	return dots
}

// Curve draws a line with its points marked, and names it in the legend.
func (f *Figure) Curve(label string, x []float64, y []metric.Value, colour color.Color) {
	var marks []plot.Thumbnailer
	for _, run := range Runs(x, y) {
		marks = []plot.Thumbnailer{f.Line(run, colour, 1.4), f.Dots(run, colour, 1.5)}
	}
	f.AddToLegend(label, marks...)
}

// Translucent gives a colour an opacity, of 255.
func Translucent(colour color.NRGBA, opacity uint8) color.Color {
	colour.A = opacity
	return colour
}

// Fill colours the inside of an outline.
func (f *Figure) Fill(outline plotter.XYs, colour color.Color) plot.Thumbnailer {
	polygon := &plotter.Polygon{XYs: []plotter.XYs{outline}, Color: colour}
	if len(outline) == 2 { // A lone step has no width to fill.
		polygon.LineStyle = draw.LineStyle{Color: colour, Width: 5}
	}
	f.Add(polygon)
	return &plotter.Polygon{Color: colour}
}

// Guide draws a dashed horizontal line.
func (f *Figure) Guide(y float64) plot.Thumbnailer {
	guide := plotter.NewFunction(func(float64) float64 { return y })
	guide.Samples = 2
	guide.Color = color.Gray{Y: 90}
	guide.Dashes = []vg.Length{4, 3}
	f.Y.Min = min(f.Y.Min, y)
	f.Y.Max = max(f.Y.Max, y)
	f.Add(guide)
	return guide
}

// Band fills the space between two lines that have the same gaps.
func (f *Figure) Band(
	x []float64, low, high []metric.Value, colour color.NRGBA, opacity uint8,
) (marks []plot.Thumbnailer) {
	highs := Runs(x, high)
	for i, lows := range Runs(x, low) {
		slices.Reverse(highs[i])
		marks = []plot.Thumbnailer{f.Fill(append(lows, highs[i]...), Translucent(colour, opacity))}
	}
	return marks
}

// Runs splits a line at its gaps.
func Runs(x []float64, y []metric.Value) (all []plotter.XYs) {
	var run plotter.XYs
	for i, v := range y {
		if !math.IsNaN(float64(v)) {
			run = append(run, plotter.XY{X: x[i], Y: float64(v)})
		}
		if run != nil && (math.IsNaN(float64(v)) || i == len(y)-1) {
			all = append(all, run)
			run = nil
		}
	}
	return all
}

// Histogram draws the counts of the values in [low, high).
func (f *Figure) Histogram(values []float64, low, high float64) {
	const bins = 36
	counts, width := make([]float64, bins), (high-low)/bins
	for _, v := range values {
		if v >= low && v < high {
			counts[min(int((v-low)/width), bins-1)]++
		}
	}
	outline := plotter.XYs{{X: low}}
	for i, count := range counts {
		outline = append(outline, plotter.XY{X: low + float64(i)*width, Y: count},
			plotter.XY{X: low + float64(i+1)*width, Y: count})
	}
	f.Fill(append(outline, plotter.XY{X: high}), Translucent(Colour(0), 150))
	f.HideY()
}
