package forecast

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/prequel/prequel/engine/random"
)

// Likeness counts the static columns in which two series agree.
func Likeness(a, b *Series) (count int) {
	for k, value := range a.Static {
		if value != "" && value == b.Static[k] {
			count++
		}
	}
	return count
}

// findLaunches marks the items that have static columns and rows in the horizon, but no value yet.
func (t *Task) findLaunches() {
	for i := range t.Series {
		s := &t.Series[i]
		s.IsLaunch = s.End == 0 && t.Length > 0 && s.Targets[0].End() > t.Length &&
			slices.ContainsFunc(s.Static, func(value string) bool { return value != "" })
	}
}

func (t *Task) isLaunchedAt(at Origin) bool {
	return t.Series[at.Series].IsLaunch && at.Step == t.Length
}

// modelsOf returns the origins of the active items that are most like a launch. Of many, it takes the newest.
func (t *Task) modelsOf(at Origin) (models []Origin) {
	const most = 32
	var best int
	for series := range t.Series {
		s, from := &t.Series[series], Origin{Series: series, Step: at.Step}
		if s.IsGroup() || s.IsLaunch || !t.IsActive(from) {
			continue
		}
		alike := Likeness(&t.Series[at.Series], s)
		if alike > best {
			best = alike
			models = nil
		}
		if alike == best {
			models = append(models, from)
		}
	}
	slices.SortStableFunc(models, func(a, b Origin) int {
		return cmp.Compare(t.Series[b.Series].First, t.Series[a.Series].First)
	})
	return models[:min(len(models), most)]
}

// adaptToLaunch takes paths that were drawn from some models. A few say little of how far the next may lie from them,
// so each path of an amount gets a factor of its own. The steps before the launch's first row are closed.
func (t *Task) adaptToLaunch(paths Paths, at Origin, models int, key random.Key, f Forecaster) {
	const usualSD = 0.6 // of the log of one item's size over another's
	sd := usualSD / math.Sqrt(float64(models))
	source := rand.New(new(key.Stream()))
	factors := make([]float64, paths.Draws)
	for i := range factors {
		factors[i] = math.Exp(sd*source.NormFloat64() - sd*sd/2)
	}
	for target := range paths.Targets {
		q := f.(Interpreter).Quantity(target)
		for lead := range paths.Leads {
			cell := paths.Cell(lead, target)
			if at.Step+lead < t.Series[at.Series].Targets[target].Start {
				paths.Closed[lead*paths.Targets+target] = true
				clear(cell)
			} else if !t.YesNo[target] {
				q.Scale(cell, factors)
			}
		}
	}
}
