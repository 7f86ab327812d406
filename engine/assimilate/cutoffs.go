package assimilate

import (
	"context"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/rival"
)

// chooseCutoffs turns windows into cutoffs, which then stay as rows come, and finds the origin after each.
func (j *Job) chooseCutoffs() error {
	s := &j.Settings
	if s.Windows > 0 && s.Cutoffs != nil {
		return fault.Invalidf("windows and cutoffs each give the cutoffs; leave one of them out")
	}
	if fitting := max(j.Training()-j.firstOrigin(), 0) / j.Horizon; s.Windows > fitting {
		return fault.Invalidf("windows is %d, and only %d fit; lower it, or the horizon%s", s.Windows, fitting,
			j.adviceOnFirstOrigin())
	}
	for ; s.Windows > 0; s.Windows-- {
		s.Cutoffs = append(s.Cutoffs, j.Timeline.Label(j.Training()-s.Windows*j.Horizon-1))
	}
	for _, cutoff := range s.Cutoffs {
		moment, isTime := j.Timeline.ParseMoment(cutoff)
		step, isStep := j.Timeline.Find(moment, j.Length)
		if !isTime || !isStep {
			return fault.Invalidf("cutoffs: %s is not the time of a row, such as %s", fault.Quote(cutoff),
				j.Timeline.Label(min(step, j.Length-1)))
		}
		if why := j.WhyNoForecast(step + 1); why != "" {
			return fault.Invalidf("cutoffs: there is no forecast from %s, since %s", cutoff, why)
		}
		j.Cutoffs = append(j.Cutoffs, step+1)
	}
	j.Cutoffs = slices.Compact(slices.Sorted(slices.Values(j.Cutoffs)))
	return nil
}

// firstOrigin is the first step that the job can forecast from.
func (j *Job) firstOrigin() int {
	if j.IsPretrained() {
		return FewestSteps
	}
	return j.Episode
}

func (j *Job) adviceOnFirstOrigin() string {
	if j.IsPretrained() {
		return ""
	}
	return ", or episode"
}

// WhyNoForecast is empty if the job forecasts from a step, or will once that has come. Otherwise it ends a sentence.
func (j *Job) WhyNoForecast(origin int) string {
	switch {
	case origin < j.firstOrigin():
		return "the model needs " + fault.Count(j.firstOrigin(), "time step") + " before it forecasts"
	case origin >= j.Training() && origin < j.Length:
		return "what follows the cutoff is held out"
	}
	return ""
}

// forecastCutoffs records the forecasts from the job's own cutoffs in an episode, and from those of its rivals.
func (j stepper) forecastCutoffs(ctx context.Context, before State, out *Outcome) error {
	if j.Cutoffs == nil && j.Settings.Rivals == nil {
		return nil
	}
	from, to := j.StepsOf(out.Record.Episode)
	from = max(from, j.firstOrigin())
	theirs := j.rivalOrigins(from, to)
	origins := slices.Clone(theirs)
	for _, step := range j.Cutoffs {
		if step >= from && step < to {
			origins = append(origins, j.Origins(step, step+1, 1)...)
		}
	}
	slices.SortFunc(origins, rival.CompareOrigins)
	key := j.Seed.At(cutoffStream).At(out.Record.Episode)
	forecasts, err := j.Summaries(ctx, j.published(before, nil), slices.Compact(origins), j.Horizon, key)
	out.Cutoffs = append([]forecast.Summary{}, forecasts...)
	if err != nil || !j.Settings.Combine {
		return err
	}
	return j.learnRivals(ctx, before, theirs, out)
}

// rivalOrigins lists those in the steps [from, to), in each series that has begun by then.
func (j *Job) rivalOrigins(from, to int) []forecast.Origin {
	isTooEarly := func(at forecast.Origin) bool { return at.Step <= j.Series[at.Series].First }
	return slices.DeleteFunc(slices.Clone(j.Rivals().Origins(min(from, to), to)), isTooEarly)
}
