package view

import (
	"regexp"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/table"
)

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
