package assimilate

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/holiday"
	"github.com/prequel/prequel/engine/table"
)

// DefaultRoles says what a table's columns are for, but for those that have a role already. The ones that
// run ahead of the others by the horizon, in trailing rows, are known in advance, and the rest of those that vary
// are targets. A horizon of 0 is the default one.
func DefaultRoles(data *table.Table, taken []string, horizon int) (targets, known []string) {
	targets, known, arePeers := defaultRoles(data, taken, horizon)
	if arePeers {
		return slices.DeleteFunc(data.Variables(), func(name string) bool {
			return !slices.Contains(targets, name) && !slices.Contains(known, name)
		}), nil
	}
	return targets, known
}

// defaultRoles also says if the columns that run ahead may as well be peers of a target that has ended early.
func defaultRoles(data *table.Table, taken []string, horizon int) (targets, known []string, arePeers bool) {
	free := slices.DeleteFunc(data.Variables(), func(name string) bool {
		return slices.Contains(taken, name) || !data.Summary.IsMeasured(name)
	})
	free = preferring(free, data.Summary.Varies)
	free = preferring(free, func(name string) bool { // A latitude differs only between series.
		_, changes := data.Static(name)
		return len(data.Series) == 1 || changes != nil
	})
	known = data.RunningAhead(free, cmp.Or(horizon, DefaultHorizon(data, data.Steps)))
	targets = slices.DeleteFunc(free, func(name string) bool { return slices.Contains(known, name) })
	isUnlike := func(name string) bool { return kindOfColumn(data, name) != kindOfColumn(data, targets[0]) }
	arePeers = len(targets) > 0 && len(known) > len(targets) && !slices.ContainsFunc(known, isUnlike)
	return preferring(targets, data.Summary.IsSummed), known, arePeers // Beside a day's sales, its price is no target.
}

// preferring keeps the names that meet a test, if any do.
func preferring(names []string, meets func(string) bool) []string {
	if !slices.ContainsFunc(names, meets) {
		return names
	}
	return slices.DeleteFunc(names, func(name string) bool { return !meets(name) })
}

// columnKind is the same for columns that seem to measure one thing, as those of several shops do.
type columnKind struct {
	hints              hint.Hint
	isWhole, takesMany bool
}

func kindOfColumn(data *table.Table, name string) columnKind {
	const fewest = 12
	const telling = hint.Input | hint.Target | hint.Total | hint.Amount | hint.Price | hint.Level | hint.Temperature |
		hint.Promotion
	kind, seen := columnKind{hints: hint.Of(name) & telling, isWhole: true}, map[float64]bool{}
	for _, v := range data.Series[0].Numbers[slices.Index(data.Columns, name)] {
		if table.Observed(v) && len(seen) < fewest {
			seen[v] = true
			kind.isWhole = kind.isWhole && v == math.Floor(v)
		}
	}
	kind.takesMany = len(seen) == fewest
	return kind
}

// chooseRoles fills in the roles that were left open, and checks that every named column exists and has one role.
func (s *Settings) chooseRoles(data *table.Table) error {
	if s.FindKnown && s.Known == nil {
		s.Known = s.columnsAhead(data)
	}
	s.FindKnown = false // What it has found is recorded.
	if len(s.Targets) == 0 {
		targets, known, arePeers := defaultRoles(data, s.Inputs(), s.Horizon)
		if arePeers && s.Known == nil {
			return fault.Invalidf("%s go on after %s has ended, and look like it. Set targets to the columns to "+
				"forecast, and known to any whose future values these are",
				fault.List(known), fault.List(targets))
		}
		s.Targets = targets
		if s.Known == nil {
			s.Known = known
		}
	}
	if err := s.checkRoles(data); err != nil {
		return err
	}
	if len(s.Targets) == 0 {
		return fault.Invalidf("targets: every numeric column is a covariate; leave one to forecast")
	}
	if place, err := holiday.Find(s.Holidays); err == nil && s.HolidayColumn(data) == "" {
		s.Holidays = string(place)
	}
	return s.chooseLevels(data)
}

// columnsAhead lists the columns with no role that change within a series, and go on after the targets have ended.
// With no targets, they go on after all those that end before the table does.
func (s *Settings) columnsAhead(data *table.Table) (ahead []string) {
	names := slices.Concat(data.Columns, data.Texts())
	ends := make([]int, len(names))
	var newest int
	for i, name := range names {
		ends[i] = endOf(data, name)
		if slices.Contains(s.Targets, name) || len(s.Targets) == 0 && ends[i] < data.Steps {
			newest = max(newest, ends[i])
		}
	}
	for i, name := range names {
		_, changes := data.Static(name)
		isFree := !slices.Contains(s.Targets, name) && !slices.Contains(s.Inputs(), name)
		if newest > 0 && ends[i] > newest && changes != nil && isFree {
			ahead = append(ahead, name)
		}
	}
	return ahead
}

