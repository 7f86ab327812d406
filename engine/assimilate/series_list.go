package assimilate

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/hierarchy"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
)

// ListQuery chooses a page of a job's series.
type ListQuery struct {
	Search  string `query:"search" maxLength:"200" doc:"Words that a series' name must all have, in any case."`
	Within  string `query:"within" doc:"A group. Only what lies just below it is listed or, with a search, all that lies within it."`
	Target  string `query:"target" doc:"Default: all."`
	Sort    string `query:"sort" enum:"attention,series,total,error_ratio,bias,coverage90,age" default:"attention"`
	Reverse bool   `query:"reverse" doc:"Names rise and all else falls, unless this is set."`
	Offset  int    `query:"offset" minimum:"0"`
	Limit   int    `query:"limit" minimum:"1" maximum:"500" default:"25"`
}

// SeriesList is a page of them.
type SeriesList struct {
	Rows     []SeriesRow `json:"rows"`
	Count    int         `json:"count" doc:"Of the rows on all pages."`
	Concerns int         `json:"concerns" doc:"How many of those need attention."`
	Groups   []string    `json:"groups" doc:"The groups that hold the one asked for, the largest first. Without one, the first few that no other holds."`
}

// SeriesRow is one target of one series.
type SeriesRow struct {
	Standing
	Members int          `json:"members" doc:"The items that a group sums, or 0."`
	Total   metric.Value `json:"total" doc:"The mean of the forecast's sum over the lead time."`
	Low     metric.Value `json:"low90"`
	High    metric.Value `json:"high90"`
	Chart   *report.Fan  `json:"chart,omitempty"`
}

// List gives the newest forecast of some series, and how each has lately fared.
func (r Results) List(ctx context.Context, q ListQuery) (list SeriesList, err error) {
	if reason := r.Job.lacks().series; reason != "" {
		return list, fault.Invalidf("%s", reason)
	}
	chosen, err := r.Job.Select(q.Within, q.Target)
	if err != nil {
		return list, err
	}
	standings, err := r.standings(ctx)
	if err != nil {
		return list, err
	}
	all, err := r.newestForecasts(ctx, 0)
	if err != nil {
		return list, err
	}
	bySeries := make([]newest, len(r.Job.Series))
	for _, of := range all {
		bySeries[of.totals[0].Series] = of
	}
	tree := hierarchy.NewTree(r.Job.Task)
	isListed := listFilter(q, chosen, tree)
	rows := []SeriesRow{}
	for _, s := range standings {
		if isListed(s) {
			rows = append(rows, r.Job.seriesRow(s, bySeries[s.series]))
		}
		if isListed(s) && s.Concern != "" {
			list.Concerns++
		}
	}
	sortRows(rows, q)
	list.Count = len(rows)
	rows = rows[min(q.Offset, len(rows)):]
	list.Rows = rows[:min(q.Limit, len(rows))]
	for i, row := range list.Rows {
		isOther := func(f forecast.Summary) bool { return f.Target != row.target }
		if own := slices.DeleteFunc(slices.Clone(bySeries[row.series].forecasts), isOther); len(own) > 0 {
			list.Rows[i].Chart = new(r.forecastFan(own))
		}
	}
	list.Groups = r.Job.groupsAround(chosen, tree)
	return list, nil
}

func listFilter(q ListQuery, chosen report.Selection, tree hierarchy.Tree) func(Standing) bool {
	words := strings.Fields(strings.ToLower(q.Search))
	return func(s Standing) bool {
		switch {
		case chosen.OneTarget && s.target != chosen.Target:
			return false
		case chosen.OneSeries && len(words) == 0:
			return tree.IsJustBelow(s.series, chosen.Series)
		case chosen.OneSeries && !slices.Contains(tree.Above(s.series), chosen.Series):
			return false
		}
		name := strings.ToLower(s.Series)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, word) })
	}
}

func (p Plan) seriesRow(s Standing, of newest) SeriesRow {
	none := metric.Value(math.NaN())
	row := SeriesRow{Standing: s, Members: len(p.Series[s.series].Members), Total: none, Low: none, High: none}
	for _, total := range of.totals {
		if total.Target == s.target {
			row.Total = metric.Value(total.Mean)
			row.Low = metric.Value(total.Quantiles[0])
			row.High = metric.Value(total.Quantiles[forecast.QuantileCount-1])
		}
	}
	return row
}

// sortRows puts those that lack the value last, either way.
func sortRows(rows []SeriesRow, q ListQuery) {
	value := map[string]func(*SeriesRow) metric.Value{
		"attention":   func(r *SeriesRow) metric.Value { return metric.Value(r.Severity) },
		"total":       func(r *SeriesRow) metric.Value { return r.Total },
		"error_ratio": func(r *SeriesRow) metric.Value { return r.ErrorRatio },
		"bias":        func(r *SeriesRow) metric.Value { return r.Bias },
		"coverage90":  func(r *SeriesRow) metric.Value { return r.Coverage90 },
		"age":         func(r *SeriesRow) metric.Value { return r.Age },
	}[q.Sort]
	sign := 1
	if q.Reverse {
		sign = -1
	}
	names := collate.New(language.Und, collate.Numeric)
	slices.SortStableFunc(rows, func(a, b SeriesRow) int {
		if value == nil {
			return sign * names.CompareString(a.Series, b.Series)
		}
		return cmp.Compare(metric.Value(sign)*value(&b), metric.Value(sign)*value(&a))
	})
}

func (p Plan) groupsAround(chosen report.Selection, tree hierarchy.Tree) []string {
	const mostAtTop = 12
	names := []string{}
	if chosen.OneSeries {
		for _, group := range tree.Above(chosen.Series) {
			names = append(names, p.Series[group].Name)
		}
		return names
	}
	for series := 0; series < len(p.Series) && len(names) < mostAtTop; series++ {
		if p.Series[series].IsGroup() && len(tree.Above(series)) == 0 {
			names = append(names, p.Series[series].Name)
		}
	}
	return names
}
