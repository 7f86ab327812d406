// Package baseline holds the rivals that a forecaster is judged against, and that need none of its own.
package baseline

import (
	"context"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// Naive forecasts that nothing changes, give or take how much it has lately changed over each lead.
// Like a posterior, it learns only at the end of each episode.
type Naive struct {
	task    *forecast.Task
	changes map[naiveKey]*forecast.Quantiles
}

type naiveKey struct{ series, target, lead, known int }

// naiveHistory is how many origins it learns from.
const naiveHistory = 500

// NewNaive returns that of a task.
func NewNaive(task *forecast.Task) Naive { return Naive{task, map[naiveKey]*forecast.Quantiles{}} }

// unchanged is a forecast's outcome if the newest value were to last, or NaN if there is none.
func (n Naive) unchanged(s forecast.Summary) float64 {
	if s.Lead == forecast.Total {
		return float64(n.task.Horizon) * n.task.Newest(s.At(), s.Target)
	}
	return n.task.Newest(s.At(), s.Target)
}

// Quantiles stand in for another forecast's, unless there is too little history. It is for one thread.
func (n Naive) Quantiles(s forecast.Summary) (quantiles forecast.Quantiles, ok bool) {
	key := naiveKey{s.Series, s.Target, s.Lead, s.Origin / n.task.Episode * n.task.Episode}
	changes, cached := n.changes[key]
	if !cached {
		changes = n.pastChanges(s, key.known)
		n.changes[key] = changes
	}
	if changes == nil {
		return quantiles, false
	}
	base := n.unchanged(s)
	floor := n.task.Floor(s.At(), s.Target)
	for i, change := range changes {
		quantiles[i] = max(base+change, floor)
	}
	return quantiles, true
}

func (n Naive) pastChanges(s forecast.Summary, known int) *forecast.Quantiles {
	const fewest = 3
	span := s.Lead
	if s.Lead == forecast.Total {
		span = n.task.Horizon
	}
	var changes []float64
	for s.Origin = max(1, known-span-naiveHistory); s.Origin <= known-span; s.Origin++ {
		if change := n.task.Outcome(s) - n.unchanged(s); table.Observed(change) {
			changes = append(changes, change)
		}
	}
	if len(changes) < fewest {
		return nil
	}
	slices.Sort(changes)
	return new(forecast.QuantilesOf(changes))
}

// Source draws joint paths: each has the changes that followed one recent origin, before a step that is known.
func (n Naive) Source(known int, pool *parallel.Pool) forecast.Source {
	task := n.task
	latest := known - task.Horizon
	return eachOrigin(task, pool, func(at forecast.Origin, paths forecast.Paths, stream *random.Stream) {
		for draw := range paths.Draws {
			past := at
			past.Step = latest - int(stream.Float64()*float64(min(naiveHistory, max(latest, 0))))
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
