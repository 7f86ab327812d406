package experiment

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
)

// ScoresOf lists what jobs of a kind are compared by. The last three make the main figure.
func ScoresOf(kind string) []report.Chart {
	switch kind {
	case "assimilate":
		return report.EpisodeCharts()[:len(report.Scores)]
	case "control":
		return report.ReturnCharts
	}
	return budgetScores
}

// Comparison sets jobs side by side. Those that differ only in their seeds make one group.
type Comparison struct {
	Keys     []string                `json:"keys" doc:"The settings that differ between groups."`
	Split    string                  `json:"split" doc:"What the scores are of."`
	Splits   []string                `json:"splits" doc:"What they can be of: next, and holdout if all jobs hold out as much."`
	Basis    string                  `json:"basis" doc:"What the scores are of, in words."`
	Notes    []string                `json:"notes" doc:"What was left out, or is not ranked, and why."`
	Rankings []Ranking               `json:"rankings" doc:"For jobs that forecast: the sets of rows that are ranked."`
	Scores   []report.Chart          `json:"-"`
	Rows     []Row                   `json:"rows"`
	Charts   map[string]report.Lines `json:"charts" doc:"Each score's curves: the mean over seeds, with their range."`
}

// Row is how one method did in one group.
type Row struct {
	Label    string            `json:"label"`
	Values   []string          `json:"values" doc:"Of the keys."`
	Method   string            `json:"method"`
	Jobs     []string          `json:"jobs" doc:"One for each seed: those that can be scored, if any can."`
	Episodes int               `json:"episodes" doc:"The fewest that any of its jobs has finished."`
	Scores   map[string]Spread `json:"scores"`

	Ranking    int         `json:"ranking" doc:"Its place among the rankings, from 0, if there are any."`
	Standing   string      `json:"standing,omitempty" enum:"ahead,tie,behind" doc:"By CRPS. Absent if it is not ranked."`
	Difference *Difference `json:"difference,omitempty" doc:"Its CRPS less that of the lowest row in its ranking."`
}

// Spread is a mean over seeds, and their standard deviation.
type Spread struct {
	Mean metric.Value `json:"mean"`
	SD   metric.Value `json:"sd"`
}

func spreadOf(values []float64) Spread {
	mean, sd := stat.MeanStdDev(values, nil)
	if len(values) < 2 {
		sd = math.NaN()
	}
	return Spread{metric.Value(mean), metric.Value(sd)}
}

// Compare takes results in the order in which their groups are to appear. A split that they lack, or
// none, gives the one on which most methods are scored, and the holdout in a tie.
func Compare(all []*Result, split string) Comparison {
	c := Comparison{
		Keys: differing(all), Splits: []string{}, Notes: []string{}, Rankings: []Ranking{},
		Rows: []Row{}, Charts: map[string]report.Lines{},
	}
	results := slices.DeleteFunc(slices.Clone(all), func(r *Result) bool { return r.repeats })
	if len(results) == 0 { // All of an experiment's jobs may have been deleted.
		return c
	}
	if repeats := len(all) - len(results); repeats > 0 {
		c.notef("Left out %s with the same settings and seed as another. Only a different seed gives a different result.",
			fault.Count(repeats, "job"))
	}
	kind := kindOf(results[0].Settings)
	c.Scores = ScoresOf(kind)
	switch kind {
	case "assimilate":
		c.addForecasts(results, split)
	case "control":
		c.addReturns(groupBy(results, c.Keys))
	default:
		c.addBudgets(results, groupBy(results, c.Keys))
	}
	return c
}

func (c *Comparison) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.Notes, note) {
		c.Notes = append(c.Notes, note)
	}
}

// differing leaves out what names a job or varies within a group, and what changes no result.
func differing(results []*Result) []string {
	keys := map[string]bool{}
	for _, r := range results {
		for _, a := range []*Result{r, results[0]} {
			for key := range a.Settings {
				if !bytes.Equal(r.Settings[key], results[0].Settings[key]) {
					keys[key] = true
				}
			}
		}
	}
	for _, key := range []string{"seed", "name", "follow", "preset", "paths", "trust_columns"} {
		delete(keys, key)
	}
	return append([]string{}, slices.Sorted(maps.Keys(keys))...)
}
