package dataset

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/fault"
)

var (
	missingWords = []string{"na", "n/a", "#n/a", "nan", "null", "none", "missing", "-", "--", ".", "?"}
	sentinels    = []float64{-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999}
)

// largest keeps squares and sums of values finite.
const largest = 1e100

func parseNumber(cell string, decimalComma bool) (float64, bool) {
	if decimalComma {
		if strings.Contains(cell, ".") {
			return 0, false
		}
		cell = strings.Replace(cell, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(cell, 64)
	return v, err == nil && math.Abs(v) <= largest && !strings.ContainsAny(cell, "_xX")
}

// readNumbers adds a column to the rows, unless it is mostly text.
func (r *rows) readNumbers(g *grid, column int, options Options) error {
	cells, name := g.cells[column], fault.Quote(g.names[column])
	decimalComma, err := r.hasDecimalComma(g, column, options)
	if err != nil {
		return err
	}
	values, words := make([]float64, len(cells)), map[string]int{}
	parsed, texts, firstText := 0, 0, -1
	for row, cell := range cells {
		v, ok := parseNumber(cell, decimalComma)
		values[row] = math.NaN()
		switch {
		case cell == "":
		case slices.Contains(options.Missing, cell) || !ok && slices.Contains(missingWords, strings.ToLower(cell)):
			words[cell]++
		case ok:
			values[row] = v
			parsed++
		default:
			if texts++; texts == 1 {
				firstText = row
			}
		}
	}
	if texts > parsed && !r.form.settled() {
		return nil
	}
	if texts > 0 {
		return fault.Invalidf("line %d, column %s: %s is not a number; correct it, or set missing=%[3]s if it stands for a missing value",
			g.lines[firstText], name, fault.Quote(cells[firstText]))
	}
	seen, known := r.form.ranges[g.names[column]]
	if !known {
		seen = extent{math.Inf(1), math.Inf(-1)}
	}
	r.form.ranges[g.names[column]] = dropSentinels(values, seen, words)
	for _, word := range slices.Sorted(maps.Keys(words)) {
		g.notes.add("Read %s as missing in %s (%s).", fault.Quote(word), name, count(words[word], "row"))
	}
	r.columns = append(r.columns, numbers{g.names[column], values})
	return nil
}

// hasDecimalComma refuses a column in which every comma could also separate thousands.
func (r *rows) hasDecimalComma(g *grid, column int, options Options) (bool, error) {
	if options.Decimal != "" {
		return options.Decimal == "comma", nil
	}
	unsure := -1
	for row, cell := range g.cells[column] {
		if _, fraction, found := strings.Cut(cell, ","); found {
			if _, ok := parseNumber(cell, true); ok && (len(fraction) != 3 || r.form.decimal == "comma") {
				r.form.decimal = "comma"
				return true, nil
			} else if ok && unsure < 0 {
				unsure = row
			}
		}
	}
	if unsure >= 0 {
		return false, fault.Invalidf("line %d, column %s: the comma in %s may be a decimal mark or separate thousands; set decimal=comma, or remove the separators",
			g.lines[unsure], fault.Quote(g.names[column]), fault.Quote(g.cells[column][unsure]))
	}
	return false, nil
}

// dropSentinels makes a customary code for "missing" NaN where it lies far below every other value.
// It returns the extent of the others, and of those seen before.
func dropSentinels(values []float64, seen extent, dropped map[string]int) extent {
	low, high := seen.low, seen.high
	for _, v := range values {
		if !math.IsNaN(v) && !slices.Contains(sentinels, v) {
			low, high = min(low, v), max(high, v)
		}
	}
	for i, v := range values {
		if slices.Contains(sentinels, v) && (low >= 0 || low-v > high-low) {
			dropped[strconv.FormatFloat(v, 'f', -1, 64)]++
			values[i] = math.NaN()
		}
	}
	return extent{low, high}
}
