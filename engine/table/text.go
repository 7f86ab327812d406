package table

import (
	"maps"
	"slices"
	"strconv"

	"github.com/prequel/prequel/engine/fault"
)

// Codes are one column of text of one series, as places among its levels. The zero value has only gaps.
type Codes struct {
	// Start is the step of the first of the Data.
	Start int
	Data  []int32
}

// At returns the code at any step, or NoLevel.
func (c Codes) At(step int) int32 {
	if step < c.Start || step >= c.Start+len(c.Data) {
		return NoLevel
	}
	return c.Data[step-c.Start]
}

// End is the step after the last that has a level, or 0.
func (c Codes) End() int {
	for i, code := range slices.Backward(c.Data) {
		if code != NoLevel {
			return c.Start + i + 1
		}
	}
	return 0
}

func (t *Table) category(name string) int {
	return slices.IndexFunc(t.Categories, func(c Category) bool { return c.Name == name })
}

// Texts names the categories, and then the attributes.
func (t *Table) Texts() []string {
	names := []string{}
	for _, c := range t.Categories {
		names = append(names, c.Name)
	}
	return append(names, t.Attributes...)
}

// IsText is true of a category's name, and of an attribute's name.
func (t *Table) IsText(name string) bool {
	return t.category(name) >= 0 || slices.Contains(t.Attributes, name)
}

// Text returns a category's or an attribute's value at a step of a series, or "" if there is none.
func (t *Table) Text(series int, name string, step int) string {
	s := &t.Series[series]
	if attribute := slices.Index(t.Attributes, name); attribute >= 0 {
		return s.Attributes[attribute]
	}
	category := t.category(name)
	if category < 0 {
		return ""
	}
	code := Codes{s.Start, s.Codes[category]}.At(step)
	if code == NoLevel {
		return ""
	}
	return t.Categories[category].Levels[code]
}

// Levels are the values of a column that IsText, in the order in which they first appear.
func (t *Table) Levels(name string) (levels []string) {
	if category := t.category(name); category >= 0 {
		return t.Categories[category].Levels
	}
	isListed := map[string]bool{"": true}
	for i := range t.Series {
		if text := t.Text(i, name, 0); !isListed[text] {
			isListed[text] = true
			levels = append(levels, text)
		}
	}
	return levels
}

// Coded returns the Levels of a column that IsText, and its codes by series.
func (t *Table) Coded(name string) (levels []string, codes []Codes) {
	levels = t.Levels(name)
	category := t.category(name)
	for i, s := range t.Series {
		if category >= 0 {
			codes = append(codes, Codes{s.Start, s.Codes[category]})
			continue
		}
		code := int32(slices.Index(levels, t.Text(i, name, s.Start)))
		codes = append(codes, Codes{s.Start, slices.Repeat([]int32{code}, s.End()-s.Start)})
	}
	return levels, codes
}

// WithTexts returns a table in which a column that IsText has some other values, from a step of each of some series
// on. It shares all else with this one.
func (t *Table) WithTexts(name string, startBySeries map[int]int, of func(series int) []string) *Table {
	changed := *t
	changed.Series = slices.Clone(t.Series)
	levels, codes := t.Coded(name)
	written := map[int][]int32{}
	for _, series := range slices.Sorted(maps.Keys(startBySeries)) {
		for _, text := range of(series) {
			if text != "" && !slices.Contains(levels, text) {
				levels = append(slices.Clip(levels), text)
			}
			written[series] = append(written[series], int32(slices.Index(levels, text)))
		}
	}
	changed.setCategory(Category{name, levels}, codes)
	category := changed.category(name)
	for series, start := range startBySeries {
		s := &changed.Series[series]
		s.cover(start, start+len(written[series]))
		s.Codes[category] = slices.Clone(s.Codes[category])
		copy(s.Codes[category][start-s.Start:], written[series])
		changed.Steps = max(changed.Steps, s.End())
	}
	return &changed
}

// setCategory replaces any column of text that has the category's name. It alters no list but the list of series.
func (t *Table) setCategory(c Category, codes []Codes) {
	category, attribute := t.category(c.Name), slices.Index(t.Attributes, c.Name)
	t.Categories = append(without(t.Categories, category), c)
	t.Attributes = without(t.Attributes, attribute)
	for i := range t.Series {
		s := &t.Series[i]
		s.Codes = append(without(s.Codes, category), codes[i].Data)
		s.Attributes = without(s.Attributes, attribute)
	}
}

// without copies a list, but for the item at a place, which may be -1.
func without[T any](items []T, place int) []T {
	if place < 0 {
		return slices.Clone(items)
	}
	return slices.Concat(items[:place], items[place+1:])
}

// Static returns each series' one value of any column, as text, or "" where it has none. It refuses a column that
// changes within a series.
func (t *Table) Static(name string) ([]string, error) {
	values := make([]string, len(t.Series))
	key, column := slices.Index(t.Keys, name), slices.Index(t.Columns, name)
	if key < 0 && column < 0 && !t.IsText(name) {
		return nil, t.noStatic(name)
	}
	for i, s := range t.Series {
		var steps []int // of its first value, and of the first that differs
		text := func(step int) string { return t.Text(i, name, step) }
		switch {
		case key >= 0:
			values[i] = s.Key[key]
		case column >= 0:
			steps = firstTwo(s.Numbers[column], s.Start, Observed)
			text = func(step int) string { return strconv.FormatFloat(s.Values(column).At(step), 'f', -1, 64) }
		case t.category(name) >= 0:
			steps = firstTwo(s.Codes[t.category(name)], s.Start, func(code int32) bool { return code != NoLevel })
		default:
			steps = []int{s.Start}
		}
		if len(steps) > 1 {
			return nil, fault.Invalidf("column %s changes within the series %s, from %s to %s at %s", fault.Quote(name),
				fault.Quote(s.Name()), fault.Quote(text(steps[0])), fault.Quote(text(steps[1])),
				t.Timeline.Label(steps[1]))
		}
		if len(steps) == 1 {
			values[i] = text(steps[0])
		}
	}
	return values, nil
}

// firstTwo returns the steps of the first two different values, or of as many as there are.
func firstTwo[T comparable](data []T, start int, isValue func(T) bool) (steps []int) {
	for i, v := range data {
		if isValue(v) && (steps == nil || v != data[steps[0]-start]) {
			steps = append(steps, start+i)
		}
		if len(steps) == 2 {
			break
		}
	}
	return steps
}

func (t *Table) noStatic(name string) error {
	names := slices.Concat(t.Keys, t.Attributes)
	if t.Summary.Column(name).Name != "" {
		return fault.Invalidf("column %s is empty, or has too many different values", fault.Quote(name))
	}
	err := "there is no column " + fault.Quote(name) + fault.Suggest(name, slices.Concat(names, t.Columns))
	if names != nil {
		err += "; those that describe a series are " + fault.List(names)
	}
	return fault.Invalidf("%s", err)
}
