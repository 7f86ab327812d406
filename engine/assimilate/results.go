package assimilate

import (
	"context"
	"fmt"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/features"
)

// Posterior returns draws of equal weight from each island.
func (j *Job) Posterior(s State) [][][]float32 {
	draws := make([][][]float32, len(s.Islands))
	for i, island := range s.Islands {
		draws[i] = island.Draws(len(island.Particles), j.seed.At(exportStream).At(s.Episode).At(i))
	}
	return draws
}

// HoldoutForecasts are one step ahead, on every held-out step.
func (j *Job) HoldoutForecasts(ctx context.Context, s State) ([]Forecast, error) {
	return j.forecasts(ctx, s, j.origins(j.length-j.Settings.Holdout, j.length, 1), 1, j.seed.At(holdoutStream))
}

// Forecast looks ahead from the newest observation. See ForecastObstacle.
func (j *Job) Forecast(ctx context.Context, s State) ([]Forecast, error) {
	return j.forecasts(ctx, s, j.origins(j.length, j.length+1, 1), j.Settings.Horizon, j.seed.At(forecastStream))
}

// ForecastObstacle says why there can be no forecast from the newest observation, or is empty.
func (j *Job) ForecastObstacle() string {
	first, last := j.length, j.length+j.Settings.Horizon-1
	var lacking []string
	for k, name := range j.Settings.Known {
		for step := first; step <= last; step++ {
			if !features.Observed(features.At(j.series[0].Known[k], step)) {
				lacking = append(lacking, name)
				break
			}
		}
	}
	if lacking == nil {
		return ""
	}
	return fmt.Sprintf("There is no forecast.csv, because future values of %s are lacking. Add rows from %s to %s that give them and leave the targets empty.",
		fault.List(lacking), j.Timeline.Label(first), j.Timeline.Label(last))
}
