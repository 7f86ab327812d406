package schema

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/table"
)

// BlankName stands in a key for a blank that would otherwise leave a gap in its series' name.
const BlankName = "(blank)"

// Labels codes a column of names, with each blank as the name above it if they are written once.
func Labels(s *sheet.Sheet, column int, areWrittenOnce bool) *sheet.Coded {
	coded := s.Code(column, s.Rows())
	if !areWrittenOnce {
		return coded
	}
	filled := &sheet.Coded{Levels: coded.Levels, Codes: slices.Clone(coded.Codes)}
	for row := 1; row < len(filled.Codes); row++ {
		if coded.Levels[coded.Codes[row]] == "" {
			filled.Codes[row] = filled.Codes[row-1]
		}
	}
	return filled
}

// Group numbers the different combinations of some columns' codes, in the order in which they first appear.
func Group(rows int, columns []*sheet.Coded) (groups []int32, count int) {
	groups = make([]int32, rows)
	count = 1
	for _, c := range columns {
		numbers := map[int64]int32{}
		for row, code := range c.Codes {
			pair := int64(groups[row])<<32 | int64(code)
			number, isSeen := numbers[pair]
			if !isSeen {
				number = int32(len(numbers))
				numbers[pair] = number
			}
			groups[row] = number
		}
		count = len(numbers)
	}
	return groups, count
}

// NameOf is the same for all ways to write a key in Unicode.
func NameOf(key []string) string { return norm.NFC.String((&table.Series{Key: key}).Name()) }

// WithoutCase is the same for names that may well be one. Codes, which are short or have digits, are left as they are.
func WithoutCase(name string) string {
	if cell.HasDigit(name) || len(name) < 3 {
		return name
	}
	return strings.ToLower(name)
}

// ReadSeries says which series each row belongs to, and numbers the rows of each if they have no times.
func (r *Reader) ReadSeries() error {
	form := r.Schema.Series
	var labels []*sheet.Coded
	for _, name := range form.Keys {
		labels = append(labels, Labels(r.Sheet, r.Sheet.Column(name), slices.Contains(form.WrittenOnce, name)))
	}
	r.Series, _ = Group(r.Sheet.Rows(), labels)
	r.Keys = slices.Clone(r.Known.Keys)
	if form.AreColumns {
		r.numberRows([]int{slices.Max(append(r.Known.Steps, r.Known.NewSteps))})
		return nil
	}
	places := map[string]int32{}
	for i, key := range r.Keys {
		places[NameOf(key)] = int32(i)
	}
	caseless := map[string]int32{}
	for i := 0; i < len(r.Keys) && form.IgnoresCase; i++ {
		caseless[WithoutCase(NameOf(r.Keys[i]))] = int32(i)
	}
	var placeOfGroup []int32
	for row, group := range r.Series {
		if int(group) == len(placeOfGroup) {
			key, err := r.keyAt(row, labels)
			if err != nil {
				return err
			}
			name := NameOf(key)
			place, isKnown := places[name]
			if !isKnown && form.IgnoresCase {
				place, isKnown = caseless[WithoutCase(name)]
			}
			if !isKnown {
				place = int32(len(r.Keys))
				places[name], caseless[WithoutCase(name)] = place, place
				r.Keys = append(r.Keys, key)
			}
			placeOfGroup = append(placeOfGroup, place)
		}
		r.Series[row] = placeOfGroup[group]
	}
	r.numberRows(slices.Concat(r.Known.Steps, slices.Repeat([]int{r.Known.NewSteps}, len(r.Keys))))
	return nil
}

func (r *Reader) keyAt(row int, labels []*sheet.Coded) (key []string, err error) {
	var isNamed bool
	for i, c := range labels {
		part := strings.Clone(c.Levels[c.Codes[row]])
		if part == "" && (isNamed || i == len(labels)-1 && r.Schema.Series.HasUnnamed) {
			part = BlankName
		}
		isNamed = isNamed || part != ""
		key = append(key, part)
	}
	if labels != nil && !isNamed {
		return nil, r.misfit(row, r.Sheet.Column(r.Schema.Series.Keys[0]), "the row names no series; fill it in")
	}
	return key, nil
}

// numberRows gives rows with no time their places, after some that each series has already.
func (r *Reader) numberRows(steps []int) {
	if r.Schema.Time.Columns != nil {
		return
	}
	r.Times = table.Times{Shown: make([]int64, len(r.Series))}
	for row, series := range r.Series {
		steps[series]++
		r.Times.Shown[row] = int64(steps[series]) * table.Second
	}
}

// StackedName is that of the one column which is left where each column is a series.
const StackedName = "value"

// stackColumns turns the measured columns of one series into series of one column.
func (r *Reader) stackColumns() error {
	times := r.Times
	stacked := Numbers{Name: StackedName}
	r.Series, r.Times.Shown, r.Times.Offsets = nil, nil, nil
	for _, c := range r.Numbers {
		if r.Schema.Column(c.Name).Type != table.Number {
			continue
		}
		place := slices.IndexFunc(r.Keys, func(key []string) bool { return key[0] == c.Name })
		if place < 0 {
			place = len(r.Keys)
			r.Keys = append(r.Keys, []string{c.Name})
		}
		stacked.Values = append(stacked.Values, c.Values...)
		r.Series = append(r.Series, slices.Repeat([]int32{int32(place)}, len(c.Values))...)
		r.Times.Shown = append(r.Times.Shown, times.Shown...)
		r.Times.Offsets = append(r.Times.Offsets, times.Offsets...)
	}
	if r.Series == nil {
		return fault.Invalidf("series: the file has no column of numbers to take as a series")
	}
	r.Count = len(r.Series)
	r.Numbers, r.Categories = []Numbers{stacked}, nil
	return nil
}
