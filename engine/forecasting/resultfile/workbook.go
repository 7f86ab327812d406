package resultfile

import (
	"context"
	"io"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/internal/workbook"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// fitsWorkbook is false of a forecast with more rows than a worksheet holds.
func fitsWorkbook(j *query.Job) bool {
	return len(j.Series)*len(j.Targets)*j.Horizon < workbook.MostRows
}

// writeWorkbook writes totals.csv and forecast.csv as two sheets.
func (r forecastFiles) writeWorkbook(ctx context.Context, w io.Writer, s report.Selection) error {
	results, err := r.WithLevel(s.Quantile)
	if err != nil {
		return err
	}
	all, err := results.NewestForecasts(ctx, s.LeadTime)
	if err != nil {
		return err
	}
	j := results.Job
	totals := func(yield func([]any) bool) {
		for _, of := range all {
			for _, f := range of.Totals {
				from, to := timeCell(j, f.Origin), timeCell(j, j.LastOfTotal(f.Series, s.LeadTime))
				if !yield(withSummary(f, j.Series[f.Series].Name, j.Targets[f.Target], from, to)) {
					return
				}
			}
		}
	}
	leads := func(yield func([]any) bool) {
		for _, of := range all {
			for _, f := range of.Forecasts {
				cells := []any{j.Series[f.Series].Name, f.Origin, f.Lead, timeCell(j, f.Step()), j.Targets[f.Target]}
				if f.Lead != forecast.Total && !yield(withSummary(f, cells...)) {
					return
				}
			}
		}
	}
	hasClock := j.Timeline.Stride()%table.Day != 0
	return workbook.Write(w,
		workbook.Sheet{Name: "Totals", Header: totalsHeader(j), Rows: totals, HasClock: hasClock},
		workbook.Sheet{Name: "Forecast", Header: forecastHeader(j), Rows: leads, HasClock: hasClock})
}

func withSummary(f forecast.Summary, cells ...any) []any {
	cells = append(cells, f.Mean)
	for _, v := range assimilate.QuantilesOf(f) {
		cells = append(cells, v)
	}
	return cells
}

// timeCell is a step's time on the clock, or its number.
func timeCell(j *query.Job, step int) any {
	if j.Timeline.IsCalendar() {
		return j.Timeline.Clock(step)
	}
	return j.Timeline.Position(step)
}
