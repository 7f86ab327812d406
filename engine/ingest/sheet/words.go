package sheet

import (
	"slices"
	"strings"
)

// locateWithWords is locate for a table in which some columns are known to hold names. Rows are told by their numbers,
// so each name stands in as a number meanwhile.
func (s *Sheet) locateWithWords(records []record, options Options) error {
	header, columns := findWords(records, options)
	if header < 0 {
		return s.locate(records, options)
	}
	masked := slices.Clone(records)
	for i, r := range records {
		if i <= header || r.width() <= slices.Max(columns) || isComment(r) || isRule(r) || isTotal(r) ||
			r.equals(records[header]) {
			continue
		}
		fields := r.fields()
		for _, column := range columns {
			if fields[column] != "" {
				fields[column] = "1"
			}
		}
		masked[i] = r.with(fields)
	}
	options.Header = records[header].line
	err := s.locate(masked, options)
	for i, r := range s.records {
		own, _ := findLine(records, r.line)
		s.records[i].first = records[own].first
	}
	return err
}

// findWords returns the first record that names all the options' Words, with their places in it, or else -1.
func findWords(records []record, options Options) (header int, columns []int) {
	for i := 0; i < len(records) && len(options.Words) > 0; i++ {
		columns = columns[:0]
		for _, word := range options.Words {
			columns = append(columns, records[i].find(func(name string) bool {
				return strings.EqualFold(name, word)
			}))
		}
		if !slices.Contains(columns, -1) && (options.Header == 0 || options.Header == records[i].line) {
			return i, columns
		}
	}
	return -1, nil
}
