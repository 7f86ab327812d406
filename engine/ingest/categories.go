package ingest

import (
	"slices"

	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/table"
)

// gatheredCategory is a column of text, gathered over all of a dataset's files.
type gatheredCategory struct {
	levels []string
	codes  [][]int32 // by series, from its Start
}

// placeCategories gives the table each of them: as an attribute if every one of several series has one level in all
// its rows, or none in any.
func (a *assembly) placeCategories() {
	a.gathered = map[string]gatheredCategory{}
	for _, name := range a.parts[0].schema.Names(table.Text) {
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
		i := slices.IndexFunc(part.Categories, func(c schema.Category) bool { return c.Name == name })
		if i < 0 {
			continue
		}
		c := part.Categories[i]
		shared := make([]int32, len(c.Levels))
		for code, level := range c.Levels {
			if _, seen := places[level]; !seen {
				places[level] = int32(len(levels))
				levels = append(levels, level)
			}
			shared[code] = places[level]
		}
		for row, code := range c.Codes {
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
