package sheet

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/note"
)

// headerNames takes a record as a header, even if it is marked as a comment.
func headerNames(r record) []string {
	names := r.fields()
	if isComment(r) && names[0] != "#" {
		names[0] = strings.TrimSpace(strings.TrimLeft(names[0], "#/"))
	}
	for i, name := range names {
		names[i] = norm.NFC.String(name)
		if strings.ContainsAny(name, "\n\t") {
			names[i] = strings.Join(strings.Fields(names[i]), " ")
		}
	}
	return names
}

var unitName = regexp.MustCompile(
	`^[(\[].*[)\]]$|^(?i:[kcmµ]?[mgslw]|[kmg]wh?|[hk]?pa|[ckf]|mbar|sec|yr|mo|dy|hr|mn|nmi|days|hours|` +
		`deg.?|units?|usd|eur|cfs|ppm|ft|in|mph|kts?|count|float|int|string|-|\S{1,4}/\S{1,4}|(yy|dd|mm|` +
		`hh)[ymdh]*[-/.:][-/.:ymdhs ]*)$|^[°%]`)

// findHeader returns which of the records just above the rows best names their columns, or -1.
// The others there may be a title or give units.
func (l layout) findHeader(above []record) int {
	const nearest = 6
	best, bestScore := -1, 0
	for i := len(above) - 1; i >= max(0, len(above)-nearest); i-- {
		above[i] = l.joinHash(above[i])
		score := l.headerScore(above[i])
		if score > bestScore {
			best, bestScore = i, score
		}
		// A blank line, or one of another shape, ends the block that the header is in.
		if best >= 0 && (score == 0 && !isRule(above[i]) ||
			i > 0 && above[i-1].line < above[i].line-1 && !isUnits(above[i])) {
			break
		}
	}
	return best
}

// joinHash mends a header whose mark of a comment has been split off as a field.
func (l layout) joinHash(r record) record {
	if r.at(0) != "#" || r.width() != l.width+1 {
		return r
	}
	return r.with(append([]string{"#" + r.at(1)}, r.fields()[2:]...))
}

func isUnits(r record) bool {
	names := filled(headerNames(r))
	return 2*len(slices.DeleteFunc(slices.Clone(names), unitName.MatchString)) <= len(names)
}

// headerScore is 0 for a record that cannot be the header, and otherwise rises with its distinct names.
func (l layout) headerScore(r record) (score int) {
	names := headerNames(r)
	columns := 0
	named := 0
	for column, k := range l.kinds {
		if k != emptyKind {
			columns++
		}
		if k != emptyKind && column < len(names) && names[column] != "" {
			named++
		}
	}
	prose := isComment(r) && (len(names) != l.width || slices.ContainsFunc(names, func(name string) bool {
		return strings.HasSuffix(name, ":") || strings.HasSuffix(name, ".")
	})) ||
		len(slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return !slices.Contains([]string{"a", "is", "the", "with", "by", "are"}, name)
		})) > 1
	if prose || isRule(r) || 2*named < columns || named == 1 && columns == 2 && len(names) == 1 &&
		!r.mayLackRowNames() {
		return 0
	}
	score = 10 + 2*countDistinct(filled(names[:min(len(names), l.width)]))
	if _, numbers, _ := l.agreement(r); numbers > 0 { // A row of totals has as many different cells as the header.
		score -= min(numbers, score-1)
	}
	if time := max(0, l.time); time < len(names) && hint.Has(names[time], hint.Time) {
		score += 3
	}
	if isUnits(r) {
		score -= 4
	}
	if isComment(r) || len(names) != l.width {
		score -= 4
	}
	return score
}

// mayLackRowNames reports whether a lone field is a name and not a title.
func (r record) mayLackRowNames() bool { return !strings.Contains(r.at(0), " ") }

// fitNames gives every column a name of its own, and drops those with neither name nor content.
func (s *Sheet) fitNames(width int) error {
	s.Unnamed = s.Names == nil
	if s.Unnamed {
		s.Names = make([]string, width)
		s.Notes.Add("no_header", "Found no header, so the columns are numbered.")
	} else if len(s.Names) == width-1 && s.Delimiter != ',' && s.numbersRows() {
		s.Names = slices.Insert(s.Names, 0, "") // R leaves out the name of its row numbers, except with commas.
	}
	if s.Delimiter == 0 {
		for _, r := range s.records {
			s.Names = append(s.Names, make([]string, max(0, r.width()-len(s.Names)))...)
		}
	}
	if err := s.checkWidths(); err != nil {
		return err
	}
	for field := range s.Names {
		s.fields = append(s.fields, field)
	}
	s.dropWhere(func(column int) bool { return s.Names[column] == "" && s.All(column, isEmpty) })
	taken := map[string]bool{}
	for column, name := range s.Names {
		if name == "" {
			s.Names[column] = fmt.Sprint("column ", column+1)
		}
		for n := 2; taken[s.Names[column]]; n++ {
			s.Names[column] = fmt.Sprintf("%s (%d)", name, n)
		}
		taken[s.Names[column]] = true
		if name != "" && s.Names[column] != name {
			s.Notes.Add("repeated_name", "Two columns are named %s, so the later one is %s.",
				note.Quote(name), note.Quote(s.Names[column]))
		}
		s.Names[column] = strings.Clone(strings.ToValidUTF8(s.Names[column], "\ufffd"))
	}
	return nil
}

func (s *Sheet) numbersRows() bool {
	for row, r := range s.records {
		if r.at(0) != strconv.Itoa(row+1) || r.at(r.width()-1) == "" {
			return false
		}
	}
	return true
}

// joinedNames adds to a header's names those of a row next to it, if it takes both to tell the
// columns apart. A name in the upper row holds until the next, as over merged cells.
func joinedNames(above []record, header int) []string {
	repeats := func(names []string) bool { return countDistinct(filled(names)) < len(filled(names)) }
	names := headerNames(above[header])
	for _, upper := range []int{header - 1, header} {
		if !repeats(names) || upper < 0 || upper+1 >= len(above) {
			continue
		}
		joined, group := make([]string, len(names)), ""
		for column := range joined {
			group = cmp.Or(above[upper].at(column), group)
			joined[column] = strings.TrimSpace(group + " " + above[upper+1].at(column))
		}
		if !repeats(joined) {
			return joined
		}
	}
	return names
}
