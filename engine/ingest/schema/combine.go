package schema

import (
	"cmp"
	"math"

	"github.com/prequel/prequel/engine/table"
)

// Repeats gives each row the first with its series and time, and lists those that are not that first.
func (r *Rows) Repeats() (firstOf, repeats []int32) {
	moments := r.Moments()
	if r.isRising(moments) { // As in most files, which then need no map of all their rows.
		return nil, nil
	}
	seen := map[[2]int64]int32{}
	firstOf = make([]int32, len(moments))
	for row, moment := range moments {
		key := [2]int64{int64(r.Series[row]), moment}
		first, isRepeat := seen[key]
		if isRepeat {
			repeats = append(repeats, int32(row))
		} else {
			first, seen[key] = int32(row), int32(row)
		}
		firstOf[row] = first
	}
	return firstOf, repeats
}

// isRising reports whether every row is later than the one before it in its series.
func (r *Rows) isRising(moments []int64) bool {
	latest := make([]int64, max(len(r.Keys), 1))
	for series := range latest {
		latest[series] = math.MinInt64
	}
	for row, moment := range moments {
		if moment <= latest[r.Series[row]] {
			return false
		}
		latest[r.Series[row]] = moment
	}
	return true
}

// Combine leaves one row for each time of each series, if the schema says how.
func (r *Rows) Combine(schema *Schema) {
	if schema.Duplicates == "" {
		return
	}
	firstOf, repeats := r.Repeats()
	if repeats == nil {
		return
	}
	isFirst := make([]bool, len(firstOf))
	for _, first := range firstOf {
		isFirst[first] = true
	}
	for _, c := range r.Numbers {
		combine(c.Values, firstOf, repeats, cmp.Or(schema.Column(c.Name).Aggregate, schema.Duplicates))
	}
	for _, c := range r.Categories {
		takesLast := cmp.Or(schema.Column(c.Name).Aggregate, schema.Duplicates) == "last"
		for _, row := range repeats {
			if c.Codes[row] != table.NoLevel && (c.Codes[firstOf[row]] == table.NoLevel || takesLast) {
				c.Codes[firstOf[row]] = c.Codes[row]
			}
		}
	}
	r.Times.Shown = Kept(r.Times.Shown, isFirst)
	r.Times.Offsets = Kept(r.Times.Offsets, isFirst)
	r.KeepValues(isFirst)
}

// combine folds each repeat's value into the first row's value. Missing values take no part.
func combine(values []float64, firstOf, repeats []int32, rule string) {
	others := make([]int32, len(values))
	for _, row := range repeats {
		switch v, into := values[row], &values[firstOf[row]]; {
		case math.IsNaN(v):
		case math.IsNaN(*into):
			*into = v
		default:
			others[firstOf[row]]++
			*into = Fold(rule, *into, int(others[firstOf[row]]), v)
		}
	}
}

// Fold combines one more value with what some number of earlier ones have come to.
func Fold(rule string, sofar float64, count int, v float64) float64 {
	switch rule {
	case "last":
		return v
	case "sum":
		return sofar + v
	case "max":
		return max(sofar, v)
	case "mean":
		return sofar + (v-sofar)/float64(count+1)
	}
	return sofar
}

// KeepValues leaves only some rows in all but the Times.
func (r *Rows) KeepValues(keep []bool) {
	r.Series = Kept(r.Series, keep)
	r.Issues = Kept(r.Issues, keep)
	for i, c := range r.Numbers {
		r.Numbers[i].Values = Kept(c.Values, keep)
	}
	for i, c := range r.Categories {
		r.Categories[i].Codes = Kept(c.Codes, keep)
	}
}

// Kept copies the items of some rows.
func Kept[T any](all []T, keep []bool) (some []T) {
	for row, v := range all {
		if keep[row] {
			some = append(some, v)
		}
	}
	return some
}
