package assimilate

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/features"
	"github.com/prequel/prequel/engine/table"
)

// Task is what a job forecasts, and in which episodes. Unlike a Job it has no features and no
// forecaster, so it costs next to nothing to make.
type Task struct {
	// Settings have every automatic value filled in that follows from the data.
	Settings Settings
	Timeline table.Timeline
	// Series are the names of the series.
	Series []string
	// Grid is nil unless the targets are all its cells.
	Grid *table.Grid

	series []series
	length int // steps up to the newest observation of a target
}

// NewTask checks settings against the data.
func NewTask(s Settings, data *table.Table) (Task, error) {
	grid, err := s.chooseModel(data)
	if err != nil {
		return Task{}, err
	}
	t := Task{Settings: s, Grid: grid, Timeline: data.Timeline, Series: data.SeriesNames(), series: seriesOf(data, s)}
	for _, series := range t.series {
		t.length = max(t.length, series.end)
	}
	if s.Model == "unet" {
		t.Settings.fitField(data, t.length)
	}
	if err := t.Settings.fitLength(data, t.length, len(t.series)); err != nil {
		return Task{}, err
	}
	err = t.Settings.fitPeriods(t.Timeline, t.length-s.Holdout, t.series[0].Targets[0])
	return t, err
}

// Recorded are the settings as a user would give them, with a whole grid under its one name.
func (t *Task) Recorded() Settings {
	s := t.Settings
	if t.Grid != nil {
		s.Targets = []string{t.Grid.Variable}
	}
	return s
}

// Episodes is the number of episodes, an incomplete last one included.
func (t *Task) Episodes() int {
	return (t.length - t.Settings.Holdout + t.Settings.Episode - 1) / t.Settings.Episode
}

// StepsOf returns the steps [from, to) of an episode. Episodes count from 1, and steps from 0.
func (t *Task) StepsOf(episode int) (from, to int) {
	return (episode - 1) * t.Settings.Episode, min(episode*t.Settings.Episode, t.length-t.Settings.Holdout)
}

// HeldOut returns the steps [from, to) that are held out.
func (t *Task) HeldOut() (from, to int) { return t.length - t.Settings.Holdout, t.length }

// Reach is the first step that a series' forecasts cannot cover, for lack of a known covariate.
func (t *Task) Reach(series int) int { return t.series[series].knownUntil }

// Observation returns a target's value at a step, or NaN.
func (t *Task) Observation(series, target, step int) float64 {
	return features.At(t.series[series].Targets[target], step)
}

// Newest returns a target's newest value before an origin, or NaN.
func (t *Task) Newest(series, target, origin int) float64 {
	for step := origin - 1; step >= t.series[series].firsts[target]; step-- {
		if v := t.Observation(series, target, step); features.Observed(v) {
			return v
		}
	}
	return math.NaN()
}

// Difference names what keeps two tasks' scores from being compared: "targets", "data" or "horizon".
// It is empty if both forecast the same observations equally far ahead.
func (t *Task) Difference(other *Task) string {
	sorted := func(t *Task) []string { return slices.Sorted(slices.Values(t.Recorded().Targets)) }
	switch {
	case !slices.Equal(sorted(t), sorted(other)):
		return "targets"
	case !t.hasObservationsOf(other):
		return "data"
	case t.Settings.Horizon != other.Settings.Horizon:
		return "horizon"
	}
	return ""
}

func (t *Task) hasObservationsOf(other *Task) bool {
	names := t.Settings.Targets
	if t.length != other.length || !slices.Equal(t.Series, other.Series) || len(names) != len(other.Settings.Targets) {
		return false
	}
	for _, step := range []int{0, t.length - 1} {
		if t.Timeline.Label(step) != other.Timeline.Label(step) {
			return false
		}
	}
	same := func(a, b float64) bool { return a == b || !features.Observed(a) && !features.Observed(b) }
	for target, name := range names {
		place := target // A grid's cells are too many to search.
		if t.Grid == nil {
			place = slices.Index(other.Settings.Targets, name)
		}
		for i := range t.series {
			ours, theirs := t.series[i].Targets[target][:t.length], other.series[i].Targets[place][:t.length]
			if &ours[0] != &theirs[0] && !slices.EqualFunc(ours, theirs, same) {
				return false
			}
		}
	}
	return true
}
