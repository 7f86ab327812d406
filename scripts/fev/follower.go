package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/settings"
)

// follower is a job that follows its data, as on a server. It keeps the settings that it started with, and redoes only
// the episodes whose rows have changed.
type follower struct {
	values settings.Values
	// states are by the hash of an episode's inputs.
	states map[string]assimilate.State
	pool   *parallel.Pool
}

func newFollower(t task, overrides settings.Values) *follower {
	roles := forecast.Roles{Targets: t.Targets, Known: t.Known, Past: t.Past, Static: t.Static}
	values := settings.Encode(roles)
	values["horizon"] = settings.Literal(strconv.Itoa(t.Horizon))
	return &follower{settings.Merge(values, overrides), map[string]assimilate.State{}, parallel.NewPool(0)}
}

// cell names one forecast, with its time to the minute.
type cell struct{ series, target, time string }

func cellOf(series, target, time string) cell {
	const midnight = "0000-00-00T00:00"
	time = strings.Replace(time, " ", "T", 1) + midnight[min(len(time), len(midnight)):]
	return cell{series, target, time[:len(midnight)]}
}

// forecast takes in a whole file, and forecasts from its end.
func (f *follower) forecast(ctx context.Context, file []byte) (map[cell]forecast.Quantiles, error) {
	data, err := ingest.Read(file, ingest.Options{Time: []string{"time"}, Series: []string{"id"}})
	if err != nil {
		return nil, err
	}
	s, err := assimilate.Decode(settings.WithDefaults(f.values, assimilate.Keys()))
	if err != nil {
		return nil, err
	}
	job, err := assimilate.New(s, 1, data, f.pool)
	if err != nil {
		return nil, err
	}
	f.values = job.Settings.Values()
	state, err := f.catchUp(ctx, job)
	if err != nil {
		return nil, err
	}
	var origins []forecast.Origin
	for _, series := range job.Forecastable() {
		origins = append(origins, job.NewestOrigin(series))
	}
	summaries, err := job.Summaries(ctx, job.Predictive(state), origins, job.Horizon, job.Seed)
	forecasts := map[cell]forecast.Quantiles{}
	for _, s := range summaries {
		if s.Lead != forecast.Total {
			at := cellOf(job.Series[s.Series].Name, job.Targets[s.Target], job.Timeline.Label(s.Step()))
			forecasts[at] = s.Quantiles
		}
	}
	return forecasts, err
}

func (f *follower) catchUp(ctx context.Context, job *assimilate.Job) (state assimilate.State, err error) {
	for _, hash := range job.InputHashes() {
		if _, isDone := f.states[hash]; !isDone {
			outcome, err := job.Assimilate(ctx, state, nil, kind.Alone)
			if err != nil {
				return state, err
			}
			f.states[hash] = outcome.State
		}
		state = f.states[hash]
	}
	return state, nil
}
