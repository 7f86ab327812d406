package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// checkSpacing refuses a timeline that is too large to hold. Unless the gaps option says that gaps
// are meant, it also doubts one that is nearly all gaps, or whose first or last time stands far apart.
func checkSpacing(t *table.Table, stepOf []int64, gaps string) error {
	columns := len(t.Columns)
	meant := []fault.Choice{
		fault.Answer("The steps between are missing", "gaps", "missing"),
		fault.Answer("The steps between are zero", "gaps", "zero"),
	}
	steps := slices.Compact(slices.Sorted(slices.Values(stepOf)))
	if n := len(steps); n > 2 && gaps == "" {
		for _, end := range [][2]int64{{steps[n-1], steps[n-2]}, {steps[0], steps[1]}} {
			if gap := max(end[0]-end[1], end[1]-end[0]); gap > 300 && 3*gap > steps[n-1] {
				return fault.Ask(meant, "the time %s is %d steps from the nearest other, %s; "+
					"correct it if it is mistyped, or else set gaps=missing",
					t.Timeline.Label(int(end[0])), gap, t.Timeline.Label(int(end[1])))
			}
		}
	}
	const sparsest = 10 // steps for each time that has a row
	if t.Steps > max(sparsest*len(steps), 400) && gaps == "" {
		return fault.Ask(append(meant, fault.Answer("Ignore the times and take the rows in order", "time", "none")),
			"the times are not evenly spaced: %d of them would need %d steps of %s between %s and %s; "+
				"correct any mistyped time, set step to round them, "+
				"set gaps=missing or gaps=zero if the steps between are meant, or set time=none to take the "+
				"rows in order",
			len(steps), t.Steps, t.Timeline.Step(), t.Timeline.Label(0), t.Timeline.Label(t.Steps-1))
	}
	if t.Steps > MaxRows || float64(t.Steps)*float64(len(t.Series))*float64(max(columns, 1)) > table.MaxValues {
		return fault.New(fault.TooLarge, "%d time steps of %s, for %d series and %s, are beyond the limit of %d "+
			"steps or %d values; set a longer step, or keep fewer rows, series or columns",
			t.Steps, t.Timeline.Step(), len(t.Series), fault.Count(columns, "column"), MaxRows, table.MaxValues)
	}
	return nil
}

// zeros are the steps with no row that are read as zero, in some columns.
type zeros struct {
	columns []int
	steps   [][]int // by series
}

// uncountedName matches the names of columns that still have a value when nothing is counted.
var uncountedName = regexp.MustCompile(`(?i)price|preis|prix|precio|temp(eratur|$|[^\pL])|stock|inventory|balance|` +
	`(^|[^\pL])rate($|[^\pL])`)

// countedColumns are those that gaps=zero is for.
func (a *assembly) countedColumns() (columns []int, err error) {
	for _, name := range a.config.Options.Counted {
		column, err := a.Column(name)
		if err != nil && a.Summary.Column(name).Type != table.Empty {
			return nil, fault.Invalidf("counted: %v", err)
		}
		if err == nil {
			columns = append(columns, column)
		}
	}
	for column := 0; column < len(a.Columns) && len(a.config.Options.Counted) == 0; column++ {
		name := a.Columns[column]
		if a.Grid != nil || a.config.Options.Gaps == "zero_everywhere" || len(a.Columns) == 1 ||
			a.Summary.IsMeasured(name) && !uncountedName.MatchString(name) {
			columns = append(columns, column)
		}
	}
	return columns, nil
}

// meantAsZero says, for each step of each series, what the upload that first spanned it said of its gaps.
func (a *assembly) meantAsZero() [][]bool {
	isZero := make([][]bool, len(a.Series))
	spanned := make([][2]int, len(a.Series)) // the places [from, to) so far
	for i := range isZero {
		isZero[i] = make([]bool, len(a.occupied[i]))
	}
	for p, part := range a.parts {
		meant := a.config.Options.Gaps == "zero_everywhere" ||
			strings.HasPrefix(cmp.Or(part.gaps, a.config.Options.Gaps), "zero")
		for row := range part.seriesOf {
			series, place := a.locate(p, row)
			span := &spanned[series]
			if span[1] == 0 {
				*span = [2]int{place, place}
			}
			for ; span[0] > place; span[0]-- {
				isZero[series][span[0]-1] = meant
			}
			for ; span[1] <= place; span[1]++ {
				isZero[series][span[1]] = meant
			}
		}
	}
	return isZero
}

