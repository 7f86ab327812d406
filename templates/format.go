// Package templates holds the dashboard's pages, as templ components.
package templates

//go:generate go tool templ generate -log-level warn

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/store"
)

// whole groups the digits of a count.
func whole(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// brief rounds a value to five digits or to a whole number, whichever keeps more.
func brief(v *float64) string {
	switch {
	case v == nil:
		return ""
	case math.Abs(*v) >= 1e4 && math.Abs(*v) < 1e15:
		return strconv.FormatFloat(*v, 'f', 0, 64)
	}
	return strconv.FormatFloat(*v, 'g', 5, 64)
}

// stepWords gives common time steps as a frequency and as a noun.
var stepWords = map[string][2]string{
	"PT1S": {"every second", "second"}, "PT1M": {"every minute", "minute"}, "PT1H": {"hourly", "hour"},
	"P1D": {"daily", "day"},
	"P7D": {"weekly", "week"}, "P1M": {"monthly", "month"}, "P3M": {"quarterly", "quarter"}, "P1Y": {"yearly", "year"},
}

func stepNoun(s table.Summary) string {
	if s.Time == nil {
		return "step"
	}
	return cmp.Or(stepWords[s.Time.Step][1], "step")
}

// steps writes a number of a dataset's time steps, such as "7 days".
func steps(n int, s table.Summary) string {
	if n == 1 {
		return "1 " + stepNoun(s)
	}
	return whole(n) + " " + stepNoun(s) + "s"
}

// span says what time a dataset covers.
func span(s table.Summary) string {
	if s.Time == nil {
		return "in file order"
	}
	step := cmp.Or(stepWords[s.Time.Step][0], "in steps of "+strings.ToLower(strings.TrimLeft(s.Time.Step, "PT")))
	return table.ShortLabel(s.Time.First) + " to " + table.ShortLabel(s.Time.Last) + ", " + step
}

// extent sums up a dataset in a line.
func extent(d store.Dataset) string {
	if d.Question != nil {
		return "Not read yet"
	}
	text := whole(d.Rows) + " rows, " + span(d.Summary)
	if d.Grid != nil {
		return fmt.Sprintf("%d × %d cells, %s", len(d.Grid.Latitudes), len(d.Grid.Longitudes), span(d.Summary))
	}
	if d.Series != nil {
		text += " · " + whole(len(d.Series.Names)) + " series"
	}
	return text
}

var soldOutName = regexp.MustCompile(`(?i)sold.?out|stock.?out|out.?of.?stock|censored`)

// defaultRoles are those that the form first offers, by column. They are what a job that names none gets, with those
// that the file suggests for a flag of being sold out and for its columns of text.
func defaultRoles(data *table.Table) map[string]string {
	roles := map[string]string{}
	var taken []string
	if flag := slices.IndexFunc(data.YesNo, soldOutName.MatchString); flag >= 0 && len(data.Columns) > 1 {
		taken = data.YesNo[flag : flag+1]
		roles[taken[0]] = "censored"
	}
	targets, known := assimilate.DefaultRoles(data, taken, suppliedHorizon(data))
	for _, name := range data.Texts() {
		_, changes := data.Static(name)
		if (changes != nil || comesAndGoes(data, name)) && isPlanned(data, name, targets) {
			known = append(known, name)
		}
	}
	for role, names := range map[string][]string{"targets": targets, "known": known, "static": data.Attributes} {
		for _, name := range names {
			roles[name] = role
		}
	}
	return roles
}

// suppliedHorizon is how far some columns run ahead of the others, as a weather forecast does, if that is short of the
// default horizon. Otherwise it is 0. A lead of a step or two is more often a late reading of the others.
func suppliedHorizon(data *table.Table) int {
	const shortest = 3
	longest := assimilate.DefaultHorizon(data, data.Steps)
	isSupplied := func(horizon int) bool {
		_, known := assimilate.DefaultRoles(data, nil, horizon)
		return len(known) > 0
	}
	if isSupplied(longest) || !isSupplied(shortest) {
		return 0
	}
	horizon := shortest
	for isSupplied(horizon + 1) {
		horizon++
	}
	return horizon
}

// comesAndGoes is true of a column of text that starts blank in some series, and is blank again between two values,
// as a promotion is.
func comesAndGoes(data *table.Table, name string) bool {
	for series, s := range data.Series {
		var stretches int
		for step := s.Start; step < s.End(); step++ {
			if data.Text(series, name, step) != "" && (step == s.Start || data.Text(series, name, step-1) == "") {
				stretches++
			}
		}
		if stretches > 1 && data.Text(series, name, s.Start) == "" {
			return true
		}
	}
	return false
}

// isPlanned is true of a column of text that has a value after all the targets have ended.
func isPlanned(data *table.Table, name string, targets []string) bool {
	var present int
	for _, target := range targets {
		column, _ := data.Column(target) // A target is a column.
		for _, s := range data.Series {
			_, end := s.Values(column).Span()
			present = max(present, end)
		}
	}
	for series, s := range data.Series {
		for step := present; step < s.End(); step++ {
			if data.Text(series, name, step) != "" {
				return true
			}
		}
	}
	return false
}

// advancedKeys are the settings that the form to start a kind of job does not ask for in its own words.
func advancedKeys(k *kind.Kind) []settings.Key {
	elsewhere := []string{
		"kind", "preset", "name", "dataset", "targets", "known", "past", "horizon", "follow", "formula", "simulator",
		"simulation_data", "levels", "static", "censored", "holidays", "groups", "from_job",
	}
	return settings.Without(engine.Keys(k.Name),
		append(elsewhere, settings.Names(settings.Keys[ingest.Options]())...)...)
}

// setOptionKeys are the reading options that bear on a file of data sets, which has no time column and no grid.
func setOptionKeys() []settings.Key {
	return settings.Without(settings.Keys[ingest.Options](), "time", "date_order", "timezone", "step", "duplicates",
		"gaps", "counted", "blanks", "cleared", "first_row", "issued", "member", "variable", "covariates", "level",
		"latitudes", "longitudes")
}

// listKeys names the settings that take a list, with spaces between them.
func listKeys() string {
	var names []string
	for _, name := range engine.KindNames() {
		for _, key := range engine.Keys(name) {
			if key.Type == "array" {
				names = append(names, key.Name)
			}
		}
	}
	return strings.Join(names, " ")
}

// recorded lists a job's settings as names and values.
func recorded(s engine.Settings) (pairs [][2]string) {
	values := s.Values()
	for _, key := range settings.Without(engine.Keys(s.Kind), "formula") {
		var list []string
		text, ok := string(values[key.Name]), values[key.Name] != nil
		if json.Unmarshal(values[key.Name], &text) != nil && json.Unmarshal(values[key.Name], &list) == nil {
			text = strings.Join(list, ", ")
		}
		if ok {
			pairs = append(pairs, [2]string{key.Name, text})
		}
	}
	return pairs
}

// scoresOf are what some jobs, of one kind, are compared by.
func scoresOf(jobs []store.Job) []report.Chart {
	if len(jobs) == 0 {
		return nil
	}
	return engine.KindNamed(jobs[0].Kind).Scores
}

// methodOf sums up an amortized job in a few words.
func methodOf(work *amortize.Work) string {
	s := work.Settings
	switch {
	case work.IsTrainedElsewhere():
		return "with a trained job"
	case s.Method == "smc":
		return "SMC on the likelihood"
	}
	return amortize.MethodName(s.Method, s.SelfConsistency > 0) + " on " + whole(s.Simulations) + " simulations"
}

// tally counts the jobs that have succeeded, and those that were stopped, as in "2 of 6, 4 cancelled".
func tally(jobs []store.Job) string {
	counts := map[store.State]int{}
	for _, job := range jobs {
		counts[job.State]++
	}
	text := fmt.Sprintf("%d of %d", counts[store.Succeeded], len(jobs))
	for _, state := range []store.State{store.Cancelled, store.Failed} {
		if counts[state] > 0 {
			text += fmt.Sprintf(", %d %s", counts[state], state)
		}
	}
	return text
}