// endOf is the step after a column's newest value in any series.
func endOf(data *table.Table, name string) (end int) {
	if data.IsText(name) {
		_, bySeries := data.Coded(name)
		for _, codes := range bySeries {
			end = max(end, codes.End())
		}
		return end
	}
	for i := range data.Series {
		_, own := data.Series[i].Values(slices.Index(data.Columns, name)).Span()
		end = max(end, own)
	}
	return end
}

// CheckDescriptions says why a table's series cannot be described and grouped as the settings ask, or is nil.
func (s Settings) CheckDescriptions(data *table.Table) error {
	if data.Grid != nil && slices.Equal(s.Targets, []string{data.Grid.Variable}) {
		return s.checkGridCovariates(data)
	}
	if s.Static == nil && s.Holidays == "" && s.Groups == nil {
		return nil
	}
	static := slices.Concat(s.Static, slices.Concat(s.Groups...))
	_, err := forecast.NewTask(data, forecast.Roles{Static: static, Holidays: s.Holidays})
	return err
}

func (s Settings) checkGridCovariates(data *table.Table) error {
	if name := data.MovingCovariate(); name != "" && s.Horizon > 1 {
		return fault.Invalidf("the covariate %s changes over time and is not forecast, so horizon must be 1",
			fault.Quote(name))
	}
	return nil
}

// Inputs are the names in every role but the targets'. The name in holidays may be a place, and no column.
func (s *Settings) Inputs() []string {
	names := slices.Concat(s.Known, s.Past, s.Static, s.Indices, slices.Concat([]string{s.Censored, s.Holidays},
		slices.Concat(s.Groups...)))
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (s *Settings) checkRoles(data *table.Table) error {
	roles := map[string]string{}
	for i, names := range [][]string{s.Targets, s.Known, s.Past, s.Static, {s.Censored}} {
		role := []string{"targets", "known", "past", "static", "censored"}[i]
		for _, name := range names {
			if err := checkColumn(data, role, name); err != nil {
				return err
			}
			if other, taken := roles[name]; taken {
				return fault.Invalidf("column %s is in %s and again in %s; give it one role",
					fault.Quote(name), other, role)
			}
			roles[name] = role
		}
	}
	return nil
}

// checkColumn leaves the static and the censored columns to the task.
func checkColumn(data *table.Table, role, name string) error {
	_, err := data.Column(name)
	isCovariate := role == "known" || role == "past"
	switch {
	case err == nil || isCovariate && data.IsText(name) || !isCovariate && role != "targets":
		return nil
	case isCovariate && data.Summary.Column(name).Type == table.Text:
		return fault.Invalidf("%s: column %s has too many different texts to be a category", role, fault.Quote(name))
	case strings.Contains(name, ","):
		return fault.Invalidf(`%s: %v. To name several, write a JSON list: ["a","b"]`, role, err)
	}
	return fault.Invalidf("%s: %v", role, err)
}

// chooseLevels leaves one list for each covariate of text, in their order.
func (s *Settings) chooseLevels(data *table.Table) error {
	given := s.Levels
	s.Levels = nil
	if slices.ContainsFunc(given, func(list []string) bool { return len(list) < 2 }) {
		return fault.Invalidf(`levels: each list needs a column and its ordinary value, as in [["promotion", "none"]]`)
	}
	for _, name := range slices.Concat(s.Known, s.Past) {
		if !data.IsText(name) {
			continue
		}
		if i := slices.IndexFunc(given, func(list []string) bool { return list[0] == name }); i >= 0 {
			s.Levels = append(s.Levels, given[i])
		} else {
			s.Levels = append(s.Levels, forecast.LevelsOf(data, name))
		}
	}
	return nil
}

// takeRoles checks a declared model's roles against the table, and against any that the settings give.
func (s *Settings) takeRoles(roles forecast.Roles, data *table.Table) error {
	agree := func(given, declared []string) bool {
		given = slices.Sorted(slices.Values(given))
		return len(given) == 0 || slices.Equal(given, slices.Sorted(slices.Values(declared)))
	}
	if !agree(s.Targets, roles.Targets) || !agree(s.Known, roles.Known) || len(s.Past) > 0 {
		return fault.Invalidf("the model's observe lines name the targets (%s), and its input lines the known "+
			"covariates; leave out targets, known and past", fault.List(roles.Targets))
	}
	for _, name := range slices.Concat(roles.Targets, roles.Known) {
		if _, err := data.Column(name); err != nil {
			return fault.Invalidf("formula: %v", err)
		}
	}
	if s.Prior != "normal" || s.PriorScale != 1 {
		return fault.Invalidf("the model has priors of its own; leave out prior and prior_scale")
	}
	s.Targets = roles.Targets
	s.Known = roles.Known
	s.Indices = roles.Indices
	return nil
}
