package experiment

import (
	"bytes"
	"io"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
)

// Result is a job as far as it has got.
type Result struct {
	ID       string
	Settings settings.Values // as recorded
	Records  []assimilate.Record
}

// Comparison sets jobs side by side. Those that differ only in their seeds make one group.
type Comparison struct {
	Keys   []string                `json:"keys" doc:"The settings that differ between groups."`
	Split  string                  `json:"split" doc:"What the scores are of."`
	Splits []string                `json:"splits" doc:"What they can be of: the next episode, and the holdout if every job has one."`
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
	c := Comparison{Keys: differing(results), Split: split, Splits: []string{"next"}, Rows: []Row{}, Charts: map[string]report.Lines{}}
	groups, order, longest := map[string][]Result{}, []string{}, 0
	for _, r := range results {
		key := strings.Join(c.valuesOf(r), "\x00")
		if groups[key] == nil {
			order = append(order, key)
		}
		groups[key], longest = append(groups[key], r), max(longest, len(r.Records))
	}
	if !slices.ContainsFunc(results, func(r Result) bool { return string(r.Settings["holdout"]) == "0" }) {
		c.Splits = []string{"holdout", "next"}
	}
	if !slices.Contains(c.Splits, split) {
		c.Split = slices.MaxFunc(c.Splits, func(a, b string) int { return len(methodsOf(results, a)) - len(methodsOf(results, b)) })
	}
	for _, score := range report.Scores {
		c.Charts[score.Name] = score.Lines(longest)
	}
	for _, key := range order {
		for _, method := range methodsOf(groups[key], c.Split) {
			c.add(groups[key], method, len(order) > 1)
		}
	}
	return c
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

func (c *Comparison) valuesOf(r Result) []string {
	values := make([]string, len(c.Keys))
	for i, key := range c.Keys {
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
	row := Row{Values: c.valuesOf(group[0]), Method: method, Episodes: math.MaxInt, Scores: map[string]Spread{}}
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

// Files lists what Write can write.
func Files() []string {
	names := []string{"comparison.csv"}
	for _, format := range report.Formats {
		names = append(names, "comparison."+format)
	}
	for _, score := range report.Scores {
		for _, format := range append([]string{"csv"}, report.Formats...) {
			names = append(names, score.Name+"."+format)
		}
	}
	return names
}

// Write writes the table, a score's chart or its data, or three charts side by side.
func (c Comparison) Write(w io.Writer, name string) error {
	if !slices.Contains(Files(), name) {
		return fault.New(fault.NotFound, "there is no file %s; the files are %s", fault.Quote(name), strings.Join(Files(), ", "))
	}
	format := path.Ext(name)[1:]
	chart, single := c.Charts[strings.TrimSuffix(name, "."+format)]
	switch {
	case single && format == "csv":
		return chart.WriteCSV(w)
	case single:
		return report.WriteFigure(w, format, chart.YLabel+map[string]string{"holdout": " on the held-out steps", "next": " on the next episode"}[c.Split], chart)
	case format != "csv":
		return report.WriteFigure(w, format, "", c.Charts["calibration_error"], c.Charts["nrmse"], c.Charts["r2"])
	}
	header := append(slices.Clone(c.Keys), "method", "split", "seeds", "episodes")
	for _, score := range report.Scores {
		header = append(header, score.Name, score.Name+"_sd")
	}
	return report.WriteTable(w, header, len(c.Rows), func(i int) (texts []string, numbers []float64) {
		row := c.Rows[i]
		numbers = []float64{float64(len(row.Jobs)), float64(row.Episodes)}
		for _, score := range report.Scores {
			numbers = append(numbers, float64(row.Scores[score.Name].Mean), float64(row.Scores[score.Name].SD))
		}
		return append(slices.Clone(row.Values), row.Method, c.Split), numbers
	})
}
