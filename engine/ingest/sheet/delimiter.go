package sheet

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
)

// noDelimiter splits nothing, for a file of one column.
const noDelimiter = '\x1f'

// commaInHeader tells "t,y" from a lone name such as "level, m".
var commaInHeader = regexp.MustCompile(`^[^\n\d]*,[^\s\d]`)

func chooseDelimiter(text, option string) (rune, error) {
	named := map[string]rune{"tab": '\t', `\t`: '\t', "space": ' ', "comma": ',', "semicolon": ';'}
	switch r, size := utf8.DecodeRuneInString(option); {
	case option == "":
		return guessDelimiter(text), nil
	case named[option] != 0:
		return named[option], nil
	case size == len(option) && !strings.ContainsRune("\"\r\n\x00\ufffd", r):
		return r, nil
	}
	return 0, fault.Invalidf(`delimiter must be one character, "tab" or "space", not %s`, fault.Quote(option))
}

// fit says how well a delimiter turns the start of a file into rows of values.
type fit struct {
	width  int     // the commonest number of fields among lines that hold a value
	lines  int     // that have that width
	valued int     // lines of any width that hold a value
	values float64 // the share of values among their fields, summed over the lines of that width
	glued  int     // lines in which a field holds two values with blanks between
	above  int     // the fields in the line above the first of them, which may be the header
}

func (f fit) headed() bool { return f.above == f.width }

func fitOf(sample string, delimiter rune) (f fit) {
	records, err := split(sample, delimiter)
	if err != nil { // A stray quote must not hide the delimiter.
		records, _ = split(strings.ReplaceAll(sample, `"`, ""), delimiter)
	}
	counts := isValue
	if delimiter == noDelimiter {
		counts = cell.IsNumber // A whole row can pass for a date with a time of day.
	}
	f.width = commonestWidth(records)
	for _, r := range sampleOf(records) {
		var values, filled float64
		for _, field := range r.fields() {
			if field != "" && !cell.MeansMissing(field) {
				filled++
			}
			if counts(field) {
				values++
			}
		}
		if values > 0 && !isComment(r) {
			f.valued++
			if r.has(isGlued) {
				f.glued++
			}
			if r.width() == f.width {
				f.lines, f.values = f.lines+1, f.values+values/filled
			}
		}
	}
	isRow := func(i int) bool {
		return i >= len(records) || records[i].width() == f.width && holdsValue(records[i])
	}
	for i := 1; i < len(records); i++ {
		// A header may hold a value too, such as a year, but it holds fewer than the rows.
		if isRow(i) && isRow(i+1) && (!isRow(i-1) ||
			i == 1 && records[0].countOf(isValue) < records[1].countOf(isValue)) {
			above := records[i-1]
			if !above.has(isGlued) &&
				(above.width() == f.width || !isComment(above) && !holdsValue(above)) {
				f.above = records[i-1].width()
			}
			break
		}
	}
	return f
}

func isGlued(field string) bool {
	words := strings.Fields(field)
	return len(words) > 1 && cell.IsNumber(words[len(words)-1]) && isValue(words[len(words)-2])
}

// guessDelimiter trusts tabs, semicolons and bars wherever they make rows. Commas and spaces also
// occur inside numbers and dates, so they must do better than each other and than no delimiter.
func guessDelimiter(text string) rune {
	const sampled = 1 << 18
	sample := text
	if end := strings.LastIndexByte(text[:min(len(text), sampled)], '\n'); len(text) > sampled {
		sample = text[:max(end, sampled/2)]
	}
	fits, most := map[rune]fit{}, 0
	for _, delimiter := range []rune{'\t', ';', '|', ',', ' ', noDelimiter} {
		if f := fitOf(sample, delimiter); f.width > 1 || delimiter == noDelimiter {
			fits[delimiter] = f
			most = max(most, f.lines)
		}
	}
	for _, delimiter := range "\t;|" {
		f := fits[delimiter]
		if f.lines > 0 && (2*f.lines > most || f.headed() && !fits[','].headed() && 5*f.lines > most) {
			return delimiter
		}
	}
	switch comma, blanks, none := fits[','], fits[' '], fits[noDelimiter]; {
	case comma.lines > 0 && comma.headed() && 3*comma.lines > most:
		return ','
	case !commaInHeader.MatchString(sample) && none.lines > 0 && none.lines >= comma.valued-none.lines/20 &&
		none.values >= blanks.values && (none.headed() && comma.above <= 1 || comma.lines < none.lines):
		return noDelimiter
	case blanks.values > comma.values, 2*comma.glued > comma.valued,
		comma.above == 1 && blanks.above > 1 && 2*blanks.values > comma.values:
		return ' '
	}
	return ','
}

func isValue(text string) bool {
	return cell.HasDigit(text) && (cell.IsNumber(text) || cell.IsTime(text))
}
