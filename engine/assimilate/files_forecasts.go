package assimilate

import (
	"cmp"
	"context"
	"io"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/report"
)

func (p Plan) forecastHeader() []string {
	header := []string{"series", "origin", "horizon", "time", "target", "mean"}
	return append(header, quantileNames(p.Settings.Quantiles)...)
}

func (r Results) newForecastTable(w io.Writer, more ...string) *csv.Writer {
	return csv.NewWriter(w, append(r.Job.forecastHeader(), more...)...)
}

// startRow writes the columns that every table of forecasts has.
func (r Results) startRow(out *csv.Writer, f forecast.Summary) *csv.Writer {
	out.Text(r.Job.Series[f.Series].Name).Integers(f.Origin, f.Lead).Plain(r.Job.Timeline.Label(f.Step())).
		Text(r.Job.Targets[f.Target])
	return out.Numbers(f.Mean).Numbers(f.Quantiles[:]...).Numbers(f.Extra...)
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
	out := r.newForecastTable(w)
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
	out := r.newForecastTable(w)
	return out.CloseAfter(r.Job.HoldoutForecasts(ctx, state, func(forecasts []forecast.Summary) error {
		return r.addForecasts(out, forecasts)
	}))
}

func (r Results) writeIssued(_ context.Context, w io.Writer, _ report.Selection) error {
	out := r.newForecastTable(w, "dataset_version", "observed")
	return out.CloseAfter(r.eachIssue(func(version int, forecasts []forecast.Summary) {
		for _, f := range forecasts {
			if f.Lead != forecast.Total {
				r.startRow(out, f).Integers(version).Numbers(r.Job.Observation(f.Series, f.Target, f.Step())).EndRow()
			}
		}
	}))
}

// eachOutlook visits every series that can be forecast from its newest observation.
func (r Results) eachOutlook(ctx context.Context, visit func(Outlook) error) error {
	state, err := r.newestState()
	if err != nil {
		return err
	}
	same := func(o Outlook) Outlook { return o }
	return mapOutlooks(ctx, r.Job, state, r.Job.Forecastable(), r.Job.Settings.Quantiles, same, visit)
}

// newestForecasts takes a lead time of 0 for the job's own.
func (r Results) newestForecasts(ctx context.Context, leadTime int) ([]newest, error) {
	state, err := r.newestState()
	if err = cmp.Or(err, r.Job.Settings.checkLeadTime(leadTime)); err != nil {
		return nil, err
	}
	return r.Job.newestForecasts(ctx, state, leadTime)
}

func (r Results) writeForecast(ctx context.Context, w io.Writer, _ report.Selection) error {
	all, err := r.newestForecasts(ctx, 0)
	out := r.newForecastTable(w)
	for i := 0; i < len(all) && err == nil; i++ {
		err = r.addForecasts(out, all[i].forecasts)
	}
	return out.CloseAfter(err)
}

func (p Plan) totalsHeader() []string {
	return append([]string{"series", "target", "from", "to", "mean"}, quantileNames(p.Settings.Quantiles)...)
}

// lastOfTotal is the last step in a series' total over a lead time.
func (p Plan) lastOfTotal(series, leadTime int) int {
	return p.NewestOrigin(series).Step + min(p.leadTime(leadTime), p.leadsKnown(series)) - 1
}

func (r Results) writeTotals(ctx context.Context, w io.Writer, s report.Selection) error {
	r, err := r.withLevel(s.Quantile)
	if err != nil {
		return err
	}
	all, err := r.newestForecasts(ctx, s.LeadTime)
	out, timeline := csv.NewWriter(w, r.Job.totalsHeader()...), r.Job.Timeline
	for _, of := range all {
		for _, f := range of.totals {
			out.Text(r.Job.Series[f.Series].Name, r.Job.Targets[f.Target])
			out.Plain(timeline.Label(f.Origin)).Plain(timeline.Label(r.Job.lastOfTotal(f.Series, s.LeadTime)))
			out.Numbers(f.Mean).Numbers(quantilesOf(f)...).EndRow()
		}
	}
	return out.CloseAfter(err)
}

func (r Results) writePaths(ctx context.Context, w io.Writer, _ report.Selection) error {
	out := csv.NewWriter(w, "series", "path", "time", "target", "value")
	return out.CloseAfter(r.eachOutlook(ctx, func(o Outlook) error {
		s := &r.Job.Series[o.at.Series]
		for target, name := range r.Job.Targets {
			if !r.Job.HasBegun(o.at, target) {
				continue
			}
			var times []string
			for _, lead := range o.openLeads(target) {
				times = append(times, r.Job.Timeline.Label(o.at.Step+lead))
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
