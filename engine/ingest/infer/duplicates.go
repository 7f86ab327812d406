package infer

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// settleDuplicates says how rows of the same time and series are combined, and how each column is.
func (in *inference) settleDuplicates() error {
	firstOf, repeats := in.Repeats()
	if in.Sheet != nil && repeats != nil {
		if err := in.readNumbers(); err != nil {
			return err
		}
	}
	rule := in.options.Duplicates
	if rule != "" {
		in.settleAggregates(firstOf, repeats)
	}
	if repeats == nil {
		return nil
	}
	if rule != "" {
		in.notes.Add("duplicates_combined", "Took the %s of the rows that share a time, which leaves %s fewer.",
			rule, note.Count(len(repeats), "row"))
		return nil
	}
	differing := slices.IndexFunc(repeats, func(row int32) bool {
		return slices.ContainsFunc(in.Numbers, func(c schema.Numbers) bool {
			return math.Abs(c.Values[row]-c.Values[firstOf[row]]) > 0
		})
	})
	// A few copies are a slip in pasting, but many may be sales of the same size.
	if row := repeats[max(differing, 0)]; differing >= 0 || 4*len(repeats) > len(firstOf) {
		return in.askDuplicates(firstOf[row], row, len(repeats))
	}
	in.Schema.Duplicates = "first"
	in.notes.Add("copies_dropped", "Dropped %s that only repeated an earlier one, starting with line %d.",
		note.Count(len(repeats), "row"), in.line(repeats[0]))
	return nil
}

func (in *inference) readNumbers() error {
	for _, form := range in.Schema.Columns {
		if column := in.Sheet.Column(form.Name); column >= 0 && form.HoldsNumbers() {
			values, err := in.ReadNumbers(column, form)
			if err != nil {
				return err
			}
			in.Numbers = append(in.Numbers, schema.Numbers{Name: form.Name, Values: values})
		}
	}
	return nil
}

// isCounted judges by its name and form whether a column adds up over rows.
func isCounted(c schema.ColumnForm) bool {
	const uncounted = hint.Price | hint.Level | hint.Temperature | hint.Promotion | hint.SoldOut | hint.Latitude |
		hint.Longitude
	hints := hint.Of(c.Name)
	return c.Type == table.Number && c.YesNo == "" && !strings.Contains(c.Unit, "%") &&
		(hints&uncounted == 0 || hints&hint.Total != 0)
}

// settleAggregates gives each column its way of adding up. A sum is only for those that are counted.
func (in *inference) settleAggregates(firstOf, repeats []int32) {
	rule, columns := in.options.Duplicates, in.Schema.Columns
	if rule == "sum" && in.earlier == nil {
		in.reviewCounted(firstOf, repeats)
	}
	var others []string
	for i, c := range columns {
		own := ofColumn(in.options.Aggregate, c.Name)
		isFlag := c.YesNo != "" || hint.Has(c.Name, hint.Promotion|hint.SoldOut) ||
			slices.Equal(c.Range, []float64{0, 1})
		switch {
		case own != "" || !c.HoldsNumbers():
			columns[i].IsCounted = c.HoldsNumbers() && (own == "sum" || c.IsCounted && rule != "sum")
		case rule != "sum" || c.IsCounted:
			own = rule
		case c.Type != table.Number:
			own = "first"
		case isFlag:
			own = "max"
			others = append(others, "the highest "+fault.Quote(c.Name))
		default:
			own = "mean"
			others = append(others, "the mean of "+fault.Quote(c.Name))
		}
		columns[i].Aggregate = own
	}
	if others != nil && repeats != nil {
		in.notes.Add("uncounted_combined", "Where rows are added up, took %s. Set aggregate to combine them otherwise.",
			strings.Join(others[:min(len(others), 12)], ", "))
	}
}

