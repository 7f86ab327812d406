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
	// Levels rise, and include 0.5, which is the point forecast. Values has the quantile at each.
	Levels []float64 `json:"levels"`
	Values []float64 `json:"values"`
}

// Point is the median.
func (f *Forecast) Point() float64 { return f.Values[slices.Index(f.Levels, 0.5)] }

// IsSound is false of one that no file could have given.
func (f *Forecast) IsSound() bool {
	return len(f.Levels) == len(f.Values) && slices.Contains(f.Levels, 0.5) && slices.IsSorted(f.Levels)
}

// HasIntervals is false of a point forecast.
func (f *Forecast) HasIntervals() bool { return len(f.Levels) > 1 }

// Quantiles lie on straight lines between the given ones, against the normal scores of their levels. It must have
// intervals.
func (f *Forecast) Quantiles() (q forecast.Quantiles) {
	score := distuv.UnitNormal.Quantile
	for i := range q {
		level := forecast.QuantileLevel(i)
		above, _ := slices.BinarySearch(f.Levels, level)
		above = min(max(above, 1), len(f.Levels)-1)
		low, high := score(f.Levels[above-1]), score(f.Levels[above])
		q[i] = f.Values[above-1] + (f.Values[above]-f.Values[above-1])*(score(level)-low)/(high-low)
	}
	return q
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
