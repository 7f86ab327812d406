package figure

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"image/color"
	"math"
	"sync"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// land is Natural Earth's at 1:50 million, as TopoJSON.
//
//go:embed third_party/world-atlas/land-50m.json.gz
var land []byte

// place is a longitude and a latitude.
type place [2]float64

// coasts are lines of places. They leave out the edges that only close a shape along the rim of the map.
var coasts = sync.OnceValue(func() (lines [][]place) {
	var topology struct {
		// Arcs have each point as a step from the last, in units of the scale.
		Arcs      [][]place
		Transform struct{ Scale, Translate place }
	}
	file, err := gzip.NewReader(bytes.NewReader(land))
	if err == nil {
		err = json.NewDecoder(file).Decode(&topology)
	}
	if err != nil {
		panic(err) // It is built in.
	}
	isOnRim := func(p place) bool { return math.Abs(p[0]) > 179.99 || p[1] < -89 }
	for _, arc := range topology.Arcs {
		at := topology.Transform.Translate
		for i, step := range arc {
			before := at
			at[0] += step[0] * topology.Transform.Scale[0]
			at[1] += step[1] * topology.Transform.Scale[1]
			if i == 0 || isOnRim(before) && isOnRim(at) || math.Abs(at[0]-before[0]) > 180 {
				lines = append(lines, nil)
			}
			lines[len(lines)-1] = append(lines[len(lines)-1], at)
		}
	}
	return lines
})

// coastlines is a plot.Plotter for a map whose axes are in degrees.
type coastlines struct{}

func (coastlines) Plot(c draw.Canvas, p *plot.Plot) {
	const finest = vg.Length(0.7) // The distance between points, which keeps an SVG of the globe small.
	style := draw.LineStyle{Color: color.NRGBA{20, 20, 20, 200}, Width: 0.4}
	across, up := p.Transforms(&c)
	for turn := 360 * math.Round(p.X.Min/360); turn-180 < p.X.Max; turn += 360 {
		for _, coast := range coasts() {
			var points []vg.Point
			for _, at := range coast {
				point := vg.Point{X: across(at[0] + turn), Y: up(at[1])}
				if len(points) == 0 || distance(point, points[len(points)-1]) > finest {
					points = append(points, point)
				}
			}
			if len(points) > 2 {
				c.StrokeLines(style, c.ClipLinesXY(points)...)
			}
		}
	}
}

func distance(a, b vg.Point) vg.Length {
	return vg.Length(math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)))
}
