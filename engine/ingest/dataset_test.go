package ingest

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/prequel/prequel/engine/table"
)

func mustRead(t *testing.T, text string) *table.Table {
	t.Helper()
	read, err := Read([]byte(text), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return read
}

// everyStepOf returns a column by series, over the whole timeline.
func everyStepOf(t *table.Table, column int) (all [][]float64) {
	for _, s := range t.Series {
		all = append(all, s.Values(column).Between(0, t.Steps))
	}
	return all
}

func columnsOf(t *table.Table) string {
	var columns []string
	for column, name := range t.Columns {
		columns = append(columns, fmt.Sprintf("{%s %v}", name, everyStepOf(t, column)))
	}
	return fmt.Sprint(columns)
}

func TestWaysOfSavingOneTableReadTheSame(t *testing.T) {
	t.Parallel()
	const clean = "date,débit\n2024-01-12,1.5\n2024-01-13,\n2024-01-15,-20\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":        clean,
		"windows":      "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"old mac":      strings.ReplaceAll(clean, "\n", "\r"),
		"utf-16":       utf16,
		"windows-1252": strings.ReplaceAll(clean, "é", "\xe9"),
		"continental":  "date;débit\n12.01.2024;1,5\n13.01.2024;\n15.01.2024;-20\n;\n",
		"american":     "date\tdébit\n1/12/2024\t1.5\n1/13/2024\tNA\n1/15/2024\t-20",
		"newest first": "\"date\", \"débit\"\n2024-01-15, -20\n\n2024-01-13, -999\n2024-01-12, 1.5\n",
	} {
		t.Run(name, func(t *testing.T) {
			read := mustRead(t, text)
			got := fmt.Sprint(columnsOf(read), " ", *read.Summary.Time, read.Summary.Rows,
				read.Summary.Columns[0].Missing, *read.Summary.Columns[0].Mean)
			if want := "[{débit [[1.5 NaN NaN -20]]}] {[date] 2024-01-12T00:00:00 2024-01-15T00:00:00 " +
				"P1D} 3 1 -9.25"; got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestUTF8IsKnownWhereverItsCharactersFall(t *testing.T) {
	t.Parallel()
	for padding := range 3 {
		text := "é" + strings.Repeat("x", padding) + ",y\n" + strings.Repeat("€€€,1\n", 200)
		if name := mustRead(t, text).Summary.Columns[0].Name; !strings.HasPrefix(name, "é") {
			t.Errorf("read %q", name)
		}
	}
}

func TestTimelinesGoOnPastTheData(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ times, step, next string }{
		"counter":    {"10 20 40", "10", "50"},
		"fractions":  {"0 0.2 0.4 0.6", "0.2", "0.8"},
		"minutes":    {"2024-01-01T22:30 2024-01-02T00:00", "PT1H30M", "2024-01-02T01:30:00"},
		"weeks":      {"2024-01-01 2024-01-08 2024-01-22", "P7D", "2024-01-29T00:00:00"},
		"months":     {"2023-11 2023-12", "P1M", "2024-01-01T00:00:00"},
		"month ends": {"2023-11-30 2023-12-31 2024-01-31", "P1M", "2024-02-29T00:00:00"},
		"quarters":   {"2023-06-30 2023-09-30", "P3M", "2023-12-31T00:00:00"},
		"years":      {"1966-07-01 1967-07-01", "P1Y", "1968-07-01T00:00:00"},
		"weekdays": {
			"1969-12-15 1969-12-16 1969-12-17 1969-12-18 1969-12-19 1970-01-02", "P1D", "1970-01-05T00:00:00",
		},
		"a clock change": {
			"2024-10-27T01:00+02:00 2024-10-27T02:00+02:00 2024-10-27T02:00+01:00", "PT1H", "2024-10-27T03:00:00+01:00",
		},
		"days across a clock change": {
			"2024-10-27T00:00+02:00 2024-10-28T00:00+01:00", "P1D", "2024-10-29T00:00:00+01:00",
		},
	} {
		read := mustRead(t, "time,y\n"+strings.ReplaceAll(c.times, " ", ",1\n")+",1\n")
		if step, next := read.Timeline.Step(), read.Timeline.Label(read.Steps); step != c.step || next != c.next {
			t.Errorf("%s: steps of %s, and then %s", name, step, next)
		}
	}
}
