package view

import (
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/table"
)

// defaultRoles are those that the form first offers, by column. They are what a job that names none gets, with those
// that the file suggests for a flag of being sold out, for prices and promotions, and for its columns of text.
func defaultRoles(data *table.Table) map[string]string {
	roles := map[string]string{}
	isFlag := func(name string) bool {
		c := data.Summary.Column(name)
		return hint.Has(name, hint.SoldOut) && c.Min != nil && *c.Min >= 0 && *c.Max <= 1
	}
	var taken []string
	if flag := slices.IndexFunc(data.Columns, isFlag); flag >= 0 && len(data.Columns) > 1 {
		taken = data.Columns[flag : flag+1]
		roles[taken[0]] = "censored"
	}
	targets, known := assimilate.DefaultRoles(data, taken, suppliedHorizon(data))
	isLever := func(name string) bool {
		return hint.Has(name, hint.Price|hint.Promotion) && !hint.Has(name, hint.Total)
	}
	var levers []string
	if slices.ContainsFunc(targets, func(name string) bool { return hint.Has(name, hint.Amount) && !isLever(name) }) {
		targets = slices.DeleteFunc(targets, isLever)
		levers = slices.DeleteFunc(slices.Concat(data.Columns, data.Texts()), func(name string) bool {
			_, changes := data.Static(name)
			return !isLever(name) || changes == nil && !comesAndGoes(data, name)
		})
	}
	for _, name := range data.Texts() {
		_, changes := data.Static(name)
		if (changes != nil || comesAndGoes(data, name)) && isPlanned(data, name, targets) {
			known = append(known, name)
		}
	}
	give := func(role string, names []string) {
		for _, name := range names {
			roles[name] = role
		}
	}
	give("past", levers) // unless they have been planned
	give("targets", targets)
	give("known", known)
	give("static", data.Attributes)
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
