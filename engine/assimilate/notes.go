package assimilate

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/note"
)

// Notes are what a user should know about the results, whatever they turn out to be.
func (j *Job) Notes() note.Notes {
	const mostOfSeries = 4
	able := j.Forecastable()
	var ofSeries note.Notes
	for i := 0; i < len(able) && len(ofSeries) < mostOfSeries; i++ {
		ofSeries = append(ofSeries, j.seriesNotes(able[i])...)
	}
	notes := append(j.obstacleNotes(len(able)), ofSeries[:min(len(ofSeries), mostOfSeries)]...)
	notes = append(notes, j.impossibleNotes()...)
	if j.Episodes() == 1 && j.Holdout == 0 {
		notes.Add("one_episode", "All the data fits in one episode, so no forecast can be checked against "+
			"a later one. "+
			"Lower episode to get scores.")
	}
	if j.Forecaster.Traits().Readable && !j.Settings.NewKernel().Exact() {
		notes.Add("approximate_coefficients", "These %d coefficients are sampled only approximately. "+
			"To read them, set kernel=hmc, which is exact but slower.", j.Forecaster.Layout().Size())
	}
	return notes
}

// obstacleNotes tell of the first series that cannot be forecast, if some cannot.
func (p Plan) obstacleNotes(able int) (notes note.Notes) {
	for series := 0; series < len(p.Series) && notes == nil; series++ {
		err := p.Obstacle(series)
		switch {
		case err == nil:
		case able == 0:
			notes.Add("no_forecast", "There is no forecast.csv: %s.", err.Error())
		default:
			notes.Add("series_left_out", "forecast.csv leaves out %d of the %d series: %s.",
				len(p.Series)-able, len(p.Series), err.Error())
		}
	}
	return notes
}

// seriesNotes are what makes one series' forecast doubtful.
func (j *Job) seriesNotes(series int) (notes note.Notes) {
	at, of := j.NewestOrigin(series), j.forSeries(series)
	newest := j.Timeline.Label(at.Step - 1)
	if at.Step+j.Horizon <= j.Length {
		notes.Add("series_behind", "The newest observation%s is at %s, so its forecast is of times that other series "+
			"have already passed.", of, newest)
	}
	leads := j.leadsKnown(series)
	if leads < j.Horizon {
		notes.Add("horizon_cut", "The forecast%s covers %d of the %d time steps, since the known covariates end at %s.",
			of, leads, j.Horizon, j.Timeline.Label(at.Step+leads-1))
	}
	for target, name := range j.Targets {
		if chance := j.Forecaster.JumpChance(at, target); chance > 0 {
			notes.Add("outlier_doubted", "The newest %s%s, %g at %s, jumps far beyond any change before it. "+
				"Until another reading confirms it, the forecast passes over it with a chance of %.0f%%; "+
				"set trust_outliers if such jumps are real.",
				note.Quote(name), of, j.Observation(series, target, at.Step-1), newest, 100*(1-chance))
		}
	}
	for k, name := range j.Known {
		values := j.Series[series].Known[k]
		seen := slices.DeleteFunc(slices.Clone(values.Between(0, at.Step)), math.IsNaN)
		if len(seen) == 0 || j.Mechanism != nil { // A mechanism has its own say on what lies beyond.
			continue
		}
		future := values.Between(at.Step, at.Step+leads)
		low, high := slices.Min(seen), slices.Max(seen)
		margin := (high - low) / 10
		if slices.Min(future) < low-margin || slices.Max(future) > high+margin {
			notes.Add("future_outside", "Future values of %s%s lie outside the %g to %g that the model has seen, "+
				"and it may well understate their effect.", note.Quote(name), of, low, high)
		}
	}
	return notes
}
