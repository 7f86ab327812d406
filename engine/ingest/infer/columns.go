package infer

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// mostLevels tells a category from prose, unless there are more series than this for it to describe.
const mostLevels = 1000

// survey is what a column's cells look like.
type survey struct {
	form   *schema.ColumnForm
	column int
	// The cells that fit only a decimal point, only a comma, and both but with different values.
	onlyPoint, onlyComma, either sighting
	flagged, bounded             sighting
	numbers                      int
	// hasSigns says that some number has a currency or a percent sign.
	hasSigns bool
	// words are the cells that are no numbers.
	words map[string]sighting
}

// sighting counts some cells, and has the row of the first.
type sighting struct{ first, count int }

func (s sighting) with(row int) sighting {
	if s.count == 0 {
		return sighting{row, 1}
	}
	return sighting{s.first, s.count + 1}
}

// settleColumns gives each column its type, and each column of numbers its decimal mark and its codes for missing
// values.
func (in *inference) settleColumns() error {
	if in.earlier == nil {
		in.nameColumns()
	}
	var surveys []*survey
	for i := range in.Schema.Columns {
		form := &in.Schema.Columns[i]
		column := in.Sheet.Column(form.Name)
		if column < 0 || !form.HoldsNumbers() {
			continue
		}
		if err := in.settleSuffix(column, form); err != nil {
			return err
		}
		surveys = append(surveys, in.survey(column, form))
	}
	if in.earlier == nil {
		surveys = in.sortOutTexts(surveys)
	}
	shown := in.markShown(surveys)
	for _, s := range surveys {
		if err := in.settleNumbers(s, shown); err != nil {
			return err
		}
	}
	for i := range in.Schema.Columns {
		in.settleText(&in.Schema.Columns[i])
	}
	return nil
}

// nameColumns gives a first file's columns the forms that their names and a sample of their cells suggest.
func (in *inference) nameColumns() {
	index := in.Schema.Index()
	for column, name := range in.Sheet.Names {
		form := schema.ColumnForm{Name: name, Type: table.Text}
		switch given := ofColumn(in.options.Types, name); {
		case name == in.Schema.Issued || name == in.Schema.Member:
			continue
		case slices.Contains(index, name):
			form.Type = schema.Index
		case given == table.Text || in.isGivenText(name) || given == "" && in.holdsCodes(column):
		default:
			form = in.numericForm(column, given)
		}
		in.Schema.Columns = append(in.Schema.Columns, form)
	}
}

func (in *inference) isGivenText(name string) bool {
	return slices.ContainsFunc(in.given.Texts, func(other string) bool { return strings.EqualFold(other, name) })
}

// holdsCodes is true of digits whose leading zeros are part of a name: they are an id's, they tell 007 from 07, or each
// series has one value. A measurement may be padded too, as a wind's direction of 090 is.
func (in *inference) holdsCodes(column int) bool {
	isPadded := func(text string) bool { return len(text) > 1 && text[0] == '0' }
	isDigits := func(text string) bool { return strings.Trim(text, "0123456789") == "" }
	cells := in.Sheet.Sample(column)
	if !every(cells, isDigits) || partOf(in.Sheet, column, nil, false) != "" {
		return false
	}
	coded := in.Sheet.Code(column, max(mostLevels, len(in.Keys)))
	if coded == nil || !slices.ContainsFunc(coded.Levels, isPadded) {
		return false
	}
	var numbers []float64
	for _, level := range coded.Levels {
		numbers = append(numbers, cell.Plain(level))
	}
	return hint.Has(in.Sheet.Names[column], hint.ID) || len(distinct(numbers)) < len(numbers) ||
		in.describesSeries(column)
}

// describesSeries is true of a column that has one value in each of several series.
func (in *inference) describesSeries(column int) bool {
	own := make([]string, len(in.Keys))
	for row, series := range in.Series {
		if text := in.Sheet.Cell(row, column); own[series] == "" {
			own[series] = text
		} else if text != "" && text != own[series] {
			return false
		}
	}
	return len(in.Keys) > 1 && len(in.Series) > 2*len(in.Keys)
}

var unitForm = regexp.MustCompile(`^ ?[^-.].{0,6}$`)

