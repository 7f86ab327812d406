package ingest

import (
	"cmp"
	"encoding/hex"
	"math"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// assembly is a dataset that is being put together.
type assembly struct {
	*Dataset
	notes note.Notes
}

// Assemble puts the rows of some parts in time order on a regular timeline, with NaN in the gaps.
// Where parts overlap, a later value replaces an earlier one, and a blank replaces nothing unless its part erases.
func (config ReadConfig) Assemble(parts []*Part) (*Dataset, error) {
	if parts[0].schema.IsLedger() { // It has no row for a step in which nothing has been booked.
		config.Options.Gaps = cmp.Or(config.Options.Gaps, parts[0].gaps, "zero_to_now")
	}
	gaps := config.Options.Gaps
	for _, part := range parts {
		gaps = cmp.Or(gaps, part.gaps)
	}
	a := &assembly{Dataset: &Dataset{Table: new(table.Table), config: config, parts: parts}}
	steps := a.layOut()
	lengths := a.measureSeries()
	if err := checkSpacing(a.Table, steps, lengths, gaps); err != nil {
		return nil, cmp.Or(parts[0].doubt, err) // Its answer may be the cure.
	}
	a.allocate(lengths)
	a.placeNumbers()
	if err := a.placeVintages(); err != nil {
		return nil, err
	}
	a.summarise()
	a.dropEmptyColumns()
	a.placeReports()
	zeros, err := a.findZeros()
	if err != nil {
		return nil, err
	}
	a.Summary.Published = a.notes.Publish()
	isOfWords := config.Sets && len(parts[0].schema.Names(table.Text)) > 0
	if !isOfWords && !slices.ContainsFunc(a.Variables(), a.Summary.IsMeasured) {
		firstNotes := a.Summary.Sentences[:min(5, len(a.notes))]
		err := fault.Invalidf("no column holds numbers to forecast; the columns are %s. %s",
			fault.List(parts[0].schema.Names()), strings.Join(firstNotes, " "))
		// A question leaves a draft, which a model of words can read.
		if slices.Equal(config.Options.Time, []string{"none"}) {
			err = fault.Ask([]fault.Choice{}, "%v", err)
		}
		return nil, err
	}
	if a.doubt = parts[0].doubt; a.doubt == nil && parts[0].isNew && gaps == "" {
		a.doubt = a.doubtGaps(zeros.columns)
	}
	a.placeCategories()
	sum, err := hashOf(parts)
	a.SHA256 = hex.EncodeToString(sum.Sum(nil))
	a.fillZeros(zeros)
	for i := 0; i < len(zeros.columns) && a.states != nil && a.Grid == nil; i++ {
		a.reportZeros(zeros.columns[i])
	}
	return a.Dataset, err
}

func timesOf(parts []*Part) table.Times {
	all := table.Times{Calendar: parts[0].Times.Calendar, Zone: parts[0].Times.Zone}
	for _, part := range parts {
		all.Shown = append(all.Shown, part.Times.Shown...)
		all.Offsets = append(all.Offsets, part.Times.Offsets...)
	}
	return all
}

// layOut finds the table's timeline, series and columns. It returns the steps of all the parts' times.
func (a *assembly) layOut() []int64 {
	timeline, steps := timesOf(a.parts).Fit()
	a.Timeline = timeline
	a.Steps = int(slices.Max(steps) + 1)
	rest := steps
	for _, part := range a.parts {
		a.steps = append(a.steps, rest[:len(part.Times.Shown)])
		rest = rest[len(part.Times.Shown):]
	}

	first := a.parts[0]
	for _, c := range first.Numbers {
		a.Columns = append(a.Columns, c.Name)
	}
	a.Grid = first.schema.Grid
	if a.Grid != nil {
		a.Series = make([]table.Series, 1)
		return steps
	}
	a.Keys = first.schema.Series.Keys
	if first.schema.Series.AreColumns {
		a.Keys = []string{"column"}
	}
	for _, key := range keysOf(a.parts) {
		a.Series = append(a.Series, table.Series{Key: key})
	}
	return steps
}

// measureSeries gives each series its start, and returns the number of steps from there to its last row.
func (a *assembly) measureSeries() (lengths []int) {
	starts := slices.Repeat([]int{math.MaxInt}, len(a.Series))
	ends := make([]int, len(a.Series))
	for p, part := range a.parts {
		for row, series := range part.Series {
			step := int(a.steps[p][part.timeOf[row]])
			starts[series] = min(starts[series], step)
			ends[series] = max(ends[series], step+1)
		}
	}
	for i := range a.Series {
		a.Series[i].Start = starts[i]
		lengths = append(lengths, ends[i]-starts[i])
	}
	return lengths
}

func (a *assembly) allocate(lengths []int) {
	for i, length := range lengths {
		a.Series[i].Numbers = slices.Collect(slices.Chunk(table.Gaps(length*len(a.Columns)), length))
		a.occupied = append(a.occupied, make([]bool, length))
	}
}

// locate returns the series of a part's row, and the row's place in that series' lists.
func (a *assembly) locate(p, row int) (series, place int) {
	part := a.parts[p]
	series = int(part.Series[row])
	return series, int(a.steps[p][part.timeOf[row]]) - a.Series[series].Start
}

func (a *assembly) placeNumbers() {
	for p, part := range a.parts {
		for row := range part.Series {
			series, place := a.locate(p, row)
			a.occupied[series][place] = true
		}
		for i, column := range placesIn(a.Table, part.Numbers) {
			for row, v := range part.Numbers[i].Values {
				if (table.Observed(v) || part.erases) && !schema.IssueAt(part.Issues, row).IsForecast {
					series, place := a.locate(p, row)
					a.Series[series].Numbers[column][place] = v
				}
			}
		}
	}
}

func (a *assembly) dropEmptyColumns() {
	for column := len(a.Columns) - 1; column >= 0; column-- {
		if a.Summary.Column(a.Columns[column]).Type != table.Empty {
			continue
		}
		a.Columns = slices.Delete(a.Columns, column, column+1)
		for i, s := range a.Series {
			a.Series[i].Numbers = slices.Delete(s.Numbers, column, column+1)
		}
	}
}
