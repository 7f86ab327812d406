package ingest

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// combineDuplicates leaves one row for each time of each series.
func (r *reader) combineDuplicates() error {
	firstOf, repeats := r.findRepeats()
	if len(repeats) == 0 {
		return nil
	}
	differs := func(row int) bool {
		return slices.ContainsFunc(r.columns, func(c numbers) bool {
			a, b := c.values[row], c.values[firstOf[row]]
			return a != b && !math.IsNaN(a) && !math.IsNaN(b)
		})
	}
	rule := r.options.Duplicates
	if rule == "" {
		// A few copies are a slip in pasting, but many may be sales of the same size.
		if i := slices.IndexFunc(repeats, differs); i >= 0 || 4*len(repeats) > len(r.lines) {
			return r.askDuplicates(firstOf[repeats[max(i, 0)]], repeats[max(i, 0)], len(repeats))
		}
		rule = "first"
		r.Notes.Add("copies_dropped", "Dropped %s that only repeated an earlier one, starting with line %d.",
			note.Count(len(repeats), "row"), r.lines[repeats[0]])
	} else {
		r.Notes.Add("duplicates_combined", "Took the %s of the rows that share a time, which leaves %s fewer.",
			rule, note.Count(len(repeats), "row"))
	}
	for i, c := range r.columns {
		if rule == "sum" && uncountedName.MatchString(c.name) {
			r.Notes.Add("uncounted_summed", "Added up %s too. If it is no amount to add, as a unit price is not, "+
				"leave it out with ignore.", note.Quote(c.name))
		}
		combine(c.values, firstOf, repeats, rule)
		r.columns[i].values = firsts(c.values, firstOf)
	}
	for i, c := range r.categories {
		combineCodes(c.codes, firstOf, repeats, rule)
		r.categories[i].codes = firsts(c.codes, firstOf)
	}
	r.lines = firsts(r.lines, firstOf)
	r.series = firsts(r.series, firstOf)
	r.issues = firsts(r.issues, firstOf)
	r.stamps.Shown = firsts(r.stamps.Shown, firstOf)
	r.stamps.Offsets = firsts(r.stamps.Offsets, firstOf)
	return nil
}

// findRepeats gives each row the first with its series and time, and lists those that are not that first.
func (r *reader) findRepeats() (firstOf, repeats []int) {
	instants := r.moments()
	if isRising(instants, r.series) { // As in most files, which then need no map of all their rows.
		return nil, nil
	}
	seen := make(map[[2]int64]int, len(r.lines))
	for row, instant := range instants {
		key := [2]int64{int64(r.series[row]), instant}
		first, repeated := seen[key]
		if repeated {
			repeats = append(repeats, row)
		} else {
			first, seen[key] = row, row
		}
		firstOf = append(firstOf, first)
	}
	return firstOf, repeats
}

// isRising reports whether every row is later than the one before it in its series.
func isRising(instants []int64, series []int) bool {
	latest := map[int]int64{}
	for row, instant := range instants {
		before, seen := latest[series[row]]
		if seen && instant <= before {
			return false
		}
		latest[series[row]] = instant
	}
	return true
}

// combine folds each repeat's value into the first row's value. Missing values take no part.
func combine(values []float64, firstOf, repeats []int, rule string) {
	others := map[int]float64{}
	for _, row := range repeats {
		switch v, into := values[row], &values[firstOf[row]]; {
		case math.IsNaN(v):
		case math.IsNaN(*into) || rule == "last":
			*into = v
		case rule == "sum":
			*into += v
		case rule == "mean":
			others[firstOf[row]]++
			*into += (v - *into) / (others[firstOf[row]] + 1)
		}
	}
}

// combineCodes leaves the first row with the first text that any of its repeats has, or the last if the rule says so.
func combineCodes(codes []int32, firstOf, repeats []int, rule string) {
	for _, row := range repeats {
		if codes[row] != table.NoLevel && (codes[firstOf[row]] == table.NoLevel || rule == "last") {
			codes[firstOf[row]] = codes[row]
		}
	}
}

func firsts[T any](all []T, firstOf []int) (kept []T) {
	for row, v := range all {
		if firstOf[row] == row {
			kept = append(kept, v)
		}
	}
	return kept
}

func (r *reader) askDuplicates(first, again, repeats int) error {
	choices := []fault.Choice{
		fault.Answer("Add them up", "duplicates", "sum"), fault.Answer("Take their mean", "duplicates", "mean"),
		fault.Answer("Keep the last", "duplicates", "last"),
	}
	choices = append(r.issueChoices(), choices...)
	when, _ := table.Times{Calendar: r.stamps.Calendar, Shown: r.stamps.Shown[first:][:1]}.Fit()
	var cure string
	clock := when.Clock(0)
	if r.stamps.Calendar && r.stamps.Offsets == nil && 100*repeats < len(r.lines) && clock.Weekday() == time.Sunday &&
		clock.Hour() >= 1 && clock.Hour() <= 3 {
		cure = "That looks like a clock being put back: if so, set timezone to the file's zone, such as " +
			"Europe/Berlin or America/New_York. "
	}
	ways := r.waysToPart()
	if cure != "" {
		ways = nil
	}
	for _, names := range ways {
		for _, rule := range [][2]string{{"Add them up", "sum"}, {"Take their mean", "mean"}} {
			choices = append(choices, fault.Choice{
				Label:   rule[0] + " for each " + strings.Join(names, " and "),
				Options: map[string]any{"series": names, "duplicates": rule[1]},
			})
		}
	}
	question := fault.Ask(choices, "lines %d and %d have the same time, %s, and %s in all repeat one. "+
		"%sTo combine such rows, set duplicates=sum, mean, first or last; "+
		"to keep them apart, set series to the column that names each one's series, or time=none to take the "+
		"rows in order",
		r.lines[first], r.lines[again], when.Label(0), fault.Count(repeats, "row"), cure)
	if cure != "" {
		fault.QuestionOf(question).Code = "clock_change"
	}
	return question
}
