package sheet

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/cell"
)

// field is a named cell of a row of JSON.
type field struct {
	name, text string
	isTotal    bool
}

func isScalar(value gjson.Result) bool { return value.Type != gjson.JSON }

func textOf(scalar gjson.Result) string {
	if scalar.Type == gjson.Number {
		return scalar.Raw
	}
	return scalar.String()
}

func firstIn(value gjson.Result) (member gjson.Result) {
	for _, member = range value.ForEach {
		break
	}
	return member
}

// isAxis is true of an object whose keys are times or numbers, and so a list in all but its form.
func isAxis(value gjson.Result) bool {
	if !value.IsObject() {
		return false
	}
	var count int
	for key := range value.ForEach {
		if !isValue(key.Str) {
			return false
		}
		if count++; count == 3 {
			break
		}
	}
	return count > 0
}

// isList is true of one column of values.
func isList(value gjson.Result) bool {
	first := firstIn(value)
	return (value.IsArray() || isAxis(value)) && first.Exists() && isScalar(first)
}

// isCells is true of a few values that are each wrapped in an object, as in [{"v": 3}, {"v": 5}].
func isCells(value gjson.Result) bool {
	const mostCells = 20
	var count int
	for _, item := range value.ForEach {
		if count++; !value.IsArray() || count > mostCells || !item.IsObject() {
			return false
		}
		for key, member := range item.ForEach {
			if key.Str != "v" && key.Str != "value" || !isScalar(member) {
				return false
			}
		}
	}
	return count > 0
}

// flatten appends a scalar, or those within an object, under names such as "country.id". It leaves out lists, but for
// those of cells.
func flatten(row []field, name string, value gjson.Result) []field {
	if isScalar(value) {
		return append(row, field{name: cmp.Or(name, "value"), text: textOf(value)})
	}
	if isCells(value) {
		for i, item := range value.Array() {
			row = flatten(row, fmt.Sprint(name, ".", i+1), firstIn(item))
		}
	}
	if !value.IsObject() || name != "" && isAxis(value) {
		return row
	}
	for key, member := range value.ForEach {
		if name != "" {
			key.Str = name + "." + key.Str
		}
		row = flatten(row, key.Str, member)
	}
	return row
}

// contextOf is what a member says of the rows that lie further along a path: its key, and its other values.
func contextOf(key, member gjson.Result, path []string) (context []field) {
	if key.Type == gjson.String {
		context = append(context, field{name: "key", text: key.Str})
	}
	if !member.IsObject() || isAxis(member) {
		return context
	}
	for name, value := range member.ForEach {
		if len(path) == 0 || name.Str != path[0] {
			context = flatten(context, name.Str, value)
		}
	}
	for i, f := range context {
		context[i].isTotal = cell.IsNumber(f.text) && hint.Has(f.name, hint.Total|hint.Amount)
	}
	return context
}

// rowsIn gives the rows of a list of records or of tuples, of an object with a member for each time, or of one with
// parallel lists. A document that is none of these is one row. A row holds only until the next is given.
func rowsIn(value, parent gjson.Result) iter.Seq[[]field] {
	return func(yield func([]field) bool) {
		if value.IsArray() || isAxis(value) {
			itemRows(value, parent, yield)
			return
		}
		if lists := listsIn(nil, "", value, 0); len(lists) > 0 && parallelRows(lists, yield) {
			return
		}
		if !parent.Exists() {
			yield(flatten(nil, "", value))
		}
	}
}

func itemRows(list, parent gjson.Result, yield func([]field) bool) {
	var row []field
	var names []string
	var index []gjson.Result // pandas keeps it beside the tuples.
	if first := firstIn(list); first.IsArray() && parent.Get("columns").IsArray() {
		index = parent.Get("index").Array()
	}
	for key, item := range list.ForEach {
		row = row[:0]
		if place := int(key.Num); key.Type == gjson.String {
			row = append(row, keyField(key.Str))
		} else if place < len(index) {
			row = append(row, keyField(textOf(index[place])))
		}
		if item.IsArray() {
			tuple := item.Array()
			if len(tuple) > MaxColumns || slices.ContainsFunc(tuple, gjson.Result.IsObject) {
				continue
			}
			var isHeader bool
			if len(names) < len(tuple) {
				if names, isHeader = namesOfTuple(tuple, parent); isHeader {
					continue
				}
			}
			for i, value := range tuple {
				row = flatten(row, names[i], value)
			}
		} else {
			row = flatten(row, "", item)
		}
		if !yield(row) {
			return
		}
	}
}

