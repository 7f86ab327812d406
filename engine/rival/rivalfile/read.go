// Package rivalfile reads rivals' forecasts from a table in any format, and matches them to a job's cases.
package rivalfile

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/rival"
)

// Job is what a file is matched to.
type Job struct {
	Task *forecast.Task
	// Keys, TimeColumns and Inputs name columns of the job's data.
	Keys, TimeColumns, Inputs []string
	// WhyNoForecast is empty if the job forecasts from a step, or will once that has come.
	WhyNoForecast func(origin int) string
}

// Reading says what a file has given.
type Reading struct {
	Rivals    []string `json:"rivals"`
	Forecasts int      `json:"forecasts" doc:"Those that were kept. A row has one from each of its rivals."`
	Unmatched int      `json:"unmatched" doc:"The rows that match no case, and were left out."`
	note.Published
}

// Read refuses a file of which nothing matches. A table in Prequel's own layout gets the file's name for its rival.
func Read(file []byte, name string, job Job) ([]rival.Forecast, Reading, error) {
	s, err := open(file)
	if err != nil {
		return nil, Reading{}, err
	}
	c, err := findColumns(s, job, cmp.Or(strings.TrimSuffix(name, path.Ext(name)), "rival"))
	if err != nil {
		return nil, Reading{}, err
	}
	placed, err := placeRows(s, c, job)
	if err != nil {
		return nil, Reading{}, err
	}
	notes := placed.notes(s, c)
	if placed.matched == 0 {
		return nil, Reading{}, fault.Invalidf("no row matches a case. %s", strings.TrimSuffix(notes[0].Text, "."))
	}
	between := len(slices.DeleteFunc(slices.Clone(placed.reasons), func(r string) bool { return r != betweenSteps }))
	if between > placed.matched {
		return nil, Reading{}, fault.Invalidf("most of the times lie between the data's steps of %s; add the "+
			"forecasts up to those steps, as the data's rows are", job.Task.Timeline.Step())
	}
	if c.words != nil {
		notes.Add("rivals_without_numbers", "These columns have no numbers, and are no rivals: %s.", note.List(c.words))
	}
	var all []rival.Forecast
	for _, m := range c.models {
		own, err := reader{s, job.Task, placed}.forecastsOf(m)
		if err != nil {
			return nil, Reading{}, err
		}
		all = append(all, own...)
	}
	return all, Reading{rival.Names(all), len(all), s.Rows() - placed.matched, notes.Publish()}, nil
}

func open(file []byte) (*sheet.Sheet, error) {
	options := sheet.Options{Position: sheet.Position{Layout: sheet.Down}, Timeless: true}
	raw, err := sheet.Unpack(file, options)
	if err != nil {
		return nil, err
	}
	if err := raw.Open(options); err != nil {
		return nil, err
	}
	s, err := raw.Table(options)
	if err == nil && s.Rows() > rival.MostForecasts {
		return nil, fault.New(fault.TooLarge, "a job takes up to %d forecasts of rivals", rival.MostForecasts)
	}
	return s, err
}

// notes count the rows that match no case, by reason, and name the first of each.
func (p placement) notes(s *sheet.Sheet, c columns) (notes note.Notes) {
	counts := map[string]int{}
	for _, reason := range p.reasons {
		counts[reason]++
	}
	for row, reason := range p.reasons {
		if reason == "" || counts[reason] == 0 {
			continue
		}
		var cells []string
		for _, column := range append(slices.Clone(c.series), c.time) {
			cells = append(cells, s.Cell(row, column))
		}
		notes.Add("rivals_unmatched", "Left out %s, since %s. The first is line %d, for %s.",
			note.Count(counts[reason], "row"), reason, s.Line(row), note.List(cells))
		counts[reason] = 0
	}
	return notes
}

// reader reads the numbers of the rows that have been placed.
type reader struct {
	sheet *sheet.Sheet
	task  *forecast.Task
	placement
}

// forecastsOf passes over a row in which the model has no point forecast.
func (r reader) forecastsOf(m model) (all []rival.Forecast, err error) {
	levels, number := slices.Sorted(maps.Keys(m.byLevel)), r.numberReader(m.point)
	read := func(row, column int) (value float64, isGiven bool) {
		text := r.sheet.Cell(row, column)
		value = number(text)
		isGiven = !math.IsNaN(value) && !math.IsInf(value, 0)
		if !isGiven && err == nil && text != "" && !cell.MeansMissing(text) {
			err = fault.Invalidf("%s: %s is not a number, or is too large", r.sheet.Place(row, column),
				fault.Quote(text))
		}
		return value, isGiven
	}
	type given struct{ row, place int }
	seen := map[rival.Cell]given{}
	for row, c := range r.cells {
		if r.reasons[row] != "" {
			continue
		}
		f := rival.Forecast{Subject: rival.Subject{
			Rival: m.name, Series: r.task.Series[c.Series].Name, Target: r.task.Targets[c.Target],
			Cutoff: r.task.Timeline.Instant(c.Origin - 1), Time: r.task.Timeline.Instant(c.Origin + c.Lead - 1),
		}}
		for _, level := range levels {
			if value, isGiven := read(row, m.byLevel[level]); isGiven {
				f.Levels = append(f.Levels, level)
				f.Values = append(f.Values, value)
			}
		}
		slices.Sort(f.Values) // Quantiles that were estimated one by one may cross.
		var hasPoint bool
		if f.Point, hasPoint = read(row, m.point); !hasPoint {
			continue
		}
		if first, isSeen := seen[c]; !isSeen {
			seen[c] = given{row, len(all)}
			all = append(all, f)
		} else if all[first.place].Point != f.Point {
			return nil, fault.Invalidf("%s: line %d has another forecast of the same time from the same cutoff; give "+
				"each model, and each of its quantiles, a column of its own", r.sheet.Place(row, m.point),
				r.sheet.Line(first.row))
		}
	}
	return all, err
}

// numberReader takes the decimal mark under which more of a column is numbers, or else under which it lies nearer to
// the data.
func (r reader) numberReader(column int) func(string) float64 {
	var unread, distance [2]float64
	for row, c := range r.cells {
		point, comma := cell.Number(r.sheet.Cell(row, column))
		newest := r.task.Newest(forecast.Origin{Series: c.Series, Step: min(c.Origin, r.task.Length)}, c.Target)
		for mark, value := range []float64{point, comma} {
			if math.IsNaN(value) {
				unread[mark]++
			} else if !math.IsNaN(newest) {
				distance[mark] += math.Abs(value - newest)
			}
		}
	}
	isComma := cmp.Or(cmp.Compare(unread[1], unread[0]), cmp.Compare(distance[1], distance[0])) < 0
	return func(text string) float64 {
		point, comma := cell.Number(text)
		if isComma && r.sheet.Delimiter != 0 {
			return comma
		}
		return point
	}
}
