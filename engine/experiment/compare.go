package experiment

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
)

// Result is a job as far as it has got.
type Result struct {
	ID       string
	Settings settings.Values // as recorded
	Episodes int             // finished
	// One of these, by its kind.
	Records     []assimilate.Record
	Diagnostics *amortize.Diagnostics
	Returns     []control.Record
}

func kindOf(values settings.Values) string { return settings.Text(values["kind"]) }

// ResultOf reads a job's result.
func ResultOf(id string, values settings.Values, archive report.Archive) (r Result, err error) {
	switch r = (Result{ID: id, Settings: values, Episodes: archive.Episode()}); kindOf(values) {
	case "assimilate":
		r.Records, err = report.Records(archive)
	case "control":
		r.Returns, err = report.RecordsOf[control.Record](archive)
	default:
		r.Diagnostics, err = report.DiagnosticsOf(archive)
	}
	return r, err
}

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
	Keys   []string                `json:"keys" doc:"The settings that differ between groups."`
	Split  string                  `json:"split" doc:"What the scores are of."`
	Splits []string                `json:"splits" doc:"What they can be of: the next episode, and the holdout if every job has one."`
	Basis  string                  `json:"basis" doc:"What the scores are of, in words."`
	Scores []report.Chart          `json:"-"`
	Rows   []Row                   `json:"rows"`
	Charts map[string]report.Lines `json:"charts" doc:"Each score by episode: the mean over seeds, with their range."`
}

// Row is how one method did in one group.
type Row struct {
	Label    string            `json:"label"`
	Values   []string          `json:"values" doc:"Of the keys."`
	Method   string            `json:"method"`
	Jobs     []string          `json:"jobs" doc:"Those that have finished an episode, if any has."`
	Episodes int               `json:"episodes" doc:"The fewest that any of its jobs has finished."`
	Scores   map[string]Spread `json:"scores" doc:"On the holdout after that episode, or else over the last tenth of those episodes."`
}

// Spread is a mean over seeds, and their standard deviation.
type Spread struct {
	Mean metric.Value `json:"mean"`
	SD   metric.Value `json:"sd"`
}

// Compare takes results in the order in which their groups are to appear. A split that they lack, or
// none, gives the one on which most methods are scored, and the holdout in a tie.
func Compare(results []Result, split string) Comparison {
	if len(results) == 0 { // All of an experiment's jobs may have been deleted.
		return Comparison{Keys: []string{}, Splits: []string{}, Rows: []Row{}, Charts: map[string]report.Lines{}}
	}
	c := Comparison{Keys: differing(results), Scores: ScoresOf(kindOf(results[0].Settings)), Rows: []Row{}, Charts: map[string]report.Lines{}}
	groups := groupBy(results, c.Keys)
	if kind := kindOf(results[0].Settings); kind == "control" {
		c.addReturns(groups)
		return c
	} else if kind != "assimilate" {
		c.addBudgets(results, groups)
		return c
	}
	c.Split, c.Splits = split, []string{"next"}
	longest := slices.MaxFunc(results, func(a, b Result) int { return len(a.Records) - len(b.Records) })
	if !slices.ContainsFunc(results, func(r Result) bool { return string(r.Settings["holdout"]) == "0" }) {
		c.Splits = []string{"holdout", "next"}
	}
	if !slices.Contains(c.Splits, split) {
		c.Split = slices.MaxFunc(c.Splits, func(a, b string) int { return len(methodsOf(results, a)) - len(methodsOf(results, b)) })
	}
	for _, score := range report.Scores {
		c.Charts[score.Name] = score.Lines(len(longest.Records))
	}
	for _, group := range groups {
		for _, method := range methodsOf(group, c.Split) {
			c.add(group, method, len(groups) > 1)
		}
	}
	c.Basis = map[string]string{"holdout": "On the held-out steps.", "next": "On each next episode; the table averages the last tenth of them."}[c.Split]
	return c
}

// groupBy joins the results that agree in some settings, in the order of their first members.
func groupBy(results []Result, keys []string) (groups [][]Result) {
	for _, r := range results {
		i := slices.IndexFunc(groups, func(group []Result) bool { return slices.Equal(group[0].values(keys), r.values(keys)) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], r)
	}
	return groups
}

// differing leaves out what names a job or varies within a group.
func differing(results []Result) []string {
	keys := map[string]bool{}
	for _, r := range results {
		for _, a := range []Result{r, results[0]} {
			for key := range a.Settings {
				if !bytes.Equal(r.Settings[key], results[0].Settings[key]) && !slices.Contains([]string{"seed", "name", "follow"}, key) {
					keys[key] = true
				}
			}
		}
	}
	return append([]string{}, slices.Sorted(maps.Keys(keys))...)
}

func (r Result) values(keys []string) []string {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = settings.Text(r.Settings[key])
	}
	return values
}

func methodsOf(group []Result, split string) []string {
	methods := []string{"posterior"}
	for _, r := range group {
		for _, record := range r.Records {
			for _, m := range record.Metrics {
				if m.Split == split && !slices.Contains(methods, m.Method) {
					methods = append(methods, m.Method)
				}
			}
		}
	}
	return methods
}

func (c *Comparison) add(group []Result, method string, several bool) {
	row := Row{Values: group[0].values(c.Keys), Method: method, Episodes: math.MaxInt, Scores: map[string]Spread{}}
	var parts []string
	for i := 0; several && i < len(c.Keys); i++ {
		parts = append(parts, c.Keys[i]+"="+row.Values[i])
	}
	if !several || method != "posterior" {
		parts = append([]string{report.MethodLabel(method)}, parts...)
	}
	row.Label = strings.Join(parts, ", ")
	if begun := slices.DeleteFunc(slices.Clone(group), func(r Result) bool { return len(r.Records) == 0 }); len(begun) > 0 {
		group = begun
	}
	for _, r := range group {
		row.Jobs, row.Episodes = append(row.Jobs, r.ID), min(row.Episodes, len(r.Records))
	}
	recent := 1
	if c.Split == "next" {
		recent = max(1, row.Episodes/10)
	}
	for _, score := range report.Scores {
		var finals []float64
		for _, r := range group {
			var values []float64
			for _, record := range r.Records[max(0, row.Episodes-recent):row.Episodes] {
				values = append(values, score.At(record, method, c.Split))
			}
			finals = append(finals, stat.Mean(slices.DeleteFunc(values, math.IsNaN), nil))
		}
		mean, sd := stat.MeanStdDev(finals, nil)
		row.Scores[score.Name] = Spread{metric.Value(mean), metric.Value(sd)}

		chart := c.Charts[score.Name]
		chart.Add(report.Curve{Label: row.Label, Reference: method == "offline"}, func(i int) (values []float64) {
			for _, r := range group {
				if i < len(r.Records) {
					values = append(values, score.At(r.Records[i], method, c.Split))
				}
			}
			return values
		})
		c.Charts[score.Name] = chart
	}
	c.Rows = append(c.Rows, row)
}
