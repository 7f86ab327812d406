package dataset

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/prequel/prequel/engine/dataset/cell"
	"github.com/prequel/prequel/engine/fault"
)

// columnForm is how a column of numbers is written.
type columnForm struct {
	kind    string // as in ColumnSummary.Type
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
	numbers, integers            int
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
		if !numeric {
			earlier = r.newColumnForm(column)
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
		shown = map[bool]string{true: "point", false: "comma"}[marks["point"]]
	}
	for _, s := range surveys {
		name := r.Names[s.column]
		if s.kind == "text" {
			r.summaries = append(r.summaries, r.setAside(s))
			continue
		}
		values, err := r.chooseMark(s, shown)
		if err != nil {
			return err
		}
		if err := r.markMissing(s, values); err != nil {
			return err
		}
		r.form.columns[name] = s.columnForm
		r.columns, r.summaries = append(r.columns, numbers{name, values}), append(r.summaries, summarise(name, s.kind, len(values), values))
	}
	return nil
}

func (r *reader) newColumnForm(column int) columnForm {
	name, f := r.Names[column], columnForm{kind: "number", extent: extent{math.Inf(1), math.Inf(-1)}}
	cells := slices.DeleteFunc(r.Sample(column), cell.MeansMissing)
	if f.yesNo = every(cells, func(text string) bool { _, ok := cell.Truth(text); return ok }); f.yesNo {
		r.Notes.Add("Read yes and no in %s as 1 and 0.", fault.Quote(name))
		return f
	}
	if len(cells) > 0 {
		number := strings.TrimRightFunc(cells[0], func(c rune) bool { return !unicode.IsDigit(c) })
		if unit := cells[0][len(number):]; !cell.IsNumber(cells[0]) && len(unit) < 8 && every(cells, func(text string) bool { return strings.HasSuffix(text, unit) }) {
			f.unit = unit
		}
	}
	switch role := r.roleOf(column, nil, false); {
	case r.form.calendar && (wholeDate(role) || role != "" && len(name) > 2 && !strings.EqualFold(name, "min")):
		f.kind = "time"
		if mostly(cells, cell.IsNumber) {
			r.Notes.Add("Set aside %s, which is another way to give the time.", fault.Quote(name))
		}
	case idName.MatchString(name) && len(r.Names) > 2 && every(cells, wholeWithin(0, math.MaxInt)) && (name != "column 1" || r.risesEvenly(column, 1)):
		f.kind = "id"
		r.Notes.Add("Set aside %s, which looks like an id; to use it, give it a role.", fault.Quote(name))
	}
	return f
}

func (r *reader) survey(column int, f columnForm) *survey {
	s := &survey{columnForm: f, column: column, onlyPoint: -1, onlyComma: -1, either: -1, others: map[string][]int{}, point: missing(r.Rows())}
	s.comma = s.point // until they differ
	first := func(place *int, row int) {
		if *place < 0 {
			*place = row
		}
	}
	for row := range r.Rows() {
		text := r.Cell(row, column)
		if text == "" {
			continue
		}
		point, comma := cell.Number(strings.TrimSuffix(text, f.unit))
		if truth, ok := 0.0, false; f.yesNo {
			if truth, ok = cell.Truth(text); ok {
				point, comma = truth, truth
			}
		}
		switch {
		case math.IsNaN(point) && math.IsNaN(comma) || slices.Contains(r.options.Missing, text):
			if s.others[text] = append(s.others[text], row); len(s.others) > mostWords && 2*len(s.others) > s.numbers && !r.form.settled() {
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
		default:
			s.integers++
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

func (r *reader) setAside(s *survey) ColumnSummary {
	name, example := r.Names[s.column], r.Rows()
	for text, rows := range s.others {
		if !cell.MeansMissing(text) {
			example = min(example, rows[0])
		}
	}
	r.Notes.Add("Set aside %s, which holds text such as %s (line %d).", fault.Quote(name), fault.Quote(r.Cell(example, s.column)), r.Line(example))
	return ColumnSummary{Name: name, Type: "text"}
}

// chooseMark returns the values under the decimal mark that the column, or else the file, shows.
func (r *reader) chooseMark(s *survey, shown string) ([]float64, error) {
	mark := r.options.Decimal
	if r.Delimiter == 0 && s.onlyComma < 0 {
		mark = "point"
	}
	switch {
	case mark != "":
	case s.onlyPoint >= 0 && (s.onlyComma < 0 || s.onlyPoint < s.onlyComma):
		mark = "point"
	case s.onlyComma >= 0:
		mark = "comma"
	case s.either < 0:
		return s.point, nil
	default:
		if mark = cmp.Or(s.decimal, shown, r.customaryMark(s)); mark == "" {
			return nil, r.askMark(s)
		}
	}
	values, misfit := s.point, s.onlyComma
	if mark == "comma" {
		values, misfit = s.comma, s.onlyPoint
	}
	if misfit >= 0 {
		return nil, fault.Invalidf("%s: %s does not fit the decimal %s of the other numbers; correct it, or set decimal", r.Place(misfit, s.column), fault.Quote(r.Cell(misfit, s.column)), mark)
	}
	if s.decimal = mark; s.either >= 0 && math.Abs(values[s.either]) >= 1000 {
		r.Notes.Add("Read %s in %s as %g.", fault.Quote(r.Cell(s.either, s.column)), fault.Quote(r.Names[s.column]), values[s.either])
	}
	return values, nil
}

// customaryMark is for a file in which every mark has three digits after it. It is empty where
// nothing else in the file makes one reading far likelier.
func (r *reader) customaryMark(s *survey) string {
	text := r.Cell(s.either, s.column)
	if strings.Contains(text, ",") {
		// Whole numbers beside 1,250 are those too small for a separator.
		if r.Delimiter != ';' && (s.integers > 0 && r.endsInZero(s) || strings.ContainsAny(text, "$£")) {
			return "point"
		}
		return ""
	}
	if r.Delimiter == ';' || s.integers > 0 && r.endsInZero(s) && slices.ContainsFunc(s.point, func(v float64) bool { return v >= 100 && v == s.comma[slices.Index(s.point, v)] }) {
		return ""
	}
	return "point"
}

// endsInZero reports whether some number with a mark does, as no shortest decimal would.
func (r *reader) endsInZero(s *survey) bool {
	for row, point := range s.point {
		if point != s.comma[row] && strings.HasSuffix(r.Cell(row, s.column), "0") {
			return true
		}
	}
	return false
}

func (r *reader) askMark(s *survey) error {
	point, comma := formatNumber(s.point[s.either]), formatNumber(s.comma[s.either])
	return fault.Ask([]fault.Choice{fault.Answer("It is "+describe(s.point[s.either]), "decimal", "point"), fault.Answer("It is "+describe(s.comma[s.either]), "decimal", "comma")},
		"%s: is the mark in %s a decimal one, or does it separate thousands? Set decimal=point for %s, or decimal=comma for %s",
		r.Place(s.either, s.column), fault.Quote(r.Cell(s.either, s.column)), point, comma)
}

// describe writes a number so that it reads the same in every country.
func describe(v float64) string {
	if v == math.Trunc(v) {
		return formatNumber(v)
	}
	return "between " + formatNumber(math.Floor(v)) + " and " + formatNumber(math.Ceil(v))
}
