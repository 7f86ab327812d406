package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/sheet"
)

// IsSetName is true of the names of columns that say which data set a row belongs to.
func IsSetName(name string) bool {
	return hint.Has(setSuffix.ReplaceAllString(name, "$1"), hint.DataSet)
}

var setSuffix = regexp.MustCompile(`(?i)(.)[ _.]?(id|no|number)$`)

// IsTimeName is true of the names of columns that say when a row was measured, such as "time" or "hours since dose".
func IsTimeName(name string) bool { return hint.Has(firstWord.FindString(name), hint.Elapsed) }

var firstWord = regexp.MustCompile(`^[^ _.(\[]*`)

// setOptions returns the options under which a file of data sets is read, each set as a series in the file's
// order. In a first file it looks for the column that names them, unless the options give one.
func (config ReadConfig) setOptions(upload Upload, earlier []*Part) (Options, error) {
	options := upload.Options
	options.Time = []string{"none"}
	if len(earlier) > 0 {
		return options, nil
	}
	given := options.Over(config.Options)
	ofSheet := given.OfSheet()
	ofSheet.Words = config.Texts
	raw, err := sheet.Unpack(upload.File, ofSheet)
	if err != nil {
		return options, err
	}
	s, err := findTable(raw, ofSheet)
	if err != nil {
		return options, err
	}
	names := slices.Clone(s.Names)
	if s.Unnamed && hasNumberedHeader(s) {
		options.Header = s.Line(0)
		for i := range names {
			names[i] = cmp.Or(s.Cell(0, i), names[i])
		}
	}
	options.Series = given.Series
	if len(given.Series) == 0 || slices.Equal(given.Series, []string{"none"}) {
		options.Series, err = config.findSetColumn(s, names)
	}
	return options, err
}

// hasNumberedHeader is true of a first row such as "id,0.5,1,2" or "0,1,2,3", which a pivot leaves.
func hasNumberedHeader(s *sheet.Sheet) bool {
	if first := s.Cell(0, 0); first == "" || IsSetName(first) {
		return true
	}
	start, _ := cell.Integer(s.Cell(0, 0))
	for column := range s.Names {
		if s.Cell(0, column) != strconv.Itoa(start+column) {
			return false
		}
	}
	return start <= 1 && len(s.Names) > 1 && s.Rows() > 1
}

func (config ReadConfig) findSetColumn(s *sheet.Sheet, names []string) ([]string, error) {
	var named, texts []string
	var choices []fault.Choice
	for column, name := range names {
		isOwnName := func(other string) bool { return strings.EqualFold(other, name) }
		switch cells := slices.DeleteFunc(s.Sample(column), cell.MeansMissing); {
		case slices.ContainsFunc(config.Reserved, isOwnName) || IsTimeName(name):
		case isOwnName("dataset"):
			return []string{name}, nil
		case config.IsGrouped:
		case IsSetName(name):
			named = append(named, name)
			choices = append(choices, fault.Answer("One for each "+name, "series", []string{name}))
		case len(cells) > 0 && !slices.ContainsFunc(cells, cell.IsNumber) &&
			(column == 0 || column == 1 && hint.Has(names[0], hint.ID)):
			texts = append(texts, name)
		}
	}
	if len(named) > 1 {
		return nil, fault.Ask(append(choices, fault.Answer("One for each combination", "series", named)),
			"which of %s says what data set a row belongs to? Set series to one of them or to several, or call that "+
				"column dataset", fault.List(named))
	}
	return slices.Concat(named, texts, []string{"none"})[:1], nil
}
