package report

import (
	"image/color"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/metric"
)

// Lines is a chart of some curves, in one form for the dashboard, the figure and its CSV.
type Lines struct {
	XLabel string    `json:"x_label"`
	YLabel string    `json:"y_label"`
	X      []float64 `json:"x"`
	Curves []Curve   `json:"curves"`
	// Calendar says that X is clock time in Unix seconds.
	Calendar bool `json:"calendar,omitempty"`
	// Floor, unless null, is where the axis stops, so that one dreadful episode does not flatten the rest.
	Floor *float64 `json:"floor,omitempty"`
}

// Curve has a value, perhaps null, for each x.
type Curve struct {
	Label string         `json:"label"`
	Y     []metric.Value `json:"y"`
	// Low and High, if given, bound a band.
	Low  []metric.Value `json:"low,omitempty"`
	High []metric.Value `json:"high,omitempty"`
	// A reference is dashed, and an ideal is dashed and grey.
	Reference bool `json:"reference,omitempty"`
	Ideal     bool `json:"ideal,omitempty"`
	// Beneath counts the later curves that run along it. It is drawn that much wider, to show on both sides of them.
	Beneath int `json:"beneath,omitempty"`
}

// NewLines returns a chart of the episodes 1 to n.
func NewLines(label string, n int) Lines {
	l := Lines{XLabel: "Episode", YLabel: label, X: make([]float64, n), Curves: []Curve{}}
	for i := range l.X {
		l.X[i] = float64(i + 1)
	}
	return l
}

// Add adds a curve through each episode's values, which are counted from 0: their mean, and where
// there are several, their range. It adds none if there are no values.
func (l *Lines) Add(c Curve, values func(i int) []float64) {
	most := 0
	for i := range l.X {
		seen := slices.DeleteFunc(values(i), math.IsNaN)
		mean, low, high := math.NaN(), math.NaN(), math.NaN()
		most = max(most, len(seen))
		if len(seen) > 0 {
			mean = stat.Mean(seen, nil)
			low = slices.Min(seen)
			high = slices.Max(seen)
		}
		c.Y = append(c.Y, metric.Value(mean))
		c.Low = append(c.Low, metric.Value(low))
		c.High = append(c.High, metric.Value(high))
	}
	if most == 1 {
		c.Low, c.High = nil, nil
	}
	if most == 0 {
		return
	}
	const mostBeneath = 3
	for i, earlier := range l.Curves {
		if !c.Ideal && !c.Reference && c.runsAlong(earlier) {
			l.Curves[i].Beneath = min(earlier.Beneath+1, mostBeneath)
		}
	}
	l.Curves = append(l.Curves, c)
}

// runsAlong is true if two curves are too close to tell apart over a tenth of the earlier one, or more.
func (c Curve) runsAlong(earlier Curve) bool {
	low, high := math.Inf(1), math.Inf(-1)
	for _, y := range slices.Concat(c.Y, earlier.Y) {
		if !math.IsNaN(float64(y)) {
			low = min(low, float64(y))
			high = max(high, float64(y))
		}
	}
	var points, shared int
	for i, y := range earlier.Y {
		if !math.IsNaN(float64(y)) {
			points++
		}
		if math.Abs(float64(y-c.Y[i])) <= 1e-4*(high-low) {
			shared++
		}
	}
	return shared >= min(2, points) && 10*shared >= points
}

// AddIdeal adds a level line, unless the chart is empty.
func (l *Lines) AddIdeal(label string, y float64) {
	if len(l.Curves) > 0 {
		l.Add(Curve{Label: label, Ideal: true}, func(int) []float64 { return []float64{y} })
	}
}

// WriteCSV writes one row for each curve and x.
func (l Lines) WriteCSV(w io.Writer) error {
	out := csv.NewWriter(w, "curve", strings.ToLower(strings.ReplaceAll(l.XLabel, " ", "_")), "value", "low", "high")
	for _, c := range l.Curves {
		for i, y := range c.Y {
			low, high := y, y
			if c.Low != nil {
				low, high = c.Low[i], c.High[i]
			}
			if !c.Ideal && !math.IsNaN(float64(y)) {
				out.Text(c.Label).Plain(l.labelOf(i)).Values(y, low, high).EndRow()
			}
		}
	}
	return out.Close()
}

func (l Lines) labelOf(i int) string {
	if l.Calendar {
		return time.UnixMicro(int64(math.Round(l.X[i] * 1e6))).UTC().Format("2006-01-02T15:04:05.999999")
	}
	return strconv.FormatFloat(l.X[i], 'f', -1, 64)
}

// Draw adds the curves to a figure.
func (l Lines) Draw(f *figure.Figure) {
	for i, c := range l.Curves {
		var colour color.Color = figure.Colour(i)
		if c.Ideal {
			colour = color.Gray{Y: 90}
		}
		f.Band(l.X, c.Low, c.High, figure.Colour(i), 50)
		var marks []plot.Thumbnailer
		for _, run := range figure.Runs(l.X, c.Y) {
			line := f.Line(run, colour, 1.3+2.2*vg.Length(c.Beneath))
			marks = []plot.Thumbnailer{line}
			if c.Reference || c.Ideal {
				line.Dashes = []vg.Length{4, 3}
			} else if len(run) == 1 {
				f.Dots(run, colour, 1.5+1.1*vg.Length(c.Beneath))
			}
		}
		if c.Label != "" {
			f.AddToLegend(c.Label, marks...)
		}
	}
	f.X.Label.Text = l.XLabel
	f.X.Tick.Marker = figure.RoundTicks{Whole: true}
	f.Y.Label.Text = l.YLabel
	if l.Floor != nil && f.Y.Max > *l.Floor {
		f.Y.Min = max(f.Y.Min, *l.Floor)
	}
}

// WriteFigure draws some charts side by side, in a format: svg, png or pdf.
func WriteFigure(w io.Writer, format, title string, charts ...Lines) error {
	var panels []*figure.Figure
	for _, l := range charts {
		f := figure.New(title)
		l.Draw(f)
		if len(charts) > 1 {
			f.Title.Text = ""
			// A panel has room for only a few labels of five digits.
			f.X.Tick.Marker = figure.RoundTicks{Whole: true, Few: f.X.Max > 10_000}
		}
		if l.Calendar {
			f.X.Label.Text = ""
			f.X.Tick.Marker = figure.DateTicks{Few: len(charts) > 1}
		}
		panels = append(panels, f)
	}
	return figure.WritePanels(w, format, panels...)
}
