package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/metric"
)

// Fan sets forecasts of one target against its observations, over a run of steps. A value is null
// where there is none, and a point of nothing but nulls parts one forecast from the next.
type Fan struct {
	Target   string         `json:"target"`
	Calendar bool           `json:"calendar" doc:"Whether x is clock time in Unix seconds. Otherwise it numbers the steps."`
	X        []float64      `json:"x"`
	Observed []metric.Value `json:"observed"`
	Median   []metric.Value `json:"median"`
	Low50    []metric.Value `json:"low50"`
	High50   []metric.Value `json:"high50"`
	Low90    []metric.Value `json:"low90"`
	High90   []metric.Value `json:"high90"`
}

// add appends a point. The forecast may be nil.
func (fan *Fan) add(x, observed float64, f *assimilate.Forecast) {
	fan.X, fan.Observed = append(fan.X, x), append(fan.Observed, metric.Value(observed))
	for quantile, line := range map[int]*[]metric.Value{0: &fan.Low90, 4: &fan.Low50, 9: &fan.Median, 14: &fan.High50, 18: &fan.High90} {
		value := math.NaN()
		if f != nil {
			value = f.Quantiles[quantile]
		}
		*line = append(*line, metric.Value(value))
	}
}

// newFan covers the steps [from, to), with at most one forecast for each.
func (r Results) newFan(s Selection, from, to int, byStep map[int]*assimilate.Forecast) Fan {
	timeline := r.Job.Timeline
	fan := Fan{Target: r.Job.Settings.Targets[s.Target], Calendar: timeline.IsCalendar()}
	for step := from; step < to; step++ {
		f, before := byStep[step], byStep[step-1]
		if f != nil && before != nil && f.Origin != before.Origin && before.Lead > 1 && step > from {
			fan.add((timeline.Position(step-1)+timeline.Position(step))/2, math.NaN(), nil)
		}
		fan.add(timeline.Position(step), r.Job.Observation(s.Series, s.Target, step), f)
	}
	return fan
}

// forecastFan shows the latest observations of one target, and then its forecasts spreading out from the last.
func (r Results) forecastFan(forecasts []assimilate.Forecast) Fan {
	first, horizon := forecasts[0], r.Job.Settings.Horizon
	newest := r.Job.Observation(first.Series, first.Target, first.Origin-1)
	byStep := map[int]*assimilate.Forecast{}
	if !r.Job.Doubts(first.Series, first.Target) {
		byStep[first.Origin-1] = &assimilate.Forecast{Origin: first.Origin, Quantiles: [assimilate.QuantileCount]float64(slices.Repeat([]float64{newest}, assimilate.QuantileCount))}
	}
	for i, f := range forecasts {
		if f.Lead != assimilate.Total {
			byStep[f.Step()] = &forecasts[i]
		}
	}
	return r.newFan(Selection{Series: first.Series, Target: first.Target}, max(0, first.Origin-max(24, 3*horizon)), first.Origin+horizon, byStep)
}

// Backtest shows the forecasts that were made of an episode, and of enough before it to fill a
// chart. Each is shown to its end before a later one takes over.
func (r Results) Backtest(s Selection) (Fan, error) {
	const fewestSteps = 100
	settings, episode := r.Job.Settings, cmp.Or(s.Episode, r.Archive.Episode())
	from, to := r.Job.StepsOf(max(episode, 1))
	from = max(0, min(from, to-max(fewestSteps, 4*settings.Horizon)))
	spacing := max(1, settings.Horizon/settings.BacktestEvery) * settings.BacktestEvery
	byStep := map[int]*assimilate.Forecast{}
	err := each(r.Archive, BacktestPart, (from-settings.Horizon)/settings.Episode+1, episode, func(forecasts []assimilate.Forecast) error {
		for i, f := range forecasts {
			if f.Series == s.Series && f.Target == s.Target && f.Lead != assimilate.Total && f.Origin%spacing == 0 {
				byStep[f.Step()] = &forecasts[i]
			}
		}
		return nil
	})
	return r.newFan(s, from, to, byStep), err
}
