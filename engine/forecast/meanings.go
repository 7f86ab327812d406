package forecast

import (
	"fmt"
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/quantity"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
)

// Meanings are what a user declares about the columns. See package settings for the tags.
type Meanings struct {
	quantity.Settings
	Effects map[string]string `json:"effects,omitempty" values:"positive,negative" doc:"The sign of a known covariate's effect, where you know it, as in {\"price\": \"negative\"}."`
}

// IsEmpty is true if nothing is declared.
func (m Meanings) IsEmpty() bool { return len(m.Quantity)+len(m.Bounds)+len(m.Effects) == 0 }

// CheckMeanings refuses a name that does not have the role that it needs in a task.
func (m Meanings) CheckMeanings(task *Task) error {
	for _, name := range slices.Sorted(maps.Keys(m.Effects)) {
		if name == settings.All || !slices.Contains(task.Known, name) {
			return fault.Invalidf(`effects gives signs to known covariates of numbers, as in {"price": "negative"}; `+
				"%s is none", fault.Quote(name))
		}
	}
	return m.Check(task.Targets)
}

// Interpreter is a forecaster that finds what its targets measure, and what its levers do to them.
type Interpreter interface {
	// Quantity is that of a target's items.
	Quantity(target int) *quantity.Quantity
	// Levers is empty for a group.
	Levers(at Origin, target int) []Lever
}

// Lever is the effect of a known covariate that seldom changes, such as a price, or whose sign is declared.
type Lever struct {
	Name        string  `json:"name"`
	Rise        string  `json:"rise" doc:"The rise in the covariate that the figures are for, such as 10%."`
	In          string  `json:"in" enum:"percent,units,log odds" doc:"How the figures measure the target's change."`
	Mean        float64 `json:"mean"`
	Low         float64 `json:"low" doc:"With high, the 90% interval."`
	High        float64 `json:"high"`
	IsSignKnown bool    `json:"sign_known" doc:"False where that interval holds 0."`
	Text        string  `json:"text" doc:"The same in words."`
}

// LeversOf asks an Interpreter, and is empty for any other forecaster.
func LeversOf(f Forecaster, at Origin, target int, targetName string) []Lever {
	interpreter, ok := f.(Interpreter)
	if !ok {
		return nil
	}
	levers := interpreter.Levers(at, target)
	for i := range levers {
		l := &levers[i]
		figure := map[string]string{"percent": "%+.1f%%", "units": "%+.3g", "log odds": "%+.2f in log odds"}[l.In]
		l.IsSignKnown = l.Low > 0 || l.High < 0
		l.Text = fmt.Sprintf("A rise of %s in %s changes %s by %s (90%% interval %s to %s).", l.Rise,
			fault.Quote(l.Name), fault.Quote(targetName),
			fmt.Sprintf(figure, l.Mean), fmt.Sprintf(figure, l.Low), fmt.Sprintf(figure, l.High))
		if !l.IsSignKnown {
			l.Text += " The data cannot tell which way it acts; if you know, set effects."
		}
	}
	return levers
}

// WithTargets returns a task that has other values of the same targets, over the same steps. Those that are signed may
// be negative before any has been.
func (t *Task) WithTargets(of func(series, target int) (values table.Values, isSigned bool)) *Task {
	other := *t
	other.Series = slices.Clone(t.Series)
	for series := range other.Series {
		s := &other.Series[series]
		s.Targets = slices.Clone(s.Targets)
		s.firsts = slices.Clone(s.firsts)
		s.firstNegatives = slices.Clone(s.firstNegatives)
		for target := range s.Targets {
			var isSigned bool
			s.Targets[target], isSigned = of(series, target)
			s.firsts[target], _ = s.Targets[target].Span()
			s.firstNegatives[target] = firstNegative(s.Targets[target])
			if isSigned {
				s.firstNegatives[target] = -1
			}
		}
	}
	return &other
}
