package alert

import (
	"slices"
	"time"

	"github.com/prequel/prequel/store"
)

// level is how near a condition is.
type level int

const (
	// near leaves a case as it is, so that an alert does not flap at the edge.
	near level = iota
	met
	far
)

// fires is the state machine of one case.
func (l level) fires(wasFiring bool) bool { return l == met || l == near && wasFiring }

// subject tells one case of an alert from the others. Its series and target are empty for the whole job.
type subject struct {
	series, target string
	cause          store.Cause
}

func subjectOf(c store.Case) subject { return subject{c.Series, c.Target, c.Cause} }

// inWords names its target and series.
func (s subject) inWords() string {
	if s.series == "" {
		return s.target
	}
	return s.target + " in " + s.series
}

// finding is how one subject stands.
type finding struct {
	subject
	level level
	text  string
	// chance is the chance of passing the threshold, or of a surprising reading. reading is a value that has passed the
	// threshold.
	chance, reading *float64
	// step is the one that a forecast warns of, if that meets the condition, and otherwise 0.
	step int
	// isAgain makes it news even to a case that fires.
	isAgain bool
}

// advance moves some cases on by some findings, in their order. It also returns the findings that begin a case, and
// those that end one. A case with no finding stays as it is.
func advance(before []store.Case, findings []finding, now time.Time) (after []store.Case, begun, ended []finding) {
	after = slices.Clone(before)
	places := map[subject]int{}
	for i, c := range after {
		places[subjectOf(c)] = i
	}
	for _, f := range findings {
		place, wasFiring := places[f.subject]
		switch isFiring := f.level.fires(wasFiring); {
		case isFiring && !wasFiring:
			places[f.subject] = len(after)
			c := store.Case{Series: f.series, Target: f.target, Cause: f.cause, Text: f.text, Since: now}
			after = append(after, c)
			begun = append(begun, f)
		case wasFiring && !isFiring:
			delete(places, f.subject)
			ended = append(ended, f)
		case isFiring && f.isAgain:
			after[place].Text = f.text
			begun = append(begun, f)
		case isFiring && f.text != "":
			after[place].Text = f.text
		}
		if f.step > 0 {
			after[places[f.subject]].Step = f.step
		}
	}
	after = slices.DeleteFunc(after, func(c store.Case) bool {
		_, goesOn := places[subjectOf(c)]
		return !goesOn
	})
	return after, begun, ended
}

// apply moves an alert on by the findings on its condition, and returns those that fire and those that resolve.
func apply(a *store.Alert, findings []finding, now time.Time) (fired, resolved []finding) {
	a.Cases, fired, resolved = advance(a.Cases, findings, now)
	isFiring := len(a.Cases) > 0
	switch {
	case isFiring && a.State != store.Firing:
		a.State, a.Since = store.Firing, now
	case !isFiring && resolved != nil:
		a.State, a.Since = store.Resolved, now
	}
	return fired, resolved
}
