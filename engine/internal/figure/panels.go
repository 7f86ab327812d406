package figure

import (
	"io"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/prequel/prequel/engine/internal/page"
)

// WriteGrid draws small figures in rows, with their axes in line. A nil figure leaves its place empty.
func WriteGrid(w io.Writer, format string, columns int, width, height vg.Length, panels []*Figure) error {
	const gap = vg.Inch / 10
	var grid [][]*plot.Plot
	for row := range slices.Chunk(panels, columns) {
		grid = append(grid, make([]*plot.Plot, columns))
		for i, f := range row {
			if f != nil {
				grid[len(grid)-1][i] = f.Plot
				f.Title.TextStyle.Font.Size = 10
				f.Title.Padding = 4
				f.Y.Max += (f.Y.Max - f.Y.Min) / 30
			}
		}
	}
	canvas, area := page.New(format, width*vg.Length(columns), height*vg.Length(len(grid)))
	places := plot.Align(grid, draw.Tiles{
		Rows: len(grid), Cols: columns, PadX: gap, PadY: gap, PadTop: gap, PadBottom: gap, PadLeft: gap, PadRight: gap,
	}, area)
	for i, f := range panels {
		if f != nil {
			f.Draw(places[i/columns][i%columns])
		}
	}
	_, err := canvas.WriteTo(w)
	return err
}

// WritePanels draws figures side by side. The first one's legend goes beside them, where it hides no data.
func WritePanels(w io.Writer, format string, panels ...*Figure) error {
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
			f = New(f.Title.Text + "\n\nThere is nothing to show.")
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
