package assimilate

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/report"
)

func newForecastTable(w io.Writer, more ...string) *csv.Writer {
	header := withQuantiles("series", "origin", "horizon", "time", "target", "mean")
	return csv.NewWriter(w, append(header, more...)...)
}

func quantileName(i int) string { return fmt.Sprintf("q%g", forecast.QuantileLevel(i)) }

// startRow writes the columns that every table of forecasts has.
func (r Results) startRow(out *csv.Writer, f forecast.Summary) *csv.Writer {
	out.Text(r.Job.Series[f.Series].Name).Integers(f.Origin, f.Lead).Plain(r.Job.Timeline.Label(f.Step())).
		Text(r.Job.Targets[f.Target])
	return out.Numbers(f.Mean).Numbers(f.Quantiles[:]...)
}

func (r Results) addForecasts(out *csv.Writer, forecasts []forecast.Summary) error {
	for _, f := range forecasts {
		if f.Lead != forecast.Total {
			r.startRow(out, f).EndRow()
		}
	}
	return out.Err()
}

func (r Results) writeBacktest(_ context.Context, w io.Writer, _ report.Selection) error {
	out := newForecastTable(w)
	return out.CloseAfter(backtestPart.Each(r.Archive, 1, r.Archive.Episode(),
		func(forecasts []forecast.Summary) error {
			return r.addForecasts(out, forecasts)
		}))
}

func (r Results) writeHoldout(ctx context.Context, w io.Writer, _ report.Selection) error {
	state, err := r.state(0)
	if err != nil {
		return err
	}
	out := newForecastTable(w)
	return out.CloseAfter(r.Job.HoldoutForecasts(ctx, state, func(forecasts []forecast.Summary) error {
		return r.addForecasts(out, forecasts)
	}))
}

func (r Results) writeIssued(_ context.Context, w io.Writer, _ report.Selection) error {
	out := newForecastTable(w, "dataset_version", "observed")
	return out.CloseAfter(r.eachIssue(func(version int, forecasts []forecast.Summary) {
		for _, f := range forecasts {
			if f.Lead != forecast.Total {
				r.startRow(out, f).Integers(version).Numbers(r.Job.Observation(f.Series, f.Target, f.Step())).EndRow()
			}
		}
	}))
}

// eachOutlook visits every series that can be forecast from its newest observation.
func (r Results) eachOutlook(ctx context.Context, visit func(series int, o Outlook) error) error {
	state, err := r.newestState()
	if err != nil {
		return err
	}
	outlooks := make([]Outlook, r.Job.pool.Size())
	for some := range slices.Chunk(r.Job.Forecastable(), len(outlooks)) {
		err := parallel.Concurrently(ctx, len(some), func(ctx context.Context, i int) (err error) {
			outlooks[i], err = r.Job.Outlook(ctx, state, some[i])
			return err
		})
		for i := 0; i < len(some) && err == nil; i++ {
			err = visit(some[i], outlooks[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r Results) writeForecast(ctx context.Context, w io.Writer, _ report.Selection) error {
	out := newForecastTable(w)
	add := func(_ int, o Outlook) error { return r.addForecasts(out, o.Forecasts()) }
	return out.CloseAfter(r.eachOutlook(ctx, add))
}

func (r Results) writePaths(ctx context.Context, w io.Writer, _ report.Selection) error {
	out := csv.NewWriter(w, "series", "path", "time", "target", "value")
	return out.CloseAfter(r.eachOutlook(ctx, func(series int, o Outlook) error {
		s := &r.Job.Series[series]
		for target, name := range r.Job.Targets {
			if !r.Job.HasBegun(r.Job.NewestOrigin(series), target) {
				continue
			}
			var times []string
			for _, lead := range o.openLeads(target) {
				times = append(times, r.Job.Timeline.Label(s.End+lead))
			}
			for i, path := range o.Paths(target, r.Job.Settings.Paths) {
				for k, v := range path {
					out.Text(s.Name).Integers(i + 1).Plain(times[k]).Text(name).Numbers(v).EndRow()
				}
			}
		}
		return out.Err()
	}))
}

func withQuantiles(header ...string) []string {
	for i := range forecast.QuantileCount {
		header = append(header, quantileName(i))
	}
	return header
}
