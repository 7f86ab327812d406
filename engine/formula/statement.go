package formula

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/prequel/prequel/engine/fault"
)

type kind int

const (
	rowsLine kind = iota
	inputLine
	observeLine
	stateLine
	drawLine
	nextLine
	reportLine
	levelsLine
	slopeLine
	initialLine
	jumpLine
	priorLine
	definitionLine
)

// identifier matches a name that needs no backticks.
const identifier = `[\pL_][\pL\d_]*`

// forms has a pattern for each kind, which captures a name and a right side.
var forms = func() (all []*regexp.Regexp) {
	for _, form := range []string{
		`()rows\s*=?\s*(\d+)`, `input\s+NAME(?:\s*=\s*(.+))?`, `observe\s+NAME(?:\s*[~=]\s*(.+))?`,
		`state\s+NAME\s*[~=]\s*(.+)`, `draw\s+NAME\s*~\s*(.+)`, `next\s+NAME\s*[~=]\s*(.+)`, `report\s+NAME\s*=\s*(.+)`,
		`levels\s+NAME\s*=\s*(.+)`,
		`(?:NAME'|dNAME\s*/\s*dt)\s*=\s*(.+)`,
		`NAME\s*\(\s*0\s*\)\s*=\s*(.+)`, `NAME\s*\+=\s*(.+)`, `NAME\s*~\s*(.+)`, `NAME\s*=\s*(.+)`,
	} {
		all = append(all, regexp.MustCompile(`^\s*`+strings.ReplaceAll(form, "NAME", `(`+identifier+`)`)+`$`))
	}
	return all
}()

// statement is one line of a formula.
type statement struct {
	kind        kind
	name, right string
	text        string
	line        int
	start       int // of the right side, in characters from 0
	// quoted has the names that identifiers on the right side stand in for.
	quoted quotedNames
	// index has the columns in brackets after the name, or is nil.
	index []string
	// isDrawn says that the right side comes after a ~.
	isDrawn bool
	// bounds are nil, or the low and the high bound of a truncated distribution. Either may have no right side.
	bounds []statement
}

// errorAt points at a character of the line, from 0.
func (s statement) errorAt(column int, format string, args ...any) error {
	return fault.Invalidf("formula, line %d, column %d: %s\n    %s\n    %s^",
		s.line, column+1, fmt.Sprintf(format, args...), s.text, strings.Repeat(" ", column))
}

// errorf points at the line's first word.
func (s statement) errorf(format string, args ...any) error {
	return s.errorAt(len(s.text)-len(strings.TrimLeft(s.text, " ")), format, args...)
}

// plain undoes what word processors and papers do to a formula, one character for one.
var plain = strings.NewReplacer("\t", " ", "\u00a0", " ", "’", "'", "′", "'", "−", "-", "∼", "~", "×", "*", "·", "*")

var lineBreak = regexp.MustCompile(`\r\n|\r|\n`)

func splitStatements(text string) (all []statement, err error) {
	for i, line := range lineBreak.Split(text, -1) {
		masked, names := maskQuoted(line)
		masked, _, _ = strings.Cut(plain.Replace(masked), "#")
		masked = strings.TrimRight(masked, " ;")
		if masked == "" {
			continue
		}
		shown := []rune(plain.Replace(line))[:utf8.RuneCountInString(masked)]
		s := statement{text: string(shown), line: i + 1, quoted: names}
		if err := s.read(masked); err != nil {
			return nil, err
		}
		all = append(all, s)
	}
	return all, nil
}

// read fills a statement in from its line, in which the names in backticks are masked.
func (s *statement) read(masked string) error {
	if before, _, found := strings.Cut(masked, "//"); found {
		return s.errorAt(utf8.RuneCountInString(before), "// divides in some languages and starts a comment in "+
			"others; write floor(a / b) to divide, or # before a comment")
	}
	if !s.match(masked) {
		return s.errorf("a line must be a prior (a ~ normal(0, 1)), a definition (b = 2*a), an equation " +
			"(x' = -a*x), a start (x(0) = 1), a jump (x += dose), or begin with input, rows, observe, levels, state, " +
			"draw, next or report. A name with spaces or signs in it goes in backticks, as `New cases` does")
	}
	s.name = s.quoted.of(s.name)
	for i, column := range s.index {
		s.index[i] = s.quoted.of(column)
	}
	return s.cutBounds()
}

// columnList matches the inside of an index.
const columnList = `\s*` + identifier + `(?:\s*,\s*` + identifier + `)*\s*`

var indexedLeft = regexp.MustCompile(`^(\s*(?:report\s+)?` + identifier + `\s*)(\[` + columnList + `\])(\s*[~=].*)$`)

func (s *statement) match(line string) bool {
	text := line
	if parts := indexedLeft.FindStringSubmatch(text); parts != nil {
		s.index = strings.FieldsFunc(parts[2], func(r rune) bool { return strings.ContainsRune("[], ", r) })
		text = parts[1] + parts[3]
	}
	for k, form := range forms {
		if parts := form.FindStringSubmatch(text); parts != nil {
			s.kind = kind(k)
			s.name = strings.Join(parts[1:len(parts)-1], "")
			s.right = parts[len(parts)-1]
			left := strings.TrimSuffix(line, s.right)
			s.start = utf8.RuneCountInString(left)
			s.isDrawn = strings.HasSuffix(strings.TrimSpace(left), "~")
			return true
		}
	}
	return false
}

var truncated = regexp.MustCompile(`^(.*\))(\s*T\s*\[)(.*)\]$`)

// cutBounds takes T[low, high] off the end of the right side.
func (s *statement) cutBounds() error {
	parts := truncated.FindStringSubmatch(s.right)
	if parts == nil || !s.isDrawn {
		return nil
	}
	start := s.start + utf8.RuneCountInString(parts[1]+parts[2])
	var depth int
	comma := strings.IndexFunc(parts[3], func(r rune) bool {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		return r == ',' && depth == 0
	})
	if comma < 0 {
		return s.errorAt(start, "bounds are written T[low, high], T[low, ] or T[, high]")
	}
	for _, bound := range []string{parts[3][:comma], parts[3][comma+1:]} {
		s.bounds = append(s.bounds, statement{right: bound, text: s.text, line: s.line, start: start, quoted: s.quoted})
		start += utf8.RuneCountInString(bound) + 1
	}
	s.right = parts[1]
	return nil
}

// FromFormat1 rewrites a formula that was stored in format 1, in which // started a comment, to mean what it meant.
func FromFormat1(text string) string { return slashedComment.ReplaceAllString(text, "$1#") }

var slashedComment = regexp.MustCompile(`((?:^|[\r\n])[^#\r\n]*?)//`)
