package compare

import (
	"slices"
	"sort"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/report"
)

// addCharts draws the episodes' scores against time, with a point wherever some job's episode ends.
func (c comparison) addCharts(results []*contender, entrants []entrant) {
	calendar := !slices.ContainsFunc(results, func(r *contender) bool { return !r.task.Timeline.IsCalendar() })
	ends := map[*contender][]float64{}
	x := []float64{}
	for _, r := range results {
		ends[r] = c.episodeEnds(r, calendar)
		x = append(x, ends[r]...)
	}
	slices.Sort(x)
	x = slices.Compact(x)

	for _, score := range query.Scores {
		chart := score.Lines(0)
		chart.X, chart.XLabel, chart.Calendar = x, "Time step", calendar
		if calendar {
			chart.XLabel = "Time"
		}
		for _, e := range entrants {
			chart.Add(report.Curve{Label: e.label, Reference: e.method == "offline"}, func(i int) (values []float64) {
				for _, r := range e.group {
					values = append(values, score.At(c.recordAt(r, ends[r], x[i]), e.method, c.Split))
				}
				return values
			})
		}
		c.Charts[score.Name] = chart
	}
}

// episodeEnds places the last step of each finished episode. The scores of a last episode of a few
// steps are mostly noise, so the next episode's chart leaves out one that is under half the length.
func (c comparison) episodeEnds(r *contender, calendar bool) (ends []float64) {
	for episode := 1; episode <= r.Episodes; episode++ {
		from, to := r.task.StepsOf(episode)
		switch {
		case c.Split == "next" && episode > 2 && 2*(to-from) < r.task.Episode:
		case calendar:
			ends = append(ends, r.task.Timeline.Position(to-1))
		default:
			ends = append(ends, float64(to))
		}
	}
	return ends
}

// recordAt returns the record of the episode that holds a time or, for the holdout, of the last that has ended by then.
func (c comparison) recordAt(r *contender, ends []float64, time float64) assimilate.Record {
	episode := sort.SearchFloat64s(ends, time)
	if episode == len(ends) {
		return assimilate.Record{}
	}
	if c.Split == "holdout" && ends[episode] > time {
		episode--
	}
	if episode < 0 {
		return assimilate.Record{}
	}
	return r.records[episode]
}
