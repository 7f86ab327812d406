package ingest

import (
	"encoding/json"

	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// partFormat is the format of a stored Part. See package blob for the rules.
var partFormat = blob.Format[storedPart]{Version: 1}

type storedPart struct {
	// Schema is JSON. A part of format 2 has a Form in its place.
	Schema  []byte
	Form    *storedForm
	NewKeys [][]string

	Calendar         bool
	Zone             string
	Shown, Offsets   []int64
	TimeOf, SeriesOf []int32
	Columns          []storedNumbers
	Categories       []storedCategory
	Issues           []storedIssue

	Summaries []storedSummary
	FileRows  int
	Notes     note.Notes
	Gaps      string
	Erases    bool
	Cleared   []string
	HashState []byte
}

type storedIssue struct {
	IsForecast bool
	Time       int64
	Member     string
}

type storedNumbers struct {
	Name   string
	Values []float64
}

type storedCategory struct {
	Name   string
	Levels []string
	Codes  []int32
}

type storedSummary struct {
	Name, Type string
	Missing    int
	Extent     []float64 // the lowest, the mean and the highest, if there are any
}

// Encode returns the part as it is stored.
func (p *Part) Encode() ([]byte, error) {
	encoded, err := json.Marshal(p.schema)
	if err != nil {
		return nil, err
	}
	return partFormat.Encode(storedPart{
		Schema: encoded, NewKeys: p.Keys,
		Calendar: p.Times.Calendar, Zone: p.Times.Zone.Name(), Shown: p.Times.Shown, Offsets: p.Times.Offsets,
		TimeOf: p.timeOf, SeriesOf: p.Series,
		Columns:    blob.Each(p.Numbers, func(c schema.Numbers) storedNumbers { return storedNumbers(c) }),
		Categories: blob.Each(p.Categories, func(c schema.Category) storedCategory { return storedCategory(c) }),
		Issues: blob.Each(p.Issues, func(i schema.Issue) storedIssue {
			return storedIssue{i.IsForecast, i.Time, i.Member}
		}),
		Summaries: blob.Each(p.summaries, func(c table.ColumnSummary) storedSummary {
			summary := storedSummary{Name: c.Name, Type: c.Type, Missing: c.Missing}
			if c.Mean != nil {
				summary.Extent = []float64{*c.Min, *c.Mean, *c.Max}
			}
			return summary
		}),
		FileRows: p.Count, Notes: p.notes, Gaps: p.gaps, Erases: p.erases, Cleared: p.cleared, HashState: p.hashState,
	})
}

// DecodePart is the inverse of Encode.
func DecodePart(data []byte) (*Part, error) {
	s, err := partFormat.Decode(data)
	if err != nil {
		return nil, err
	}
	zone, err := table.LoadZone(s.Zone)
	if err != nil {
		return nil, err
	}
	p := &Part{
		Rows: schema.Rows{
			Count: s.FileRows, Keys: s.NewKeys, Series: s.SeriesOf,
			Times:      table.Times{Calendar: s.Calendar, Zone: zone, Shown: s.Shown, Offsets: s.Offsets},
			Numbers:    blob.Each(s.Columns, func(c storedNumbers) schema.Numbers { return schema.Numbers(c) }),
			Categories: blob.Each(s.Categories, func(c storedCategory) schema.Category { return schema.Category(c) }),
			Issues: blob.Each(s.Issues, func(i storedIssue) schema.Issue {
				return schema.Issue{IsForecast: i.IsForecast, Time: i.Time, Member: i.Member}
			}),
		},
		summaries: blob.Each(s.Summaries, func(c storedSummary) table.ColumnSummary {
			summary := table.ColumnSummary{Name: c.Name, Type: c.Type, Missing: c.Missing}
			if c.Extent != nil {
				summary.Min, summary.Mean, summary.Max = &c.Extent[0], &c.Extent[1], &c.Extent[2]
			}
			return summary
		}),
		timeOf: s.TimeOf, notes: s.Notes, gaps: s.Gaps, erases: s.Erases, cleared: s.Cleared, hashState: s.HashState,
	}
	if s.Form != nil {
		p.schema, p.isFormat2 = s.Form.schema(), true
		return p, nil
	}
	return p, json.Unmarshal(s.Schema, &p.schema)
}
