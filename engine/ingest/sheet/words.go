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
	own := map[int][]string{} // by line
	for i := header + 1; i < len(records); i++ {
		r := &records[i]
		if len(r.fields) <= slices.Max(columns) || isComment(*r) || isRule(*r) || isTotal(*r) ||
			r.equals(records[header]) {
			continue
		}
		own[r.line] = r.fields
		r.fields = slices.Clone(r.fields)
		for _, column := range columns {
			if r.fields[column] != "" {
				r.fields[column] = "1"
			}
		}
	}
	options.Header = records[header].line
	err := s.locate(records, options)
	for i, r := range s.records {
		if fields, isMasked := own[r.line]; isMasked {
			s.records[i].fields = fields[:min(len(fields), len(r.fields))]
		}
	}
	return err
}

// findWords returns the first record that names all the options' Words, with their places in it, or else -1.
func findWords(records []record, options Options) (header int, columns []int) {
	for i := 0; i < len(records) && len(options.Words) > 0; i++ {
		columns = columns[:0]
		for _, word := range options.Words {
			columns = append(columns, slices.IndexFunc(records[i].fields, func(name string) bool {
				return strings.EqualFold(name, word)
			}))
		}
		if !slices.Contains(columns, -1) && (options.Header == 0 || options.Header == records[i].line) {
			return i, columns
		}
	}
	return -1, nil
}
