// Package baseline holds the rivals that a forecaster is judged against, and that need none of its own.
package baseline

import (
	"context"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// Naive draws joint paths from the newest value. Each has the changes that followed one recent origin, before a step
// that is known.
func Naive(task *forecast.Task, known int, pool *parallel.Pool) forecast.Source {
	latest := known - task.Horizon
	return eachOrigin(task, pool, func(at forecast.Origin, paths forecast.Paths, stream *random.Stream) {
		for draw := range paths.Draws {
			past := at
			past.Step = latest - int(stream.Float64()*float64(min(ruleHistory, max(latest, 0))))
			for target := range paths.Targets {
				base := task.Newest(at, target)
				then := task.Newest(past, target)
				floor := task.Floor(at, target)
				for lead := range paths.Leads {
					later := forecast.Origin{Series: at.Series, Step: past.Step + lead + 1}
					value := base
					if change := task.Newest(later, target) - then; table.Observed(change) {
						value += change
					}
					paths.Cell(lead, target)[draw] = max(value, floor)
				}
			}
		}
	})
}

// eachOrigin makes a source of a rule that fills the paths from one origin.
func eachOrigin(
	task *forecast.Task, pool *parallel.Pool, fill func(forecast.Origin, forecast.Paths, *random.Stream),
) forecast.Source {
	return func(
		ctx context.Context, origins []forecast.Origin, draws int, key random.Key, visit func(int, forecast.Paths),
	) error {
		return pool.Each(ctx, len(origins), func(_, i int) error {
			paths := forecast.NewPaths(task.Horizon, len(task.Targets), draws)
			fill(origins[i], paths, new(key.At(i).Stream()))
			visit(i, paths)
			return nil
		})
	}
}
