package resultfile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/report"
)

// forecastFiles writes the tables and charts of forecasts.
type forecastFiles struct{ query.Results }

func forecastHeader(j *query.Job) []string {
	header := []string{"series", "origin", "horizon", "time", "target", "mean"}
	return append(header, assimilate.QuantileNames(j.Settings.Quantiles)...)
}

func (r forecastFiles) newForecastTable(w io.Writer, more ...string) *csv.Writer {
	return csv.NewWriter(w, append(forecastHeader(r.Job), more...)...)
}

// startRow writes the columns that every table of forecasts has.
func (r forecastFiles) startRow(out *csv.Writer, f forecast.Summary) *csv.Writer {
	out.Text(r.Job.Series[f.Series].Name).Integers(f.Origin, f.Lead).Plain(r.Job.Timeline.Label(f.Step())).
		Text(r.Job.Targets[f.Target])
	return out.Numbers(f.Mean).Numbers(f.Quantiles[:]...).Numbers(f.Extra...)
}

func (r forecastFiles) addForecasts(out *csv.Writer, forecasts []forecast.Summary) error {
	for _, f := range forecasts {
		if f.Lead != forecast.Total {
			r.startRow(out, f).EndRow()
		}
	}
	return out.Err()
}

func (r forecastFiles) writeBacktest(_ context.Context, w io.Writer, _ report.Selection) error {
	out := r.newForecastTable(w)
	return out.CloseAfter(assimilate.BacktestPart.Each(r.Archive, 1, r.Archive.Episode(),
		func(forecasts []forecast.Summary) error {
			return r.addForecasts(out, forecasts)
		}))
}

func (r forecastFiles) writeHoldout(ctx context.Context, w io.Writer, _ report.Selection) error {
	state, err := r.State(0)
	if err != nil {
		return err
	}
	out := r.newForecastTable(w)
	return out.CloseAfter(r.Job.HoldoutForecasts(ctx, state, func(forecasts []forecast.Summary) error {
		return r.addForecasts(out, forecasts)
	}))
}

func (r forecastFiles) writeIssued(_ context.Context, w io.Writer, _ report.Selection) error {
	out := r.newForecastTable(w, "dataset_version", "observed")
	return out.CloseAfter(r.EachIssue(func(version int, forecasts []forecast.Summary) {
		for _, f := range forecasts {
			if f.Lead != forecast.Total {
				r.startRow(out, f).Integers(version).Numbers(r.Job.Reported(f.Series, f.Target, f.Step())).EndRow()
			}
		}
	}))
}

func (r forecastFiles) writeForecast(ctx context.Context, w io.Writer, _ report.Selection) error {
	all, err := r.NewestForecasts(ctx, 0)
	out := r.newForecastTable(w)
	for i := 0; i < len(all) && err == nil; i++ {
		err = r.addForecasts(out, all[i].Forecasts)
	}
	return out.CloseAfter(err)
}

func (r forecastFiles) writeNowcast(_ context.Context, w io.Writer, _ report.Selection) error {
	j, out := r.Job, r.newForecastTable(w, "reported")
	for series := range j.Series {
		origin := j.NewestOrigin(series).Step
		for target := range j.Targets {
			for _, f := range j.Nowcast(series, target) {
				f.Lead = f.Step() - origin + 1
				f.Origin = origin
				r.startRow(out, f).Numbers(j.Reported(series, target, f.Step())).EndRow()
			}
		}
	}
	return out.CloseAfter(nil)
}

func totalsHeader(j *query.Job) []string {
	return append([]string{"series", "target", "from", "to", "mean"}, assimilate.QuantileNames(j.Settings.Quantiles)...)
}

func (r forecastFiles) writeTotals(ctx context.Context, w io.Writer, s report.Selection) error {
	results, err := r.WithLevel(s.Quantile)
	if err != nil {
		return err
	}
	if r.Job.Settings.TotalsBy != "" && s.LeadTime == 0 {
		return forecastFiles{results}.writePeriodTotals(ctx, w)
	}
	all, err := results.NewestForecasts(ctx, s.LeadTime)
	out, timeline := csv.NewWriter(w, totalsHeader(results.Job)...), r.Job.Timeline
	for _, of := range all {
		for _, f := range of.Totals {
			out.Text(r.Job.Series[f.Series].Name, r.Job.Targets[f.Target])
			out.Plain(timeline.Label(f.Origin)).Plain(timeline.Label(r.Job.LastOfTotal(f.Series, s.LeadTime)))
			out.Numbers(f.Mean).Numbers(assimilate.QuantilesOf(f)...).EndRow()
		}
	}
	return out.CloseAfter(err)
}

