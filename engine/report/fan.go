package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/metric"
)

// Fan sets forecasts of one target against its observations, over a run of steps. A value is null
// where there is none, and a point of nothing but nulls parts one forecast from the next.
type Fan struct {
	Target   string         `json:"target"`
	Calendar bool           `json:"calendar" doc:"Whether x is clock time in Unix seconds. Otherwise it numbers the steps."`
	X        []float64      `json:"x"`
	Observed []metric.Value `json:"observed"`
	Median   []metric.Value `json:"median"`
	Low50    []metric.Value `json:"low50"`
	High50   []metric.Value `json:"high50"`
	Low90    []metric.Value `json:"low90"`
	High90   []metric.Value `json:"high90"`
}

// Add appends a point. The forecast may be nil.
func (fan *Fan) Add(x, observed float64, f *forecast.Summary) {
	fan.X = append(fan.X, x)
	fan.Observed = append(fan.Observed, metric.Value(observed))
	for quantile, line := range map[int]*[]metric.Value{
		0: &fan.Low90, 4: &fan.Low50, 9: &fan.Median, 14: &fan.High50, 18: &fan.High90,
	} {
		value := math.NaN()
		if f != nil {
			value = f.Quantiles[quantile]
		}
		*line = append(*line, metric.Value(value))
	}
}

// Draw adds the fan to a figure.
func (fan Fan) Draw(f *figure.Figure) {
	f.AddToLegend("90% interval", f.Band(fan.X, fan.Low90, fan.High90, figure.Colour(0), 45)...)
	f.AddToLegend("50% interval", f.Band(fan.X, fan.Low50, fan.High50, figure.Colour(0), 90)...)
	var median []plot.Thumbnailer
	for _, run := range figure.Runs(fan.X, fan.Median) {
		median = []plot.Thumbnailer{f.Line(run, figure.Colour(0), 1.2)}
	}
	f.AddToLegend("Median", median...)
	f.AddToLegend("Observed", f.Dots(slices.Concat(figure.Runs(fan.X, fan.Observed)...), color.Gray{Y: 20}, 1.4))
	f.Y.Label.Text, f.X.Label.Text = fan.Target, "Time step"
	if fan.Calendar {
		f.X.Label.Text, f.X.Tick.Marker = "", figure.DateTicks{}
	}
}
