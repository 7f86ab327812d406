package main

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/settings"
)

// task says what is forecast, and from when.
type task struct {
	Horizon, Seasonality         int
	LeastPast                    int `json:"least_past"`
	Targets, Known, Past, Static []string
	Cutoffs                      []any
	Published                    map[string]float64
}

// score returns the scaled quantile loss, averaged over the cutoffs and the targets, and the share of outcomes within
// their 80% intervals.
func (t task) score(ctx context.Context, d *data, overrides settings.Values) (loss, coverage float64, err error) {
	f := newFollower(t, overrides)
	var losses, covered []float64
	for _, cutoff := range t.Cutoffs {
		windows := d.windows(t, cutoff)
		file, err := d.upload(t, windows)
		if err != nil {
			return 0, 0, err
		}
		forecasts, err := f.forecast(ctx, file)
		if err != nil {
			return 0, 0, err
		}
		for _, target := range t.Targets {
			var scaled []float64
			for _, w := range windows {
				scale := seasonalChange(d.numbers(w.past, target), t.Seasonality)
				var q forecast.Quantiles // A lead with no forecast is scored by the one before.
				for lead, y := range d.numbers(w.future, target) {
					if given, exists := forecasts[cellOf(w.future[lead][0], target, w.future[lead][1])]; exists {
						q = given
					}
					if math.IsNaN(y) {
						continue
					}
					covered = append(covered, isCovered(q, y))
					if scale > 0 {
						scaled = append(scaled, decileLoss(q, y)/scale)
					}
				}
			}
			if scaled != nil {
				losses = append(losses, stat.Mean(scaled, nil))
			}
		}
	}
	return stat.Mean(losses, nil), stat.Mean(covered, nil), nil
}

// seasonalChange is the mean size of the change over a season.
func seasonalChange(values []float64, season int) float64 {
	var sum, count float64
	for t := season; t < len(values); t++ {
		if change := values[t] - values[t-season]; !math.IsNaN(change) {
			sum += math.Abs(change)
			count++
		}
	}
	return sum / count
}

// decileLoss is twice the mean pinball loss of the nine deciles, which are every second quantile.
func decileLoss(q forecast.Quantiles, y float64) (loss float64) {
	for decile := 1; decile <= 9; decile++ {
		miss, level := y-q[2*decile-1], float64(decile)/10
		loss += 2 * max(level*miss, (level-1)*miss) / 9
	}
	return loss
}

func isCovered(q forecast.Quantiles, y float64) float64 {
	if y >= q[1] && y <= q[len(q)-2] {
		return 1
	}
	return 0
}
