package dataset

import (
	"regexp"
	"slices"
)

// setName matches the names of columns that say which data set a row belongs to.
var setName = regexp.MustCompile(`(?i)^\.?(data[ _.]?set|set|id|subject|patient|participant|animal|unit|run|simulation|sim|experiment|replicate|well)([ _.]?(id|no|number))?$`)

// ReadSets reads a file of separate data sets as one series for each, in the file's order. Their
// times, if they have any, stay a column like any other. A column that names them is looked for
// unless the options give one, and is none of the reserved names.
func ReadSets(uploads []Upload, options Options, reserved []string) (*Table, error) {
	none := []string{"none"}
	read := func(series []string) (*Table, error) {
		timeless := slices.Clone(uploads)
		for i := range timeless {
			timeless[i].Options.Time, timeless[i].Options.Series = none, series
		}
		return ReadAll(timeless, options)
	}
	if len(options.Series) > 0 && !slices.Equal(options.Series, none) {
		return read(options.Series)
	}
	table, err := read(none)
	if err != nil {
		return nil, err
	}
	columns := slices.DeleteFunc(slices.Clone(table.Summary.Columns), func(c ColumnSummary) bool { return slices.Contains(reserved, c.Name) })
	for _, names := range []func(ColumnSummary) bool{
		func(c ColumnSummary) bool { return c.Name == "dataset" },
		func(c ColumnSummary) bool { return setName.MatchString(c.Name) },
		func(c ColumnSummary) bool {
			return c.Type == "text" && c == table.Summary.Columns[0] && !TimeName.MatchString(c.Name)
		},
	} {
		if i := slices.IndexFunc(columns, names); i >= 0 {
			return read([]string{columns[i].Name})
		}
	}
	return table, nil
}

// TimeName matches the names of columns that say when a row was measured.
var TimeName = regexp.MustCompile(`(?i)^(t|time|times|timestamp|date|datetime|year|month|week|day|days|hour|hours|minute|minutes|seconds)($|[ _.(\[])`)
