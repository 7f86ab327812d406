package query

import (
	"context"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/hierarchy"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/overview"
)

// Overview sums up the newest forecast of every series, and how each has lately fared. A grid has one row,
// with no forecast.
func (r Results) Overview(ctx context.Context) (*overview.Overview, error) {
	p := r.Job.Plan
	sf := &overview.Overview{Newest: p.Timeline.Label(p.Length - 1)}
	if p.Timeline.IsCalendar() {
		sf.Step = p.Timeline.Clock(1).Sub(p.Timeline.Clock(0))
	}
	if p.Grid != nil {
		row := overviewRow(p, Standing{Standing: standingOf(p, 0, 0, seriesRecord{})}, Newest{})
		row.Target = p.Grid.Variable
		row.Recent = nil
		sf.Rows = append(sf.Rows, row)
		return sf, nil
	}
	standings, err := r.Standings(ctx)
	if err != nil {
		return nil, err
	}
	all, err := r.NewestForecasts(ctx, 0)
	if err != nil {
		return nil, err
	}
	bySeries := make([]Newest, len(p.Series))
	for _, of := range all {
		bySeries[of.Totals[0].Series] = of
	}
	tree := hierarchy.NewTree(p.Task)
	for _, s := range standings {
		row := overviewRow(p, s, bySeries[s.series])
		row.Above = namesOf(p, tree.Above(s.series))
		row.Parents = namesOf(p, tree.Parents(s.series))
		sf.Rows = append(sf.Rows, row)
	}
	for series := range p.Series {
		if p.Series[series].IsGroup() && len(tree.Above(series)) == 0 {
			sf.Top = append(sf.Top, p.Series[series].Name)
		}
	}
	return sf, nil
}

func namesOf(p assimilate.Plan, series []int) (names []string) {
	for _, s := range series {
		names = append(names, p.Series[s].Name)
	}
	return names
}

// shownSteps is how many observations a chart has before its forecast.
func shownSteps(p assimilate.Plan) int { return max(24, 3*p.Horizon) }

func overviewRow(p assimilate.Plan, s Standing, of Newest) overview.SeriesRow {
	const low, high = 0, forecast.QuantileCount - 1
	row := overview.Blank()
	row.Standing = s.Standing
	row.Members = len(p.Series[s.series].Members)
	origin := p.NewestOrigin(s.series).Step
	for step := max(0, origin-shownSteps(p)); step < origin; step++ {
		row.Recent = append(row.Recent, metric.Value(p.Observation(s.series, s.target, step)))
	}
	for _, f := range of.Forecasts {
		if f.Target == s.target && f.Lead != forecast.Total {
			row.Times = append(row.Times, p.Timeline.Label(f.Step()))
			row.Mean = append(row.Mean, metric.Value(f.Mean))
			row.Low = append(row.Low, metric.Value(f.Quantiles[low]))
			row.High = append(row.High, metric.Value(f.Quantiles[high]))
		}
	}
	for _, f := range of.Totals {
		if f.Target == s.target {
			row.Total = metric.Value(f.Mean)
			row.TotalLow = metric.Value(f.Quantiles[low])
			row.TotalHigh = metric.Value(f.Quantiles[high])
		}
	}
	return row
}
