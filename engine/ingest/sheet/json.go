package sheet

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prequel/prequel/engine/fault"
)

// MaxNesting bounds how deep JSON's lists and objects lie within one another.
const MaxNesting = 32

// each stands in a path for every item of a list, or every member of an object.
const each = "*"

var jsonStart = regexp.MustCompile(`^\s*(\{|\[\s*[\[{"\]])`)

func isJSON(text string) bool {
	return jsonStart.MatchString(text) || strings.HasPrefix(text, "[") && json.Valid([]byte(text))
}

// openJSON takes the rows at one path of each document. JSON lines, and the pages of an answer, are several.
func (raw *Raw) openJSON(text string, options Options) error {
	documents, err := documentsIn(text)
	if err != nil {
		return err
	}
	raw.position.Path = options.Path
	if candidates := findLists(documents); len(candidates) > 0 {
		chosen := -1
		if options.Path != "" {
			chosen = 0
		}
		chosen = raw.offer("path", candidates, chosen, 5)
		if options.Path == "" {
			raw.position.Path = candidates[chosen].value.(string)
		}
	}
	w := rowWriter{cells: newCells(0, 0), columns: map[string]int{}}
	for _, document := range documents {
		w.walk(document, gjson.Result{}, parsePath(raw.position.Path), nil)
	}
	if w.err == nil && len(w.records) == 0 {
		return fault.Invalidf("the JSON has no rows of data at %s, and starts with %s; set path if they lie elsewhere",
			fault.Quote(pathText(parsePath(raw.position.Path))), fault.Quote(strings.Join(strings.Fields(
				text[:min(len(text), 200)]), " ")))
	}
	raw.records, raw.names = w.records, w.names
	return w.err
}

// unread is a JSON value that is only checked.
type unread struct{}

func (unread) UnmarshalJSON([]byte) error { return nil }

func documentsIn(text string) (documents []gjson.Result, err error) {
	if nestingOf(text) > MaxNesting {
		return nil, fault.New(fault.TooLarge, "the JSON is nested beyond the limit of %d levels", MaxNesting)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	for start := int64(0); ; start = decoder.InputOffset() {
		err := decoder.Decode(new(unread))
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			end := int64(len(text))
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				end = min(end, max(start, syntax.Offset))
			}
			return nil, fault.Invalidf("line %d: the JSON cannot be read (%v); correct it, or save it again",
				1+strings.Count(text[:end], "\n"), err)
		}
		documents = append(documents, gjson.Parse(text[start:decoder.InputOffset()]))
		if err := checkSize(int64(len(documents)), 0, 0); err != nil {
			return nil, err
		}
	}
}

func nestingOf(text string) (deepest int) {
	var depth int
	var isQuoted bool
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			isQuoted = !isQuoted
		case isQuoted:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}

// A path is written as a JSON Pointer is, such as /data/result/*/values.
var (
	pointerEscapes   = strings.NewReplacer("~", "~0", "/", "~1")
	pointerUnescapes = strings.NewReplacer("~0", "~", "~1", "/")
)

func pathText(path []string) string {
	escaped := make([]string, len(path))
	for i, key := range path {
		escaped[i] = pointerEscapes.Replace(key)
	}
	return "/" + strings.Join(escaped, "/")
}

func parsePath(text string) []string {
	path := filled(strings.Split(text, "/"))
	for i, key := range path {
		path[i] = pointerUnescapes.Replace(key)
	}
	return path
}

// rowWriter turns the rows at a path into records, with a column for each name that any of them has.
type rowWriter struct {
	cells   *cells
	records []record
	names   []string
	columns map[string]int
	err     error
}

// walk follows a path from a value. The context is what the values on the way say of all the rows within them.
func (w *rowWriter) walk(value, parent gjson.Result, path []string, context []field) {
	if len(path) == 0 {
		for row := range rowsIn(value, parent) {
			if w.err != nil {
				return
			}
			w.write(append(row, context...))
			for i, f := range context { // An order's total belongs to all its rows together.
				if f.isTotal {
					context[i].text = ""
				}
			}
		}
		return
	}
	for key, member := range value.ForEach {
		if path[0] == each {
			w.walk(member, value, path[1:], slices.Concat(context, contextOf(key, member, path[1:])))
		} else if value.IsObject() && key.Str == path[0] {
			w.walk(member, value, path[1:], context)
		}
	}
}

func (w *rowWriter) write(row []field) {
	fields := make([]string, len(w.names), len(w.names)+len(row))
	for _, f := range row {
		column, isKnown := w.columns[f.name]
		if isKnown && fields[column] != "" {
			f.name = "outer " + f.name
			column, isKnown = w.columns[f.name]
		}
		if !isKnown {
			column = len(w.names)
			w.columns[f.name] = column
			w.names = append(w.names, strings.Clone(f.name))
			fields = append(fields, "")
		}
		fields[column] = f.text
	}
	if w.err = checkSize(0, int64(len(w.names)), 0); w.err == nil {
		w.records, w.err = w.cells.add(w.records, len(w.records)+1, fields)
	}
}
