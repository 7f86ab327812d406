package skill

import (
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/features"
	"github.com/prequel/prequel/engine/metric"
)

type quantiles = [assimilate.QuantileCount]float64

// naive forecasts that nothing changes, give or take how much it used to change over that lead.
// Like the model, it learns only at the end of each episode.
type naive struct {
	job     *assimilate.Job
	changes map[naiveKey]*quantiles
}

type naiveKey struct{ series, target, lead, known int }

// outcome is what a forecast is about: the value at its lead, or the total over the horizon.
func outcome(job *assimilate.Job, f assimilate.Forecast) (total float64) {
	if f.Lead != assimilate.Total {
		return job.Observation(f.Series, f.Target, f.Step())
	}
	for step := f.Origin; step < f.Origin+job.Settings.Horizon; step++ {
		total += job.Observation(f.Series, f.Target, step)
	}
	return total
}

// unchanged is that outcome if the newest value were to last, or NaN if there is none.
func (n naive) unchanged(f assimilate.Forecast) float64 {
	if f.Lead == assimilate.Total {
		return float64(n.job.Settings.Horizon) * n.job.Newest(f.Series, f.Target, f.Origin)
	}
	return n.job.Newest(f.Series, f.Target, f.Origin)
}

// forecast stands in for f, unless there is too little history.
func (n naive) forecast(f assimilate.Forecast) (q quantiles, ok bool) {
	key := naiveKey{f.Series, f.Target, f.Lead, f.Origin / n.job.Settings.Episode * n.job.Settings.Episode}
	changes, cached := n.changes[key]
	if !cached {
		changes = n.pastChanges(f, key.known)
		n.changes[key] = changes
	}
	if changes == nil {
		return q, false
	}
	base := n.unchanged(f)
	for i, change := range changes {
		q[i] = max(base+change, n.job.Floor(f.Series, f.Target, f.Origin))
	}
	return q, true
}

func (n naive) pastChanges(f assimilate.Forecast, known int) *quantiles {
	const history, fewest = 500, 3
	span := f.Lead
	if f.Lead == assimilate.Total {
		span = n.job.Settings.Horizon
	}
	var changes []float64
	for f.Origin = max(1, known-span-history); f.Origin <= known-span; f.Origin++ {
		if y := outcome(n.job, f); features.Observed(y) && features.Observed(n.unchanged(f)) {
			changes = append(changes, y-n.unchanged(f))
		}
	}
	if len(changes) < fewest {
		return nil
	}
	slices.Sort(changes)
	var q quantiles
	for i := range q {
		q[i] = metric.Quantile(changes, assimilate.QuantileLevel(i))
	}
	return &q
}
