// Package features decides what a forecaster sees of a series, and in what units it answers.
package features

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/model"
)

// Series is one series' columns by role. Missing values are NaN.
type Series struct {
	Targets, Known, Past [][]float64
}

// Config is what all encoders need to know.
type Config struct {
	Window, Horizon int
	FirstEpisode    int // its length
	// Recurrent says that the forecaster reads the window step by step.
	Recurrent bool
	// The names of the columns in each role.
	Targets, Known, Past []string

	// The rest is for the auto encoder alone.
	TrustOutliers bool
	Periods       []float64              // of cycles, in steps
	ClockStep     func(step int) float64 // counts steps as the clock does, which may be put forward or back
}

// Origin is a point from which to forecast: Step steps of the series are known.
type Origin struct{ Series, Step int }

// Units turn a forecaster's output x into the data's units: Centre + Scale*x.
type Units struct{ Centre, Scale float64 }

// Encoder turns origins into examples. What it writes as input depends on nothing after the origin
// but the known covariates and its Constants. It is safe for concurrent use.
type Encoder interface {
	Shape() model.Shape
	// Encode writes an example to place i of a batch.
	Encode(b *model.Batch, i int, at Origin)
	// Units are those of one lead, from 0, and target.
	Units(at Origin, lead, target int) Units
	// Trains reports whether the example at an origin may be learned from.
	Trains(at Origin) bool
	// Doubt is for a newest reading that is passed over as an outlier. It gives how far that jumped,
	// and the chance, otherwise 0, that the series has really gone there.
	Doubt(at Origin, target int) (jump, chance float64)
	// Constants are the statistics, if any, that it takes from beyond the first episode.
	Constants() []float64
}

// Examples numbers some origins.
type Examples struct {
	Encoder
	Origins []Origin
}

// Fill implements model.Examples.
func (e *Examples) Fill(b *model.Batch, i, example int) { e.Encode(b, i, e.Origins[example]) }

// Observed reports whether v is a value, not a gap.
func Observed(v float64) bool { return !math.IsNaN(v) }

// At returns the value at a step, or NaN beyond the column's end.
func At(column []float64, step int) float64 {
	if step >= len(column) {
		return math.NaN()
	}
	return column[step]
}

// Span returns a column's first observed step, and the one after its last. With no observation,
// it returns a step beyond all others, and 0.
func Span(column []float64) (first, end int) {
	if first = slices.IndexFunc(column, Observed); first < 0 {
		return math.MaxInt, 0
	}
	for end = len(column); !Observed(column[end-1]); {
		end--
	}
	return first, end
}
