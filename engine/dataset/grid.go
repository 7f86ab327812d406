package dataset

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/prequel/prequel/engine/fault"
)

// grid is a file's table as trimmed text.
type grid struct {
	names []string
	cells [][]string // by column
	lines []int      // where each row stands in the file
	notes notes
}

// decode returns the file as text with plain line ends.
func decode(file []byte) (string, error) {
	telling := max(0, slices.IndexFunc(file, func(b byte) bool { return b >= utf8.RuneSelf }))
	encoding, _, _ := charset.DetermineEncoding(append(bytes.Clone(file[telling:min(len(file), telling+1000)]), '\n'), "text/plain")
	text, err := encoding.NewDecoder().String(string(file))
	if err != nil || strings.ContainsRune(text, 0) {
		return "", fault.Invalidf("the file is not text; save it as CSV")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff")), nil
}

func newFieldReader(text string, delimiter rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord = delimiter, -1, true, true
	r.TrimLeadingSpace = delimiter != '\t' && delimiter != ' '
	return r
}

// chooseDelimiter prefers the delimiter under which most of the first rows have the header's several fields.
func chooseDelimiter(text, option string) (rune, error) {
	if option == "tab" {
		return '\t', nil
	}
	if runes := []rune(option); len(runes) == 1 && !strings.ContainsAny(option, "\"\r\n\x00\ufffd") {
		return runes[0], nil
	} else if option != "" {
		return 0, fault.Invalidf("delimiter must be one character or \"tab\", not %s", fault.Quote(option))
	}
	best, bestFit := ';', 0 // A lone column may hold decimal commas.
	for _, delimiter := range "\t;,|" {
		r, width, fit := newFieldReader(text[:min(len(text), 1<<20)], delimiter), 0, 0
		for range 50 {
			fields, _ := r.Read()
			if width == 0 {
				width = len(fields)
			}
			if width > 1 && len(fields) == width {
				fit++
			}
		}
		if fit > bestFit {
			best, bestFit = delimiter, fit
		}
	}
	return best, nil
}

func readGrid(file []byte, options Options) (*grid, error) {
	text, err := decode(file)
	if err != nil {
		return nil, err
	}
	delimiter, err := chooseDelimiter(text, options.Delimiter)
	if err != nil {
		return nil, err
	}
	g, r := &grid{}, newFieldReader(text, delimiter)
	for {
		fields, err := r.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fault.Invalidf("%v", err)
		}
		line, _ := r.FieldPos(0)
		if err := g.add(line, fields); err != nil {
			return nil, err
		}
	}
	switch {
	case g.names == nil:
		return nil, fault.Invalidf("the file is empty; it needs a header row and rows of numbers")
	case g.lines == nil:
		return nil, fault.Invalidf("the file has a header but no rows of data under it")
	}
	return g, nil
}

func (g *grid) add(line int, fields []string) error {
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	switch {
	case !slices.ContainsFunc(fields, func(f string) bool { return f != "" }):
		return nil
	case g.names == nil:
		return g.setHeader(line, fields)
	case len(fields) != len(g.names):
		return fault.Invalidf("line %d has %s where the header has %d; give every row one field for each column, and quote any field that holds the delimiter",
			line, count(len(fields), "field"), len(g.names))
	case len(g.lines) == MaxRows || len(g.lines)*len(fields) > MaxCells:
		return fault.New(fault.TooLarge, "the file has more than the limit of %d rows or %d values; keep fewer rows or columns", MaxRows, MaxCells)
	}
	g.lines = append(g.lines, line)
	for i, field := range fields {
		g.cells[i] = append(g.cells[i], field)
	}
	return nil
}

func (g *grid) setHeader(line int, fields []string) error {
	if len(fields) > MaxColumns {
		return fault.New(fault.TooLarge, "the file has %d columns, more than the limit of %d", len(fields), MaxColumns)
	}
	if !slices.ContainsFunc(fields, func(f string) bool { return f != "" && !strings.ContainsAny(f[:1], "+-.0123456789") }) {
		return fault.Invalidf("line %d holds values, not names; start the file with a header row that names each column", line)
	}
	for i, name := range fields {
		if name == "" {
			name = fmt.Sprintf("column %d", i+1)
		}
		if slices.Contains(g.names, name) {
			return fault.Invalidf("line %d names two columns %s; rename one of them", line, fault.Quote(name))
		}
		g.names = append(g.names, name)
	}
	g.cells = make([][]string, len(fields))
	return nil
}
