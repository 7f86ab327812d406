package sheet

import (
	"slices"

	"github.com/prequel/prequel/engine/fault"
)

// section is a sheet of a workbook, or a file of a zip. Those with one header may be parts of one table.
type section struct {
	name   string
	header []string
	// records start with the header, and have no footer.
	records []record
}

func sectionOf(name string, records []record) section {
	blocks := blocksIn(records)
	if blocks == nil {
		return section{name: name}
	}
	header := blocks[0].header
	start := slices.IndexFunc(records, func(r record) bool { return r.line == header.line })
	return section{name, header.fields(), records[start:blocks[len(blocks)-1].end]}
}

func alikeSections(all []section, to section) (alike []section) {
	for _, s := range all {
		if s.header != nil && slices.Equal(s.header, to.header) {
			alike = append(alike, s)
		}
	}
	return alike
}

// joinSections sets them one above another, each under its name as a heading, and numbers their lines through.
func joinSections(sections []section) (joined []record) {
	headings := newCells(0, len(sections))
	for _, s := range sections {
		joined = append(joined, headings.record(len(joined)+1, []string{s.name}))
		for _, r := range s.records {
			r.line = len(joined) + 1
			joined = append(joined, r)
		}
	}
	return joined
}

// askAmong offers each of some sections, after any other choices.
func askAmong(option string, sections []section, choices []fault.Choice, otherwise string) error {
	var names []string
	for i, s := range sections {
		names = append(names, s.name)
		if i < mostOffered {
			choices = append(choices, fault.Answer("Only "+s.name, option, s.name))
		}
	}
	return fault.Ask(choices, "the %ss %s have the same columns, and may be parts of one table; set %[1]s to one of "+
		"them, %[3]s", option, fault.List(names), otherwise)
}