func (r forecastFiles) writePeriodTotals(ctx context.Context, w io.Writer) error {
	out, timeline := csv.NewWriter(w, append(totalsHeader(r.Job), "observed", "complete")...), r.Job.Timeline
	return out.CloseAfter(r.EachPeriodTotal(ctx, func(t query.PeriodTotal) {
		out.Text(r.Job.Series[t.Series].Name, r.Job.Targets[t.Target])
		out.Plain(timeline.Label(t.From)).Plain(timeline.Label(t.To))
		out.Numbers(t.Mean).Numbers(assimilate.QuantilesOf(t.Summary)...)
		out.Numbers(t.Observed).Plain(strconv.FormatBool(t.IsComplete)).EndRow()
	}))
}

func (r forecastFiles) writePaths(ctx context.Context, w io.Writer, _ report.Selection) error {
	out := csv.NewWriter(w, "series", "path", "time", "target", "value")
	return out.CloseAfter(r.EachForecast(ctx, func(sf query.SeriesForecast) error {
		s := &r.Job.Series[sf.At.Series]
		for target, name := range r.Job.Targets {
			if !r.Job.HasBegun(sf.At, target) {
				continue
			}
			var times []string
			for _, lead := range sf.OpenLeads(target) {
				times = append(times, r.Job.Timeline.Label(sf.At.Step+lead))
			}
			for i, path := range sf.Paths(target, r.Job.Settings.Paths) {
				for k, v := range path {
					out.Text(s.Name).Integers(i + 1).Plain(times[k]).Text(name).Numbers(v).EndRow()
				}
			}
		}
		return out.Err()
	}))
}

func (r forecastFiles) writeSeries(ctx context.Context, w io.Writer, _ report.Selection) error {
	all, err := r.Standings(ctx)
	out := csv.NewWriter(w, "series", "target", "attention", "cases", "error_ratio", "best_rule", "error_growth",
		"bias", "coverage90", "age", "newest")
	for _, s := range all {
		out.Text(s.Series, s.Target, s.Concern).Integers(s.Cases).Values(s.ErrorRatio).Text(s.BestRule)
		out.Values(s.Growth, s.Bias, s.Coverage90, s.Age).Plain(s.Newest).EndRow()
	}
	return out.CloseAfter(err)
}

// surprises has all that the job has kept, or else the recent ones of a job that follows its dataset.
func (r forecastFiles) surprises(no lacks) report.File {
	if r.Job.Settings.Surprises == "all" {
		all := func(_ context.Context, s report.Selection) ([]query.Surprise, error) { return r.AllSurprises(s) }
		return file("surprises.csv", "The readings that were not expected", surprisesWriter(all), "")
	}
	if no.issues != "" {
		no.issues += ", or surprises=all"
	}
	return served("surprises.csv", "Recent readings that were not expected", surprisesWriter(r.Surprises), no.issues)
}

func surprisesWriter(find func(context.Context, report.Selection) ([]query.Surprise, error)) writeFunc {
	return func(ctx context.Context, w io.Writer, selection report.Selection) error {
		all, err := find(ctx, selection)
		out := csv.NewWriter(w, "series", "target", "time", "observed", "mean", "tail_chance", "stuck")
		for _, s := range all {
			out.Text(s.Series, s.Target).Plain(s.Time).Numbers(s.Observed, s.Mean, s.TailChance)
			out.Plain(strconv.FormatBool(s.IsStuck)).EndRow()
		}
		return out.CloseAfter(err)
	}
}

func (r forecastFiles) drawForecast(ctx context.Context, s report.Selection, f *figure.Figure) error {
	answers, err := r.Answer(ctx, query.Question{
		Series: r.Job.Series[s.Series].Name, Target: r.Job.Targets[s.Target], Chart: true,
	})
	r.nameSeries(f, s)
	if len(answers) > 0 {
		answers[0].Chart.Draw(f)
	} else if fault.KindOf(err) == fault.Invalid { // Other series can be forecast, but not this one.
		return nil
	}
	return err
}

func (r forecastFiles) drawBacktest(_ context.Context, s report.Selection, f *figure.Figure) error {
	fan, err := r.Backtest(s)
	r.nameSeries(f, s)
	f.Title.Text += fmt.Sprintf(", episode %d", cmp.Or(s.Episode, r.Archive.Episode()))
	fan.Draw(f)
	return err
}

func (r forecastFiles) nameSeries(f *figure.Figure, s report.Selection) {
	if len(r.Job.Series) > 1 {
		f.Title.Text += ": " + r.Job.Series[s.Series].Name
	}
}