func (in *inference) numericForm(column int, given string) schema.ColumnForm {
	s, name := in.Sheet, in.Sheet.Names[column]
	form := schema.ColumnForm{Name: name, Type: table.Number}
	cells := slices.DeleteFunc(s.Sample(column), cell.MeansMissing)
	isTruth := func(text string) bool {
		_, ok := cell.Truth(text)
		return ok
	}
	switch {
	case every(s.Sample(column), cell.IsTick) && !s.All(column, cell.IsTick):
		form.YesNo = schema.Ticks
		in.notes.Add("ticks", "Read the ticks in %s as 1, and its blanks as 0.", note.Quote(name))
	case every(cells, isTruth) && (len(distinct(cells)) > 1 || !slices.ContainsFunc(s.Sample(column), cell.IsTick)):
		form.YesNo = schema.YesNo
		in.notes.Add("yes_no", "Read yes and no in %s as 1 and 0.", note.Quote(name))
	case len(cells) > 0:
		form.Unit = in.unitOf(name, cells)
	}
	part := partOf(s, column, nil, false)
	switch {
	case given != "":
		form.Type = given
	case form.YesNo != "":
	case in.Times.Calendar && (part.IsWholeDate() || in.repeatsTheTime(column) ||
		part != "" && len(name) > 2 && !strings.EqualFold(name, "min")):
		form.Type = table.Time
	case name == sheet.UnnamedIndex, hint.Has(name, hint.ID) && len(s.Names) > 2 && every(cells, isWhole) &&
		(name != "column 1" || risesEvenly(s, column, 1)):
		form.Type = table.ID
	}
	form.IsCounted = isCounted(form)
	return form
}

// repeatsTheTime is true of a column that has the rows' own times, in seconds or milliseconds since 1970.
func (in *inference) repeatsTheTime(column int) bool {
	return !slices.ContainsFunc(in.Sheet.SampleRows(), func(row int) bool {
		v, instant := cell.Plain(in.Sheet.Cell(row, column)), float64(in.Times.Instant(row))
		return v*1e6 != instant && v*1e3 != instant
	})
}

// unitOf returns what follows the number in each of some cells.
func (in *inference) unitOf(name string, cells []string) string {
	number := strings.TrimRightFunc(cells[0], func(c rune) bool { return !unicode.IsDigit(c) })
	unit := strings.Clone(cells[0][len(number):])
	switch {
	case !every(cells, func(text string) bool { return strings.HasSuffix(text, unit) }):
	case strings.TrimSpace(unit) == "%":
		return unit
	case !cell.IsNumber(cells[0]) && cell.IsNumber(number) && unitForm.MatchString(unit):
		in.notes.Add("unit_dropped", "Dropped the unit %s from %s.", note.Quote(strings.TrimSpace(unit)),
			note.Quote(name))
		return unit
	}
	return ""
}

// settleSuffix is for a column in which one letter follows every number. That may as well be a unit as a factor,
// unless earlier files have had numbers of that size.
func (in *inference) settleSuffix(column int, form *schema.ColumnForm) error {
	cells := slices.DeleteFunc(in.Sheet.Sample(column), cell.MeansMissing)
	for letter, factor := range map[string]string{"K": "thousands", "M": "millions", "B": "billions"} {
		hasIt := func(text string) bool {
			return strings.HasSuffix(text, letter) && math.Abs(cell.Plain(text)) > 10*extentOf(form).size()
		}
		switch {
		case !every(cells, hasIt) || in.options.Suffix == "multiply" || form.Unit != "":
		case in.options.Suffix == "unit" || letter == "K" && hint.Has(form.Name, hint.Temperature):
			form.Unit = letter
			in.notes.Add("unit_dropped", "Dropped the unit %s from %s.", note.Quote(letter), note.Quote(form.Name))
		case cell.Currency(cells[0]) == "":
			choices := []fault.Choice{
				fault.Answer("It means "+factor, "suffix", "multiply"), fault.Answer("It is a unit", "suffix", "unit"),
			}
			return fault.Ask(choices, "column %s: does the letter in %s mean %s, or is it a unit? "+
				"Set suffix=multiply or suffix=unit", fault.Quote(form.Name), fault.Quote(cells[0]), factor)
		}
	}
	return nil
}

