package ingest

import (
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/infer"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
)

// Overlay is some of a file's lines as they stand in it, with as much of its schema as can be worked out.
type Overlay struct {
	Lines []sheet.RawLine `json:"lines" doc:"Those around the start and the end of the table. A grid has none."`
	// Columns are in the order of a line's cells.
	Columns []OverlaidColumn `json:"columns" doc:"The column that each cell of a line belongs to."`
	Tables  []fault.Choice   `json:"tables" doc:"The ways to choose among several files, sheets, lists or tables."`
	Schema  *schema.Schema   `json:"schema,omitempty" doc:"It is not whole while a question is open."`
}

// OverlaidColumn has no name if it is one of the periods that time runs across, or is no part of the table.
type OverlaidColumn struct {
	Name       string `json:"name"`
	IsTimePart bool   `json:"time_part" doc:"It gives only some of a time, as an hour does."`
}

// Overlay fails only for a file that cannot be cut into cells.
func (config ReadConfig) Overlay(file []byte) (*Overlay, error) {
	given := config.givenFor(Upload{}, nil)
	options := sheetOptions(given)
	raw, err := sheet.Unpack(file, options)
	if err == nil && !isNetCDF(raw.Content) {
		err = raw.Open(options)
	}
	if err != nil {
		return nil, err
	}
	s, _ := raw.Table(options) // What is wrong with it is the dataset's question.
	o := &Overlay{
		Lines: append([]sheet.RawLine{}, raw.Excerpt(s)...), Columns: []OverlaidColumn{},
		Tables: append([]fault.Choice{}, raw.Tables...),
	}
	if s == nil {
		return o, nil
	}
	for _, name := range s.NamesInPlace() {
		o.Columns = append(o.Columns, OverlaidColumn{name, name != "" && infer.IsPartOfATime(s, s.Column(name))})
	}
	proposal, _ := infer.Schema(s, given)
	o.Schema = proposal.Schema
	return o, nil
}

// Bytes is about how much memory it holds.
func (o *Overlay) Bytes() int64 { return int64(len(o.Lines)+1) * sheet.ShownColumns * 100 }

// Foresee says of each answer to a question what it would give. It says nothing of a file that is slow to read so
// often.
func (config ReadConfig) Foresee(question *fault.Question, file []byte) {
	const mostBytes = 64 << 20 // over all the answers
	for i := 0; i < len(question.Choices) && len(question.Choices)*len(file) <= mostBytes; i++ {
		answer, _ := settings.Decode[Options](settings.Encode(question.Choices[i].Options)) // They are our own.
		d, err := ReadConfig{Options: answer.Over(config.Options)}.Open(Upload{File: file})
		switch {
		case err == nil:
			question.Choices[i].Outcome = outline(d.Table)
		case fault.QuestionOf(err) != nil:
			question.Choices[i].Outcome = "Another question follows."
		default:
			question.Choices[i].Outcome = "The file would still not be read."
		}
	}
}

// outline describes a table by its extent, and the mean of the column that is likeliest to be forecast.
func outline(t *table.Table) string {
	text := fmt.Sprintf("%d series of %s", len(t.Series), fault.Count(t.Steps, "step"))
	if t.Timeline.IsCalendar() {
		text += fmt.Sprintf(", from %s to %s", table.ShortLabel(t.Timeline.Label(0)),
			table.ShortLabel(t.Timeline.Label(t.Steps-1)))
	}
	measured := slices.DeleteFunc(slices.Clone(t.Columns), func(name string) bool {
		return !t.Summary.IsMeasured(name)
	})
	if t.Grid != nil || len(measured) == 0 {
		return text + "."
	}
	name := measured[max(slices.IndexFunc(measured, t.Summary.IsSummed), 0)]
	mean := *table.Summarise(name, table.Number, 0, t.Numbers(slices.Index(t.Columns, name))...).Mean
	return fmt.Sprintf("%s. The mean of %s is %s.", text, fault.Quote(name),
		cell.Format(cell.Plain(fmt.Sprintf("%.3g", mean))))
}
