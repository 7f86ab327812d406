package assimilate

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/features"
	"github.com/prequel/prequel/engine/note"
)

// Notes are what a user should know about the results, whatever they turn out to be.
func (j *Job) Notes() (notes note.Notes) {
	able := j.Forecastable()
	for series := range j.series {
		if err := j.Obstacle(series); err != nil && able == nil {
			notes.Add("no_forecast", "There is no forecast.csv: %v.", err.Error())
			break
		} else if err != nil {
			notes.Add("series_left_out", "forecast.csv leaves out %d of the %d series: %v.", len(j.series)-len(able), len(j.series), err.Error())
			break
		}
	}
	notes = append(notes, j.seriesNotes(able)...)
	if j.Episodes() == 1 && j.Settings.Holdout == 0 {
		notes.Add("one_episode", "All the data fits in one episode, so no forecast can be checked against a later one. Lower episode to get scores.")
	}
	if j.Settings.Model == "linear" && j.Settings.Kernel != "hmc" {
		notes.Add("approximate_coefficients", "These %d coefficients are sampled only approximately. To read them, set kernel=hmc, which is exact but slower.", j.layout.Size())
	}
	return notes
}

// seriesNotes are the first few things that make some series' forecast doubtful.
func (j *Job) seriesNotes(able []int) (notes note.Notes) {
	const most = 4
	for _, series := range able {
		at, of := features.Origin{Series: series, Step: j.Origin(series)}, j.ofSeries(series)
		newest := j.Timeline.Label(at.Step - 1)
		if at.Step+j.Settings.Horizon <= j.length {
			notes.Add("series_behind", "The newest observation%s is at %s, so its forecast is of times that other series have already passed.", of, newest)
		}
		for target, name := range j.Settings.Targets {
			if _, chance := j.examples.Doubt(at, target); chance > 0 {
				notes.Add("outlier_doubted", "The newest %s%s, %g at %s, jumps far beyond any change before it. Until another reading confirms it, "+
					"the forecast passes over it with a chance of %.0f%%; set trust_outliers if such jumps are real.",
					note.Quote(name), of, j.Observation(series, target, at.Step-1), newest, 100*(1-chance))
			}
		}
		for k, name := range j.Settings.Known {
			column := j.series[series].Known[k]
			seen, future := slices.DeleteFunc(slices.Clone(column[:at.Step]), math.IsNaN), column[at.Step:][:j.Settings.Horizon]
			if len(seen) == 0 {
				continue
			}
			low, high := slices.Min(seen), slices.Max(seen)
			if margin := (high - low) / 10; slices.Min(future) < low-margin || slices.Max(future) > high+margin {
				notes.Add("future_outside", "Future values of %s%s lie outside the %g to %g that the model has seen, and it may well understate their effect.", note.Quote(name), of, low, high)
			}
		}
		if len(notes) >= most {
			return notes[:most]
		}
	}
	return notes
}

func (j *Job) ofSeries(series int) string {
	if len(j.Series) == 1 {
		return ""
	}
	return " for " + fault.Quote(j.Series[series])
}
