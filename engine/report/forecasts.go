package report

import (
	"context"
	"fmt"
	"io"

	"github.com/prequel/prequel/engine/assimilate"
)

func newForecastSheet(w io.Writer, more ...string) *sheet {
	header := []string{"series", "origin", "horizon", "time", "target", "mean"}
	for i := range assimilate.QuantileCount {
		header = append(header, quantileName(i))
	}
	return newSheet(w, append(header, more...)...)
}

func quantileName(i int) string { return fmt.Sprintf("q%g", assimilate.QuantileLevel(i)) }

// startRow writes the columns that every table of forecasts has.
func (r Results) startRow(s *sheet, f assimilate.Forecast) *sheet {
	s.text(r.Job.Series[f.Series]).integers(f.Origin, f.Lead).plain(r.Job.Timeline.Label(f.Step())).text(r.Job.Settings.Targets[f.Target])
	return s.numbers(f.Mean).numbers(f.Quantiles[:]...)
}

func (r Results) addForecasts(s *sheet, forecasts []assimilate.Forecast) error {
	for _, f := range forecasts {
		if f.Lead != assimilate.Total {
			r.startRow(s, f).endRow()
		}
	}
	return s.out.Error()
}

func (r Results) writeBacktest(_ context.Context, w io.Writer, _ Selection) error {
	s := newForecastSheet(w)
	return s.closeAfter(each(r.Archive, BacktestPart, 1, r.Archive.Episode(), func(forecasts []assimilate.Forecast) error {
		return r.addForecasts(s, forecasts)
	}))
}

func (r Results) writeHoldout(ctx context.Context, w io.Writer, _ Selection) error {
	state, err := r.State(0)
	if err != nil {
		return err
	}
	s := newForecastSheet(w)
	return s.closeAfter(r.Job.HoldoutForecasts(ctx, state, func(forecasts []assimilate.Forecast) error { return r.addForecasts(s, forecasts) }))
}

func (r Results) writeIssued(_ context.Context, w io.Writer, _ Selection) error {
	s := newForecastSheet(w, "dataset_version", "observed")
	return s.closeAfter(r.eachIssue(func(version int, forecasts []assimilate.Forecast) {
		for _, f := range forecasts {
			if f.Lead != assimilate.Total {
				r.startRow(s, f).integers(version).numbers(r.Job.Observation(f.Series, f.Target, f.Step())).endRow()
			}
		}
	}))
}

// eachOutlook visits every series that can be forecast from its newest observation.
func (r Results) eachOutlook(ctx context.Context, visit func(series int, o assimilate.Outlook) error) error {
	state, err := r.State(0)
	if err != nil {
		return err
	}
	for _, series := range r.Job.Forecastable() {
		outlook, err := r.Job.Outlook(ctx, state, series)
		if err != nil {
			return err
		}
		if err := visit(series, outlook); err != nil {
			return err
		}
	}
	return nil
}

func (r Results) writeForecast(ctx context.Context, w io.Writer, _ Selection) error {
	s := newForecastSheet(w)
	return s.closeAfter(r.eachOutlook(ctx, func(_ int, o assimilate.Outlook) error { return r.addForecasts(s, o.Forecasts) }))
}

func (r Results) writePaths(ctx context.Context, w io.Writer, _ Selection) error {
	s := newSheet(w, "series", "path", "time", "target", "value")
	return s.closeAfter(r.eachOutlook(ctx, func(series int, o assimilate.Outlook) error {
		for _, f := range o.Forecasts {
			if f.Lead != 1 {
				continue
			}
			for i, path := range o.Paths(f.Target, r.Job.Settings.Paths) {
				for lead, v := range path {
					s.text(r.Job.Series[series]).integers(i + 1).plain(r.Job.Timeline.Label(f.Origin + lead))
					s.text(r.Job.Settings.Targets[f.Target]).numbers(v).endRow()
				}
			}
		}
		return s.out.Error()
	}))
}
