package table

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/fault"
)

// Report is the value of one step, as it was given at some time.
type Report struct {
	Step int
	// Time is in steps, with a fraction. It is +Inf for a final value that has no date.
	Time, Value float64
}

// CompareReports orders them by step, and then by time.
func CompareReports(a, b Report) int { return cmp.Or(a.Step-b.Step, cmp.Compare(a.Time, b.Time)) }

// storedReports has each report as its step, time and value, with spaces between them.
func (s *Series) storedReports(columns []string) map[string][]string {
	stored := map[string][]string{}
	for _, column := range columns {
		for _, r := range s.Reports[column] {
			stored[column] = append(stored[column], fmt.Sprint(r.Step, r.Time, r.Value))
		}
	}
	return stored
}

func (s *Series) restoreReports(stored map[string][]string) error {
	s.Reports = map[string][]Report{}
	for column, texts := range stored {
		for _, text := range texts {
			var r Report
			_, err := fmt.Sscan(text, &r.Step, &r.Time, &r.Value)
			if err != nil || r.Step < s.Start || r.Step >= s.End() || !(r.Time >= float64(r.Step)) {
				return fault.Invalidf("column %s cannot have the report %s", fault.Quote(column), fault.Quote(text))
			}
			s.Reports[column] = append(s.Reports[column], r)
		}
		slices.SortFunc(s.Reports[column], CompareReports)
	}
	return nil
}
