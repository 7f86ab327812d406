package infer

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

func (in *inference) isNamedMissing(form *schema.ColumnForm, text string) bool {
	return slices.Contains(in.options.Missing, text) || slices.Contains(form.Missing, text)
}

// meansMissing takes a word for a code if it recurs, and for a slip if it stands alone.
func (in *inference) meansMissing(s *survey, word string) bool {
	isCode := !cell.HasDigit(word) && (s.words[word].count > 1 || len(word) <= 2 && strings.ToUpper(word) == word)
	return isCode || cell.MeansMissing(word) || in.isNamedMissing(s.form, word)
}

// isText tells a column of text from one of numbers with codes for missing values, or with a few slips.
func (in *inference) isText(s *survey) bool {
	var codes, coded, slips int
	for word, seen := range s.words {
		switch {
		case cell.MeansMissing(word) || in.isNamedMissing(s.form, word):
		case in.meansMissing(s, word):
			codes++
			coded += seen.count
		default:
			slips += seen.count
		}
	}
	return slips > 0 && (s.numbers == 0 || slips > max(1, s.numbers/4)) ||
		coded > s.numbers && (codes > 2 || s.numbers == 0)
}

// settleMissing finds the words and the numbers that stand for missing values, and asks about any other text.
func (in *inference) settleMissing(s *survey) error {
	form := s.form
	words := slices.DeleteFunc(slices.Clone(form.Missing), cell.IsNumber)
	values, err := in.ReadNumbers(s.column, schema.ColumnForm{
		YesNo: form.YesNo, Unit: form.Unit, Decimal: form.Decimal, IsLenient: true,
		Missing: slices.Concat(words, slices.DeleteFunc(slices.Clone(in.options.Missing), cell.IsNumber)),
	})
	if err != nil {
		return err
	}
	in.suspect(cmp.Or(in.doubtEmpties(s, values), in.doubtCurrency(s), in.doubtFractions(s)))
	counts := in.findCodes(s, values)
	slip := s.firstWord(func(word string) bool { return in.meansMissing(s, word) })
	if form.IsLenient = slip != "" && in.isAside(s); slip != "" && !form.IsLenient {
		choices := []fault.Choice{fault.Answer("It stands for a missing value", "missing", []string{slip})}
		if len(in.freeColumns()) > 1 {
			choices = append(choices, fault.Answer("Leave that column out", "ignore", []string{form.Name}))
		}
		return fault.Ask(choices, "%s: %s is not a number; correct it, set missing=%[2]s if it stands for a missing "+
			"value, or leave the column out with ignore", in.Sheet.Place(s.words[slip].first, s.column),
			fault.Quote(slip))
	}
	for word, seen := range s.words {
		if word == slip || in.meansMissing(s, word) {
			counts[strings.Clone(word)] = seen.count
		}
	}
	isKept := func(code string) bool { return cell.IsNumber(code) && names(in.options.Keep, cell.Plain(code)) }
	form.Missing = distinct(slices.AppendSeq(slices.DeleteFunc(slices.Clone(form.Missing), isKept), maps.Keys(counts)))
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		isZero := in.options.Empty == "zero" && form.IsCounted && cell.IsEmpty(word)
		if !isZero && (counts[word] < len(values) || in.earlier != nil) {
			in.notes.Add("missing_code", "Read %s as missing in %s (%s).",
				note.Quote(word), note.Quote(form.Name), note.Count(counts[word], "row"))
		}
	}
	return nil
}

// isAside is true of a column that nobody would forecast.
func (in *inference) isAside(s *survey) bool {
	all := extentOf(s.form)
	isConstant := in.earlier == nil && s.numbers >= 10 && all.low == all.high
	return len(in.freeColumns()) > 1 && (isConstant || s.form.Type != table.Number ||
		hint.Has(s.form.Name, hint.Remark))
}

// names reports whether an option lists a number.
func names(option []string, v float64) bool {
	return slices.ContainsFunc(option, func(text string) bool { return cell.Plain(text) == v })
}

type extent struct{ low, high float64 }

func extentOf(form *schema.ColumnForm) extent {
	if form.Range == nil {
		return extent{math.Inf(1), math.Inf(-1)}
	}
	return extent{form.Range[0], form.Range[1]}
}

func (e extent) with(v float64) extent { return extent{min(e.low, v), max(e.high, v)} }

// size is that of its largest value.
func (e extent) size() float64 { return max(e.high, -e.low) }

