package assimilate

import (
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/features"
)

// Notes are what a user should know about the results, whatever they turn out to be.
func (j *Job) Notes() []string {
	notes := []string{}
	able := j.Forecastable()
	for series := range j.series {
		if err := j.Obstacle(series); err != nil && able == nil {
			notes = append(notes, fmt.Sprintf("There is no forecast.csv: %v.", err))
			break
		} else if err != nil {
			notes = append(notes, fmt.Sprintf("forecast.csv leaves out %d of the %d series: %v.", len(j.series)-len(able), len(j.series), err))
			break
		}
	}
	notes = append(notes, j.doubtedReadings(able)...)
	if j.Episodes() == 1 && j.Settings.Holdout == 0 {
		notes = append(notes, "All the data fits in one episode, so no forecast can be checked against a later one. Lower episode to get scores.")
	}
	if j.Settings.Model == "linear" && j.Settings.Kernel != "hmc" {
		notes = append(notes, fmt.Sprintf("These %d coefficients are sampled only approximately. To read them, set kernel=hmc, which is exact but slower.", j.layout.Size()))
	}
	return notes
}

// doubtedReadings names the first few newest readings that the features pass over as outliers.
func (j *Job) doubtedReadings(series []int) (notes []string) {
	const most = 3
	for _, i := range series {
		at := features.Origin{Series: i, Step: j.Origin(i)}
		for target, name := range j.Settings.Targets {
			newest := j.Observation(i, target, at.Step-1)
			if j.examples.Doubts(at, target) {
				notes = append(notes, fmt.Sprintf("The newest %s, %g at %s, jumps far beyond any change before it. The forecast passes over it until another reading confirms it.",
					fault.Quote(name), newest, j.Timeline.Label(at.Step-1)))
			}
		}
	}
	return slices.Clip(notes[:min(len(notes), most)])
}
