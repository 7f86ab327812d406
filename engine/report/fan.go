package report

import (
	"math"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/metric"
)

// Fan sets forecasts of one target against its observations, over a run of steps.
// A value is null where there is none.
type Fan struct {
	Target   string         `json:"target"`
	Episode  int            `json:"episode"`
	Calendar bool           `json:"calendar" doc:"Whether x is clock time in Unix seconds. Otherwise it numbers the steps."`
	X        []float64      `json:"x"`
	Observed []metric.Value `json:"observed"`
	Median   []metric.Value `json:"median"`
	Low50    []metric.Value `json:"low50"`
	High50   []metric.Value `json:"high50"`
	Low90    []metric.Value `json:"low90"`
	High90   []metric.Value `json:"high90"`
}

// newFan covers the steps [from, to). Where forecasts overlap, the later one shows.
func (r Results) newFan(s Selection, from, to int, forecasts []assimilate.Forecast) Fan {
	fan := Fan{Target: r.Job.Settings.Targets[s.Target], Episode: s.Episode, Calendar: r.Job.Timeline.IsCalendar()}
	byStep := map[int]*assimilate.Forecast{}
	for i, f := range forecasts {
		if f.Target == s.Target {
			byStep[f.Step()] = &forecasts[i]
		}
	}
	for step := from; step < to; step++ {
		fan.X = append(fan.X, r.Job.Timeline.Position(step))
		fan.Observed = append(fan.Observed, metric.Value(r.Job.Observation(0, s.Target, step)))
		for quantile, line := range map[int]*[]metric.Value{0: &fan.Low90, 4: &fan.Low50, 9: &fan.Median, 14: &fan.High50, 18: &fan.High90} {
			value := math.NaN()
			if f := byStep[step]; f != nil {
				value = f.Quantiles[quantile]
			}
			*line = append(*line, metric.Value(value))
		}
	}
	return fan
}

// resolve brings a selection's episode among the finished ones.
func (r Results) resolve(s Selection) Selection {
	if newest := r.Archive.Episode(); s.Episode < 1 || s.Episode > newest {
		s.Episode = newest
	}
	return s
}

// Backtest shows the forecasts that were made of an episode, and of enough before it to fill a chart.
func (r Results) Backtest(s Selection) (Fan, error) {
	const fewestSteps = 100
	s = r.resolve(s)
	length := r.Job.Settings.Episode
	from, to := r.Job.StepsOf(max(s.Episode, 1))
	from = max(0, min(from, to-max(fewestSteps, 4*r.Job.Settings.Horizon)))
	var forecasts []assimilate.Forecast
	err := each(r, BacktestPart, (from-r.Job.Settings.Horizon)/length+1, s.Episode, func(more []assimilate.Forecast) error {
		forecasts = append(forecasts, more...)
		return nil
	})
	return r.newFan(s, from, to, forecasts), err
}
