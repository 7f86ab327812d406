package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/upgrade"
)

// Results are a job's results as of its newest checkpoint.
type Results struct {
	Job     *Job
	Archive report.Archive
}

// State returns the state after an episode whose checkpoint has been kept; 0 means the newest.
func (r Results) State(episode int) (assimilate.State, error) {
	return report.State(r.Archive, episode, r.Job.DecodeState)
}

// newestState returns the state to forecast from, which a pretrained model can do before its first episode.
func (r Results) newestState() (assimilate.State, error) {
	if r.Archive.Episode() == 0 && r.Job.IsPretrained() {
		return assimilate.State{}, nil
	}
	return r.State(0)
}

// Posterior returns each island's draws after the selected episode, and their names. A mechanism's are its quantities.
func (r Results) Posterior(s report.Selection) (sample report.Sample, err error) {
	state, err := r.State(s.Episode)
	if err != nil {
		return sample, err
	}
	j := r.Job
	sample.Caveats = append(j.SamplerNotes(), report.MostlyForced(state.Islands)...)
	if j.Mechanism != nil {
		sample.Islands, sample.Layout = j.quantityPosterior(state)
		return sample, nil
	}
	sample.Islands, sample.Layout = j.Posterior(state), j.Forecaster.Layout()
	if state.Superseded != nil {
		size := len(state.Superseded[0].Particles[0])
		sample.Layout = upgrade.AdapterLayout(j.Targets, j.Known, j.Past, j.Periods, size)
	}
	if sample.Layout == nil {
		return sample, kind.ErrOtherForecaster
	}
	return sample, nil
}

// EachForecast visits every series that can be forecast from its newest observation.
func (r Results) EachForecast(ctx context.Context, visit func(SeriesForecast) error) error {
	state, err := r.newestState()
	if err != nil {
		return err
	}
	same := func(sf SeriesForecast) SeriesForecast { return sf }
	return mapForecasts(ctx, r.Job, state, r.Job.Forecastable(), r.Job.Settings.Quantiles, same, visit)
}

// NewestForecasts summarises the forecast of each series that has one. A lead time of 0 means the job's own.
func (r Results) NewestForecasts(ctx context.Context, leadTime int) ([]Newest, error) {
	state, err := r.newestState()
	if err = cmp.Or(err, r.Job.Settings.CheckLeadTime(leadTime)); err != nil {
		return nil, err
	}
	return r.Job.newestForecasts(ctx, state, leadTime)
}

// WithLevel returns the results of the job as it would be with one more quantile, unless that is 0.
func (r Results) WithLevel(level float64) (Results, error) {
	if level == 0 {
		return r, nil
	}
	j := r.Job
	levels, err := assimilate.ExtraLevels(append(slices.Clone(j.Settings.Quantiles), level))
	if err != nil || len(levels) == len(j.Settings.Quantiles) {
		return r, err
	}
	wider, err := j.WithQuantiles(levels)
	r.Job = NewJob(wider, j.data)
	return r, err
}
