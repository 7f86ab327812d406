package experiment

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
)

// Ranking is some rows that forecast the same observations equally far ahead, and are scored on the same steps.
type Ranking struct {
	From    string `json:"from" doc:"The first time from which forecasts are scored. Empty while there are none."`
	To      string `json:"to" doc:"The last."`
	Steps   int    `json:"steps"`
	Basis   string `json:"basis" doc:"The same in words."`
	Verdict string `json:"verdict" doc:"Who is ahead, or that it is a tie. Empty where there is nothing to rank."`
}

// entrant is one method of one group.
type entrant struct {
	label, method string
	group         []*Result
}

// addForecasts compares jobs that forecast.
func (c *Comparison) addForecasts(results []*Result, split string) {
	c.chooseSplit(results, split)
	c.Basis = map[string]string{
		"holdout": "On the held-out steps.",
		"next":    "On the backtest, in which each episode is forecast before it is learned from.",
	}[c.Split]
	rankings := byTask(results)
	if len(rankings) > 1 {
		c.notef("These jobs differ in their %s. Scores of different tasks say nothing about which method is better, "+
			"so only rows with the same data, targets and horizon are ranked against each other.", differences(rankings))
	}
	var all []entrant
	for _, rivals := range rankings {
		entrants := c.entrantsOf(rivals)
		c.addRanking(rivals, entrants)
		all = append(all, entrants...)
	}
	c.addCharts(results, all)
}

func (c *Comparison) chooseSplit(results []*Result, split string) {
	c.Split, c.Splits = split, []string{"next"}
	if len(groupBy(results, []string{"holdout"})) == 1 && results[0].Task.Settings.Holdout > 0 {
		c.Splits = []string{"holdout", "next"}
	}
	if !slices.Contains(c.Splits, split) {
		c.Split = slices.MaxFunc(c.Splits, func(a, b string) int {
			return len(methodsOf(results, a)) - len(methodsOf(results, b))
		})
	}
}

func differences(rankings [][]*Result) string {
	var all []string
	for _, rivals := range rankings[1:] {
		all = append(all, rankings[0][0].Task.Difference(rivals[0].Task))
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " and ")
}

