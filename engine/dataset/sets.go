package dataset

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/dataset/cell"
	"github.com/prequel/prequel/engine/dataset/sheet"
	"github.com/prequel/prequel/engine/fault"
)

var (
	// setName matches the names of columns that say which data set a row belongs to.
	setName = regexp.MustCompile(`(?i)^\.?(data[ _.]?set|set|id|subject|patient|participant|animal|unit|run|simulation|sim|experiment|replicate|well)([ _.]?(id|no|number))?$`)
	// TimeName matches the names of columns that say when a row was measured.
	TimeName = regexp.MustCompile(`(?i)^(t|times?|timestamp|date|datetime|years?|months?|weeks?|days?|hours?|hrs?|minutes?|seconds)($|[ _.(\[])`)
)

// IsSetName is true of the names of columns that say which data set a row belongs to.
func IsSetName(name string) bool { return setName.MatchString(name) }

// ReadSets reads a file of separate data sets as one series for each, in the file's order. Their
// times, if they have any, stay a column like any other. A column that names them is looked for
// unless the options give one, and is none of the reserved names.
func ReadSets(uploads []Upload, options Options, reserved []string) (*Table, error) {
	own := uploads[0].Options.Over(options)
	s, err := sheet.Read(uploads[0].File, sheet.Options{Encoding: own.Encoding, Delimiter: own.Delimiter, Sheet: own.Sheet, Header: own.Header, Timeless: true})
	if err != nil {
		return nil, err
	}
	uploads, names, series := slices.Clone(uploads), s.Names, own.Series
	if s.Unnamed && hasNumberedHeader(s) {
		uploads[0].Options.Header, names = s.Line(0), make([]string, len(s.Names))
		for i := range names {
			names[i] = cmp.Or(s.Cell(0, i), s.Names[i])
		}
	}
	if len(series) == 0 || slices.Equal(series, []string{"none"}) {
		if series, err = findSetColumn(s, names, reserved); err != nil {
			return nil, err
		}
	}
	for i := range uploads {
		uploads[i].Options.Time, uploads[i].Options.Series = []string{"none"}, series
	}
	return ReadAll(uploads, options)
}

// hasNumberedHeader is true of a first row such as "id,0.5,1,2" or "0,1,2,3", which a pivot leaves.
func hasNumberedHeader(s *sheet.Sheet) bool {
	if first := s.Cell(0, 0); first == "" || setName.MatchString(first) {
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

func findSetColumn(s *sheet.Sheet, names, reserved []string) ([]string, error) {
	var named, texts []string
	var choices []fault.Choice
	for column, name := range names {
		switch cells := slices.DeleteFunc(s.Sample(column), cell.MeansMissing); {
		case slices.ContainsFunc(reserved, func(own string) bool { return strings.EqualFold(own, name) }) || TimeName.MatchString(name):
		case strings.EqualFold(name, "dataset"):
			return []string{name}, nil
		case setName.MatchString(name):
			named, choices = append(named, name), append(choices, fault.Answer("One for each "+name, "series", []string{name}))
		case len(cells) > 0 && !slices.ContainsFunc(cells, cell.IsNumber) && (column == 0 || column == 1 && idName.MatchString(names[0])):
			texts = append(texts, name)
		}
	}
	if len(named) > 1 {
		return nil, fault.Ask(append(choices, fault.Answer("One for each combination", "series", named)),
			"which of %s says what data set a row belongs to? Set series to one of them or to several, or call that column dataset", fault.List(named))
	}
	return slices.Concat(named, texts, []string{"none"})[:1], nil
}