// isSentinel reports whether a value is a customary code: a run of nines, or a negative one of eights or sevens, the
// end of an integer type, or a huge fill value. 99.99 and 999.99 are more often prices.
func isSentinel(v float64) bool {
	size := math.Abs(v)
	if v > -77 && v < 99 || size < 1e19 && math.Mod(math.Floor(size), 10) < 5 {
		return false
	}
	if size >= 1e19 || slices.Contains([]float64{32767, 32768, 65535, 2147483647, 2147483648}, size) {
		return true
	}
	digits := strings.Replace(cell.Format(size), ".", "", 1)
	isRunOf := func(digit string) bool { return strings.Trim(digits, digit) == "" }
	return isRunOf("9") && v != 99.99 && v != 999.99 || v < 0 && (isRunOf("8") || isRunOf("7")) ||
		v <= -1999 && len(digits) == 4 && strings.HasSuffix(digits, "999")
}

// findCodes counts the numbers that stand for missing values: those that are known to, and each sentinel that stands
// far outside the column's other values. It widens the column's range by all the rest.
func (in *inference) findCodes(s *survey, values []float64) map[string]int {
	form := s.form
	var known []float64
	for _, code := range slices.Concat(in.options.Missing, form.Missing) {
		if v := cell.Plain(code); names(in.options.Missing, v) || !names(in.options.Keep, v) {
			known = append(known, v)
		}
	}
	others, suspects := extentOf(form), map[float64]int{}
	var changes, count int
	var before float64
	for _, v := range values {
		switch {
		case math.IsNaN(v):
		case slices.Contains(known, v) || isSentinel(v) && !names(in.options.Keep, v):
			suspects[v]++
		default:
			others = others.with(v)
			if count++; v != before {
				changes++
			}
			before = v
		}
	}
	// A price stays as it is for long, and may then double.
	isPrice := hint.Has(form.Name, hint.Price) || 10*changes < count
	codes, all := map[string]int{}, others
	for v, rows := range suspects {
		// A reading that is taken for a code raises no alert, so an append's first 99 is believed.
		isFirst99 := in.earlier != nil && v > 0 && v < 100 && rows == 1
		isNewPrice := isPrice && v > 0 && v < 5*others.high
		if slices.Contains(known, v) || !isFirst99 && !isNewPrice && standsApart(v, rows > 1, others) {
			codes[cell.Format(v)] = rows
		} else {
			all = all.with(v)
		}
	}
	if form.Type == table.Number && in.earlier == nil {
		in.suspect(in.doubtLowest(s, values, all, suspects))
	}
	if all.low <= all.high {
		form.Range = []float64{all.low, all.high}
	}
	return codes
}

func standsApart(v float64, recurs bool, others extent) bool {
	span := others.high - others.low
	switch {
	case v < 0 && v > -99: // A correction may well be -77.
		return recurs && (others.low >= 0 || others.low-v > span)
	case v < 0:
		return others.low >= 0 || others.low-v > span && v < 2*others.low
	case v < 100: // One 99 may well be a peak.
		return (recurs || v > 5*others.high) && span >= 0 && v-others.high > 2*span && v > 2*others.high
	}
	return span >= 0 && v-others.high > 1.5*span && v > 2*others.high
}

// doubtLowest asks about a negative value that recurs, and is whole and the only one, or lies far below all the others.
// Returns of -1 among counts are no such case, since the next value is close. Nor is one frost of -2.06 in many series.
func (in *inference) doubtLowest(s *survey, values []float64, all extent, suspects map[float64]int) error {
	const fewestRows, fewestOthers = 3, 10
	if all.low >= 0 || names(in.options.Keep, all.low) {
		return nil
	}
	var rows sighting
	next, areWhole, others := math.Inf(1), true, map[float64]bool{}
	for row, v := range values {
		if v == all.low {
			rows = rows.with(row)
		} else if v > all.low && suspects[v] == 0 {
			next, areWhole = min(next, v), areWhole && v == math.Floor(v)
			if len(others) < fewestOthers {
				others[v] = true
			}
		}
	}
	gap := next - all.low
	isLoneCode := all.low == math.Floor(all.low) && next >= 0 && (gap > 2 || !areWhole && gap >= 1)
	isApart := isLoneCode || gap > all.high-next
	if rows.count < fewestRows || len(others) < fewestOthers || !isApart {
		return nil
	}
	code := cell.Format(all.low)
	return fault.Ask([]fault.Choice{
		fault.Answer("It stands for a missing value", "missing", []string{code}),
		fault.Answer("It is a real value", "keep", []string{code}),
	}, "%s: %s is in %s, and no other value is below %s. Set missing=%[2]s if it stands for a missing value, or "+
		"keep=%[2]s if it is real", in.Sheet.Place(rows.first, s.column), code, fault.Count(rows.count, "row"),
		cell.Format(next))
}