func methodsOf(group []*Result, split string) []string {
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

func (c *Comparison) entrantsOf(rivals []*Result) (entrants []entrant) {
	for _, group := range groupBy(rivals, c.Keys) {
		var settings []string
		for i, value := range group[0].values(c.Keys) {
			settings = append(settings, c.Keys[i]+"="+value)
		}
		for _, method := range methodsOf(group, c.Split) {
			parts := settings
			if settings == nil || method != "posterior" {
				parts = append([]string{report.MethodLabel(method)}, settings...)
			}
			entrants = append(entrants, entrant{strings.Join(parts, ", "), method, group})
		}
	}
	return entrants
}

func (c *Comparison) addRanking(rivals []*Result, entrants []entrant) {
	ranking, metricOf := c.backtestRanking(rivals)
	if c.Split == "holdout" {
		ranking, metricOf = holdoutRanking(rivals)
	}
	rows := make([]Row, len(entrants))
	seeds := make([][]assimilate.Metric, len(entrants))
	for i, e := range entrants {
		var scored []*Result
		for _, r := range e.group {
			if m := metricOf(r, e.method); !math.IsNaN(float64(m.CRPS)) {
				scored, seeds[i] = append(scored, r), append(seeds[i], m)
			}
		}
		if scored != nil {
			e.group = scored
		}
		rows[i] = c.rowOf(e, seeds[i])
	}
	ranking.Verdict = rank(rows, seeds)
	c.Rankings, c.Rows = append(c.Rankings, ranking), append(c.Rows, rows...)
}

func (c *Comparison) rowOf(e entrant, seeds []assimilate.Metric) Row {
	row := Row{
		Label: e.label, Values: e.group[0].values(c.Keys), Method: e.method, Episodes: math.MaxInt,
		Scores: map[string]Spread{}, Ranking: len(c.Rankings),
	}
	for _, r := range e.group {
		row.Jobs, row.Episodes = append(row.Jobs, r.ID), min(row.Episodes, r.Episodes)
	}
	for _, score := range report.Scores {
		var values []float64
		for _, seed := range seeds {
			values = append(values, float64(score.Of(seed.Scores)))
		}
		row.Scores[score.Name] = spreadOf(values)
	}
	return row
}

// scoring gives a job's scores of a method in one ranking. They are NaN if it has none.
type scoring func(r *Result, method string) assimilate.Metric

func rankingOver(task *assimilate.Task, stretch skill.Stretch) Ranking {
	if stretch.Steps() == 0 {
		return Ranking{Basis: "There is no time step that all these jobs have forecast so far. " +
			"A job's backtest starts after its first episode, and ends before its held-out steps."}
	}
	return Ranking{
		From: task.Timeline.Label(stretch.From), To: task.Timeline.Label(stretch.To - 1), Steps: stretch.Steps(),
		Basis: "Every row is scored on " + stretch.InWords(task) + ".",
	}
}

func (c *Comparison) backtestRanking(rivals []*Result) (Ranking, scoring) {
	stretch := slices.MaxFunc(rivals, func(a, b *Result) int { return a.stretch.Steps() - b.stretch.Steps() }).stretch
	ranking := rankingOver(rivals[0].Task, stretch)
	end := math.MaxInt
	for _, r := range rivals {
		if r.Task.Episodes() == 1 {
			c.notef("A job whose data all fits in one episode has no backtest, and so no scores. Lower its episode.")
			continue
		}
		heldOut, _ := r.Task.HeldOut()
		end = min(end, heldOut)
	}
	if stretch.Steps() > 0 && stretch.To < end {
		ranking.Basis += " That is as far as all of them have got."
	}
	return ranking, func(r *Result, method string) assimilate.Metric {
		backtests := assimilate.Record{Metrics: r.backtests}
		m, posterior := backtests.Metric(method, "next"), backtests.Metric("posterior", "next")
		if metric.Sum(m.Blocks).Cases == metric.Sum(posterior.Blocks).Cases {
			return m
		}
		c.notef("A baseline whose forecasts were not stored has its episodes' scores, weighted by their steps, " +
			"and is not ranked. Clone its job to rank it.")
		return r.meanOfEpisodes(method)
	}
}

// meanOfEpisodes weighs each episode by the steps that it has in the stretch.
func (r *Result) meanOfEpisodes(method string) assimilate.Metric {
	mean := func(of func(metric.Scores) metric.Value) metric.Value {
		var sum, steps metric.Value
		for _, record := range r.records {
			from, to := r.Task.StepsOf(record.Episode)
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
func holdoutRanking(rivals []*Result) (Ranking, scoring) {
	task := rivals[0].Task
	from, to := task.HeldOut()
	learned := from
	for _, r := range rivals {
		if _, end := r.Task.StepsOf(r.Episodes); r.Episodes > 0 {
			learned = min(learned, end)
		}
	}
	ranking := rankingOver(task, skill.Stretch{From: from, To: to})
	if learned < from {
		ranking.Basis += fmt.Sprintf(" Each has learned from at most %d earlier steps, which is as far as all have got.", learned)
	}
	return ranking, func(r *Result, method string) assimilate.Metric {
		return r.recordAfter(learned).Metric(method, "holdout")
	}
}

// recordAfter is that of the last episode to have ended within some steps. It is empty if there is none.
func (r *Result) recordAfter(steps int) assimilate.Record {
	episode := steps / r.Task.Settings.Episode
	if training, _ := r.Task.HeldOut(); steps >= training {
		episode = r.Task.Episodes()
	}
	if episode < 1 || episode > len(r.records) {
		return assimilate.Record{}
	}
	return r.records[episode-1]
}
