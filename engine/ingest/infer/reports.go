package infer

import (
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/table"
)

// settleReports says which columns have, at each date of issue, only what was added then, as a ledger does.
func (in *inference) settleReports() error {
	rule := in.options.Reports
	if in.Issues == nil || in.earlier != nil || rule == "totals" {
		return nil
	}
	if in.Numbers == nil {
		if err := in.readNumbers(); err != nil {
			return err
		}
	}
	var isAnyAdded bool
	for _, c := range in.Numbers {
		form := &in.Schema.Columns[slices.Index(in.Schema.Names(), c.Name)]
		isSummed := form.Aggregate == "sum" || form.Aggregate == "" && form.IsCounted
		switch {
		case !in.HasReports(c):
		case rule == "additions" && isSummed:
			form.AcrossIssues = "sum"
			isAnyAdded = true
		case rule == "additions":
			form.AcrossIssues = form.Aggregate
		case isSummed && in.oftenFalls(c.Values):
			return askAdditions(c.Name)
		}
	}
	if rule == "additions" && !isAnyAdded {
		return fault.Invalidf("reports: no column is both reported late and counted; name one in aggregate, as a sum")
	}
	return nil
}

func askAdditions(column string) error {
	choices := []fault.Choice{
		fault.Answer("Each has what was added on that date", "reports", "additions"),
		fault.Answer("Each has the whole amount so far", "reports", "totals"),
	}
	return fault.Ask(choices, "later reports of %s are often far below earlier ones of the same time. If each has "+
		"only what was added, as in a ledger, set reports=additions; if each has the whole amount so far, set "+
		"reports=totals", fault.Quote(column))
}

// oftenFalls is true if a quarter of the times that are reported more than once end far below their highest report.
// Values that are often negative may well do so.
func (in *inference) oftenFalls(values []float64) bool {
	const fewest, far = 5, 0.6
	type moment struct{ series, time int64 }
	sums := map[moment]map[int64]float64{} // by the time of issue
	var negative int
	for row, v := range values {
		if !in.Issues[row].IsForecast || !table.Observed(v) {
			continue
		}
		at := moment{int64(in.Series[row]), in.unrounded[row]}
		if sums[at] == nil {
			sums[at] = map[int64]float64{}
		}
		sums[at][in.Issues[row].Time] += v
		if v < 0 {
			negative++
		}
	}
	var repeated, fallen int
	for _, byIssue := range sums {
		if len(byIssue) == 1 {
			continue
		}
		repeated++
		last := byIssue[slices.Max(slices.Collect(maps.Keys(byIssue)))]
		if last < far*slices.Max(slices.Collect(maps.Values(byIssue))) {
			fallen++
		}
	}
	return fallen >= fewest && 4*fallen > repeated && 10*negative < len(values)
}
