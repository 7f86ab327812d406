package amortize

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
)

// findIndices returns the column of each of the model's indices.
func (r *columns) findIndices() ([]string, error) {
	found, err := r.findAll(r.model.Indices)
	if i := slices.Index(found, ""); err == nil && i >= 0 {
		name := r.model.Indices[i]
		return nil, r.model.IndexErrorf(name, "the data has no column %s to index by; its columns are %s",
			fault.Quote(name), fault.List(r.unused(nil)))
	}
	if by := r.data.Summary.Series; err == nil && by != nil {
		if i := slices.IndexFunc(found, func(name string) bool { return slices.Contains(by.Columns, name) }); i >= 0 {
			return nil, r.model.IndexErrorf(r.model.Indices[i], "%s is an index, and so cannot tell the data sets "+
				"apart too; leave it out of series", fault.Quote(found[i]))
		}
	}
	return found, err
}

// labelsOf reads the values of some index columns, which are in the rows from a place on.
func (r *columns) labelsOf(id string, rows [][]float64, from int, indices []string) ([]string, error) {
	labels := make([]string, len(rows)*len(indices))
	for k, name := range indices {
		var words []string
		if r.data.IsText(name) {
			words = r.data.Levels(name)
		}
		// Among names NA may be one, such as Namibia's.
		areNumbers := !slices.ContainsFunc(words, func(w string) bool {
			return !cell.IsNumber(w) && !cell.MeansMissing(w)
		})
		for i, row := range rows {
			switch value := row[from+k]; {
			case math.IsNaN(value), words != nil && areNumbers && cell.MeansMissing(words[int(value)]):
				return nil, r.model.IndexErrorf(r.model.Indices[k], "row %d of data set %s has no %s; fill it in, or "+
					"remove the row", i+1, fault.Quote(id), fault.Quote(name))
			case words != nil:
				labels[i*len(indices)+k] = words[int(value)]
			default:
				labels[i*len(indices)+k] = strconv.FormatFloat(value, 'f', -1, 64)
			}
		}
	}
	return labels, nil
}

// numberOutcomes turns the words of some observed columns, which are in the rows from a place on, into 1, 2, ...
func (r *columns) numberOutcomes(sets [][][]float64, from int, observed []string) error {
	for k, name := range observed {
		if !r.data.IsText(name) {
			continue
		}
		levels := r.model.Levels[r.model.Observed[k]]
		var outcomes []float64
		for _, word := range r.data.Levels(name) {
			outcome, isKnown := outcomeOf(word, levels)
			if !isKnown && levels == nil {
				words, _ := json.Marshal(r.data.Levels(name)) // Any strings will do.
				return fault.Invalidf("the column %s holds words; list them from the lowest outcome to the highest, "+
					"by "+
					"putting this line in order: `levels %s = %.200s`", fault.Quote(name), r.model.Observed[k], words)
			}
			if !isKnown {
				return fault.Invalidf("the column %s has the word %s, and the formula's levels are %s",
					fault.Quote(name), fault.Quote(word), fault.List(levels))
			}
			outcomes = append(outcomes, outcome)
		}
		for _, row := range slices.Concat(sets...) {
			if code := row[from+k]; !math.IsNaN(code) {
				row[from+k] = outcomes[int(code)]
			}
		}
	}
	return nil
}

// outcomeOf takes a level, in another case if it must, or else a level's number. It gives NaN for a word like NA.
func outcomeOf(word string, levels []string) (outcome float64, isKnown bool) {
	place := slices.Index(levels, word)
	if place < 0 {
		place = slices.IndexFunc(levels, func(level string) bool { return strings.EqualFold(level, word) })
	}
	if place >= 0 {
		return float64(place + 1), true
	}
	if number, err := strconv.ParseFloat(word, 64); err == nil && !slices.ContainsFunc(levels, cell.IsNumber) {
		return number, true
	}
	return math.NaN(), cell.MeansMissing(word)
}
