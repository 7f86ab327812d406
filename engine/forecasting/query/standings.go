package query

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/overview"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
)

// Standing has the places of its series and target too.
type Standing struct {
	overview.Standing
	series, target int
}

// Standings returns a standing for each series and target, the most in need of attention first.
func (r Results) Standings(ctx context.Context) ([]Standing, error) {
	state, err := r.newestState()
	if err != nil {
		return nil, err
	}
	return remembered(ctx, r.Job, state, "standings", func() ([]Standing, error) {
		records, err := seriesRecords(ctx, r, state)
		if err != nil {
			return nil, err
		}
		all, targets := make([]Standing, len(records)), len(r.Job.Targets)
		err = r.Job.Pool.Each(ctx, len(all), func(_, i int) error {
			series, target := i/targets, i%targets
			all[i] = Standing{standingOf(r.Job.Plan, series, target, records[i]), series, target}
			return nil
		})
		slices.SortStableFunc(all, func(a, b Standing) int { return cmp.Compare(b.Severity, a.Severity) })
		return all, err
	})
}

// seriesRecord is the forecasts of one target of one series.
type seriesRecord struct {
	recent  []forecast.Summary
	earlier skill.Errors
}

// seriesRecords are by series and target, each up to the series' own end. A backtest that is only a sample may have
// nothing recent, so the last two horizons are then forecast afresh. One series' values are a tiny part of what the
// posterior has seen there. To be quick, those forecasts take few draws and particles, and groups are forecast
// directly.
func seriesRecords(ctx context.Context, r Results, state assimilate.State) ([]seriesRecord, error) {
	const usualSteps, quickDraws = 28, 128
	j := r.Job
	all := j.chosenSeries(report.Selection{})
	ends, starts := make([]int, len(all)), make([]int, len(all)) // of what is recent
	for series := range all {
		judged := judgedEpisodes(r, series)
		_, end := j.StepsOf(judged.last)
		ends[series] = min(end, j.Series[series].End)
		starts[series] = ends[series] - max(2*j.Horizon, min(usualSteps, (ends[series]-(judged.first-1)*j.Episode)/2))
	}
	isSample := j.Settings.BacktestEvery > j.Horizon && len(j.Series) > 1
	records := make([]seriesRecord, len(j.Series)*len(j.Targets))
	add := func(f forecast.Summary, takesRecent bool) {
		switch record := &records[f.Series*len(j.Targets)+f.Target]; {
		case f.Lead == forecast.Total || f.Step() >= ends[f.Series]:
		case f.Step() < starts[f.Series]:
			record.earlier.Add(j.Task, f)
		case takesRecent:
			record.recent = append(record.recent, f)
		}
	}
	err := eachJudgedForecast(r, all, func(f forecast.Summary) { add(f, !isSample) })
	if err != nil || !isSample {
		return records, err
	}
	var origins []forecast.Origin
	for _, before := range []int{2 * j.Horizon, j.Horizon} {
		for series, end := range ends {
			if end-before > j.Series[series].First {
				origins = append(origins, forecast.Origin{Series: series, Step: end - before})
			}
		}
	}
	quick := j.Plan
	quick.Settings.ForecastDraws = quickDraws
	quick.Settings.Quantiles = nil
	source := j.Source(j.Mixture(state, j.Settings.Islands))
	forecasts, err := quick.Summaries(ctx, source, origins, j.Horizon, j.Seed.At(assimilate.BacktestStream))
	for _, f := range forecasts {
		add(f, true)
	}
	return records, err
}

// standingOf puts a series that has long been silent last of those that need attention, since it may have ended.
func standingOf(p assimilate.Plan, series, target int, record seriesRecord) overview.Standing {
	const lackingSeverity, staleSeverity, endedSeverity = 4, 2, 1
	s := overview.Standing{
		Series: p.Series[series].Name, Target: p.Targets[target],
		Standing: skill.Stand(p.Task, record.recent, record.earlier), Age: metric.Value(math.NaN()),
	}
	_, end := p.Series[series].Targets[target].Span()
	if end == 0 {
		if !p.Series[series].IsLaunch {
			s.Raise("no values", staleSeverity)
		}
		return s
	}
	age := p.Length - end
	s.Age = metric.Value(age)
	s.Newest = p.Timeline.Label(end - 1)
	switch {
	case age > recentSteps(p):
		s.Concern = "long silent"
		s.Severity = endedSeverity
	case age >= max(p.Horizon, 2):
		s.Raise("no recent value", staleSeverity)
	case p.LeadsKnown(series) == 0:
		s.Raise("future inputs lacking", lackingSeverity)
	}
	return s
}
