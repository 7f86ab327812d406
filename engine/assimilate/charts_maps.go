package assimilate

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

var mapsChart = report.Chart{Name: "maps", Title: "Forecast fields", Data: "maps.csv",
	Caption: "Each draw is a whole field that could happen, and should look as real as the observed one. " +
		"The error of the mean should be about as large as the spread."}

func (r Results) mapFiles() []report.File {
	data := report.File{Name: mapsChart.Data, Description: mapsChart.Title, Figure: true, Write: r.writeMapData}
	return append([]report.File{data}, report.InEachFormat(mapsChart, r.writeMaps)...)
}

func (r Results) writeMaps(ctx context.Context, w io.Writer, format string, s report.Selection) error {
	f, err := r.fieldForecast(ctx, s)
	if err != nil {
		return err
	}
	grid, observed := r.Job.Grid, r.Job.Length
	levels := figure.NewScale(figure.InUnits(grid.Variable, grid), figure.LevelRamp,
		append(f.draws[:], f.observed, f.newest)...)
	spread := figure.NewScale(figure.InUnits("Spread", grid), figure.SpreadRamp, f.spread, []float64{0})
	miss := figure.NewScale(figure.InUnits("Error", grid), figure.ErrorRamp, f.miss)
	if !slices.ContainsFunc(f.miss, table.Observed) {
		miss.High = spread.High
	}
	miss.High = max(miss.High, -miss.Low)
	miss.Low = -miss.High
	maps := []*figure.Figure{figure.Map("Observed", grid, f.observed, levels)}
	for i, field := range f.draws {
		maps = append(maps, figure.Map(fmt.Sprint("Draw ", i+1), grid, field, levels))
	}
	maps = append(maps, figure.Map("Newest before the forecast", grid, f.newest, levels),
		figure.Map("Mean", grid, f.mean, levels),
		figure.Map("Spread (sd)", grid, f.spread, spread), figure.Map("Error of the mean", grid, f.miss, miss))
	heading := figure.ShortTime(r.Job.Timeline.Label(f.step)) + ", forecast from " +
		figure.ShortTime(r.Job.Timeline.Label(min(f.step, observed)-1))
	if _, learned := r.Job.StepsOf(r.Archive.Episode()); f.step < learned {
		heading += ". The model has learned from it, so this flatters it"
	}
	return figure.WriteMaps(w, format, heading, grid, 4, maps, levels, spread, miss)
}
