// Package rival holds forecasts that were made elsewhere, by another model or by a person, and combines them with a
// job's own. Package rivalfile reads them, and package skill scores them.
package rival

import (
	"cmp"
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast"
)

// MostRivals and MostForecasts bound those of one job.
const (
	MostRivals    = 20
	MostForecasts = 1_000_000
)

// Subject says who has forecast what, and from when. Its times are a timeline's instants, so it suits any version of a
// dataset.
type Subject struct {
	Rival  string `json:"rival"`
	Series string `json:"series"`
	Target string `json:"target"`
	// Cutoff is the time of the last row that was known.
	Cutoff int64 `json:"cutoff"`
	Time   int64 `json:"time"`
}

// Forecast is one rival's forecast of one value.
type Forecast struct {
	Subject
	// Point is the median if that is among the Levels, and is otherwise taken for a mean.
	Point float64 `json:"point"`
	// Levels rise, and Values has the quantile at each.
	Levels []float64 `json:"levels,omitempty"`
	Values []float64 `json:"values,omitempty"`
}

// IsSound is false of one that no file could have given.
func (f *Forecast) IsSound() bool {
	isLevel := func(level float64) bool { return level > 0 && level < 1 }
	return len(f.Levels) == len(f.Values) && slices.IsSorted(f.Levels) &&
		(f.Levels == nil || isLevel(f.Levels[0]) && isLevel(f.Levels[len(f.Levels)-1]))
}

// HasIntervals is false of a point forecast.
func (f *Forecast) HasIntervals() bool {
	return slices.ContainsFunc(f.Levels, func(level float64) bool { return level != 0.5 })
}

// Quantiles are drawn through the given ones and the point. It must have intervals.
func (f *Forecast) Quantiles() (q forecast.Quantiles) {
	levels, values := f.Levels, f.Values
	if middle, hasMedian := slices.BinarySearch(levels, 0.5); !hasMedian {
		levels = slices.Insert(slices.Clone(levels), middle, 0.5)
		values = slices.Sorted(slices.Values(append(slices.Clone(values), f.Point)))
	}
	for i := range q {
		q[i] = quantileAt(forecast.QuantileLevel(i), levels, values)
	}
	return q
}

// quantileAt lies on a straight line through two of some quantiles, against the normal scores of their levels.
func quantileAt(level float64, levels, values []float64) float64 {
	score := distuv.UnitNormal.Quantile
	above, _ := slices.BinarySearch(levels, level)
	above = min(max(above, 1), len(levels)-1)
	low, high := score(levels[above-1]), score(levels[above])
	return values[above-1] + (values[above]-values[above-1])*(score(level)-low)/(high-low)
}

// Like cuts a job's own forecast down to what the rival has given, so that both can be scored alike.
func (f *Forecast) Like(own *forecast.Summary) Forecast {
	var levels forecast.Quantiles
	for i := range levels {
		levels[i] = forecast.QuantileLevel(i)
	}
	like := Forecast{Point: own.Mean, Levels: f.Levels}
	for _, level := range f.Levels {
		like.Values = append(like.Values, quantileAt(level, levels[:], own.Quantiles[:]))
	}
	if median := slices.Index(f.Levels, 0.5); median >= 0 {
		like.Point = like.Values[median]
	}
	return like
}

// Merge adds some forecasts to others. One takes the place of an earlier one with the same subject.
func Merge(earlier, later []Forecast) (all []Forecast) {
	places := make(map[Subject]int, len(earlier)+len(later))
	for _, f := range slices.Concat(earlier, later) {
		if place, isKnown := places[f.Subject]; isKnown {
			all[place] = f
			continue
		}
		places[f.Subject] = len(all)
		all = append(all, f)
	}
	return all
}

// Names lists the rivals that have made some forecasts, in order.
func Names(forecasts []Forecast) []string {
	seen := map[string]bool{}
	for i := range forecasts {
		seen[forecasts[i].Rival] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

// Cell is one target at one lead, from 1, of a forecast from an origin.
type Cell struct{ Series, Origin, Lead, Target int }

// CellOf is the cell that a summary is of.
func CellOf(s forecast.Summary) Cell { return Cell{s.Series, s.Origin, s.Lead, s.Target} }

// Set is some forecasts, placed in a task.
type Set struct {
	Names   []string
	byCell  map[Cell][]*Forecast
	origins []forecast.Origin
}

// NewSet leaves out the forecasts that have no place in the task.
func NewSet(task *forecast.Task, forecasts []Forecast) *Set {
	s := &Set{Names: Names(forecasts), byCell: map[Cell][]*Forecast{}}
	places, origins := map[string]int{}, map[forecast.Origin]bool{}
	for place, name := range task.SeriesNames() {
		places[name] = place
	}
	for i := range forecasts {
		f := &forecasts[i]
		series, exists := places[f.Series]
		cutoff, hasCutoff := task.Timeline.FindInstant(f.Cutoff, task.Length)
		step, hasTime := task.Timeline.FindInstant(f.Time, cutoff+1+task.Horizon)
		cell := Cell{series, cutoff + 1, step - cutoff, slices.Index(task.Targets, f.Target)}
		if exists && hasCutoff && hasTime && cell.Lead > 0 && cell.Target >= 0 {
			s.byCell[cell] = append(s.byCell[cell], f)
			origins[forecast.Origin{Series: series, Step: cell.Origin}] = true
		}
	}
	for _, own := range s.byCell { // Sums over them must not depend on the order in which they came.
		slices.SortFunc(own, func(a, b *Forecast) int { return cmp.Compare(a.Rival, b.Rival) })
	}
	s.origins = slices.SortedFunc(maps.Keys(origins), CompareOrigins)
	return s
}

// CompareOrigins orders them by step, and then by series.
func CompareOrigins(a, b forecast.Origin) int { return cmp.Or(a.Step-b.Step, a.Series-b.Series) }

// At returns the forecasts of a cell.
func (s *Set) At(cell Cell) []*Forecast { return s.byCell[cell] }

// Origins lists those in the steps [from, to) that some rival has forecast from, in order.
func (s *Set) Origins(from, to int) []forecast.Origin {
	first, _ := slices.BinarySearchFunc(s.origins, forecast.Origin{Step: from}, CompareOrigins)
	end, _ := slices.BinarySearchFunc(s.origins, forecast.Origin{Step: to}, CompareOrigins)
	return s.origins[first:end:end]
}
