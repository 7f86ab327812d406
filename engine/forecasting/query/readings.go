package query

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// Reading is one observation of one target of one series.
type Reading struct {
	Time  string
	Value float64
	// Meets says that it meets a condition.
	Meets bool
	// Silent names the members of a group that have no part in it, though they have lately had readings.
	Silent []string
	// MayMeet says that it would meet the condition if those members were where they were last seen.
	MayMeet bool
}

// Recent are the recent readings of one target of one series.
type Recent struct {
	Series, Target string
	Newest         Reading
	// Crossings are the readings that meet the condition, and did not on the earlier version of the data.
	Crossings []Reading
	// WasBack says that the newest reading of that version did not meet the condition.
	WasBack bool
	// IsDoubted says that the forecast passes over the newest reading as an outlier, that its gauge may have failed,
	// or that it may yet meet the condition.
	IsDoubted bool
}

// Recents sets each series' newest reading against a condition, and also any that has come or been corrected since an
// earlier version of the job's data. It leaves out a target that has never been observed.
func (j *Job) Recents(s report.Selection, earlier *Job, meets func(float64) bool) (all []Recent) {
	places := earlier.Places()
	for _, series := range j.chosenSeries(s) {
		place, existed := places[j.Series[series].Name]
		for _, target := range j.chosenTargets(s) {
			_, end := j.Series[series].Targets[target].Span()
			if end == 0 {
				continue
			}
			didMeet := func(step int) bool { return existed && earlier.reading(place, target, step, meets).Meets }
			recent := Recent{Series: j.Series[series].Name, Target: j.Targets[target], WasBack: true}
			recent.Newest = j.reading(series, target, end-1, meets)
			jumpChance := forecast.JumpChance(j.Forecaster, forecast.Origin{Series: series, Step: end}, target)
			mayHaveFailed := endsInFirstZeros(j.Series[series].Targets[target], j.firstRecentStep())
			recent.IsDoubted = jumpChance > 0 || mayHaveFailed || recent.Newest.MayMeet
			for step := earlier.firstRecentStep(); step < end; step++ {
				if reading := j.reading(series, target, step, meets); reading.Meets && !didMeet(step) {
					recent.Crossings = append(recent.Crossings, reading)
				}
			}
			if existed {
				_, earlierEnd := earlier.Series[place].Targets[target].Span()
				recent.WasBack = !didMeet(earlierEnd - 1)
			}
			all = append(all, recent)
		}
	}
	return all
}

// endsInFirstZeros is true of values that were all positive, and have been zero since some step from the earliest on.
// A gauge that has failed gives such zeros, so they do not confirm each other.
func endsInFirstZeros(values table.Values, earliest int) bool {
	first := slices.IndexFunc(values.Data, func(v float64) bool { return v <= 0 })
	isNonzero := func(v float64) bool { return table.Observed(v) && v != 0 }
	return first > 0 && values.Start+first >= earliest && !slices.ContainsFunc(values.Data[first:], isNonzero)
}

// recentSteps is how long a reading is news, and a series with no reading is taken to be late and not ended.
func recentSteps(p assimilate.Plan) int { return 4 * max(p.Horizon, p.Week()) }

func (j *Job) firstRecentStep() int { return max(j.Length-recentSteps(j.Plan), 0) }

// reading takes a group's sum to meet a condition only if it would also do so with its silent members as last seen.
func (j *Job) reading(series, target, step int, meets func(float64) bool) Reading {
	r := Reading{Value: j.Series[series].Targets[target].At(step)}
	if !table.Observed(r.Value) {
		return r
	}
	r.Time = j.Timeline.Label(step)
	isCertain := !j.Series[series].IsCensored(step) || meets(math.Inf(1)) // A censored value may really be any higher.
	r.Meets = meets(r.Value) && isCertain
	var lastSeen float64
	for _, member := range j.Series[series].Members {
		values := j.Series[member].Targets[target]
		for age := range recentSteps(j.Plan) {
			if value := values.At(step - age); table.Observed(value) {
				lastSeen += value
				if age > 0 {
					r.Silent = append(r.Silent, j.Series[member].Name)
				}
				break
			}
		}
	}
	if r.Silent != nil {
		r.MayMeet = meets(lastSeen) || meets(r.Value)
		r.Meets = r.Meets && meets(lastSeen)
	}
	return r
}

// Choice picks readings.
type Choice func(series, target, step int) bool

// From picks the readings from a step on.
func From(first int) Choice {
	return func(_, _, step int) bool { return step >= first }
}

// NewSince picks the recent readings that have come or been corrected since an earlier version of the job's data.
// A group's sum is new only once, though late members change it.
func (j *Job) NewSince(earlier *Job) Choice {
	places, first := earlier.Places(), earlier.firstRecentStep()
	return func(series, target, step int) bool {
		own := &j.Series[series]
		value := own.Targets[target].At(step)
		if step < first || !table.Observed(value) {
			return false
		}
		place, existed := places[own.Name]
		if !existed {
			return true
		}
		before := earlier.Series[place].Targets[target].At(step)
		return !table.Observed(before) || before != value && !own.IsGroup()
	}
}
