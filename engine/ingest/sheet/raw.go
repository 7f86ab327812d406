package sheet

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/note"
)

// Raw is the cells of a file, as they stand in it.
type Raw struct {
	// Content is the file, once it has been unpacked.
	Content []byte
	// Tables are the ways to choose among its files, sheets, lists or tables, if it has several.
	Tables []fault.Choice

	position Position
	notes    note.Notes
	// question asks which of the Tables is meant. The likeliest has been opened.
	question error
	// doubt is such a question about a table that may only be the largest of its kind.
	doubt error

	records   []record
	delimiter rune
	// names are nil unless the format names its columns, and has nothing but rows.
	names []string
}

// Open cuts the Content into cells.
func (raw *Raw) Open(options Options) error {
	file := raw.Content
	switch {
	case bytes.HasPrefix(file, []byte(zipMagic)):
		return raw.openWorkbook(options)
	case bytes.HasPrefix(file, []byte("PAR1")) && bytes.HasSuffix(file, []byte("PAR1")):
		return raw.openParquet()
	case bytes.HasPrefix(file, []byte("\xd0\xcf\x11\xe0")):
		return fault.Invalidf("this is an old .xls workbook, or one with a password; save it as .xlsx or CSV")
	}
	return raw.openText(options)
}

// Table finds the table among the cells. An error names the place and the cure.
func (raw *Raw) Table(options Options) (*Sheet, error) {
	records := raw.records
	if raw.names == nil {
		records = raw.chooseStacked(options)
	}
	s := &Sheet{Position: raw.position, Delimiter: raw.delimiter, Notes: raw.notes, Doubt: raw.doubt}
	s.coded = map[int]*Coded{}
	var err error
	switch {
	case raw.names == nil:
		err = s.locateWithWords(records, options)
	case len(records) == 0:
		err = fault.Invalidf("the file has no rows of data")
	default:
		s.Names, s.records = slices.Clone(raw.names), records
		err = s.fitNames(len(raw.names))
	}
	if err != nil && s.Position.Sheet != "" {
		err = fmt.Errorf("sheet %s: %w", fault.Quote(s.Position.Sheet), err)
	}
	if err != nil {
		return nil, cmp.Or(raw.question, err)
	}
	s.Position.FirstLine = s.records[0].line
	s.Position.LastLine = s.records[len(s.records)-1].line
	return s, cmp.Or(raw.question, s.layOut(options))
}

// candidate is one of several tables in a file.
type candidate struct {
	label string
	// value is that of the option which chooses it.
	value any
	// size is about how many values it has, or 0 if it is no table of observations.
	size float64
}

// mostOffered bounds the tables that a question offers.
const mostOffered = 12

// offer lists some candidates among the Tables, and returns the one that an option has chosen, or else the largest.
// That is in question unless it is some times as large as any other.
func (raw *Raw) offer(option string, candidates []candidate, chosen int, margin float64) int {
	if len(candidates) == 1 {
		return 0
	}
	bySize := slices.Clone(candidates)
	slices.SortStableFunc(bySize, func(a, b candidate) int { return cmp.Compare(b.size, a.size) })
	var choices []fault.Choice
	var values note.List
	for _, c := range bySize[:min(len(bySize), mostOffered)] {
		choices = append(choices, fault.Answer(c.label, option, c.value))
		values = append(values, fmt.Sprint(c.value))
	}
	raw.Tables = append(raw.Tables, choices...)
	switch {
	case chosen >= 0:
		return chosen
	case bySize[0].size >= margin*bySize[1].size:
		raw.notes.Add(option+"_chosen", "Read the "+option+" %s, which has the most rows; set "+option+
			" to read another of %s.", note.Quote(values[0]), values)
	case raw.question == nil:
		raw.question = fault.Ask(choices, "the file holds several tables; which is to be read? Set %s to one of %s",
			option, values)
	}
	return slices.Index(candidates, bySize[0])
}

// chosenBy finds the name that an option gives. It returns -1 if that is empty.
func chosenBy(option, given string, names []string) (int, error) {
	chosen := slices.Index(names, given)
	if given != "" && chosen < 0 {
		return 0, fault.Invalidf("%s: there is no %[1]s %s%s; the %[1]ss are %[4]s",
			option, fault.Quote(given), fault.Suggest(given, names), fault.List(names))
	}
	return chosen, nil
}

// countRows counts the records that hold a value.
func countRows(records []record) (count int) {
	for _, r := range records {
		if holdsValue(r) {
			count++
		}
	}
	return count
}