// isMoment is true of a time, and of a number that is as large as those of Unix are.
func isMoment(text string) bool {
	return cell.IsTime(text) || cell.IsYear(text) || cell.Plain(text) > 1e7 || len(text) == 6 && cell.IsYear(text[:4])
}

func keyField(key string) field {
	if cell.IsYear(key) {
		return field{name: "year", text: key}
	}
	if isMoment(key) {
		return field{name: "time", text: key}
	}
	return field{name: "index", text: key}
}

// namesOfTuple takes them from a list beside the tuples, or from a first tuple of words, or else makes them up.
func namesOfTuple(first []gjson.Result, parent gjson.Result) (names []string, isHeader bool) {
	for _, key := range []string{"columns", "column_names", "fields", "header", "headers"} {
		if given := parent.Get(key).Array(); len(given) == len(first) && parent.Get(key).IsArray() {
			for _, name := range given {
				names = append(names, cmp.Or(name.Get("name").Str, name.Get("id").Str, name.String()))
			}
			return names, false
		}
	}
	for _, value := range first {
		names = append(names, textOf(value))
	}
	if !slices.ContainsFunc(names, isValue) && !slices.Contains(names, "") {
		return names, true
	}
	startsWithTime := isMoment(names[0])
	for i := range names {
		names[i] = fmt.Sprint("column ", i+1)
	}
	if startsWithTime {
		names[0] = keyField(textOf(first[0])).name
	}
	if startsWithTime && len(names) == 2 {
		names[1] = "value"
	} else if len(names) == 2 && parent.Get("datapoints").Exists() { // Graphite puts the time last.
		names = []string{"value", "time"}
	}
	return names, false
}

// list is a column of values.
type list struct {
	name string
	// keys are nil unless it is an object.
	keys, texts []string
}

// listsIn gathers an object's lists, with those of the objects within it.
func listsIn(lists []list, prefix string, object gjson.Result, depth int) []list {
	const deepest = 3
	if !object.IsObject() || depth > deepest {
		return lists
	}
	for key, member := range object.ForEach {
		if !isList(member) {
			if only := firstIn(member); member.IsArray() && len(only.Raw) > len(member.Raw)*2/3 {
				member = only
			}
			lists = listsIn(lists, prefix+key.Str+".", member, depth+1)
			continue
		}
		l := list{name: prefix + key.Str}
		for place, value := range member.ForEach {
			if place.Type == gjson.String {
				l.keys = append(l.keys, place.Str)
			}
			l.texts = append(l.texts, textOf(value))
		}
		lists = append(lists, l)
	}
	return lists
}

// parallelRows lays the longest lists side by side, or those with keys by their keys. It reports whether there were
// any.
func parallelRows(lists []list, yield func([]field) bool) bool {
	longest := slices.MaxFunc(lists, func(a, b list) int { return len(a.texts) - len(b.texts) })
	lists = slices.DeleteFunc(lists, func(l list) bool {
		return (l.keys == nil) != (longest.keys == nil) || l.keys == nil && len(l.texts) < len(longest.texts)
	})
	if longest.keys != nil {
		lists = alignByKeys(lists)
	}
	if len(lists) < 2 {
		return false
	}
	row := make([]field, len(lists))
	uses := map[string]int{}
	lastKey := func(l list) string { return l.name[strings.LastIndexByte(l.name, '.')+1:] }
	for _, l := range lists {
		uses[lastKey(l)]++
	}
	for i, l := range lists {
		row[i].name = l.name
		if uses[lastKey(l)] == 1 {
			row[i].name = lastKey(l)
		}
	}
	for place := range lists[0].texts {
		for i, l := range lists {
			row[i].text = ""
			if place < len(l.texts) {
				row[i].text = l.texts[place]
			}
		}
		if !yield(row) {
			break
		}
	}
	return true
}

// alignByKeys puts a list of all the keys first, and each value at the place of its key.
func alignByKeys(lists []list) []list {
	aligned := []list{{name: keyField(lists[0].keys[0]).name}}
	places := map[string]int{}
	var room int
	for _, l := range lists {
		var texts []string
		for i, key := range l.keys {
			if _, isSeen := places[key]; !isSeen {
				places[key] = len(places)
				aligned[0].texts = append(aligned[0].texts, key)
			}
			texts = append(texts, make([]string, max(0, places[key]+1-len(texts)))...)
			texts[places[key]] = l.texts[i]
		}
		aligned = append(aligned, list{name: l.name, texts: texts})
		if room += len(texts); room > MaxCells { // Writing their rows will pass the limit.
			break
		}
	}
	return aligned
}
