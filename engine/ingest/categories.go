package ingest

import (
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/table"
)

// mostLevels tells a category from free text, unless there are more series than this for it to describe.
const mostLevels = 1000

// category is a column of text in one file.
type category struct {
	name   string
	levels []string
	codes  []int32 // by row
}

// gatheredCategory is a column of text, gathered over all of a dataset's files.
type gatheredCategory struct {
	levels []string
	codes  [][]int32 // by series, from its Start
}

// readCategories reads the columns of text whose values, in the first file, were few.
func (r *reader) readCategories() error {
	if r.form.longGrid {
		return nil
	}
	if r.form.settled() {
		for _, name := range r.form.categories {
			if column := r.column(name); column >= 0 {
				c, _ := r.readCategory(column, r.Rows())
				r.categories = append(r.categories, c)
			}
		}
		return nil
	}
	for _, summary := range r.summaries {
		if summary.Type != table.Text {
			continue
		}
		most := max(mostLevels, len(r.form.keys))
		if hasName(r.texts, summary.Name) {
			most = r.Rows()
		}
		c, areFew := r.readCategory(r.column(summary.Name), most)
		if areFew {
			r.categories = append(r.categories, c)
			r.form.categories = append(r.form.categories, c.name)
		}
	}
	return nil
}

// readCategory gives up once it has found more than some levels.
func (r *reader) readCategory(column, most int) (c category, areFew bool) {
	c = category{name: r.Names[column], codes: make([]int32, r.Rows())}
	codes := map[string]int32{}
	for row := range c.codes {
		text := r.Cell(row, column)
		code, seen := codes[text]
		switch {
		case seen:
		case text == "" || slices.Contains(r.options.Missing, text): // "none" and "NA" may well be levels.
			code = table.NoLevel
		case len(c.levels) == most:
			return c, false
		default:
			code = int32(len(c.levels))
			c.levels = append(c.levels, strings.Clone(text))
		}
		codes[text] = code
		c.codes[row] = code
	}
	return c, true
}

// placeCategories gives the table each of them: as an attribute if every one of several series has one level in all
// its rows, or none in any.
func (a *assembly) placeCategories() {
	a.gathered = map[string]gatheredCategory{}
	for _, name := range a.parts[0].form.categories {
		levels, codes := a.gatherCategory(name)
		a.gathered[name] = gatheredCategory{levels, codes}
		attributes, isStatic := a.attributesOf(levels, codes)
		if isStatic && len(a.Series) > 1 && len(a.Columns) > 0 { // With no numbers, only codes count the rows.
			a.Attributes = append(a.Attributes, name)
			for i := range a.Series {
				a.Series[i].Attributes = append(a.Series[i].Attributes, attributes[i])
			}
			continue
		}
		a.Categories = append(a.Categories, table.Category{Name: name, Levels: levels})
		for i := range a.Series {
			a.Series[i].Codes = append(a.Series[i].Codes, codes[i])
		}
	}
}

// gatherCategory returns its levels over all the parts, and its codes by series and step.
func (a *assembly) gatherCategory(name string) (levels []string, codes [][]int32) {
	for _, steps := range a.occupied {
		codes = append(codes, slices.Repeat([]int32{table.NoLevel}, len(steps)))
	}
	places := map[string]int32{}
	for p, part := range a.parts {
		i := slices.IndexFunc(part.categories, func(c category) bool { return c.name == name })
		if i < 0 {
			continue
		}
		c := part.categories[i]
		shared := make([]int32, len(c.levels))
		for code, level := range c.levels {
			if _, seen := places[level]; !seen {
				places[level] = int32(len(levels))
				levels = append(levels, level)
			}
			shared[code] = places[level]
		}
		for row, code := range c.codes {
			series, place := a.locate(p, row)
			if code != table.NoLevel {
				codes[series][place] = shared[code]
			} else if part.clears(name) {
				codes[series][place] = table.NoLevel
			}
		}
	}
	return levels, codes
}

// attributesOf returns each series' one level, or "" where it has none. A level that only some rows have may tell of
// an event, and is no attribute.
func (a *assembly) attributesOf(levels []string, codes [][]int32) (attributes []string, isStatic bool) {
	attributes = make([]string, len(codes))
	for series, ofSeries := range codes {
		first := ofSeries[0]
		for place, code := range ofSeries {
			if code != first && a.occupied[series][place] {
				return nil, false
			}
		}
		if first != table.NoLevel {
			attributes[series] = levels[first]
		}
	}
	return attributes, true
}
