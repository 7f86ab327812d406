package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/skill"
)

// entrant is one method of one group.
type entrant struct {
	label, method string
	group         []*contender
}

// addRankings adds a ranking for each task.
func (c comparison) addRankings(results []*contender) {
	c.Basis = map[string]string{
		"holdout": "On the held-out steps.",
		"next":    "On the backtest, in which each episode is forecast before it is learned from.",
	}[c.Split]
	rankings := byTask(results)
	if len(rankings) > 1 {
		c.Notef("These jobs differ in their %s. Scores of different tasks say nothing about which method is better, "+
			"so only rows with the same data, targets and horizon are ranked against each other.",
			differences(rankings))
	}
	var all []entrant
	for _, rivals := range rankings {
		entrants := c.entrantsOf(rivals)
		c.addRanking(rivals, entrants)
		all = append(all, entrants...)
	}
	c.addCharts(results, all)
}

func differences(rankings [][]*contender) string {
	var all []string
	for _, rivals := range rankings[1:] {
		all = append(all, rankings[0][0].task.Difference(rivals[0].task))
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " and ")
}

func methodsOf(group []*contender, split string) []string {
	methods := []string{"posterior"}
	for _, r := range group {
		for _, record := range r.records {
			for _, m := range record.Metrics {
				if m.Split == split && !slices.Contains(methods, m.Method) {
					methods = append(methods, m.Method)
				}
			}
		}
	}
	return methods
}

func (c comparison) entrantsOf(rivals []*contender) (entrants []entrant) {
	for _, group := range experiment.GroupBy(rivals, c.Keys) {
		settings := group[0].Label(c.Keys)
		for _, method := range methodsOf(group, c.Split) {
			parts := settings
			if settings == nil || method != "posterior" {
				parts = append([]string{query.MethodLabel(method)}, settings...)
			}
			entrants = append(entrants, entrant{strings.Join(parts, ", "), method, group})
		}
	}
	return entrants
}

func (c comparison) addRanking(rivals []*contender, entrants []entrant) {
	ranking, metricOf := c.backtestRanking(rivals)
	if c.Split == "holdout" {
		ranking, metricOf = holdoutRanking(rivals)
	}
	rows := make([]experiment.Row, len(entrants))
	seeds := make([][]assimilate.Metric, len(entrants))
	for i, e := range entrants {
		var scored []*contender
		for _, r := range e.group {
			if m := metricOf(r, e.method); !math.IsNaN(float64(m.CRPS)) {
				scored = append(scored, r)
				seeds[i] = append(seeds[i], m)
			}
		}
		if scored != nil {
			e.group = scored
		}
		rows[i] = c.rowOf(e, seeds[i])
	}
	ranking.Verdict = rank(rows, seeds)
	c.Rankings = append(c.Rankings, ranking)
	c.Rows = append(c.Rows, rows...)
}

func (c comparison) rowOf(e entrant, seeds []assimilate.Metric) experiment.Row {
	row := experiment.Row{
		Label: e.label, Values: e.group[0].Values(c.Keys), Method: e.method, Episodes: math.MaxInt,
		Scores: map[string]experiment.Spread{}, Ranking: len(c.Rankings),
	}
	for _, r := range e.group {
		row.Jobs = append(row.Jobs, r.ID)
		row.Episodes = min(row.Episodes, r.Episodes)
	}
	for _, score := range query.Scores {
		var values []float64
		for _, seed := range seeds {
			values = append(values, float64(score.Of(seed.Scores)))
		}
		row.Scores[score.Name] = experiment.SpreadOf(values)
	}
	return row
}

// scoring gives a job's scores of a method in one ranking. They are NaN if it has none.
type scoring func(r *contender, method string) assimilate.Metric

func rankingOver(task *forecast.Task, stretch skill.Stretch) experiment.Ranking {
	if stretch.Steps() == 0 {
		return experiment.Ranking{Basis: "There is no time step that all these jobs have forecast so far. " +
			"A job's backtest starts after its first episode, and ends before its held-out steps."}
	}
	return experiment.Ranking{
		From: task.Timeline.Label(stretch.From), To: task.Timeline.Label(stretch.To - 1), Steps: stretch.Steps(),
		Basis: "Every row is scored on " + stretch.InWords(task) + ".",
	}
}

func (c comparison) backtestRanking(rivals []*contender) (experiment.Ranking, scoring) {
	stretch := slices.MaxFunc(rivals, func(a, b *contender) int {
		return a.stretch.Steps() - b.stretch.Steps()
	}).stretch
	ranking := rankingOver(rivals[0].task, stretch)
	end := math.MaxInt
	for _, r := range rivals {
		if r.task.Episodes() == 1 {
			c.Notef("A job whose data all fits in one episode has no backtest, and so no scores. Lower its episode.")
			continue
		}
		heldOut, _ := r.task.HeldOut()
		end = min(end, heldOut)
	}
	if stretch.Steps() > 0 && stretch.To < end {
		ranking.Basis += " That is as far as all of them have got."
	}
	return ranking, func(r *contender, method string) assimilate.Metric {
		backtests := assimilate.Record{Metrics: r.backtests}
		m := backtests.Metric(method, "next")
		posterior := backtests.Metric("posterior", "next")
		if metric.Sum(m.Blocks).Cases == metric.Sum(posterior.Blocks).Cases {
			return m
		}
		c.Notef("A baseline whose forecasts were not stored has its episodes' scores, weighted by their steps, " +
			"and is not ranked. Clone its job to rank it.")
		return r.meanOfEpisodes(method)
	}
}

// meanOfEpisodes weighs each episode by the steps that it has in the stretch.
func (r *contender) meanOfEpisodes(method string) assimilate.Metric {
	mean := func(of func(metric.Scores) metric.Value) metric.Value {
		var sum, steps metric.Value
		for _, record := range r.records {
			from, to := r.task.StepsOf(record.Episode)
			shared := metric.Value(min(to, r.stretch.To) - max(from, r.stretch.From))
			if value := of(record.Metric(method, "next").Scores); shared > 0 && !math.IsNaN(float64(value)) {
				sum, steps = sum+shared*value, steps+shared
			}
		}
		return sum / steps
	}
	return assimilate.Metric{Scores: metric.MeanScores(mean)}
}

// holdoutRanking takes each job as it was when it had learned no more than the one that is furthest behind has now.
func holdoutRanking(rivals []*contender) (experiment.Ranking, scoring) {
	task := rivals[0].task
	from, to := task.HeldOut()
	learned := from
	for _, r := range rivals {
		if _, end := r.task.StepsOf(r.Episodes); r.Episodes > 0 {
			learned = min(learned, end)
		}
	}
	ranking := rankingOver(task, skill.Stretch{From: from, To: to})
	if learned < from {
		ranking.Basis += fmt.Sprintf(" Each has learned from at most %d earlier steps, which is as far as "+
			"all have got.", learned)
	}
	return ranking, func(r *contender, method string) assimilate.Metric {
		return r.recordAfter(learned).Metric(method, "holdout")
	}
}

// recordAfter returns the record of the last episode to have ended within some steps. It is empty if there is none.
func (r *contender) recordAfter(steps int) assimilate.Record {
	episode := steps / r.task.Episode
	if training, _ := r.task.HeldOut(); steps >= training {
		episode = r.task.Episodes()
	}
	if episode < 1 || episode > len(r.records) {
		return assimilate.Record{}
	}
	return r.records[episode-1]
}
