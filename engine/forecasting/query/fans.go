package query

import (
	"cmp"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/report"
)

// newFan covers the steps [from, to), with at most one forecast for each.
func newFan(j *Job, s report.Selection, from, to int, byStep map[int]*forecast.Summary) report.Fan {
	timeline := j.Timeline
	fan := report.Fan{Target: j.Targets[s.Target], Calendar: timeline.IsCalendar()}
	for step := from; step < to; step++ {
		f, before := byStep[step], byStep[step-1]
		if f != nil && before != nil && f.Origin != before.Origin && before.Lead > 1 && step > from {
			fan.Add((timeline.Position(step-1)+timeline.Position(step))/2, math.NaN(), nil)
		}
		fan.Add(timeline.Position(step), j.Reported(s.Series, s.Target, step), f)
	}
	return fan
}

// forecastFan shows the latest observations of one target, and then its forecasts spreading out from the last, or
// from the first that may still be revised.
func forecastFan(j *Job, forecasts []forecast.Summary) report.Fan {
	first, horizon := forecasts[0], j.Horizon
	newest := j.Observation(first.Series, first.Target, first.Origin-1)
	byStep := map[int]*forecast.Summary{}
	if forecast.JumpChance(j.Forecaster, first.At(), first.Target) == 0 {
		byStep[first.Origin-1] = &forecast.Summary{
			Origin:    first.Origin,
			Quantiles: forecast.Quantiles(slices.Repeat([]float64{newest}, forecast.QuantileCount)),
		}
	}
	for _, f := range j.Nowcast(first.Series, first.Target) {
		byStep[f.Step()] = &f
	}
	for i, f := range forecasts {
		if f.Lead != forecast.Total {
			byStep[f.Step()] = &forecasts[i]
		}
	}
	return newFan(j, report.Selection{Series: first.Series, Target: first.Target},
		max(0, first.Origin-shownSteps(j.Plan)), first.Origin+horizon, byStep)
}

// Backtest shows the forecasts that were made of an episode, and of enough before it to fill a
// chart. Each is shown to its end before a later one takes over.
func (r Results) Backtest(s report.Selection) (report.Fan, error) {
	const fewestSteps = 100
	settings := r.Job.Settings
	// A series that has ended shows its own last episode.
	episode := min(cmp.Or(s.Episode, r.Archive.Episode()), judgedEpisodes(r, s.Series).last)
	from, to := r.Job.StepsOf(max(episode, 1))
	from = max(0, min(from, to-max(fewestSteps, 4*settings.Horizon)))
	spacing := max(1, settings.Horizon/settings.BacktestEvery) * settings.BacktestEvery
	byStep := map[int]*forecast.Summary{}
	err := assimilate.BacktestPart.Each(r.Archive, (from-settings.Horizon)/settings.Episode+1, episode,
		func(forecasts []forecast.Summary) error {
			for i, f := range forecasts {
				if f.Series == s.Series && f.Target == s.Target && f.Lead != forecast.Total && f.Origin%spacing == 0 {
					byStep[f.Step()] = &forecasts[i]
				}
			}
			return nil
		})
	return newFan(r.Job, s, from, to, byStep), err
}
