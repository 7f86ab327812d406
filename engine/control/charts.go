package control

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
)

// MethodLabel names a method in a legend.
func MethodLabel(method string) string {
	return map[string]string{ETS: "Expected Thompson", Thompson: "Thompson", ModelFree: "Model-free"}[method]
}

var healthCharts = []report.Chart{report.StagesChart, report.MovesChart}

// returnCharts show how the agents do.
var returnCharts = []report.Chart{
	{
		Name: "return_by_steps", Data: "return_by_steps.csv", Title: "Return",
		Caption: "Of each agent's policy, in runs that it does not learn from, " +
			"against the real steps that it has learned from.",
	},
	{
		Name: "return_by_episode", Data: "return_by_episode.csv", Title: "Return by episode",
		Caption: "Every agent has the same number of real episodes. Those that last longer give more steps.",
	},
	{
		Name: "distance", Data: "distance.csv", Title: "Forward distance",
		Caption: "In those same runs, where the environment tells it. " +
			"A high return with no distance is standing still.",
	},
}

// learning is one method's results in some jobs, by job and episode. Episode 0 is before any learning.
type learning struct {
	Label string
	Runs  [][]Result
}

// learningOf gathers one method's results from each job's records.
func learningOf(method string, jobs ...[]Record) learning {
	l := learning{MethodLabel(method), make([][]Result, len(jobs))}
	for job, records := range jobs {
		for _, record := range records {
			if record.Episode == 1 { // A record of format 2 has no untrained result.
				unknown := &Result{Return: math.NaN(), Distance: metric.Value(math.NaN())}
				l.Runs[job] = []Result{*cmp.Or(record.Untrained, unknown)}
			}
			if i := slices.IndexFunc(record.Results, func(r Result) bool { return r.Method == method }); i >= 0 {
				l.Runs[job] = append(l.Runs[job], record.Results[i])
			}
		}
	}
	return l
}

// atSteps is a score on the line between a run's results, and NaN beyond them.
func atSteps(run []Result, steps float64, score func(Result) float64) float64 {
	i := sort.Search(len(run), func(i int) bool { return float64(run[i].RealSteps) >= steps })
	if i < len(run) && float64(run[i].RealSteps) == steps {
		return score(run[i])
	}
	if i == 0 || i == len(run) {
		return math.NaN()
	}
	before, after := run[i-1], run[i]
	return score(before) +
		(score(after)-score(before))*(steps-float64(before.RealSteps))/float64(after.RealSteps-before.RealSteps)
}

// returnOf is a score for atSteps.
func returnOf(r Result) float64 { return r.Return }

// distanceOf is a score for atSteps.
func distanceOf(r Result) float64 { return float64(r.Distance) }

// returnLines draws the returnCharts. A curve by steps goes only where all of its runs that have begun do.
func returnLines(curves []learning) map[string]report.Lines {
	const mostPoints = 1000
	var steps []float64
	episodes := 0
	for _, c := range curves {
		for _, r := range slices.Concat(c.Runs...) {
			steps = append(steps, float64(r.RealSteps))
		}
		for _, run := range c.Runs {
			episodes = max(episodes, len(run))
		}
	}
	slices.Sort(steps)
	x := []float64{}
	byEpisode := report.NewLines("Return", episodes)
	floats.AddConst(-1, byEpisode.X)
	for part := range slices.Chunk(slices.Compact(steps), 1+len(steps)/mostPoints) {
		x = append(x, part[0])
	}
	bySteps := func(label string, score func(Result) float64) report.Lines {
		l := report.Lines{XLabel: "Real steps", YLabel: label, X: x, Curves: []report.Curve{}}
		for _, c := range curves {
			l.Add(report.Curve{Label: c.Label}, func(i int) (values []float64) {
				for _, run := range c.Runs {
					if len(run) > 0 {
						values = append(values, atSteps(run, x[i], score))
					}
				}
				if slices.ContainsFunc(values, math.IsNaN) {
					return nil
				}
				return values
			})
		}
		return l
	}
	for _, c := range curves {
		byEpisode.Add(report.Curve{Label: c.Label}, func(i int) (values []float64) {
			for _, run := range c.Runs {
				if i < len(run) {
					values = append(values, run[i].Return)
				}
			}
			return values
		})
	}
	return map[string]report.Lines{
		"return_by_steps": bySteps("Return", returnOf), "return_by_episode": byEpisode,
		"distance": bySteps("Forward distance", distanceOf),
	}
}
