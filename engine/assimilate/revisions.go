package assimilate

import (
	"sync"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/rival"
	"github.com/prequel/prequel/engine/table"
)

// builderOf makes a model's forecasters for other versions of a job's task. A model fills in its own settings as it
// does so, and so takes one call at a time.
func builderOf(model forecast.Model, threads int) func(*forecast.Task) (forecast.Forecaster, error) {
	var mutex sync.Mutex
	return func(task *forecast.Task) (forecast.Forecaster, error) {
		mutex.Lock()
		defer mutex.Unlock()
		return model.New(task, threads)
	}
}

// newDrawer is live for the job's newest forecast, and not within an episode.
func (j *Job) newDrawer(isLive bool) forecast.Forecaster {
	plain := forecast.WithScenarios(j.Task, j.Forecaster)
	return rival.Drawer{Forecaster: forecast.WithRevisions(j.Task, plain, j.build, isLive)}
}

// asOfEpisode returns the job that an episode is learned by. It knows only the reports that had come by its end, so no
// later one changes it.
func (j *Job) asOfEpisode(episode int) (*Job, error) {
	if j.Revisions == nil {
		return j, nil
	}
	_, end := j.StepsOf(episode)
	then := *j
	then.Task = j.AsOf(end)
	var err error
	then.Forecaster, err = j.build(then.Task)
	if err != nil {
		return nil, err
	}
	then.Drawer = then.newDrawer(false)
	then.learning = sync.OnceValue(func() *learning { return newLearning(&then) })
	return &then, nil
}

// revisionNotes say how far back the nowcast reaches, so that one that is lacking does not go unnoticed.
func (j noter) revisionNotes() (notes note.Notes) {
	switch {
	case j.Revisions == nil:
	case j.OpenSteps == 0:
		notes.Add("nothing_open", "The reports show no habit of revising recent values, so those are taken as they "+
			"stand, and there is no nowcast.")
	default:
		notes.Add("values_open", "Values from %s on may still be revised, so the forecast starts from a nowcast of "+
			"them.", table.ShortLabel(j.Timeline.Label(j.Length-j.OpenSteps)))
	}
	return notes
}
