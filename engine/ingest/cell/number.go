// Package cell reads one cell of a table. Where a cell could mean two things it gives both, and
// leaves the choice to whoever sees the whole column.
package cell

import (
	"math"
	"strconv"
	"strings"
	"unicode"
)

// largest keeps squares and sums of values finite.
const largest = 1e100

// Number returns a cell's value if the decimal mark is a point, and if it is a comma; NaN where it has none.
func Number(text string) (point, comma float64) {
	if point, comma, isSimple := simpleNumber(text); isSimple {
		return point, comma
	}
	body, sign := text, 1.0
	if !isPlain(text) {
		body, sign = undress(text)
	}
	if body == "" && sign < 0 && Currency(text) != "" {
		return 0, 0 // Accountants write zero as "$ -".
	}
	if n := len(body) - 1; n > 0 && isDigit(body[n-1]) && strings.IndexByte("kKMB", body[n]) >= 0 {
		body = body[:n] + map[byte]string{'k': "e3", 'K': "e3", 'M': "e6", 'B': "e9"}[body[n]]
	}
	if body == "" || !isDigit(body[0]) && body[0] != '.' && body[0] != ',' {
		return math.NaN(), math.NaN()
	}
	point = sign * withMark(body, '.')
	if !strings.ContainsAny(body, ".,") {
		return point, point
	}
	return point, sign * withMark(body, ',')
}

// simpleNumber is a short cut for up to 15 digits with a minus and a point, as most cells are. Such digits and their
// power of ten are exact, so their quotient is rounded correctly.
func simpleNumber(text string) (point, comma float64, ok bool) {
	body, isNegative := strings.CutPrefix(text, "-")
	if body == "" || len(body) > 15 {
		return 0, 0, false
	}
	digits, mark := 0, -1
	for i := range len(body) {
		switch {
		case isDigit(body[i]):
			digits = 10*digits + int(body[i]-'0')
		case body[i] == '.' && mark < 0 && i > 0:
			mark = i
		default:
			return 0, 0, false
		}
	}
	whole := float64(digits)
	if isNegative {
		whole = -whole
	}
	if mark < 0 {
		return whole, whole, true
	}
	decimals := len(body) - 1 - mark
	if decimals == 3 && mark <= 3 && body[0] != '0' { // The point may separate thousands.
		return whole / 1000, whole, true
	}
	return whole / math.Pow10(decimals), math.NaN(), true
}

// Plain reads a number that has no separators of thousands, as one in a time column or an option does.
func Plain(text string) float64 {
	point, comma := Number(text)
	mark := strings.IndexByte(text, ',')
	if mark >= 0 && (math.IsNaN(point) || comma < 1 || !strings.Contains(text, ".") && len(text)-mark != 4) {
		return comma
	}
	return point
}

// Format writes a number so that Plain reads it back.
func Format(v float64) string {
	if math.Abs(v) >= 1e15 {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// Bound is Number for a cell such as <0.5 or ≥100. Below a positive limit it gives half of that, so that such cells
// stay below the limit and apart from any zeros, and whole if they stand for counts. Otherwise it gives the limit.
func Bound(text string) (point, comma float64) {
	limit := strings.TrimLeft(text, "<>≤≥=")
	if !strings.ContainsAny(text[:len(text)-len(limit)], "<>≤≥") {
		return math.NaN(), math.NaN()
	}
	within := func(v float64) float64 {
		switch {
		case v <= 0 || strings.ContainsAny(text, ">≥"):
			return v
		case v > 2 && v == math.Floor(v):
			return math.Floor(v / 2)
		}
		return v / 2
	}
	point, comma = Number(limit)
	return within(point), within(comma)
}

// Currency returns a cell's currency sign, or "".
func Currency(text string) string {
	for _, r := range text {
		if (r == '$' || r > unicode.MaxASCII) && unicode.Is(unicode.Sc, r) {
			return string(r)
		}
	}
	return ""
}

// IsNumber reports whether a cell is a number under either decimal mark.
func IsNumber(text string) bool {
	point, comma := Number(text)
	return !math.IsNaN(point) || !math.IsNaN(comma)
}

// Integer reads a cell of digits alone, perhaps with a fraction of zeros.
func Integer(text string) (int, bool) {
	digits, fraction, _ := strings.Cut(text, ".")
	n, err := strconv.Atoi(digits)
	return n, err == nil && n >= 0 && strings.Trim(fraction, "0") == ""
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

// HasDigit reports whether a cell holds any digit.
func HasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func isPlain(text string) bool { return text != "" && isDigit(text[0]) && isDigit(text[len(text)-1]) }

// undress takes off what spreadsheets put around a number: a sign in any of its forms, a currency
// or percent sign, and the quotes that force a cell to be text.
func undress(text string) (body string, sign float64) {
	sign = 1
	decoration := func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Sc, r) || strings.ContainsRune(`%="'`, r)
	}
	body = strings.TrimFunc(text, decoration)
	if inner, ok := strings.CutPrefix(body, "("); ok && strings.HasSuffix(inner, ")") {
		body, sign = inner[:len(inner)-1], -1
	} else if rest, ok := strings.CutSuffix(body, "-"); ok {
		body, sign = rest, -1
	} else if rest, ok := strings.CutPrefix(body, "+"); ok {
		body = rest
	} else {
		for _, minus := range []string{"-", "−", "–"} {
			if rest, ok := strings.CutPrefix(body, minus); ok {
				body, sign = rest, -1
				break
			}
		}
	}
	return strings.TrimFunc(body, decoration), sign
}

// withMark reads an unsigned number that may have its thousands separated.
func withMark(body string, mark byte) float64 {
	end := strings.IndexFunc(body, func(r rune) bool { return r == rune(mark) || r == 'e' || r == 'E' })
	if end < 0 {
		end = len(body)
	}
	whole, rest := body[:end], body[end:]
	if i := strings.IndexFunc(whole, func(r rune) bool { return r < '0' || r > '9' }); i >= 0 {
		whole = ungroup(whole, i)
		if whole == "" {
			return math.NaN()
		}
		body = whole + rest
	}
	if mark == ',' {
		body = strings.Replace(body, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(body, 64)
	if err != nil || v > largest || strings.Contains(rest, "_") {
		return math.NaN()
	}
	return v
}

// ungroup drops the separators from digits that are grouped in threes, or in the Indian way,
// given where the first stands. It returns "" for anything else.
func ungroup(whole string, first int) string {
	if first == 0 || first > 3 || whole[0] == '0' {
		return ""
	}
	for _, separator := range []string{",", ".", " ", "\u00a0", "\u202f", "\u2009", "'", "’"} {
		if !strings.HasPrefix(whole[first:], separator) {
			continue
		}
		groups := strings.Split(whole, separator)
		for i, group := range groups[1:] {
			lakhs := len(group) == 2 && i < len(groups)-2 && separator == ","
			if len(group) != 3 && !lakhs || strings.Trim(group, "0123456789") != "" {
				return ""
			}
		}
		return strings.Join(groups, "")
	}
	return ""
}
