// Package templates holds the dashboard's pages, as templ components.
package templates

//go:generate go tool templ generate -log-level warn

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/internal/view"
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
func extent(d view.Dataset) string {
	if d.Question != "" {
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
		"gaps", "counted", "aggregate", "layout", "blanks", "cleared", "first_row", "issued", "reports", "member",
		"variable", "covariates", "level", "latitudes", "longitudes")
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

// someLevels shows what a column of text holds.
func someLevels(levels []string) string {
	const shown = 4
	if len(levels) > shown {
		return fault.List(levels[:shown]) + " and " + whole(len(levels)-shown) + " more"
	}
	return fault.List(levels)
}

// methodOf sums up an amortized job in a few words.
func methodOf(inference *view.Inference) string {
	if inference.Simulations == 0 {
		return inference.Method
	}
	return inference.Method + " on " + whole(inference.Simulations) + " simulations"
}
