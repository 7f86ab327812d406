package experiment

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
)

// Comparison sets jobs side by side. Those that differ only in their seeds make one group.
type Comparison struct {
	Keys     []string                `json:"keys" doc:"The settings that were varied between groups."`
	Split    string                  `json:"split" doc:"What the scores are of."`
	Splits   []string                `json:"splits" doc:"What they can be of: next, and holdout if all jobs hold out as much."`
	Basis    string                  `json:"basis" doc:"What the scores are of, in words."`
	Notes    []string                `json:"notes" doc:"What was left out, or is not ranked, and why."`
	Rankings []Ranking               `json:"rankings" doc:"For jobs that forecast: the sets of rows that are ranked."`
	Scores   []report.Chart          `json:"-"`
	Rows     []Row                   `json:"rows"`
	Charts   map[string]report.Lines `json:"charts" doc:"Each score's curves: the mean over seeds, with their range."`

	Models        []ModelScore `json:"models" doc:"For inference by several models: each on each data set that they share."`
	ModelsOverAll []ModelScore `json:"models_over_all" doc:"Each on all of those together."`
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

// SpreadOf takes one value for each seed.
func SpreadOf(values []float64) Spread {
	mean, sd := stat.MeanStdDev(values, nil)
	if len(values) < 2 {
		sd = math.NaN()
	}
	return Spread{metric.Value(mean), metric.Value(sd)}
}

// Ranking is some rows that forecast the same observations equally far ahead, and are scored on the same steps.
type Ranking struct {
	From    string `json:"from" doc:"The first time from which forecasts are scored. Empty while there are none."`
	To      string `json:"to" doc:"The last."`
	Steps   int    `json:"steps"`
	Basis   string `json:"basis" doc:"The same in words."`
	Verdict string `json:"verdict" doc:"Who is ahead, or that it is a tie. Empty where there is nothing to rank."`
}

// Difference is between two rows' CRPS on the same forecasts, with its 95% interval.
type Difference struct {
	Mean metric.Value `json:"mean"`
	Low  metric.Value `json:"low95"`
	High metric.Value `json:"high95"`
}

// Notef adds a note, unless the comparison has it.
func (c *Comparison) Notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.Notes, note) {
		c.Notes = append(c.Notes, note)
	}
}
