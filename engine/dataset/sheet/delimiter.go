package sheet

import (
	"strings"
	"unicode/utf8"

	"github.com/prequel/prequel/engine/dataset/cell"
	"github.com/prequel/prequel/engine/fault"
)

// noDelimiter splits nothing, for a file of one column.
const noDelimiter = '\x1f'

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
	values float64 // the share of values among their fields, summed over those lines
	headed bool    // some line of that width holds no value
}

func fitOf(sample string, delimiter rune) (f fit) {
	records, _ := split(sample, delimiter) // What comes before a fault still tells.
	f.width = commonestWidth(records)
	for _, r := range spread(records) {
		var values, filled float64
		for _, field := range r.fields {
			if field != "" {
				filled++
			}
			if isValue(field) {
				values++
			}
		}
		if len(r.fields) == f.width && values > 0 {
			f.lines, f.values = f.lines+1, f.values+values/filled
		}
		f.headed = f.headed || len(r.fields) == f.width && values == 0
	}
	return f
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
			fits[delimiter], most = f, max(most, f.lines)
		}
	}
	for _, delimiter := range "\t;|" {
		if f := fits[delimiter]; f.lines > 0 && (2*f.lines > most || f.headed && 5*f.lines > most) {
			return delimiter
		}
	}
	switch comma, blanks, none := fits[','], fits[' '], fits[noDelimiter]; {
	case comma.lines > 0 && comma.headed && 3*comma.lines > most:
		return ','
	case none.lines > 0 && none.values >= max(comma.values, blanks.values) && (none.headed || comma.lines < none.lines):
		return noDelimiter
	case blanks.values > comma.values:
		return ' '
	}
	return ','
}

func isValue(text string) bool {
	return cell.HasDigit(text) && (cell.IsNumber(text) || cell.IsTime(text))
}
