package assimilate

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/overview"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
)

// standing has the places of its series and target too.
type standing struct {
	overview.Standing
	series, target int
}

// standings has one for each series and target, the most in need of attention first.
func (r Results) standings(ctx context.Context) ([]standing, error) {
	state, err := r.newestState()
	if err != nil {
		return nil, err
	}
	return remembered(ctx, r.Job, state, "standings", func() ([]standing, error) {
		records, err := r.seriesRecords(ctx, state)
		if err != nil {
			return nil, err
		}
		all, targets := make([]standing, len(records)), len(r.Job.Targets)
		err = r.Job.pool.Each(ctx, len(all), func(_, i int) error {
			series, target := i/targets, i%targets
			all[i] = standing{r.Job.standing(series, target, records[i]), series, target}
			return nil
		})
		slices.SortStableFunc(all, func(a, b standing) int { return cmp.Compare(b.Severity, a.Severity) })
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
func (r Results) seriesRecords(ctx context.Context, state State) ([]seriesRecord, error) {
	const usualSteps, quickDraws = 28, 128
	j := r.Job
	all := j.chosenSeries(report.Selection{})
	ends, starts := make([]int, len(all)), make([]int, len(all)) // of what is recent
	for series := range all {
		judged := r.judgedEpisodes(series)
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
	err := r.eachJudgedForecast(all, func(f forecast.Summary) { add(f, !isSample) })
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
	source := j.source(j.mixture(state, j.Settings.Islands))
	forecasts, err := quick.summaries(ctx, source, origins, j.Horizon, j.seed.At(backtestStream))
	for _, f := range forecasts {
		add(f, true)
	}
	return records, err
}

// standing puts a series that has long ended last, since nothing can be done about it.
func (p Plan) standing(series, target int, record seriesRecord) overview.Standing {
	const lackingSeverity, staleSeverity, horizonsToEnd = 4, 2, 4
	s := overview.Standing{
		Series: p.Series[series].Name, Target: p.Targets[target],
		Standing: skill.Stand(p.Task, record.recent, record.earlier), Age: metric.Value(math.NaN()),
	}
	_, end := p.Series[series].Targets[target].Span()
	if end == 0 {
		s.Raise("no values", staleSeverity)
		return s
	}
	age := p.Length - end
	s.Age = metric.Value(age)
	s.Newest = p.Timeline.Label(end - 1)
	switch {
	case age > horizonsToEnd*max(p.Horizon, p.Week()):
		s.Concern = ""
		s.Severity = 0
	case age >= max(p.Horizon, 2):
		s.Raise("no recent value", staleSeverity)
	case p.leadsKnown(series) == 0:
		s.Raise("future inputs lacking", lackingSeverity)
	}
	return s
}

func (r Results) writeSeries(ctx context.Context, w io.Writer, _ report.Selection) error {
	all, err := r.standings(ctx)
	out := csv.NewWriter(w, "series", "target", "attention", "cases", "error_ratio", "best_rule", "error_growth",
		"bias",
		"coverage90", "age", "newest")
	for _, s := range all {
		out.Text(s.Series, s.Target, s.Concern).Integers(s.Cases).Values(s.ErrorRatio).Text(s.BestRule)
		out.Values(s.Growth, s.Bias, s.Coverage90, s.Age).Plain(s.Newest).EndRow()
	}
	return out.CloseAfter(err)
}
