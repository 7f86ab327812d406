package alert

import (
	"slices"
	"time"

	"github.com/prequel/prequel/store"
)

// level is how near a rule's condition is.
type level int

const (
	// near leaves the state as it is, so that an alert does not flap at the edge.
	near level = iota
	met
	far
)

// finding is how one target of one series stands against a rule. Both are empty for the whole job.
type finding struct {
	series, target string
	level          level
	text           string
	// chance is that of the threshold or of the reading, or nil.
	chance *float64
}

// fires is the state machine of one series and target.
func (l level) fires(wasFiring bool) bool { return l == met || l == near && wasFiring }

// advance moves an alert on by some findings, and returns those that begin and those that end a case. A case with no
// finding stays as it is.
func advance(a *store.Alert, findings []finding, now time.Time) (fired, resolved []finding) {
	places := map[[2]string]int{}
	for i, c := range a.Cases {
		places[[2]string{c.Series, c.Target}] = i
	}
	hasEnded := map[[2]string]bool{}
	for _, f := range findings {
		key := [2]string{f.series, f.target}
		place, wasFiring := places[key]
		switch isFiring := f.level.fires(wasFiring); {
		case isFiring && !wasFiring:
			a.Cases = append(a.Cases, store.Case{Series: f.series, Target: f.target, Text: f.text, Since: now})
			fired = append(fired, f)
		case wasFiring && !isFiring:
			hasEnded[key] = true
			resolved = append(resolved, f)
		case isFiring && f.text != "":
			a.Cases[place].Text = f.text
		}
	}
	a.Cases = slices.DeleteFunc(a.Cases, func(c store.Case) bool { return hasEnded[[2]string{c.Series, c.Target}] })
	if isFiring := len(a.Cases) > 0; isFiring != (a.State == store.Firing) {
		a.State = store.Resolved
		if isFiring {
			a.State = store.Firing
		}
		a.Since = now
	}
	return fired, resolved
}
