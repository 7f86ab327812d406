package infer

import (
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/schema"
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
	var counted []schema.Numbers
	for _, c := range in.Numbers {
		form := in.Schema.Column(c.Name)
		isSummed := form.Aggregate == "sum" || form.Aggregate == "" && form.IsCounted
		if isSummed && in.HasReports(c) {
			counted = append(counted, c)
		}
	}
	for _, c := range counted {
		switch {
		case rule == "additions":
			in.Schema.Columns[slices.Index(in.Schema.Names(), c.Name)].HasAdditions = true
		case in.oftenFalls(c.Values):
			choices := []fault.Choice{
				fault.Answer("Each has what was added on that date", "reports", "additions"),
				fault.Answer("Each has the whole amount so far", "reports", "totals"),
			}
			return fault.Ask(choices, "later reports of %s are often far below earlier ones of the same time. If each "+
				"has only what was added, as in a ledger, set reports=additions; if each has the whole amount so "+
				"far, set reports=totals", fault.Quote(c.Name))
		}
	}
	if rule == "additions" && counted == nil {
		return fault.Invalidf("reports: no column is both reported late and counted; name one in aggregate, as a sum")
	}
	return nil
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
