package assimilate

import (
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
)

// DefaultRoles says what a table's columns are for, but for those that have a role already. The ones that
// run ahead of the others, in trailing rows, are known in advance, and the rest of those that vary are targets.
func DefaultRoles(table *dataset.Table, taken []string) (targets, known []string) {
	free := slices.DeleteFunc(table.Variables(), func(name string) bool {
		return slices.Contains(taken, name) || !table.Summary.IsMeasured(name)
	})
	if slices.ContainsFunc(free, table.Summary.Varies) {
		free = slices.DeleteFunc(free, func(name string) bool { return !table.Summary.Varies(name) })
	}
	known = table.RunningAhead(free)
	targets = slices.DeleteFunc(free, func(name string) bool { return slices.Contains(known, name) })
	return targets, known
}

// chooseRoles fills in those that were left open, and checks that every named column exists and has one role.
func (s *Settings) chooseRoles(table *dataset.Table) error {
	if len(s.Targets) == 0 {
		targets, known := DefaultRoles(table, slices.Concat(s.Known, s.Past))
		s.Targets = targets
		if s.Known == nil {
			s.Known = known
		}
	}
	roles := map[string]string{}
	for i, names := range [][]string{s.Targets, s.Known, s.Past} {
		role := []string{"targets", "known", "past"}[i]
		for _, name := range names {
			if _, err := table.Column(name); err != nil {
				if strings.Contains(name, ",") {
					return fault.Invalidf(`%s: %v. To name several, write a JSON list: ["a","b"]`, role, err)
				}
				return fault.Invalidf("%s: %v", role, err)
			}
			if other, taken := roles[name]; taken {
				return fault.Invalidf("column %s is in %s and again in %s; give it one role", fault.Quote(name), other, role)
			}
			roles[name] = role
		}
	}
	if len(s.Targets) == 0 {
		return fault.Invalidf("targets: every numeric column is a covariate; leave one to forecast")
	}
	return nil
}
