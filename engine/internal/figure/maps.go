package figure

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/prequel/prequel/engine/internal/page"
	"github.com/prequel/prequel/engine/table"
)

// A ramp has colours at even steps along a scale. Each ramp's lightness runs one way from its start, or from its
// middle.
var (
	LevelRamp = []color.NRGBA{
		{44, 28, 104, 255}, {44, 96, 168, 255}, {36, 156, 152, 255}, {136, 204, 96, 255}, {252, 232, 112, 255},
	}
	SpreadRamp = []color.NRGBA{{255, 250, 235, 255}, {240, 160, 70, 255}, {120, 36, 16, 255}}
	ErrorRamp  = []color.NRGBA{
		{24, 72, 160, 255}, {130, 175, 225, 255}, {250, 250, 250, 255}, {235, 150, 125, 255}, {160, 24, 32, 255},
	}
)

// Scale gives a range of values their colours.
type Scale struct {
	label     string
	ramp      []color.NRGBA
	Low, High float64
}

// NewScale spans all the values of some fields.
func NewScale(label string, ramp []color.NRGBA, fields ...[]float64) Scale {
	s := Scale{label: label, ramp: ramp}
	if values := slices.DeleteFunc(slices.Concat(fields...), math.IsNaN); len(values) > 0 {
		s.Low = slices.Min(values)
		s.High = slices.Max(values)
	}
	if s.Low == s.High {
		s.High += max(1, math.Abs(s.High))
	}
	return s
}

func (s Scale) colour(v float64) color.NRGBA {
	if math.IsNaN(v) {
		return color.NRGBA{200, 200, 200, 255}
	}
	place := min(max((v-s.Low)/(s.High-s.Low), 0), 1) * float64(len(s.ramp)-1)
	i := min(int(place), len(s.ramp)-2)
	mix := func(a, b uint8) uint8 {
		return uint8(math.Round(float64(a) + (place-float64(i))*(float64(b)-float64(a))))
	}
	a, b := s.ramp[i], s.ramp[i+1]
	return color.NRGBA{mix(a.R, b.R), mix(a.G, b.G), mix(a.B, b.B), 255}
}

// bar is the scale's key.
func (s Scale) bar() *Figure {
	const width = 256
	picture := image.NewNRGBA(image.Rect(0, 0, width, 8))
	f := New("")
	for i := range 8 * width {
		picture.SetNRGBA(i%width, i/width, s.colour(s.Low+(s.High-s.Low)*(float64(i%width)+0.5)/width))
	}
	f.Add(plotter.NewImage(picture, s.Low, 0, s.High, 1))
	f.HideY()
	f.X.Label.Text = s.label
	f.X.Padding = 0
	f.X.Tick.Marker = RoundTicks{Few: true}
	return f
}

// pixelsAlong covers the cells at some degrees with even pixels, from low to high, and gives each one's nearest cell.
func pixelsAlong(degrees []float64) (low, high float64, cells []int) {
	low = slices.Min(degrees)
	high = slices.Max(degrees)
	half := cmp.Or((high-low)/float64(max(1, len(degrees)-1)), 1) / 2
	low -= half
	high += half
	cells = make([]int, len(degrees)*max(1, 400/len(degrees)))
	for pixel := range cells {
		at := low + (high-low)*(float64(pixel)+0.5)/float64(len(cells))
		for i, v := range degrees {
			if math.Abs(v-at) < math.Abs(degrees[cells[pixel]]-at) {
				cells[pixel] = i
			}
		}
	}
	return low, high, cells
}

// degreeTicks are labelled with their hemisphere.
type degreeTicks struct{ negative, positive string }

func (t degreeTicks) Ticks(low, high float64) []plot.Tick {
	ticks := RoundTicks{}.Ticks(low, high)
	for i, tick := range ticks {
		v := math.Remainder(math.Round(tick.Value*1e6)/1e6, 360)
		side := ""
		if v < 0 {
			side = t.negative
		} else if v > 0 {
			side = t.positive
		}
		ticks[i].Label = fmt.Sprintf("%.6g°%s", math.Abs(v), side)
	}
	return ticks
}

// Map draws a field with north at the top, whichever way the grid runs.
func Map(title string, grid *table.Grid, field []float64, s Scale) *Figure {
	south, north, rows := pixelsAlong(grid.Latitudes)
	west, east, columns := pixelsAlong(grid.Longitudes)
	picture := image.NewNRGBA(image.Rect(0, 0, len(columns), len(rows)))
	f := New(title)
	for y, row := range rows {
		for x, column := range columns {
			picture.SetNRGBA(x, len(rows)-1-y, s.colour(field[row*len(grid.Longitudes)+column]))
		}
	}
	if !slices.ContainsFunc(field, func(v float64) bool { return !math.IsNaN(v) }) {
		f.Title.Text += " (not yet known)"
	}
	f.Add(plotter.NewImage(picture, west, south, east, north), coastlines{})
	f.Title.TextStyle.Font.Size = 11
	f.Title.Padding = 3
	f.X.Padding = 0
	f.Y.Padding = 0
	f.X.Tick.Marker = degreeTicks{"W", "E"}
	f.Y.Tick.Marker = degreeTicks{"S", "N"}
	f.X.Tick.Label.Font.Size = 7
	f.Y.Tick.Label.Font.Size = 7
	return f
}

// WriteMaps draws a heading, maps in rows, and the keys of their scales.
func WriteMaps(
	w io.Writer, format, heading string, grid *table.Grid, columns int, maps []*Figure, scales ...Scale,
) error {
	const gap, head, foot = vg.Inch / 8, vg.Inch / 3, 0.75 * vg.Inch
	south, north, _ := pixelsAlong(grid.Latitudes)
	west, east, _ := pixelsAlong(grid.Longitudes)
	aspect := min(max((north-south)/((east-west)*math.Cos((north+south)*math.Pi/360)), 0.4), 1.3)
	each, rows := 2.7*vg.Inch, len(maps)/columns
	height := head + foot + vg.Length(rows)*(vg.Length(aspect)*(each-vg.Inch/2)+vg.Inch/2+gap)
	canvas, area := page.New(format, each*vg.Length(columns), height)
	style := New("").Title.TextStyle
	area.FillText(style, vg.Point{X: area.Center().X, Y: height - gap/2}, heading)
	tiles := draw.Tiles{
		Rows: rows, Cols: columns, PadX: gap, PadY: gap, PadTop: head, PadBottom: foot + gap, PadLeft: gap,
		PadRight: gap,
	}
	for i, f := range maps {
		f.Draw(tiles.At(area, i%columns, i/columns))
	}
	tiles = draw.Tiles{
		Rows: 1, Cols: len(scales), PadX: 4 * gap, PadTop: height - foot, PadBottom: gap, PadLeft: 3 * gap,
		PadRight: 3 * gap,
	}
	for i, s := range scales {
		s.bar().Draw(tiles.At(area, i, 0))
	}
	_, err := canvas.WriteTo(w)
	return err
}

// InUnits adds a grid's units to a label.
func InUnits(label string, grid *table.Grid) string {
	if grid.Units == "" {
		return label
	}
	return label + " (" + grid.Units + ")"
}

// ShortTime writes a timeline's label for a heading.
func ShortTime(label string) string {
	return strings.Replace(strings.TrimSuffix(label, "T00:00:00"), "T", " ", 1)
}
