package sheet

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/ingest/cell"
)

var totalWords = []string{
	"total", "totals", "subtotal", "sub-total", "grand total", "sum", "mean", "average", "avg", "min", "max",
	"minimum", "maximum", "median", "count",
	"summe", "gesamt", "mittelwert", "somme", "moyenne", "totale", "totaal", "suma", "promedio", "合计", "合計",
}

// isTotal reports whether a record starts with a label such as "Total", and holds no time.
func isTotal(r record) bool {
	i := r.find(isFilled)
	if r.ownSeries || i < 0 || isDigits(r.at(i)[:1]) {
		return false
	}
	label := strings.ToLower(strings.TrimRight(r.at(i), ":. "))
	return (slices.Contains(totalWords, label) || strings.HasPrefix(label, "total ") ||
		strings.HasSuffix(label, " total")) &&
		r.has(cell.IsNumber) && !r.has(cell.IsTime)
}

// spareSeries marks the records that are labelled like totals where the others have their series' names, and
// that do not sum those others up, or are known as series already.
func (l layout) spareSeries(records []record, keys [][]string) {
	if l.time >= 0 {
		return
	}
	for i, r := range records {
		if !isTotal(r) || r.width() != l.width {
			continue
		}
		label := r.find(isFilled)
		isKnown := slices.ContainsFunc(keys, func(key []string) bool { return slices.Contains(key, r.at(label)) })
		records[i].ownSeries = isKnown || label == slices.Index(l.kinds, textKind) && !l.sumsUp(r, records[:i])
	}
}

// spareHashed marks the whole rows whose series has a name such as "#general". One that has another series' name
// after the mark has been commented out.
func (l layout) spareHashed(records []record, keys [][]string) {
	if l.kinds[0] != textKind {
		return
	}
	var names map[string]bool
	for i, r := range records {
		if !isComment(r) || r.line < l.topLine || r.width() != l.width {
			continue
		}
		if _, numbers, texts := l.agreement(r); numbers == 0 || texts > 0 {
			continue
		}
		if names == nil {
			names = namesIn(records, keys)
		}
		records[i].ownSeries = !names[headerNames(r)[0]]
	}
}

func namesIn(records []record, keys [][]string) map[string]bool {
	names := map[string]bool{}
	for _, r := range records {
		names[r.at(0)] = true
	}
	for _, name := range slices.Concat(keys...) {
		names[name] = true
	}
	return names
}

// sumsUp reports whether a record has, in nearly every column of numbers, a statistic of the rows above it:
// of them all, or of those since the last total.
func (l layout) sumsUp(total record, above []record) bool {
	const mostColumns = 20
	var columns, matched int
	for column := len(l.kinds) - 1; column >= 0 && columns < mostColumns; column-- {
		if l.kinds[column] != numberKind || !cell.IsNumber(total.at(column)) {
			continue
		}
		columns++
		if l.isStatistic(total, above, column, false) || l.isStatistic(total, above, column, true) {
			matched++
		}
	}
	return 10*matched >= 7*columns
}

// isStatistic judges one column, under one decimal mark.
func (l layout) isStatistic(total record, above []record, column int, comma bool) bool {
	valueOf := func(r record) float64 {
		withPoint, withComma := cell.Number(r.at(column))
		if comma {
			return withComma
		}
		return withPoint
	}
	var all []float64
	var group int
	for _, r := range above {
		v := valueOf(r)
		switch {
		case isTotal(r):
			group = len(all)
		case r.line > l.topLine && !math.IsNaN(v), r.line == l.topLine && l.kinds[0] != textKind && !math.IsNaN(v):
			all = append(all, v)
		}
	}
	got := valueOf(total)
	for _, values := range [][]float64{all, all[group:]} {
		if len(values) == 0 {
			continue
		}
		sum, count := floats.Sum(values), float64(len(values))
		statistics := []float64{sum}
		if !strings.Contains(strings.ToLower(strings.Join(total.fields(), " ")), "total") {
			statistics = append(statistics, sum/count, floats.Min(values), floats.Max(values), count)
		}
		if slices.ContainsFunc(statistics, func(v float64) bool { return math.Abs(got-v) <= 0.01*math.Abs(v) }) {
			return true
		}
	}
	return false
}
