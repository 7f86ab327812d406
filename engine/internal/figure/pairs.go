package figure

import (
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/prequel/prequel/engine/metric"
)

// WritePairs draws each of the first few named columns by itself, and against each other one.
func WritePairs(w io.Writer, format string, names []string, columns [][]float64) error {
	const most = 8
	n := min(len(names), most)
	panels := make([]*Figure, n*n)
	for y := range n {
		for x := range y + 1 {
			f := New("")
			low, high := bulk(columns[x])
			if x == y {
				f.Histogram(columns[x], low, high)
			} else {
				f.Dots(PointsOf(columns[x], columns[y], max(400, 3000/n)),
					Translucent(Colour(0), 70), 1.1)
				f.Y.Min, f.Y.Max = bulk(columns[y])
			}
			if x == 0 && y > 0 {
				f.Y.Label.Text = names[y]
			} else {
				f.Y.Tick.Marker = plot.ConstantTicks{}
			}
			f.X.Tick.Marker = plot.ConstantTicks{}
			if y == n-1 {
				f.X.Label.Text = names[x]
				f.X.Tick.Marker = RoundTicks{Few: true}
			}
			f.X.Min, f.X.Max, panels[y*n+x] = low, high, f
		}
	}
	side := max(1.7*vg.Inch, 5*vg.Inch/vg.Length(n))
	return WriteGrid(w, format, n, side, 0.85*side, panels)
}

// PointsOf pairs the first values of two lists, but for those that are not finite.
func PointsOf(x, y []float64, most int) (points plotter.XYs) {
	for i := range min(len(x), most) {
		if sum := x[i] + y[i]; !math.IsNaN(sum) && !math.IsInf(sum, 0) {
			points = append(points, plotter.XY{X: x[i], Y: y[i]})
		}
	}
	return points
}

// bulk is the range of some values, but for the furthest few.
func bulk(values []float64) (low, high float64) {
	sorted := slices.Sorted(slices.Values(values))
	low = metric.Quantile(sorted, 0.002)
	high = metric.Quantile(sorted, 0.998)
	room := max((high-low)/20, 1e-9*math.Abs(low), 1e-300)
	return low - room, high + room
}
