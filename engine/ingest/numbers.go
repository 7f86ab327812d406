package ingest

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

var (
	unitForm        = regexp.MustCompile(`^ ?[^-.].{0,6}$`)
	temperatureName = regexp.MustCompile(`(?i)temp(eratur|$|[^\pL])|kelvin|^t(2m|as|min|max|avg|mean)?$`)
	// remarkName matches the names of columns that say something about the others.
	remarkName = regexp.MustCompile(`(?i)flag|status|qual|remark|comment|note|source|(^|[^\pL])(cd|code|qc)$`)
)

// columnForm is how a column of numbers is written.
type columnForm struct {
	kind    string // as in ColumnSummary.Type
	ticked  bool   // with an x for 1, and a blank for 0
	yesNo   bool
	unit    string // that follows each number
	decimal string // empty until some cell has shown it
	words   []string
	extent
}

// survey is what a column's cells look like.
type survey struct {
	columnForm
	column       int
	point, comma []float64 // the values under each decimal mark
	// The first row that fits only a point, only a comma, and both but with different values; or -1.
	onlyPoint, onlyComma, either int
	numbers                      int
	flagged, bounded             []int
	others                       map[string][]int // the rows of each cell that is no number
}

// readNumbers reads every column that is not time, series or text.
func (r *reader) readNumbers() error {
	var surveys []*survey
	marks := map[string]bool{}
	for column, name := range r.Names {
		earlier, numeric := r.form.columns[name]
		if slices.Contains(r.form.places(), name) || r.form.settled() && !numeric {
			continue
		}
		if hasName(r.texts, name) {
			surveys = append(surveys, &survey{column: column, columnForm: columnForm{kind: "text"}})
			continue
		}
		if !numeric {
			earlier = r.newColumnForm(column)
		}
		if err := r.settleSuffix(column, &earlier); err != nil {
			return err
		}
		s := r.survey(column, earlier)
		if s.kind != "text" {
			marks["point"], marks["comma"] = marks["point"] || s.onlyPoint >= 0, marks["comma"] || s.onlyComma >= 0
			marks[s.decimal] = true
		}
		surveys = append(surveys, s)
	}
	var shown string // by the file as a whole
	if marks["point"] != marks["comma"] {
		shown = "comma"
		if marks["point"] {
			shown = "point"
		}
	}
	r.findEmptyColumns(surveys)
	for _, s := range surveys {
		name := r.Names[s.column]
		if s.kind == "text" {
			r.noteMixedText(s)
			r.summaries = append(r.summaries, table.ColumnSummary{Name: name, Type: "text"})
			continue
		}
		values, err := r.chooseMark(s, shown)
		if err != nil {
			return err
		}
		if err := r.markMissing(s, values); err != nil {
			return err
		}
		if s.flagged != nil {
			r.Notes.Add("flags_dropped", "Dropped the flags from %s of %s, such as %s.",
				note.Count(len(s.flagged), "value"), note.Quote(name), note.Quote(r.Cell(s.flagged[0], s.column)))
		}
		if s.bounded != nil {
			r.Notes.Add("bounds_read", "%s has %s such as %s. One below a limit is read as half of it, and one above "+
				"as the limit.", note.Quote(name), note.Count(len(s.bounded), "bound"),
				note.Quote(r.Cell(s.bounded[0], s.column)))
		}
		r.form.columns[name] = s.columnForm
		r.columns = append(r.columns, numbers{name, values})
		r.summaries = append(r.summaries, table.Summarise(name, s.kind, len(values), values))
	}
	return nil
}

func isTick(text string) bool { return text == "x" || text == "X" || text == "✓" }

func (r *reader) newColumnForm(column int) columnForm {
	name := r.Names[column]
	f := columnForm{kind: "number", extent: extent{math.Inf(1), math.Inf(-1)}}
	f.ticked = every(r.Sample(column), isTick) && !r.all(column, isTick)
	if f.ticked {
		r.Notes.Add("ticks", "Read the ticks in %s as 1, and its blanks as 0.", note.Quote(name))
		return f
	}
	cells := slices.DeleteFunc(r.Sample(column), cell.MeansMissing)
	f.yesNo = every(cells, func(text string) bool { _, ok := cell.Truth(text); return ok })
	if f.yesNo {
		r.Notes.Add("yes_no", "Read yes and no in %s as 1 and 0.", note.Quote(name))
		return f
	}
	if len(cells) > 0 {
		number := strings.TrimRightFunc(cells[0], func(c rune) bool { return !unicode.IsDigit(c) })
		unit := cells[0][len(number):]
		isShared := every(cells, func(text string) bool { return strings.HasSuffix(text, unit) })
		if isShared && strings.TrimSpace(unit) == "%" {
			f.unit = unit
		} else if isShared && !cell.IsNumber(cells[0]) && cell.IsNumber(number) && unitForm.MatchString(unit) {
			f.unit = unit
			r.Notes.Add("unit_dropped", "Dropped the unit %s from %s.",
				note.Quote(strings.TrimSpace(unit)), note.Quote(name))
		}
	}
	switch role := r.roleOf(column, nil, false); {
	case r.form.calendar && (wholeDate(role) || role != "" && len(name) > 2 && !strings.EqualFold(name, "min")):
		f.kind = "time"
	case name == sheet.UnnamedIndex:
		f.kind = "id"
	case idName.MatchString(name) && len(r.Names) > 2 && every(cells, wholeWithin(0, math.MaxInt)) &&
		(name != "column 1" || r.risesEvenly(column, 1)):
		f.kind = "id"
	}
	return f
}

