package assimilate

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// Notes are what a user should know about the results, whatever they turn out to be.
func (j *Job) Notes() note.Notes { return noter{j}.all() }

// noter writes a job's notes.
type noter struct{ *Job }

func (j noter) all() note.Notes {
	const mostOfSeries = 4
	able := j.Forecastable()
	var ofSeries note.Notes
	for i := 0; i < len(able) && len(ofSeries) < mostOfSeries; i++ {
		ofSeries = append(ofSeries, j.seriesNotes(able[i])...)
	}
	notes := append(j.obstacleNotes(len(able)), ofSeries[:min(len(ofSeries), mostOfSeries)]...)
	notes = slices.Concat(j.quantityNotes(), j.revisionNotes(), notes, j.launchNotes(), j.holidayNotes())
	notes = slices.Concat(notes, j.categoryNotes(), j.groupNotes(), j.impossibleNotes())
	if j.Episodes() == 1 && j.Holdout == 0 {
		notes.Add("one_episode", "All the data fits in one episode, so no forecast can be checked against "+
			"a later one. "+
			"Lower episode to get scores.")
	}
	return append(notes, j.SamplerNotes()...)
}

// SamplerNotes say how the posterior falls short of an exact one, whatever its stages turn out to be.
func (j *Job) SamplerNotes() (notes note.Notes) {
	f, isReadable := j.Forecaster.(forecast.Readable)
	switch {
	case j.Settings.NewKernel().Exact():
	case isReadable && *j.Settings.CarrySteps == 0:
		notes.Add("approximate_coefficients", "These %d coefficients are sampled only approximately. "+
			"To read them, set kernel=hmc, which is exact but slower.", len(f.Coefficients()))
	default:
		notes = append(notes, report.Approximate(*j.Settings.CarrySteps))
	}
	return notes
}

// obstacleNotes tell of the first series that cannot be forecast, if some cannot.
func (j noter) obstacleNotes(able int) (notes note.Notes) {
	for series := 0; series < len(j.Series) && notes == nil; series++ {
		err := j.Obstacle(series)
		switch {
		case err == nil:
		case able == 0:
			notes.Add("no_forecast", "There is no forecast.csv: %s.", err.Error())
		default:
			notes.Add("series_left_out", "forecast.csv leaves out %d of the %d series: %s.",
				len(j.Series)-able, len(j.Series), err.Error())
		}
	}
	return notes
}

// seriesNotes are what makes one series' forecast doubtful.
func (j noter) seriesNotes(series int) (notes note.Notes) {
	at, of := j.NewestOrigin(series), j.forSeries(series)
	newest := j.Timeline.Label(at.Step - 1)
	if at.Step+j.Horizon <= j.Length {
		notes.Add("series_behind", "The newest observation%s is at %s, so its forecast is of times that other series "+
			"have already passed. If a step with no row means zero, set gaps=zero_to_now.", of, newest)
	}
	leads := j.LeadsKnown(series)
	if leads < j.Horizon {
		notes.Add("horizon_cut", "The forecast%s covers %d of the %d time steps, since the known covariates end at %s.",
			of, leads, j.Horizon, j.Timeline.Label(at.Step+leads-1))
	}
	for k, name := range j.Known {
		if j.IsDrawn(series, k) {
			notes.Add("future_blank", "Some future values of %s%s are blank. The forecast draws them from that "+
				"column's past, and so is wider.", note.Quote(name), of)
		}
	}
	for target, name := range j.Targets {
		if chance := forecast.JumpChance(j.Forecaster, at, target); chance > 0 {
			notes.Add("outlier_doubted", "The newest %s%s, %g at %s, jumps far beyond any change before it. "+
				"Until another reading confirms it, the forecast passes over it with a chance of %.0f%%; "+
				"set trust_outliers if such jumps are real.",
				note.Quote(name), of, j.Observation(series, target, at.Step-1), newest, 100*(1-chance))
		}
	}
	return append(notes, j.outsideNotes(series)...)
}

func (j noter) outsideNotes(series int) (notes note.Notes) {
	if is[forecast.Mechanism](j.Forecaster) { // Its equations have their own say on what lies beyond.
		return nil
	}
	at, of, leads := j.NewestOrigin(series), j.forSeries(series), j.LeadsKnown(series)
	for k, name := range j.Known {
		values := j.Series[series].Known[k]
		seen := slices.DeleteFunc(slices.Clone(values.Between(0, at.Step)), math.IsNaN)
		if len(seen) == 0 {
			continue
		}
		future := slices.DeleteFunc(slices.Clone(values.Between(at.Step, at.Step+leads)), math.IsNaN)
		low, high := slices.Min(seen), slices.Max(seen)
		margin := (high - low) / 10
		if slices.ContainsFunc(future, func(v float64) bool { return v < low-margin || v > high+margin }) {
			notes.Add("future_outside", "Future values of %s%s lie outside the %g to %g that the model has seen, "+
				"and it may well understate their effect.", note.Quote(name), of, low, high)
		}
	}
	return notes
}

