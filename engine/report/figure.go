package report

import (
	"context"
	"image/color"
	"io"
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

// Formats are those of figures.
var Formats = []string{"svg", "png", "pdf"}

// palette starts with colours that stay distinct under the common kinds of colour blindness.
var palette = []color.NRGBA{{37, 99, 235, 255}, {217, 119, 6, 255}, {13, 148, 136, 255}, {192, 38, 211, 255}, {100, 116, 139, 255},
	{220, 38, 38, 255}, {101, 163, 13, 255}, {109, 40, 217, 255}}

var faint = color.Gray{Y: 215}

func paletteColour(i int) color.NRGBA { return palette[i%len(palette)] }

// figure is a plot in the house style.
type figure struct{ *plot.Plot }

func newFigure(title string) *figure {
	f := &figure{plot.New()}
	f.Title.Text, f.Title.Padding, f.Title.TextStyle.Font.Size = title, 8, 13
	f.Legend.Top, f.Legend.Left, f.Legend.TextStyle.Font.Size, f.Legend.Padding = true, true, 9, 3
	f.Legend.ThumbnailWidth, f.Legend.YOffs = 14, -24
	for _, axis := range []*plot.Axis{&f.X, &f.Y} {
		axis.Label.TextStyle.Font.Size, axis.Tick.Label.Font.Size, axis.Label.Padding = 10, 9, 4
		axis.Tick.Marker = roundTicks{}
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{Y: 232}
	f.Add(grid)
	return f
}

// figureFiles offers a drawing in every format.
func figureFiles(chart Chart, draw func(context.Context, Selection, *figure) error) (files []File) {
	for _, format := range Formats {
		files = append(files, File{Name: chart.Name + "." + format, Description: chart.Title, Figure: true, write: func(ctx context.Context, w io.Writer, s Selection) error {
			f := newFigure(chart.Title)
			if err := draw(ctx, s, f); err != nil {
				return err
			}
			return writePanels(w, format, f)
		}})
	}
	return files
}

// writeGrid draws small figures in rows, with their axes in line. A nil one leaves its place empty.
func writeGrid(w io.Writer, format string, columns int, width, height vg.Length, panels []*figure) error {
	const gap = vg.Inch / 10
	var grid [][]*plot.Plot
	for row := range slices.Chunk(panels, columns) {
		grid = append(grid, make([]*plot.Plot, columns))
		for i, f := range row {
			if f != nil {
				grid[len(grid)-1][i], f.Title.TextStyle.Font.Size, f.Title.Padding = f.Plot, 10, 4
				f.Y.Max += (f.Y.Max - f.Y.Min) / 30
			}
		}
	}
	canvas, area := page.New(format, width*vg.Length(columns), height*vg.Length(len(grid)))
	places := plot.Align(grid, draw.Tiles{Rows: len(grid), Cols: columns, PadX: gap, PadY: gap, PadTop: gap, PadBottom: gap, PadLeft: gap, PadRight: gap}, area)
	for i, f := range panels {
		if f != nil {
			f.Draw(places[i/columns][i%columns])
		}
	}
	_, err := canvas.WriteTo(w)
	return err
}

// writePanels draws figures side by side. The first one's legend goes beside them, where it hides no data.
func writePanels(w io.Writer, format string, panels ...*figure) error {
	const margin = vg.Inch / 8
	each, height := 6.7*vg.Inch, 4*vg.Inch
	if len(panels) > 1 {
		each, height = 3.3*vg.Inch, 3*vg.Inch
	}
	legend := panels[0].Legend
	plots := each * vg.Length(len(panels))
	width := plots + max(1.3*vg.Inch, legend.Rectangle(draw.Canvas{}).Size().X+margin)
	canvas, area := page.New(format, width, height)
	for i, f := range panels {
		if _, linear := f.Y.Scale.(plot.LinearScale); f.X.Min > f.X.Max { // Nothing has been drawn.
			f = newFigure(f.Title.Text + "\n\nThere is nothing to show.")
			f.HideAxes()
		} else if room := (f.Y.Max - f.Y.Min) / 30; linear {
			f.Y.Min, f.Y.Max = f.Y.Min-room, f.Y.Max+room
		}
		f.Legend = plot.NewLegend()
		left := each * vg.Length(i)
		f.Draw(draw.Crop(area, left+margin, left+each-margin-width, margin, -margin))
	}
	legend.Draw(draw.Crop(area, plots, 0, margin, -margin))
	_, err := canvas.WriteTo(w)
	return err
}

func (f *figure) legend(label string, marks ...plot.Thumbnailer) {
	if len(marks) > 0 {
		const longest = 50
		if runes := []rune(label); len(runes) > longest {
			label = string(runes[:longest]) + "…"
		}
		f.Legend.Add(label, marks...)
	}
}

func (f *figure) line(points plotter.XYs, colour color.Color, width vg.Length) *plotter.Line {
	line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: colour, Width: width}}
	f.Add(line)
	return line
}

