package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/table"
)

// reportedIn lists the series that a part has any row of.
func reportedIn(p *Part) map[int]bool {
	reported := map[int]bool{}
	for _, series := range p.Series {
		reported[int(series)] = true
	}
	return reported
}

// unlike says how the newest part of a grown dataset does not look like this one, or is empty.
func (d *Dataset) unlike(grown *Dataset, reported map[int]bool, known []string) string {
	return cmp.Or(d.jumpIn(grown), d.misspeltIn(grown, reported), d.strangerIn(grown, known))
}

// jumpIn finds a stretch with no row that is far longer than any before, unless the upload says what gaps mean.
func (d *Dataset) jumpIn(grown *Dataset) string {
	from, to := grown.longestSilence()
	oldFrom, oldTo := d.longestSilence()
	length := grown.Timeline.Instant(to) - grown.Timeline.Instant(from)
	isLong := to-from > 20
	if grown.Timeline.IsCalendar() {
		isLong = to-from > 4 && length > 25*day
	}
	if !isLong || length <= 2*(d.Timeline.Instant(oldTo)-d.Timeline.Instant(oldFrom)) ||
		grown.parts[len(d.parts)].gaps != "" {
		return ""
	}
	return fmt.Sprintf("the rows jump from %s to %s, as if a time were mistyped",
		grown.Timeline.Label(from), grown.Timeline.Label(to))
}

// longestSilence returns the two steps with rows that are furthest apart with none between.
func (d *Dataset) longestSilence() (from, to int) {
	hasRow := make([]bool, d.Steps)
	for i, s := range d.Series {
		for place, occupied := range d.occupied[i] {
			hasRow[s.Start+place] = hasRow[s.Start+place] || occupied
		}
	}
	var last int
	for step, has := range hasRow {
		if has && step-last > to-from {
			from, to = last, step
		}
		if has {
			last = step
		}
	}
	return from, to
}

// misspeltIn finds a new series whose name is nearly that of an old one, of which the file has no row, or none at the
// new one's last time.
func (d *Dataset) misspeltIn(grown *Dataset, reported map[int]bool) string {
	const mostPairs = 1_000_000
	names := grown.SeriesNames()
	var pairs int
	for added := len(d.Series); added < len(names) && pairs < mostPairs; added++ {
		last := grown.Series[added].End() - 1
		for old := range d.Series {
			pairs++
			if (!reported[old] || !grown.hasRow(old, last)) && isMisspelling(names[added], names[old]) {
				return fmt.Sprintf("%s would be a new series, and its name is nearly that of %s",
					fault.Quote(names[added]), fault.Quote(names[old]))
			}
		}
	}
	return ""
}

// isSameCode is true of words that differ only in case, or in how a number is written, as 007 and 7.0 do.
func isSameCode(word, other string) bool {
	a, isWhole := cell.Integer(word)
	b, isOtherWhole := cell.Integer(other)
	return strings.EqualFold(word, other) || isWhole && isOtherWhole && a == b
}

// isMisspelling is true of names that differ by at most one slip of the hand. Numbers and short words are codes.
func isMisspelling(name, other string) bool {
	const shortestWord = 4
	words, others := strings.Fields(name), strings.Fields(other)
	if len(words) != len(others) {
		return false
	}
	var slips int
	for i, word := range words {
		if isSameCode(word, others[i]) {
			continue
		}
		a, b := []rune(word), []rune(others[i])
		if min(len(a), len(b)) < shortestWord || cell.HasDigit(word+others[i]) {
			return false
		}
		distance := levenshtein.ComputeDistance(word, others[i])
		slices.Sort(a)
		slices.Sort(b)
		if distance == 2 && slices.Equal(a, b) { // Two letters are swapped.
			distance = 1
		}
		slips += distance
	}
	return slips <= 1
}

// strangerIn finds a label or an id that has had one value in all of a series' rows, and now has another.
// A known covariate is meant to change.
func (d *Dataset) strangerIn(grown *Dataset, known []string) string {
	const fewestRows = 10
	for series := range d.Series {
		if len(d.occupied[series]) < fewestRows {
			continue
		}
		for _, c := range d.Summary.Columns {
			if slices.Contains(known, c.Name) {
				continue
			}
			was := d.labelsOf(series, c)
			is := grown.labelsOf(series, c)
			if len(was) == 1 && is != nil && !slices.Equal(was, is) && isMeantToStay(c.Name, was[0]) {
				is = slices.DeleteFunc(is, func(label string) bool { return label == was[0] })
				return fmt.Sprintf("%s has been %s in every row%s, and here it is %s",
					fault.Quote(c.Name), fault.Quote(was[0]), ofSeries(&d.Series[series]), fault.List(is))
			}
		}
	}
	return ""
}

// isMeantToStay is false of a remark, and of a time such as that of an export.
func isMeantToStay(name, label string) bool {
	return !hint.Has(name, hint.Remark) && !cell.IsTime(label) && !cell.IsMonth(label)
}

// echoIn is for a dataset with no time column. It finds new rows that start as the old ones do, in half their values.
func (d *Dataset) echoIn(grown *Dataset) string {
	const fewest = 10
	var equal, all int
	for i, s := range d.recorded.Series {
		if grown.Series[i].End() < 2*s.End() {
			continue
		}
		for column, name := range d.Columns {
			place, err := grown.Column(name)
			if err != nil {
				continue
			}
			for step, was := range s.Numbers[column] {
				is := grown.recorded.Series[i].Values(place).At(s.End() + s.Start + step)
				if table.Observed(was) && table.Observed(is) {
					all++
				}
				if was == is {
					equal++
				}
			}
		}
	}
	if all < fewest || 2*equal < all {
		return ""
	}
	return "the rows repeat much of the dataset from its start, so they may be the whole file, which needs first_row=1"
}

// labelsOf gives the first two values that a column of text or of ids has in a series, if it has one in nine rows of
// ten. One that is mostly blank tells of events.
func (d *Dataset) labelsOf(series int, c table.ColumnSummary) (labels []string) {
	var count int
	add := func(label string) {
		count++
		if len(labels) < 2 && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	if category, is := d.gathered[c.Name]; is {
		for _, code := range category.codes[series] {
			if code != table.NoLevel {
				add(category.levels[code])
			}
		}
	}
	if c.Type == table.ID {
		for _, v := range d.recorded.Series[series].Numbers[slices.Index(d.Columns, c.Name)] {
			if table.Observed(v) {
				add(cell.Format(v))
			}
		}
	}
	if len(labels) == 1 && 10*count < 9*countTrue(d.occupied[series]) {
		return nil
	}
	return labels
}

func countTrue(all []bool) (count int) {
	for _, is := range all {
		if is {
			count++
		}
	}
	return count
}

// ofSeries names a series in a sentence, if it has a name.
func ofSeries(s *table.Series) string {
	if s.Name() == "" {
		return ""
	}
	return " of " + fault.Quote(s.Name())
}