// survey stops early in a first file's column that is plainly text.
func (in *inference) survey(column int, form *schema.ColumnForm) *survey {
	const mostWords = 200
	s := &survey{form: form, column: column, words: map[string]sighting{}}
	mayBeFlagged := in.earlier != nil || slices.ContainsFunc(in.Sheet.Sample(column), cell.IsNumber)
	for row := range in.Sheet.Rows() {
		text := in.Sheet.Cell(row, column)
		point, comma, manner := form.Parse(text, in.earlier != nil && in.Sheet.Delimiter == 0)
		if manner != schema.Plainly && (manner == schema.WithFlag && !mayBeFlagged || in.isNamedMissing(form, text)) {
			manner = schema.NoNumber
		}
		switch {
		case manner == schema.NoNumber && text == "":
			continue
		case manner == schema.NoNumber:
			s.words[text] = s.words[text].with(row)
			if len(s.words) > mostWords && 2*len(s.words) > s.numbers && in.earlier == nil {
				return s
			}
			continue
		case math.IsNaN(comma):
			s.onlyPoint = s.onlyPoint.with(row)
		case math.IsNaN(point):
			s.onlyComma = s.onlyComma.with(row)
		case point != comma:
			s.either = s.either.with(row)
		}
		switch manner {
		case schema.WithFlag:
			s.flagged = s.flagged.with(row)
		case schema.AsBound:
			s.bounded = s.bounded.with(row)
		}
		s.numbers++
		s.hasSigns = s.hasSigns || strings.HasSuffix(text, "%") || cell.Currency(text) != ""
	}
	return s
}

// sortOutTexts returns the surveys of the columns that hold numbers, and makes the others text.
func (in *inference) sortOutTexts(surveys []*survey) (numeric []*survey) {
	isNumeric := func(s *survey) bool { return ofColumn(in.options.Types, s.form.Name) != "" || !in.isText(s) }
	for _, s := range surveys {
		// A column of only one word has no values, if that word stands for a missing one among numbers elsewhere.
		isEmpty := s.numbers == 0 && len(s.words) == 1 && slices.ContainsFunc(surveys, func(other *survey) bool {
			return other.numbers > 0 && other.words[s.firstWord(nil)].count > 0 && isNumeric(other)
		})
		if isEmpty {
			s.form.Missing = []string{strings.Clone(s.firstWord(nil))}
		}
		if isEmpty || isNumeric(s) {
			numeric = append(numeric, s)
			continue
		}
		*s.form = schema.ColumnForm{Name: s.form.Name, Type: table.Text}
		if word := s.firstWord(cell.MeansMissing); s.numbers > s.bounded.count && word != "" {
			in.notes.Add("mixed_text", "%s has numbers but also much text, such as %s on line %d; if that stands for "+
				"missing values, set missing.", note.Quote(s.form.Name), note.Quote(word),
				in.Sheet.Line(s.words[word].first))
		}
	}
	return numeric
}

// firstWord returns a column's first word that is not excused, or "".
func (s *survey) firstWord(isExcused func(string) bool) (first string) {
	for word, seen := range s.words {
		if (first == "" || seen.first < s.words[first].first) && (isExcused == nil || !isExcused(word)) {
			first = word
		}
	}
	return first
}

func (in *inference) settleNumbers(s *survey, shownMark string) error {
	if err := in.settleMark(s, shownMark); err != nil {
		return err
	}
	if err := in.settleMissing(s); err != nil {
		return err
	}
	name := note.Quote(s.form.Name)
	if s.flagged.count > 0 {
		in.notes.Add("flags_dropped", "Dropped the flags from %s of %s, such as %s.",
			note.Count(s.flagged.count, "value"), name, note.Quote(in.Sheet.Cell(s.flagged.first, s.column)))
	}
	if s.bounded.count > 0 {
		in.notes.Add("bounds_read", "%s has %s such as %s. One below a limit is read as half of it, and one above "+
			"as the limit.", name, note.Count(s.bounded.count, "bound"),
			note.Quote(in.Sheet.Cell(s.bounded.first, s.column)))
	}
	return nil
}

// settleText keeps a first file's column of text only if its values are few.
func (in *inference) settleText(form *schema.ColumnForm) {
	if form.Type != table.Text {
		return
	}
	form.Missing = in.options.Missing
	if in.earlier == nil && (in.Schema.Series.AreCells || in.Schema.Series.AreColumns || !in.isGivenText(form.Name) &&
		in.Sheet.Code(in.Sheet.Column(form.Name), max(mostLevels, len(in.Keys))+1) == nil) {
		form.Type = schema.Prose
	}
}
