package learned

import (
	"math"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// UpdatePersistence implements forecast.Persistent.
func (f *forecaster) UpdatePersistence(
	before forecast.Persistence, backtest []forecast.Summary, end int, share float64,
) forecast.Persistence {
	const (
		kept = 0.95
		// A total's distance from its median, over what it should be, has this sd and grows by this power of the true
		// spread. Both hold for a normal total that is held within its 90% interval.
		missSD, missPower = 0.68, 0.68
		// Series err together, so their number counts only to a power.
		seriesPower = 0.8
	)
	t := tallyTotals(f.stage.given, backtest, end)
	shared := t.shared / t.count
	if !(shared > 0) {
		return before
	}
	series := float64(len(t.series))
	cases := t.count / series * math.Pow(series, seriesPower) * share
	used := before.Factor()
	perMiss := used * 2 / missPower / shared // how the factor changes with the mean miss
	weight := cases / (perMiss * missSD * perMiss * missSD)
	shown := used + perMiss*(t.misses/t.count-1)
	return forecast.Persistence{Sum: kept*before.Sum + weight*shown, Weight: kept*before.Weight + weight}
}

// totalsTally sums over some totals.
type totalsTally struct {
	count float64
	// misses are the outcomes' distances from the medians, over the mean distances that the forecasts had.
	misses float64
	// shared are the shares of the totals' variances that came from their leads' depending on each other.
	shared float64
	series map[int]bool
}

func tallyTotals(task *forecast.Task, backtest []forecast.Summary, end int) totalsTally {
	type key struct{ series, origin, target int }
	independent := map[key]float64{} // the sums of the leads' variances
	for _, f := range backtest {
		if f.Lead != forecast.Total {
			_, variance := spreadWithin(f.Quantiles)
			independent[key{f.Series, f.Origin, f.Target}] += variance
		}
	}
	t := totalsTally{series: map[int]bool{}}
	for _, f := range backtest {
		isOver := f.Origin+task.Horizon <= end
		if f.Lead != forecast.Total || !isOver || task.Series[f.Series].IsGroup() || task.IsBound(f) {
			continue
		}
		y := task.Outcome(f)
		distance, variance := spreadWithin(f.Quantiles)
		if !table.Observed(y) || distance == 0 {
			continue
		}
		held := min(max(y, f.Quantiles[0]), f.Quantiles[forecast.QuantileCount-1])
		t.count++
		t.misses += math.Abs(held-f.Quantiles[forecast.QuantileCount/2]) / distance
		t.shared += 1 - independent[key{f.Series, f.Origin, f.Target}]/variance
		t.series[f.Series] = true
	}
	return t
}

// spreadWithin gives the mean distance from the median, and its mean square, of a value that is held within the 90%
// interval.
func spreadWithin(q forecast.Quantiles) (distance, square float64) {
	for i, v := range q {
		share := 1.0 / (forecast.QuantileCount + 1)
		if i == 0 || i == len(q)-1 {
			share *= 1.5
		}
		gap := math.Abs(v - q[len(q)/2])
		distance += share * gap
		square += share * gap * gap
	}
	return distance, square
}
