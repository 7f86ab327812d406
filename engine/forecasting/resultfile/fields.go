package resultfile

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/netcdf"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// fieldFiles writes a grid's maps and fields.
type fieldFiles struct{ query.Results }

var mapsChart = report.Chart{Name: "maps", Title: "Forecast fields", Data: "maps.csv",
	Caption: "Each draw is a whole field that could happen, and should look as real as the observed one. " +
		"The error of the mean should be about as large as the spread."}

func (r fieldFiles) files() []report.File {
	data := report.File{Name: mapsChart.Data, Description: mapsChart.Title, Figure: true, Write: r.writeMapData}
	return append([]report.File{data}, report.InEachFormat(mapsChart, r.writeMaps)...)
}

func (r fieldFiles) writeMaps(ctx context.Context, w io.Writer, format string, s report.Selection) error {
	f, err := r.FieldForecast(ctx, s)
	if err != nil {
		return err
	}
	grid, observed := r.Job.Grid, r.Job.Length
	levels := figure.NewScale(figure.InUnits(grid.Variable, grid), figure.LevelRamp,
		append(f.Draws[:], f.Observed, f.Newest)...)
	spread := figure.NewScale(figure.InUnits("Spread", grid), figure.SpreadRamp, f.Spread, []float64{0})
	miss := figure.NewScale(figure.InUnits("Error", grid), figure.ErrorRamp, f.Miss)
	if !slices.ContainsFunc(f.Miss, table.Observed) {
		miss.High = spread.High
	}
	miss.High = max(miss.High, -miss.Low)
	miss.Low = -miss.High
	maps := []*figure.Figure{figure.Map("Observed", grid, f.Observed, levels)}
	for i, field := range f.Draws {
		maps = append(maps, figure.Map(fmt.Sprint("Draw ", i+1), grid, field, levels))
	}
	maps = append(maps, figure.Map("Newest before the forecast", grid, f.Newest, levels),
		figure.Map("Mean", grid, f.Mean, levels),
		figure.Map("Spread (sd)", grid, f.Spread, spread), figure.Map("Error of the mean", grid, f.Miss, miss))
	heading := figure.ShortTime(r.Job.Timeline.Label(f.Step)) + ", forecast from " +
		figure.ShortTime(r.Job.Timeline.Label(min(f.Step, observed)-1))
	if _, learned := r.Job.StepsOf(r.Archive.Episode()); f.Step < learned {
		heading += ". The model has learned from it, so this flatters it"
	}
	return figure.WriteMaps(w, format, heading, grid, 4, maps, levels, spread, miss)
}

func (r fieldFiles) writeMapData(ctx context.Context, w io.Writer, selection report.Selection) error {
	f, err := r.FieldForecast(ctx, selection)
	out := csv.NewWriter(w, "time", "lat", "lon", "observed", "newest", "mean", "spread", "error", "draw1",
		"draw2", "draw3")
	grid := r.Job.Grid
	for cell := range f.Mean {
		out.Plain(r.Job.Timeline.Label(f.Step)).Numbers(grid.Latitudes[cell/len(grid.Longitudes)],
			grid.Longitudes[cell%len(grid.Longitudes)])
		for _, field := range append([][]float64{f.Observed, f.Newest, f.Mean, f.Spread, f.Miss}, f.Draws[:]...) {
			out.Numbers(field[cell])
		}
		out.EndRow()
	}
	return out.CloseAfter(err)
}

// writeFields writes the forecast from the newest observation by the CF conventions.
func (r fieldFiles) writeFields(ctx context.Context, w io.Writer, _ report.Selection) error {
	return r.EachForecast(ctx, func(sf query.SeriesForecast) error {
		var file netcdf.Writer
		grid := r.Job.Grid
		leads := r.Job.Horizon
		paths := len(sf.Paths(0, r.Job.Settings.Paths))
		size := leads * grid.Cells()
		blank := func(copies int) []float32 { return slices.Repeat([]float32{float32(math.NaN())}, copies*size) }
		mean := blank(1)
		quantiles := blank(forecast.QuantileCount)
		draws := blank(paths)
		for _, f := range sf.Forecasts() {
			if f.Lead == forecast.Total {
				continue
			}
			at := (f.Lead-1)*grid.Cells() + f.Target
			mean[at] = float32(f.Mean)
			for i, v := range f.Quantiles {
				quantiles[i*size+at] = float32(v)
			}
			if f.Lead > 1 {
				continue
			}
			for i, path := range sf.Paths(f.Target, paths) {
				for lead, v := range path {
					draws[i*size+lead*grid.Cells()+at] = float32(v)
				}
			}
		}

		var times, levels []float64
		for lead := range leads {
			times = append(times, float64(r.Job.Timeline.Instant(r.Job.Length+lead))/float64(table.Second))
		}
		for i := range forecast.QuantileCount {
			levels = append(levels, forecast.QuantileLevel(i))
		}
		var clock, units []string
		if r.Job.Timeline.IsCalendar() {
			clock = []string{"units", "seconds since 1970-01-01", "calendar", "proleptic_gregorian"}
		} else if grid.Calendar != "" {
			clock = []string{"units", "days since 0000-01-01", "calendar", grid.Calendar}
		}
		if grid.Units != "" {
			units = []string{"units", grid.Units}
		}
		axes := []int{
			file.Coordinate("time", times, clock...), file.Coordinate("lat", grid.Latitudes, "units", "degrees_north"),
			file.Coordinate("lon", grid.Longitudes, "units", "degrees_east"),
		}
		file.Variable("expected", axes, mean, append(units, "long_name", grid.Variable+", mean forecast")...)
		file.Variable("quantiles", append([]int{file.Coordinate("quantile", levels)}, axes...), quantiles,
			append(units, "long_name", grid.Variable+", quantiles")...)
		file.Variable("draws", append([]int{file.Numbered("draw", paths)}, axes...), draws,
			append(units, "long_name", grid.Variable+", joint draws")...)
		_, err := w.Write(file.Bytes())
		return err
	})
}
