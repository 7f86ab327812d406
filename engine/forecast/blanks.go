package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/table"
)

// DrawBlanks lets a forecast go as far as any known covariate does, in its own series or, for rows that are all blank,
// in another. Where one is blank, the newest forecast draws its values, and so is wider.
func (t *Task) DrawBlanks() {
	t.FillsBlanks = true
	t.drawsBlanks = true
	var furthest int
	for _, s := range t.Series {
		for _, covariate := range s.Known {
			_, end := covariate.Span()
			furthest = max(furthest, end)
		}
	}
	for i := range t.Series {
		s := &t.Series[i]
		if len(s.Known) == 0 {
			continue
		}
		s.Reach = min(furthest, s.Known[0].End())
		for k, codes := range s.Codes {
			if t.Categories[k].Ordinary != "" {
				s.Reach = min(s.Reach, codes.End())
			}
		}
	}
}

// IsDrawn is true of a known covariate that is blank somewhere in a series' newest forecast, and is drawn there.
func (t *Task) IsDrawn(series, k int) bool {
	s, origin := &t.Series[series], t.NewestOrigin(series).Step
	end := min(origin+t.Horizon, s.Reach)
	hasVintages := k < len(s.Vintages) && len(s.Vintages[k]) > 0
	if !t.drawsBlanks || hasVintages || origin >= end {
		return false
	}
	const fewestBefore = 3
	return slices.ContainsFunc(s.Known[k].Between(origin, end), math.IsNaN) &&
		len(valuesBefore(s.Known[k], origin)) >= fewestBefore
}

// valuesBefore returns the recent ones, without the gaps.
func valuesBefore(values table.Values, step int) []float64 {
	const mostSteps = 1000
	return slices.DeleteFunc(slices.Clone(values.Between(max(step-mostSteps, 0), step)), math.IsNaN)
}

func (t *Task) drawsAny() bool {
	for series := 0; series < len(t.Series) && t.drawsBlanks; series++ {
		for k := range t.Known {
			if t.IsDrawn(series, k) {
				return true
			}
		}
	}
	return false
}

// drawnCourses fill a covariate's blanks after an origin from stretches of its own past. Each stretch is moved to start
// from the last value given, by a difference that fades as the covariate's own memory does.
func (t *Task) drawnCourses(at Origin, k int) (courses [][]float64) {
	const fewestCourses, mostCourses, coursesInAll = 6, 32, 10_000
	values := t.Series[at.Series].Known[k]
	past := valuesBefore(values, at.Step)
	memory := stat.Correlation(past[1:], past[:len(past)-1], nil)
	if !(memory > 0) {
		memory = 0
	}
	low := slices.Min(past)
	count := min(max(coursesInAll/len(t.Series), fewestCourses), mostCourses)
	for i := range count {
		course := slices.Clone(values.Between(at.Step, at.Step+t.Horizon))
		start := i * max(len(past)-t.Horizon, 1) / count
		difference := past[len(past)-1] - past[start]
		for lead, given := range course {
			then := past[min(start+1+lead, len(past)-1)]
			difference *= memory
			if table.Observed(given) {
				difference = given - then
				continue
			}
			course[lead] = then + difference
			if low >= 0 {
				course[lead] = max(course[lead], 0)
			}
		}
		courses = append(courses, course)
	}
	return courses
}