// categoryNotes tell of a horizon with a level that the past has not had, or with none at all.
func (j noter) categoryNotes() (notes note.Notes) {
	for k, c := range j.Categories {
		past, future := levelsAround(j.Task, k)
		isNew := func(level string) bool {
			hasFlag := slices.Contains(j.Known, c.Name+"="+level)
			return !c.IsOrdinary(level) && (!slices.Contains(past, level) || !j.knowsEvents && !hasFlag)
		}
		unseen := slices.DeleteFunc(slices.Clone(future), func(level string) bool { return !isNew(level) })
		switch {
		case len(unseen) > 0 && j.knowsEvents:
			notes.Add("level_unseen", "The future has %s of %s, which no series has had. The forecast is wider there, "+
				"and leans toward what the other values do.", note.List(unseen), note.Quote(c.Name))
		case len(unseen) > 0:
			notes.Add("level_unknown", "The future has %s of %s, which this model has not learned, and takes as "+
				"ordinary. With model=learned the forecast would be wider there.", note.List(unseen),
				note.Quote(c.Name))
		case future == nil && c.Ordinary == "":
			notes.Add("none_planned", "No row in the horizon has a value of %s, so the forecast takes it that there "+
				"is none. To plan one, add rows with the targets left empty.", note.Quote(c.Name))
		}
	}
	return notes
}

// levelsAround lists the levels of a category that have come with an observation, and those in the horizon.
func levelsAround(task *forecast.Task, category int) (past, future []string) {
	levels := task.Categories[category].Levels
	isPast, isFuture := make([]bool, len(levels)), make([]bool, len(levels))
	for series := range task.Series {
		s, origin := &task.Series[series], task.NewestOrigin(series).Step
		if s.IsGroup() {
			continue
		}
		for i, code := range s.Codes[category].Data {
			switch step := s.Codes[category].Start + i; {
			case code == table.NoLevel:
			case step < origin:
				isPast[code] = isPast[code] || table.Observed(s.Targets[0].At(step))
			case step < origin+task.Horizon:
				isFuture[code] = true
			}
		}
	}
	for code, level := range levels {
		if isPast[code] {
			past = append(past, level)
		}
		if isFuture[code] {
			future = append(future, level)
		}
	}
	slices.Sort(future)
	return past, future
}

// groupNotes tell why the groups' forecasts are not the sums of all the others in the files.
func (j noter) groupNotes() (notes note.Notes) {
	var silent, lacking []string
	for series := 0; series < len(j.Series) && j.Groupings != nil; series++ {
		switch s := &j.Series[series]; {
		case s.IsGroup() || s.End == 0 && !s.IsLaunch:
		case !j.IsActive(forecast.Origin{Series: series, Step: j.Length}):
			silent = append(silent, s.Name)
		case j.LeadsKnown(series) < j.LeadsKnown(s.Groups[0]):
			lacking = append(lacking, s.Name)
		}
	}
	if silent != nil {
		notes.Add("members_silent", "The groups leave out %d series that have had no value lately, such as %s. "+
			"If a step with no row means zero, set gaps=zero_to_now.",
			len(silent), note.List(silent[:min(len(silent), 3)]))
	}
	if lacking != nil {
		notes.Add("members_lacking", "The groups include %d series whose future covariates are lacking, as if those "+
			"kept their last values. Among them are %s.", len(lacking), note.List(lacking[:min(len(lacking), 3)]))
	}
	return notes
}

func (j noter) impossibleNotes() (notes note.Notes) {
	fallible, ok := j.Forecaster.(forecast.Fallible)
	if !ok {
		return nil
	}
	for _, at := range fallible.Impossible() {
		notes.Add("value_impossible", "Line %d of the model cannot give the %g that %s has%s at %s. The energy score "+
			"counts it as a miss, and the hidden states pass over it. Under the log score the job stops there.",
			at.Line, j.Observation(at.Series, at.Target, at.Step), note.Quote(j.Targets[at.Target]),
			j.forSeries(at.Series), j.Timeline.Label(at.Step))
	}
	return notes
}
