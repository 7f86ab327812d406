package ingest

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// mostWords bounds the different cells that are no numbers in a column of few numbers.
const mostWords = 200

// meansMissing takes a word for a code if it recurs, and for a slip if it stands alone.
func (r *reader) meansMissing(s *survey, text string) bool {
	isCode := !cell.HasDigit(text) && (len(s.others[text]) > 1 || len(text) <= 2 && strings.ToUpper(text) == text)
	return cell.MeansMissing(text) || isCode || slices.Contains(r.options.Missing, text) ||
		slices.Contains(s.words, text)
}

// isText tells a column of text from one of numbers with codes for missing values, or with a few slips.
func (r *reader) isText(s *survey) bool {
	var codes, coded, slips int
	for text, rows := range s.others {
		switch {
		case cell.MeansMissing(text) || slices.Contains(r.options.Missing, text):
		case r.meansMissing(s, text):
			codes, coded = codes+1, coded+len(rows)
		default:
			slips += len(rows)
		}
	}
	return slips > 0 && (s.numbers == 0 || slips > max(1, s.numbers/4)) ||
		coded > s.numbers && (codes > 2 || s.numbers == 0)
}

// markMissing reports the words that stand for missing values, refuses any other text, and blanks sentinels.
func (r *reader) markMissing(s *survey, values []float64) error {
	counts := map[string]int{}
	for _, text := range slices.SortedFunc(maps.Keys(s.others),
		func(a, b string) int { return s.others[a][0] - s.others[b][0] }) {
		if !r.meansMissing(s, text) && !r.isAside(s, values) {
			choices := []fault.Choice{fault.Answer("It stands for a missing value", "missing", []string{text})}
			if len(r.Names) > len(r.form.places())+1 {
				choices = append(choices, fault.Answer("Leave that column out", "ignore", []string{r.Names[s.column]}))
			}
			return fault.Ask(choices, "%s: %s is not a number; correct it, set missing=%[2]s if it stands for a "+
				"missing value, or leave the column out with ignore", r.Place(s.others[text][0], s.column),
				fault.Quote(text))
		}
		if !slices.Contains(s.words, text) {
			s.words = append(slices.Clone(s.words), strings.Clone(text))
		}
		counts[text] += len(s.others[text])
	}
	r.dropSentinels(s, values, counts)
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		if counts[word] < len(values) || r.form.settled() {
			r.Notes.Add("missing_code", "Read %s as missing in %s (%s).",
				note.Quote(word), note.Quote(r.Names[s.column]), note.Count(counts[word], "row"))
		}
	}
	return nil
}

// isAside is true of a column that nobody would forecast, so that an odd cell in it need not hold up the file.
func (r *reader) isAside(s *survey, values []float64) bool {
	if len(r.Names) <= len(r.form.places())+1 {
		return false
	}
	summary := table.Summarise("", s.kind, len(values), values)
	isConstant := !r.form.settled() && s.numbers >= 10 && *summary.Min == *summary.Max
	return isConstant || s.kind != table.Number || remarkName.MatchString(r.Names[s.column])
}

type extent struct{ low, high float64 }

func (e *extent) include(v float64) {
	e.low = min(e.low, v)
	e.high = max(e.high, v)
}

func formatNumber(v float64) string {
	if math.Abs(v) >= 1e15 {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// isSentinel reports whether a value is a customary code: a run of nines or eights, the end of an
// integer type, or a huge fill value. 99.99 and 999.99 are more often prices.
func isSentinel(v float64) bool {
	size := math.Abs(v)
	if size < 99 || size < 1e19 && math.Mod(math.Floor(size), 10) < 5 {
		return false
	}
	if size >= 1e19 || slices.Contains([]float64{32767, 32768, 65535, 2147483647, 2147483648}, size) {
		return true
	}
	digits := strings.Replace(formatNumber(size), ".", "", 1)
	nines := strings.Trim(digits, "9") == "" && v != 99.99 && v != 999.99
	return nines || v <= -1999 && len(digits) == 4 && strings.HasSuffix(digits, "999") ||
		v <= -888 && (strings.Trim(digits, "8") == "" || strings.Trim(digits, "7") == "")
}

// dropSentinels blanks the values that the options call missing, and each sentinel that stands far outside the
// column's other values. The survey remembers each sentinel, as a code or within its extent, so appends read it alike.
func (r *reader) dropSentinels(s *survey, values []float64, dropped map[string]int) {
	asNumbers := func(texts []string) (all []float64) {
		for _, text := range texts {
			all = append(all, plainNumber(text))
		}
		return all
	}
	named := asNumbers(r.options.Missing)
	kept := asNumbers(r.options.Keep)
	suspects := map[float64]int{}
	for _, v := range values {
		if slices.Contains(named, v) || isSentinel(v) && !slices.Contains(kept, v) {
			suspects[v]++
		} else if !math.IsNaN(v) {
			s.include(v)
		}
	}
	others := s.extent
	for _, v := range slices.Sorted(maps.Keys(suspects)) {
		code := formatNumber(v)
		isKnown := slices.Contains(s.words, code)
		// A reading that is taken for a code raises no alert, so an append's first 99 is believed.
		isFirst99 := r.form.settled() && v > 0 && v < 100 && suspects[v] == 1 && !isKnown
		if !slices.Contains(named, v) && (isFirst99 || !standsApart(v, suspects[v] > 1 || isKnown, others)) {
			s.include(v)
			delete(suspects, v)
			continue
		}
		dropped[code] = suspects[v]
		if !isKnown {
			s.words = append(slices.Clone(s.words), code)
		}
	}
	for i := 0; i < len(values) && len(suspects) > 0; i++ {
		if suspects[values[i]] > 0 {
			values[i] = math.NaN()
		}
	}
}

func standsApart(v float64, recurs bool, others extent) bool {
	span := others.high - others.low
	switch {
	case v < 0:
		return others.low >= 0 || others.low-v > span && v < 2*others.low
	case v < 100: // One 99 may well be a peak.
		return (recurs || v > 5*others.high) && span >= 0 && v-others.high > 2*span && v > 2*others.high
	}
	return span >= 0 && v-others.high > 1.5*span && v > 2*others.high
}

// findEmptyColumns takes a column that holds one word only for one of numbers, all missing,
// if that word stands for a missing value elsewhere.
func (r *reader) findEmptyColumns(surveys []*survey) {
	for _, s := range surveys {
		for word := range s.others {
			usedElsewhere := func(o *survey) bool { return o.numbers > 0 && o.kind != "text" && o.others[word] != nil }
			if s.numbers == 0 && len(s.others) == 1 && slices.ContainsFunc(surveys, usedElsewhere) {
				s.kind = "number"
			}
		}
	}
}

// noteMixedText says why a column that has some numbers is taken for text.
func (r *reader) noteMixedText(s *survey) {
	example := r.Rows()
	for text, rows := range s.others {
		if !cell.MeansMissing(text) {
			example = min(example, rows[0])
		}
	}
	if s.numbers > len(s.bounded) && example < r.Rows() {
		r.Notes.Add("mixed_text", "%s has numbers but also much text, such as %s on line %d; "+
			"if that stands for missing values, set missing.",
			note.Quote(r.Names[s.column]), note.Quote(r.Cell(example, s.column)), r.Line(example))
	}
}
