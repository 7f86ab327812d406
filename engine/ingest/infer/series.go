package infer

import (
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/note"
)

// settleSeries finds the keys, and what a blank in one means.
func (in *inference) settleSeries() error {
	form := &in.Schema.Series
	if in.earlier == nil {
		if err := in.chooseKeys(); err != nil {
			return err
		}
	}
	form.WrittenOnce = nil
	for i, name := range form.Keys {
		hasBeenBlank := slices.ContainsFunc(in.Known.Keys, func(key []string) bool {
			return key[i] == "" || key[i] == schema.BlankName
		})
		if !hasBeenBlank && in.isWrittenOnce(in.Sheet.Column(name)) {
			form.WrittenOnce = append(form.WrittenOnce, name)
			in.notes.Add("labels_filled", "Gave each row with an empty %s the one above it.", note.Quote(name))
		}
	}
	form.HasUnnamed = form.HasUnnamed || in.earlier == nil && in.countUnnamed() > 2
	if err := in.ReadSeries(); err != nil || in.options.Case != "" {
		return err
	}
	return in.askTwins()
}

func (in *inference) chooseKeys() error {
	form := &in.Schema.Series
	if slices.Equal(in.options.Series, []string{"columns"}) && in.Sheet.Column("columns") < 0 {
		form.AreColumns = true
		return nil
	}
	columns, err := namedColumns(in.Sheet, "series", in.options.Series)
	if len(in.options.Series) == 0 && in.Schema.Time.Columns != nil {
		columns = in.findLattice()
		if form.AreCells = columns != nil; !form.AreCells {
			columns, err = in.findKeys()
		}
	}
	for _, name := range in.namesOf(columns) {
		if slices.Contains(in.Schema.Time.Names(), name) {
			return fault.Invalidf("series: %s is the time column; name another, or set time", fault.Quote(name))
		}
		form.Keys = append(form.Keys, name)
	}
	return err
}

// findLattice returns the columns of latitude, longitude and any level, if their values make a grid. Scattered stations
// make none.
func (in *inference) findLattice() []int {
	s := in.Sheet
	columns := []int{slices.IndexFunc(s.Names, hint.Latitude.Test), slices.IndexFunc(s.Names, hint.Longitude.Test)}
	if slices.Min(columns) < 0 || s.Position.Layout == sheet.Across {
		return nil
	}
	axes := []*sheet.Coded{s.Code(columns[0], s.Rows()), s.Code(columns[1], s.Rows())}
	_, places := schema.Group(s.Rows(), axes)
	down, across := len(axes[0].Levels), len(axes[1].Levels)
	if down < 2 || across < 2 || 2*places < 3*max(down, across) || 10*places < down*across {
		return nil
	}
	if level := slices.IndexFunc(s.Names, hint.Altitude.Test); level >= 0 {
		columns = append(columns, level)
	}
	return columns
}

// isWrittenOnce tells a label that stands over a group of rows from one that some rows lack, as a whole country lacks a
// province. The first starts on the first line and is never written on two in a row. It changes more slowly than the
// names beside it: not while the one to its right stays, and whenever the one to its left does.
func (in *inference) isWrittenOnce(column int) bool {
	s, lines := in.Sheet, in.Sheet.RowsOfALine()
	if s.Cell(0, column) == "" || !slices.Contains(s.Code(column, s.Rows()).Levels, "") {
		return false
	}
	for row := lines; row < s.Rows(); row += lines {
		// nameAt is "" for a cell beside the label that is no name.
		nameAt := func(row, column int) string {
			if column < 0 || column == len(s.Names) || cell.HasDigit(s.Cell(row, column)) {
				return ""
			}
			return s.Cell(row, column)
		}
		label, above := s.Cell(row, column), s.Cell(row-lines, column)
		left, right := nameAt(row, column-1), nameAt(row, column+1)
		if label == "" && left != "" && left != nameAt(row-lines, column-1) ||
			label != "" && above != "" && (label == above || right != "" && right == nameAt(row-lines, column+1)) {
			return false
		}
	}
	return true
}

// countUnnamed counts the rows in which every key is blank.
func (in *inference) countUnnamed() (count int) {
	form := in.Schema.Series
	if form.Keys == nil || form.WrittenOnce != nil {
		return 0
	}
	var columns []int
	for _, name := range form.Keys {
		columns = append(columns, in.Sheet.Column(name))
	}
	for row := range in.Sheet.Rows() {
		if !slices.ContainsFunc(columns, func(column int) bool { return in.Sheet.Cell(row, column) != "" }) {
			count++
		}
	}
	return count
}

// askTwins asks about a new series whose name differs from another only in case, unless they have rows at the same
// time.
func (in *inference) askTwins() error {
	caseless := map[string]int32{}
	var times []map[int64]bool
	for series, key := range in.Keys {
		name := schema.WithoutCase(schema.NameOf(key))
		twin, hasTwin := caseless[name]
		caseless[name] = int32(series)
		if !hasTwin || series < len(in.Known.Keys) {
			continue
		}
		if times == nil {
			times = in.timesBySeries()
		}
		var isShared bool
		for t := range times[series] {
			isShared = isShared || times[twin][t]
		}
		if !isShared {
			return fault.Ask(
				[]fault.Choice{fault.Answer("They are one", "case", "ignore"),
					fault.Answer("They are two", "case", "keep")},
				"are %s and %s one series? Set case=ignore if they are, or case=keep if they are two",
				fault.Quote(schema.NameOf(in.Keys[twin])), fault.Quote(schema.NameOf(key)))
		}
	}
	return nil
}

// timesBySeries has none for rows that are taken in order.
func (in *inference) timesBySeries() []map[int64]bool {
	times := make([]map[int64]bool, len(in.Keys))
	for row := 0; row < len(in.Series) && in.Schema.Time.Columns != nil; row++ {
		if times[in.Series[row]] == nil {
			times[in.Series[row]] = map[int64]bool{}
		}
		times[in.Series[row]][in.Times.Instant(row)] = true
	}
	return times
}