// settleSuffix is for a column in which one letter follows every number. That may as well be a unit as a factor,
// unless earlier files have had numbers of that size.
func (r *reader) settleSuffix(column int, f *columnForm) error {
	name := r.Names[column]
	cells := slices.DeleteFunc(r.Sample(column), cell.MeansMissing)
	for letter, factor := range map[string]string{"K": "thousands", "M": "millions", "B": "billions"} {
		hasIt := func(text string) bool {
			return strings.HasSuffix(text, letter) && math.Abs(plainNumber(text)) > 10*max(f.high, -f.low)
		}
		switch {
		case !every(cells, hasIt) || r.options.Suffix == "multiply" || f.unit != "":
		case r.options.Suffix == "unit" || letter == "K" && temperatureName.MatchString(name):
			f.unit = letter
			r.Notes.Add("unit_dropped", "Dropped the unit %s from %s.", note.Quote(letter), note.Quote(name))
		case !strings.ContainsFunc(cells[0], func(c rune) bool { return unicode.Is(unicode.Sc, c) }):
			choices := []fault.Choice{
				fault.Answer("It means "+factor, "suffix", "multiply"), fault.Answer("It is a unit", "suffix", "unit"),
			}
			return fault.Ask(choices, "column %s: does the letter in %s mean %s, or is it a unit? "+
				"Set suffix=multiply or suffix=unit", fault.Quote(name), fault.Quote(cells[0]), factor)
		}
	}
	return nil
}

func (r *reader) survey(column int, f columnForm) *survey {
	s := &survey{
		columnForm: f, column: column, onlyPoint: -1, onlyComma: -1, either: -1, others: map[string][]int{},
		point: table.Gaps(r.Rows()),
	}
	s.comma = s.point // until they differ
	mayBeFlagged := r.form.settled() || slices.ContainsFunc(r.Sample(column), cell.IsNumber)
	first := func(place *int, row int) {
		if *place < 0 {
			*place = row
		}
	}
	for row := range r.Rows() {
		text := r.Cell(row, column)
		switch {
		case f.ticked && text == "":
			text = "0"
		case f.ticked && isTick(text):
			text = "1"
		case text == "":
			continue
		}
		point, comma := cell.Number(strings.TrimSuffix(text, f.unit))
		if math.IsNaN(point) && math.IsNaN(comma) && mayBeFlagged && !slices.Contains(r.options.Missing, text) {
			point, comma = cell.Number(cell.Unflagged(text))
			if !math.IsNaN(point) || !math.IsNaN(comma) {
				s.flagged = append(s.flagged, row)
			}
		}
		if math.IsNaN(point) && math.IsNaN(comma) && !slices.Contains(r.options.Missing, text) {
			point, comma = cell.Bound(strings.TrimSuffix(text, f.unit))
			if !math.IsNaN(point) || !math.IsNaN(comma) {
				s.bounded = append(s.bounded, row)
			}
		}
		if math.IsNaN(point) && r.form.settled() && r.Delimiter == 0 {
			point, comma = orHours(text, point, comma)
		}
		if truth, ok := 0.0, false; f.yesNo {
			truth, ok = cell.Truth(text)
			if ok {
				point, comma = truth, truth
			}
		}
		switch {
		case math.IsNaN(point) && math.IsNaN(comma) || slices.Contains(r.options.Missing, text):
			s.others[text] = append(s.others[text], row)
			if len(s.others) > mostWords && 2*len(s.others) > s.numbers && !r.form.settled() {
				s.kind = "text"
				return s
			}
			continue
		case math.IsNaN(comma):
			first(&s.onlyPoint, row)
		case math.IsNaN(point):
			first(&s.onlyComma, row)
		case point != comma:
			first(&s.either, row)
		}
		if point != comma && !math.IsNaN(comma) && &s.comma[0] == &s.point[0] {
			s.comma = slices.Clone(s.point)
		}
		s.comma[row], s.point[row] = comma, point
		s.numbers++
	}
	if !r.form.settled() && r.isText(s) {
		s.kind = "text"
	}
	return s
}

// orHours reads a workbook's duration, which looks like a time of day in a file that has none of over a day.
func orHours(text string, point, comma float64) (float64, float64) {
	clock, isClock := cell.ParseClock(text)
	if !isClock {
		return point, comma
	}
	return clock.Since.Hours(), clock.Since.Hours()
}
