package baseline

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// Climatology forecasts the values, before a step that is known, at about the same point of the longest cycle:
// within a 24th of it. Where no whole cycle has passed, any earlier values will do.
func Climatology(task *forecast.Task, known int, pool *parallel.Pool) forecast.Source {
	period := slices.Max(append([]float64{1}, task.Periods...))
	latest := known - task.Horizon
	return eachOrigin(task, pool, func(at forecast.Origin, paths forecast.Paths, stream *random.Stream) {
		var alike []int
		for past := range max(latest+1, 1) {
			apart := math.Abs(math.Remainder(float64(at.Step-past), period))
			if float64(latest) < period || apart <= max(period/24, 0.5) {
				alike = append(alike, past)
			}
		}
		for draw := range paths.Draws {
			past := alike[int(stream.Float64()*float64(len(alike)))]
			for lead := range paths.Leads {
				for target := range paths.Targets {
					value := task.Observation(at.Series, target, past+lead)
					if !table.Observed(value) {
						value = task.Newest(at, target)
					}
					paths.Cell(lead, target)[draw] = value
				}
			}
		}
	})
}
