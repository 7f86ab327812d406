package sheet

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/cell"
)

// sampledItems is how many items of a list stand for them all.
const sampledItems = 50

// tally describes the rows at one path.
type tally struct {
	path    []string
	numbers float64
	hasTime bool
}

// finder tallies every path in some documents.
type finder struct {
	tallies []*tally
	byPath  map[string]*tally
}

// findLists gives the paths that may be the table: those with times, if any has them. Of paths that lie within one
// another it gives the one with the most numbers, and the deepest of equals.
func findLists(documents []gjson.Result) (candidates []candidate) {
	const most = 20
	f := finder{byPath: map[string]*tally{}}
	sample := documents[:min(len(documents), sampledItems)]
	for _, document := range sample {
		f.visit(document, gjson.Result{}, nil, false, 1)
	}
	if slices.ContainsFunc(f.tallies, func(t *tally) bool { return t.hasTime }) {
		f.tallies = slices.DeleteFunc(f.tallies, func(t *tally) bool { return !t.hasTime })
	}
	size := func(t *tally) float64 { return t.numbers * (1 + float64(len(t.path))/100) }
	slices.SortStableFunc(f.tallies, func(a, b *tally) int { return int(100 * (size(b) - size(a))) })
	var kept []*tally
	for _, t := range f.tallies {
		isNested := slices.ContainsFunc(kept, func(other *tally) bool {
			shared := min(len(t.path), len(other.path))
			return slices.Equal(t.path[:shared], other.path[:shared])
		})
		if !isNested && len(kept) < most {
			kept = append(kept, t)
			candidates = append(candidates, candidate{"The rows at " + pathText(t.path), pathText(t.path), size(t)})
		}
	}
	return candidates
}

// visit tallies a value, which stands for some like it. isDated says that one on its path had a time.
func (f *finder) visit(value, parent gjson.Result, path []string, isDated bool, weight float64) {
	isInRow := slices.Contains(path, each) && isCells(value)
	if isScalar(value) || isList(value) && parent.IsArray() || isInRow { // Those are a cell, a row and some cells.
		return
	}
	f.count(value, parent, path, isDated && value.IsArray() && !isList(value), weight)
	var members []gjson.Result
	var count float64
	for _, member := range value.ForEach {
		if count++; len(members) < sampledItems {
			members = append(members, member)
		}
	}
	if value.IsArray() || isAxis(value) || areAlike(members) {
		for _, member := range members {
			hasTime := isDated || isAxis(value) || slices.ContainsFunc(contextOf(gjson.Result{}, member, nil), isTime)
			f.visit(member, value, append(slices.Clip(path), each), hasTime, weight*count/float64(len(members)))
		}
		return
	}
	for key, member := range value.ForEach {
		if key.Str != "" {
			f.visit(member, value, append(slices.Clip(path), key.Str), isDated, weight)
		}
	}
}

func (f *finder) count(value, parent gjson.Result, path []string, hasTime bool, weight float64) {
	var rows, numbers float64
	for row := range rowsIn(value, parent) {
		if rows++; rows > sampledItems {
			continue
		}
		for _, field := range row {
			if isTime(field) {
				hasTime = true
			} else if cell.IsNumber(field.text) {
				numbers++
			}
		}
	}
	if numbers == 0 {
		return
	}
	t := f.byPath[pathText(path)]
	if t == nil {
		t = &tally{path: path}
		f.byPath[pathText(path)] = t
		f.tallies = append(f.tallies, t)
	}
	t.numbers += weight * numbers * rows / min(rows, sampledItems)
	t.hasTime = t.hasTime || hasTime
}

func isTime(f field) bool {
	return cell.IsTime(f.text) || isMoment(f.text) && hint.Has(f.name, hint.Time|hint.Year)
}

// areAlike is true of an object's members if each holds rows of the same shape, as those of several series do.
func areAlike(members []gjson.Result) bool {
	differs := func(member gjson.Result) bool {
		return isScalar(member) || isList(member) || shapeOf(member) != shapeOf(members[0])
	}
	return len(members) > 1 && !slices.ContainsFunc(members, differs)
}

// shapeOf gives the keys of an object, or those of a list's first item.
func shapeOf(value gjson.Result) string {
	if first := firstIn(value); value.IsArray() || isAxis(value) {
		return "[" + shapeOf(first)
	}
	var keys []string
	for key := range value.ForEach {
		keys = append(keys, key.Str)
	}
	return strings.Join(keys, ",")
}
