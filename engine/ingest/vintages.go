package ingest

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/table"
)

// issueKey names a forecast of one series.
type issueKey struct {
	series int
	time   int64
}

// issuedValues are the forecast values of one column, by forecast and member.
type issuedValues map[issueKey]map[string]*table.Values

func (all issuedValues) at(series int, of schema.Issue, step int) float64 {
	if values := all[issueKey{series, of.Time}][of.Member]; values != nil {
		return values.At(step)
	}
	return math.NaN()
}

// placeVintages gives the series their forecasts, and fills the steps that have no reading from the newest.
func (a *assembly) placeVintages() error {
	if err := a.gatherIssued(); err != nil {
		return err
	}
	for name, issued := range a.issued {
		byTime := func(x, y issueKey) int { return cmp.Compare(x.time, y.time) }
		for _, key := range slices.SortedFunc(maps.Keys(issued), byTime) {
			s := &a.Series[key.series]
			if s.Vintages == nil {
				s.Vintages = map[string][]table.Vintage{}
			}
			s.Vintages[name] = append(s.Vintages[name], a.vintageOf(key.time, issued[key]))
		}
		column := slices.Index(a.Columns, name)
		for series := range a.Series {
			a.fillFromVintages(series, column)
		}
	}
	return nil
}

func (a *assembly) gatherIssued() error {
	a.issued = map[string]issuedValues{}
	a.filled = map[filledCell]bool{}
	var count int
	for p, part := range a.parts {
		for row, of := range part.Issues {
			step := int(a.steps[p][part.timeOf[row]])
			for _, c := range part.Numbers {
				if of.IsForecast && table.Observed(c.Values[row]) {
					count += set(a.memberOf(c.Name, int(part.Series[row]), of), step, c.Values[row])
				}
			}
			if count > table.MaxValues {
				return fault.New(fault.TooLarge, "the forecasts would take more than the limit of %d values; "+
					"leave out the oldest, or some members", table.MaxValues)
			}
		}
	}
	return nil
}

// memberOf returns a forecast's values, which it adds if they are new.
func (a *assembly) memberOf(column string, series int, of schema.Issue) *table.Values {
	key := issueKey{series, of.Time}
	if a.issued[column] == nil {
		a.issued[column] = issuedValues{}
	}
	if a.issued[column][key] == nil {
		a.issued[column][key] = map[string]*table.Values{}
	}
	members := a.issued[column][key]
	if members[of.Member] == nil {
		members[of.Member] = new(table.Values)
	}
	return members[of.Member]
}

// set lengthens some values as far as it must, and says by how many.
func set(values *table.Values, step int, v float64) (added int) {
	before := len(values.Data)
	switch {
	case before == 0:
		*values = table.Values{Start: step, Data: table.Gaps(1)}
	case step < values.Start:
		*values = table.Values{Start: step, Data: values.Between(step, values.End())}
	case step >= values.End():
		values.Data = append(values.Data, table.Gaps(step+1-values.End())...)
	}
	values.Data[step-values.Start] = v
	return len(values.Data) - before
}

// vintageOf puts the members in the order of their numbers, so that the same one meets itself in every column.
func (a *assembly) vintageOf(time int64, members map[string]*table.Values) table.Vintage {
	v := table.Vintage{From: sort.Search(a.Steps, func(step int) bool { return a.Timeline.Instant(step) > time })}
	byNumber := func(x, y string) int { return cmp.Or(len(x)-len(y), cmp.Compare(x, y)) }
	for _, name := range slices.SortedFunc(maps.Keys(members), byNumber) {
		v.Members = append(v.Members, *members[name])
	}
	return v
}

// fillFromVintages gives a step with no reading its newest issue's value or, in a ledger, that of all its issues.
func (a *assembly) fillFromVintages(series, column int) {
	values, name := a.Series[series].Values(column), a.Columns[column]
	rule := cmp.Or(a.Schema().Column(name).AcrossIssues, "last")
	earlier := map[int]int{} // issues, by step
	for _, v := range a.Series[series].Vintages[name] {
		first, end := v.Span()
		for step := first; step < end; step++ {
			mean, into := v.Mean(step), &values.Data[step-values.Start]
			switch {
			case !table.Observed(*into):
				*into = mean
				a.filled[filledCell{series, name, step}] = true
				earlier[step] = 1
			case earlier[step] > 0 && table.Observed(mean):
				*into = schema.Fold(rule, *into, earlier[step], mean)
				earlier[step]++
			}
		}
	}
}

type filledCell struct {
	series int
	column string
	step   int
}

// isFilled is true of a value that comes from a forecast, for want of a reading.
func (d *Dataset) isFilled(series, column, step int) bool {
	return len(d.filled) > 0 && d.filled[filledCell{series, d.Columns[column], step}]
}

// changesVintage reports whether a further part's row of a forecast has a value that the dataset lacks.
func (d *Dataset) changesVintage(p *Part, row, step int) bool {
	return slices.ContainsFunc(p.Numbers, func(c schema.Numbers) bool {
		v := c.Values[row]
		return table.Observed(v) && v != d.issued[c.Name].at(int(p.Series[row]), p.Issues[row], step)
	})
}
