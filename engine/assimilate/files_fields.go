package assimilate

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/netcdf"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// MapSteps are the time steps that a grid's maps are offered for, counted from 1.
type MapSteps struct {
	First   int      `json:"first"`
	Default int      `json:"default"`
	Times   []string `json:"times" doc:"One for each step from the first."`
}

// MapSteps are the held-out ones, or else the newest that were learned from, and then the horizon.
func (r Results) MapSteps(report.Selection) (m MapSteps, err error) {
	const learned = 30
	if r.Job.Grid == nil {
		return m, fault.Invalidf("this job does not forecast a whole grid")
	}
	observed, s := r.Job.Length, r.Job.Settings
	m = MapSteps{First: max(1, observed-cmp.Or(s.Holdout, learned)) + 1, Default: observed + 1}
	if s.Holdout > 0 {
		m.Default = observed
	}
	for step := m.First; step <= observed+s.Horizon; step++ {
		m.Times = append(m.Times, r.Job.Timeline.Label(step-1))
	}
	return m, nil
}

const drawsShown = 3

// fieldForecast has a value, or NaN, for each cell in each of its fields.
type fieldForecast struct {
	step                                 int // from 0
	observed, newest, mean, spread, miss []float64
	draws                                [drawsShown][]float64
}

func (r Results) fieldForecast(ctx context.Context, s report.Selection) (f fieldForecast, err error) {
	steps, err := r.MapSteps(s)
	f.step = cmp.Or(s.Step, steps.Default) - 1
	if err != nil {
		return f, err
	}
	if last := steps.First + len(steps.Times) - 1; f.step < 1 || f.step >= last {
		return f, fault.Invalidf("step must be from 2 to %d", last)
	}
	state, err := r.state(0)
	if err != nil {
		return f, err
	}
	cells, err := r.Job.Draws(ctx, state, f.step)
	for cell, draws := range cells {
		if draws == nil {
			draws = []float64{math.NaN()}
		}
		mean, sd := stat.PopMeanStdDev(draws, nil)
		f.observed = append(f.observed, r.Job.Observation(0, cell, f.step))
		f.newest = append(f.newest, r.Job.Newest(forecast.Origin{Step: f.step}, cell))
		f.mean = append(f.mean, mean)
		f.spread = append(f.spread, sd)
		f.miss = append(f.miss, mean-f.observed[cell])
		for i := range f.draws {
			f.draws[i] = append(f.draws[i], draws[i*len(draws)/drawsShown])
		}
	}
	return f, err
}

func (r Results) writeMapData(ctx context.Context, w io.Writer, selection report.Selection) error {
	f, err := r.fieldForecast(ctx, selection)
	out := csv.NewWriter(w, "time", "lat", "lon", "observed", "newest", "mean", "spread", "error", "draw1",
		"draw2", "draw3")
	grid := r.Job.Grid
	for cell := range f.mean {
		out.Plain(r.Job.Timeline.Label(f.step)).Numbers(grid.Latitudes[cell/len(grid.Longitudes)],
			grid.Longitudes[cell%len(grid.Longitudes)])
		for _, field := range append([][]float64{f.observed, f.newest, f.mean, f.spread, f.miss}, f.draws[:]...) {
			out.Numbers(field[cell])
		}
		out.EndRow()
	}
	return out.CloseAfter(err)
}

// writeFields writes the forecast from the newest observation by the CF conventions.
func (r Results) writeFields(ctx context.Context, w io.Writer, _ report.Selection) error {
	return r.eachOutlook(ctx, func(o Outlook) error {
		var file netcdf.Writer
		grid := r.Job.Grid
		leads := r.Job.Horizon
		paths := len(o.Paths(0, r.Job.Settings.Paths))
		size := leads * grid.Cells()
		blank := func(copies int) []float32 { return slices.Repeat([]float32{float32(math.NaN())}, copies*size) }
		mean := blank(1)
		quantiles := blank(forecast.QuantileCount)
		draws := blank(paths)
		for _, f := range o.Forecasts() {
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
			for i, path := range o.Paths(f.Target, paths) {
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
