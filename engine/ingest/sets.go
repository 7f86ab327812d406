package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/sheet"
)

var (
	// setName matches the names of columns that say which data set a row belongs to.
	setName = regexp.MustCompile(
		`(?i)^\.?(data[ _.]?set|set|id|subject|patient|participant|animal|unit|run|simulation|sim|experiment|` +
			`replicate|well)([ _.]?(id|no|number))?$`)
	// TimeName matches the names of columns that say when a row was measured.
	TimeName = regexp.MustCompile(
		`(?i)^(t|times?|timestamp|date|datetime|years?|months?|weeks?|days?|hours?|hrs?|minutes?|seconds)($|[ _.(\[])`)
)

// IsSetName is true of the names of columns that say which data set a row belongs to.
func IsSetName(name string) bool { return setName.MatchString(name) }

// setOptions returns the options under which a file of data sets is read, each set as a series in the file's
// order. In a first file it looks for the column that names them, unless the options give one.
func (config ReadConfig) setOptions(upload Upload, earlier []*Part) (Options, error) {
	options := upload.Options
	options.Time = []string{"none"}
	if len(earlier) > 0 {
		return options, nil
	}
	given := options.Over(config.Options)
	ofSheet := given.ofSheet()
	ofSheet.Words = config.Texts
	s, err := sheet.Read(upload.File, ofSheet)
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

func (config ReadConfig) findSetColumn(s *sheet.Sheet, names []string) ([]string, error) {
	var named, texts []string
	var choices []fault.Choice
	for column, name := range names {
		switch cells := slices.DeleteFunc(s.Sample(column), cell.MeansMissing); {
		case hasName(config.Reserved, name) || TimeName.MatchString(name):
		case strings.EqualFold(name, "dataset"):
			return []string{name}, nil
		case config.IsGrouped:
		case setName.MatchString(name):
			named = append(named, name)
			choices = append(choices, fault.Answer("One for each "+name, "series", []string{name}))
		case len(cells) > 0 && !slices.ContainsFunc(cells, cell.IsNumber) &&
			(column == 0 || column == 1 && idName.MatchString(names[0])):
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
