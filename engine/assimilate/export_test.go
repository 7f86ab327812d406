package assimilate

import (
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/hierarchy"
)

func (j *Job) Learning() *learning { return j.learning() }

func (l *learning) Examples() []forecast.Origin { return l.examples }

func (j *Job) Published(s State, review func(*hierarchy.Reconciled)) forecast.Source {
	return j.published(s, review)
}
