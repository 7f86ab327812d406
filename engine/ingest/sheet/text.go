package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/prequel/prequel/engine/fault"
)

func readText(file []byte, options Options) (*Sheet, error) {
	text, err := decode(file, options.Encoding)
	if err != nil {
		return nil, err
	}
	start := strings.TrimSpace(text)
	if strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[{") || strings.HasPrefix(start, "<!") ||
		strings.HasPrefix(start, "<?") {
		return nil, fault.Invalidf("this is JSON, XML or a web page, not a table; save the data as CSV")
	}
	delimiter, err := chooseDelimiter(text, options.Delimiter)
	if err != nil {
		return nil, err
	}
	records, err := split(text, delimiter)
	if err != nil {
		return nil, err
	}
	if delimiter == ' ' {
		records = realign(records, text)
	}
	s := &Sheet{Delimiter: delimiter}
	if options.Encoding == "" && !utf8.Valid(file) && !bytes.ContainsRune(file, 0) {
		s.Notes.Add("encoding_guessed", "Read the text as Windows-1252; if names look garbled, set encoding.")
	}
	return s, s.locateWithWords(records, options)
}

// decode returns the file as text with plain line ends.
func decode(file []byte, name string) (string, error) {
	encoding, _ := charset.Lookup(name)
	if name == "" {
		telling := max(0, slices.IndexFunc(file, func(b byte) bool { return b >= utf8.RuneSelf }))
		// The library judges by 1,024 bytes, and drops a last character that is not ASCII in case it is cut short.
		encoding, _, _ = charset.DetermineEncoding(append(bytes.Clone(file[telling:min(len(file), telling+1024)]),
			'\n'), "text/plain")
	} else if encoding == nil {
		return "", fault.Invalidf("encoding: %s is not known; try utf-8, utf-16le, windows-1250, windows-1251, "+
			"shift_jis or gbk", fault.Quote(name))
	}
	decoded, err := encoding.NewDecoder().Bytes(file)
	text := strings.TrimRight(strings.ReplaceAll(string(decoded), "\ufeff", ""), "\x00\x1a")
	if err != nil || strings.ContainsRune(text, 0) {
		return "", fault.Invalidf("the file is not text; save it as CSV, or if it is UTF-16 with no byte order " +
			"mark, set encoding=utf-16le")
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), nil
}

// split cuts text into records, leaving out blank lines. A space stands for any run of blanks.
func split(text string, delimiter rune) (records []record, err error) {
	if delimiter == ' ' {
		return splitAtBlanks(text)
	}
	if err := checkSize(0, 0, int64(strings.Count(text, string(delimiter)))); err != nil {
		return nil, err
	}
	records = make([]record, 0, min(strings.Count(text, "\n"), len(text)/8, MaxRows)+1)
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = delimiter
	r.FieldsPerRecord = -1
	r.LazyQuotes = true
	r.TrimLeadingSpace = delimiter != '\t'
	for {
		fields, err := r.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		}
		if err != nil {
			return records, fault.Invalidf("%v", err)
		}
		line, _ := r.FieldPos(0)
		if slices.ContainsFunc(fields, func(field string) bool { return swallowsRows(field, delimiter, len(fields)) }) {
			return records, fault.Invalidf("line %d opens a quote that is not closed; "+
				"remove it, or close it on that line", line)
		}
		// In a file of one column, that is how pandas writes a missing value.
		if len(records) > 0 && len(records[len(records)-1].fields) == 1 &&
			strings.HasSuffix(strings.TrimSuffix(text[:r.InputOffset()], "\n"), "\n\"\"") {
			fields = []string{"NA"}
		}
		records, err = addRecord(records, line, fields)
		if err != nil {
			return nil, err
		}
	}
}

// swallowsRows reports whether a quoted field runs on over lines that are rows of the table.
func swallowsRows(field string, delimiter rune, fields int) bool {
	_, rest, several := strings.Cut(field, "\n")
	second, _, _ := strings.Cut(rest, "\n")
	parts := strings.Split(second, string(delimiter))
	return several && len(parts) >= fields && slices.ContainsFunc(parts, isValue) &&
		(len(parts) > 1 || strings.Count(rest, "\n") > 3)
}

// addRecord trims the fields, and leaves out a record that has nothing in them.
func addRecord(records []record, line int, fields []string) ([]record, error) {
	blank := true
	for i, field := range fields {
		fields[i] = strings.TrimSpace(field)
		blank = blank && fields[i] == ""
	}
	if blank {
		return records, nil
	}
	// A spreadsheet may pad its rows with thousands of empty cells.
	for len(fields) > MaxColumns && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return append(records, record{line: line, fields: fields}), checkSize(int64(len(records)), int64(len(fields)), 0)
}
