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

func (raw *Raw) openText(options Options) error {
	text, err := decode(raw.Content, options.Encoding)
	if err != nil {
		return err
	}
	if options.Encoding == "" && !utf8.Valid(raw.Content) && !bytes.ContainsRune(raw.Content, 0) {
		raw.notes.Add("encoding_guessed", "Read the text as Windows-1252; if names look garbled, set encoding.")
	}
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "<!") || strings.HasPrefix(start, "<?") {
		return fault.Invalidf("this is XML or a web page, not a table; save the data as CSV or JSON")
	}
	if options.Delimiter == "" && isJSON(text) {
		if len(text) > MaxNestedBytes {
			return fault.New(fault.TooLarge,
				"the file is beyond the limit of %d MiB for JSON; save it as CSV or Parquet", MaxNestedBytes>>20)
		}
		return raw.openJSON(text, options)
	}
	raw.delimiter, err = chooseDelimiter(text, options.Delimiter)
	if err != nil {
		return err
	}
	if raw.delimiter != noDelimiter {
		raw.position.Delimiter = string(raw.delimiter)
	}
	raw.records, err = split(text, raw.delimiter)
	if err == nil && raw.delimiter == ' ' {
		realign(raw.records, text)
	}
	return err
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
	var decoded strings.Builder
	decoded.Grow(len(file))
	_, err := io.Copy(&decoded, encoding.NewDecoder().Reader(bytes.NewReader(file)))
	text := strings.TrimRight(strings.ReplaceAll(decoded.String(), "\ufeff", ""), "\x00\x1a")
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
	delimiters, lines := strings.Count(text, string(delimiter)), min(strings.Count(text, "\n"), len(text)/8, MaxRows)+1
	if err := checkSize(0, 0, int64(delimiters)); err != nil {
		return nil, err
	}
	cells := newCells(len(text), delimiters+lines)
	records = make([]record, 0, lines)
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = delimiter
	r.FieldsPerRecord = -1
	r.LazyQuotes = true
	r.ReuseRecord = true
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
		if len(records) > 0 && records[len(records)-1].width() == 1 &&
			strings.HasSuffix(strings.TrimSuffix(text[:r.InputOffset()], "\n"), "\n\"\"") {
			fields = []string{"NA"}
		}
		records, err = cells.add(records, line, fields)
		if err != nil {
			return nil, err
		}
	}
}

// swallowsRows reports whether a quoted field runs on over lines that are rows of the table.
func swallowsRows(field string, delimiter rune, fields int) bool {
	_, rest, several := strings.Cut(field, "\n")
	if !several {
		return false
	}
	second, _, _ := strings.Cut(rest, "\n")
	parts := strings.Split(second, string(delimiter))
	return len(parts) >= fields && slices.ContainsFunc(parts, isValue) &&
		(len(parts) > 1 || strings.Count(rest, "\n") > 3)
}
