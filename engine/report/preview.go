package report

import (
	"io"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/table"
)

// Preview is a column thinned to what a chart can show. Missing values are null.
type Preview struct {
	Calendar bool           `json:"calendar" doc:"Whether x is clock time in Unix seconds. Otherwise it numbers the steps."`
	X        []float64      `json:"x"`
	Y        []metric.Value `json:"y"`
}

// NewPreview keeps the lowest and the highest value of each stretch of steps, so that no spike is lost.
func NewPreview(timeline table.Timeline, values []float64) Preview {
	const stretches = 5000
	p := Preview{Calendar: timeline.IsCalendar()}
	length := (len(values) + stretches - 1) / stretches
	for from := 0; from < len(values); from += length {
		low, high := from, from
		for step := from; step < min(from+length, len(values)); step++ {
			if values[step] < values[low] || math.IsNaN(values[low]) {
				low = step
			}
			if values[step] > values[high] || math.IsNaN(values[high]) {
				high = step
			}
		}
		for _, step := range slices.Compact([]int{min(low, high), max(low, high)}) {
			p.X = append(p.X, timeline.Position(step))
			p.Y = append(p.Y, metric.Value(values[step]))
		}
	}
	return p
}

// WriteNewestField draws a gridded table's last field as SVG.
func WriteNewestField(w io.Writer, data *table.Table) error {
	grid, field := data.Grid, data.Field(data.Steps-1)
	levels := figure.NewScale(figure.InUnits(grid.Variable, grid), figure.LevelRamp, field)
	return figure.WriteMaps(w, "svg", figure.ShortTime(data.Timeline.Label(data.Steps-1)), grid, 1,
		[]*figure.Figure{figure.Map("", grid, field, levels)}, levels)
}