func (f *figure) dots(points plotter.XYs, colour color.Color, radius vg.Length) plot.Thumbnailer {
	dots := &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: colour, Radius: radius, Shape: draw.CircleGlyph{}}}
	f.Add(dots)
	return dots
}

// curve draws a line with its points marked, and names it in the legend.
func (f *figure) curve(label string, x []float64, y []metric.Value, colour color.Color) {
	var marks []plot.Thumbnailer
	for _, run := range runs(x, y) {
		marks = []plot.Thumbnailer{f.line(run, colour, 1.4), f.dots(run, colour, 1.5)}
	}
	f.legend(label, marks...)
}

func translucent(colour color.NRGBA, opacity uint8) color.Color {
	colour.A = opacity
	return colour
}

func (f *figure) fill(outline plotter.XYs, colour color.Color) plot.Thumbnailer {
	polygon := &plotter.Polygon{XYs: []plotter.XYs{outline}, Color: colour}
	if len(outline) == 2 { // A lone step has no width to fill.
		polygon.LineStyle = draw.LineStyle{Color: colour, Width: 5}
	}
	f.Add(polygon)
	return &plotter.Polygon{Color: colour}
}

// guide draws a dashed horizontal line.
func (f *figure) guide(y float64) plot.Thumbnailer {
	guide := plotter.NewFunction(func(float64) float64 { return y })
	guide.Samples, guide.Color, guide.Dashes = 2, color.Gray{Y: 90}, []vg.Length{4, 3}
	f.Y.Min, f.Y.Max = min(f.Y.Min, y), max(f.Y.Max, y)
	f.Add(guide)
	return guide
}

// band fills the space between two lines that have the same gaps.
func (f *figure) band(x []float64, low, high []metric.Value, colour color.NRGBA, opacity uint8) (marks []plot.Thumbnailer) {
	highs := runs(x, high)
	for i, lows := range runs(x, low) {
		slices.Reverse(highs[i])
		marks = []plot.Thumbnailer{f.fill(append(lows, highs[i]...), translucent(colour, opacity))}
	}
	return marks
}

func (f *figure) fan(fan Fan) {
	f.legend("90% interval", f.band(fan.X, fan.Low90, fan.High90, paletteColour(0), 45)...)
	f.legend("50% interval", f.band(fan.X, fan.Low50, fan.High50, paletteColour(0), 90)...)
	var median []plot.Thumbnailer
	for _, run := range runs(fan.X, fan.Median) {
		median = []plot.Thumbnailer{f.line(run, paletteColour(0), 1.2)}
	}
	f.legend("Median", median...)
	f.legend("Observed", f.dots(slices.Concat(runs(fan.X, fan.Observed)...), color.Gray{Y: 20}, 1.4))
	f.Y.Label.Text, f.X.Label.Text = fan.Target, "Time step"
	if fan.Calendar {
		f.X.Label.Text, f.X.Tick.Marker = "", dateTicks{}
	}
}

// runs splits a line at its gaps.
func runs(x []float64, y []metric.Value) (all []plotter.XYs) {
	var run plotter.XYs
	for i, v := range y {
		if !math.IsNaN(float64(v)) {
			run = append(run, plotter.XY{X: x[i], Y: float64(v)})
		}
		if run != nil && (math.IsNaN(float64(v)) || i == len(y)-1) {
			all, run = append(all, run), nil
		}
	}
	return all
}