// findZeros also notes what becomes of the steps with no row.
func (a *assembly) findZeros() (z zeros, err error) {
	z.columns, err = a.countedColumns()
	if err != nil {
		return z, err
	}
	isZero := a.meantAsZero()
	var present int // No later step has happened, as far as the counted columns tell.
	for _, s := range a.Series {
		for _, column := range z.columns {
			_, end := s.Values(column).Span()
			present = max(present, end)
		}
	}
	z.steps = make([][]int, len(a.Series))
	var missing, longest, longestStart int
	for i, s := range a.Series {
		var run int
		for place, hasRow := range a.occupied[i] {
			step := s.Start + place
			run++
			switch {
			case hasRow:
				run = 0
			case isZero[i][place] && step < present:
				z.steps[i] = append(z.steps[i], step)
				run = 0
			default:
				missing++
			}
			if run > longest {
				longest = run
				longestStart = step + 1 - run
			}
		}
	}
	if a.config.Options.Gaps == "zero_to_now" || a.config.Options.Gaps == "zero_everywhere" {
		a.lengthenToPresent(&z)
	}
	a.noteZeros(z)
	if missing > 0 {
		a.notes.Add("gaps_missing",
			"Treated %s with no row as missing; the longest run is %d, from %s. If they mean zero, set gaps=zero.",
			note.Count(missing, "time step"), longest, a.Timeline.Label(longestStart))
	}
	return z, nil
}

func (a *assembly) noteZeros(z zeros) {
	count := len(slices.Concat(z.steps...))
	var names note.List
	for _, column := range z.columns {
		names = append(names, a.Columns[column])
	}
	if a.Grid != nil {
		names = a.Variables()
	}
	switch {
	case count > 0 && names == nil:
		a.notes.Add("nothing_counted", "No column looks like one that is counted, so gaps=zero changes nothing. "+
			"Name some in counted.")
	case count > 0:
		a.notes.Add("gaps_zero", "Took %s with no row as zero in %s.", note.Count(count, "time step"), names)
	}
}

// lengthenToPresent gives each series zeros after its last row, up to the newest step that any has filled in whole.
func (a *assembly) lengthenToPresent(z *zeros) {
	var present int
	for _, s := range a.Series {
		whole := a.Steps
		for column := range a.Columns {
			if _, end := s.Values(column).Span(); end > 0 {
				whole = min(whole, end)
			}
		}
		present = max(present, whole)
	}
	for i, s := range a.Series {
		for step := s.End(); step < present; step++ {
			z.steps[i] = append(z.steps[i], step)
		}
	}
}

// fillZeros gives the dataset a table with them, and keeps the one without.
func (a *assembly) fillZeros(z zeros) {
	a.recorded = a.Table
	var changes []table.Change
	for i, steps := range z.steps {
		for k := 0; k < len(z.columns) && steps != nil; k++ {
			values := table.Values{Start: steps[0]}
			values.Data = slices.Clone(a.Series[i].Values(z.columns[k]).Between(steps[0], steps[len(steps)-1]+1))
			for _, step := range steps {
				values.Data[step-values.Start] = 0
			}
			changes = append(changes, table.Change{Series: i, Column: z.columns[k], Values: values})
		}
	}
	if changes == nil {
		return
	}
	a.Table = a.recorded.With(changes...)
	a.holdTexts(z)
	if len(a.config.Options.Counted) == 0 && a.config.Options.Gaps != "zero_everywhere" {
		a.Recorded = a.recorded
	}
}

// holdTexts gives each step that is read as zero the texts of the one before. With a blank there, every day of a
// promotion would seem to have had a sale.
func (a *assembly) holdTexts(z zeros) {
	for i, steps := range z.steps {
		s := &a.Series[i]
		for k := 0; k < len(s.Codes) && steps != nil; k++ {
			codes := slices.Clone(s.Codes[k])
			for _, step := range steps {
				codes[step-s.Start] = codes[step-s.Start-1]
			}
			s.Codes[k] = codes
		}
	}
}