// reviewCounted finds further columns that describe their rows, by their only ever rising, or their being the same in
// the rows of one time, as a price is. If that leaves nothing to add up, then all that is measured is.
func (in *inference) reviewCounted(firstOf, repeats []int32) {
	const fewest = 20
	columns := in.Schema.Columns
	for _, c := range in.Numbers {
		var same, ones int
		for _, row := range repeats {
			if c.Values[row] == c.Values[firstOf[row]] {
				same++
			}
			if c.Values[row] == 1 {
				ones++
			}
		}
		form := &columns[slices.Index(in.Schema.Names(), c.Name)]
		if form.IsCounted && len(repeats) >= fewest && !hint.Has(c.Name, hint.Total|hint.Amount) &&
			slices.IsSorted(c.Values) && len(distinct(c.Values)) > fewest && ofColumn(in.options.Types, c.Name) == "" &&
			in.Sheet.All(in.Sheet.Column(c.Name), isWhole) {
			form.Type, form.IsCounted = table.ID, false // It numbers the receipts.
		}
		if hint.Has(c.Name, hint.Price) && form.Type == table.Number && in.isLineTotal(c.Values) {
			form.IsCounted = true
			continue
		}
		// Most sales are of one piece, so a quantity is often the same too.
		if len(repeats) >= fewest && 20*same >= 19*len(repeats) && 2*ones < len(repeats) &&
			!hint.Has(c.Name, hint.Total|hint.Amount) {
			form.IsCounted = false
		}
	}
	if slices.ContainsFunc(columns, func(c schema.ColumnForm) bool { return c.IsCounted }) {
		return
	}
	for i, c := range columns {
		columns[i].IsCounted = c.Type == table.Number
	}
}

// isLineTotal is true of a price that is for all of a row's pieces. It has fewer different values for each piece.
func (in *inference) isLineTotal(prices []float64) bool {
	quantity := slices.IndexFunc(in.Numbers, func(c schema.Numbers) bool {
		return hint.Has(c.Name, hint.Amount) && !hint.Has(c.Name, hint.Price)
	})
	whole, each := map[float64]bool{}, map[float64]bool{}
	for row := 0; row < len(prices) && quantity >= 0; row++ {
		if price := math.Round(100 * prices[row] / in.Numbers[quantity].Values[row]); table.Observed(price) {
			whole[prices[row]], each[price] = true, true
		}
	}
	return len(each) > 0 && 3*len(each) < 2*len(whole)
}

func (in *inference) askDuplicates(first, again int32, repeats int) error {
	when, _ := table.Times{Calendar: in.Times.Calendar, Shown: in.Times.Shown[first:][:1]}.Fit()
	code, cure := "question", ""
	if clock := when.Clock(0); in.Times.Calendar && in.Times.Offsets == nil && 100*repeats < len(in.Series) &&
		clock.Weekday() == time.Sunday && clock.Hour() >= 1 && clock.Hour() <= 3 {
		code = "clock_change"
		cure = "That looks like a clock being put back: if so, set timezone to the file's zone, such as " +
			"Europe/Berlin or America/New_York. "
	}
	mean := fault.Answer("Take their mean", "duplicates", "mean")
	choices := []fault.Choice{mean, fault.Answer("Keep the last", "duplicates", "last")}
	if 10*repeats > len(in.Series) && in.looksLikeSales() {
		choices = append(in.waysToAddUp(nil), mean)
	} else {
		choices = append(choices, fault.Answer("Add them up", "duplicates", "sum"))
	}
	question := fault.Ask(append(in.waysAsForecasts(), choices...),
		"lines %d and %d have the same time, %s, and %s in all repeat one. %sTo combine such rows, set "+
			"duplicates=sum, mean, first or last; to keep them apart, set series to the column that names each "+
			"one's series, or time=none to take the rows in order",
		in.line(first), in.line(again), when.Label(0), fault.Count(repeats, "row"), cure)
	fault.QuestionOf(question).Code = code
	return question
}
