package ingest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

func grow(first, more string, terms Terms) (*table.Table, Growth, error) {
	grown, err := Must(ReadConfig{}.Open(Upload{File: []byte(first)})).Append(Upload{File: []byte(more)}, terms)
	if err != nil {
		return nil, Growth{}, err
	}
	grown.Growth.firstRevision = ""
	return grown.Table, grown.Growth, nil
}

func TestAppendedRowsFillReplaceAndRevise(t *testing.T) {
	t.Parallel()
	const first = "t,flow,rain\n1,5,0\n2,,1\n3,7,2\n4,,3\n"
	for _, c := range []struct {
		more    string
		growth  Growth
		columns string
	}{
		{first, Growth{}, "[{flow [[5 NaN 7 NaN]]} {rain [[0 1 2 3]]}]"},
		{"t,flow,rain\n1,,\n2,6,\n", Growth{Filled: 1}, "[{flow [[5 6 7 NaN]]} {rain [[0 1 2 3]]}]"},
		{
			"rain;t\n9;4\n8;5\n", Growth{Rows: 1, Filled: 1, Replaced: 1},
			"[{flow [[5 NaN 7 NaN NaN]]} {rain [[0 1 2 9 8]]}]",
		},
		{"t,flow,rain\n4,8,4\n", Growth{Filled: 1, Replaced: 1}, "[{flow [[5 NaN 7 8]]} {rain [[0 1 2 4]]}]"},
		{"t,flow,rain\n3,7.5,9\n", Growth{Revised: 2}, "[{flow [[5 NaN 7.5 NaN]]} {rain [[0 1 9 3]]}]"},
		{"t,flow\n6,-999\n", Growth{Rows: 1}, "[{flow [[5 NaN 7 NaN NaN NaN]]} {rain [[0 1 2 3 NaN NaN]]}]"},
	} {
		read, growth, err := grow(first, c.more, Terms{Targets: []string{"flow"}, Revise: c.growth.Revised > 0})
		if err != nil || growth != c.growth || columnsOf(read) != c.columns {
			t.Errorf("%q gave %+v, %v", c.more, growth, err)
		}
	}
}

func TestAnAppended99IsACodeOnlyWhereItHasBeenOne(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ first, more, want string }{
		{"1,10\n2,11\n3,9\n", "4,99\n", "[10 11 9 99]"},
		{"1,10\n2,99\n3,9\n", "4,99\n", "[10 NaN 9 NaN]"},
		{"1,99\n2,99\n3,30\n", "4,99\n", "[NaN NaN 30 NaN]"},
		{"1,30\n2,99\n3,31\n", "4,99\n5,99\n", "[30 99 31 99 99]"},
	} {
		read, _, err := grow("t,y\n"+c.first, "t,y\n"+c.more, Terms{})
		if err != nil || !strings.Contains(columnsOf(read), c.want) {
			t.Errorf("%q and then %q gave %+v, %v", c.first, c.more, read, err)
		}
	}
}

func TestAppendedRowsAreReadAsTheFirstFileWas(t *testing.T) {
	t.Parallel()
	read, _, err := grow("d;y;note\n30/01/2024;1,5;fine\n31/01/2024;2;odd\n", "d;y;note\n01/02/2024;1,250;7\n",
		Terms{})
	if err != nil || columnsOf(read) != "[{y [[1.5 2 1.25]]}]" || read.Summary.Time.Last != "2024-02-01T00:00:00" {
		t.Errorf("got %+v, %v", read, err)
	}
	read, _, err = grow("y\n5\n3\n", "y\n4\n", Terms{})
	if err != nil || columnsOf(read) != "[{y [[5 3 4]]}]" {
		t.Errorf("with no time column: %+v, %v", read, err)
	}
}

func TestALongFileHoldsManySeriesAndCanGainMore(t *testing.T) {
	t.Parallel()
	read, _, err := grow("id,t,y\nb,1,1\nb,2,2\nb,3,3\na,3,6\na,2,5\na,1,4\n", "id,t,y\nc,4,7\n", Terms{})
	if err != nil || fmt.Sprint(read.SeriesNames(), " ", columnsOf(read)) != "[b a c] [{y [[1 2 3 NaN] [4 5 6 NaN] "+
		"[NaN NaN NaN 7]]}]" {
		t.Errorf("got %+v, %v", read, err)
	}
}

func TestRowsThatDoNotBelongAreRefused(t *testing.T) {
	t.Parallel()
	first := "day,flow\n"
	for day := 1; day <= 25; day++ {
		first += fmt.Sprintf("2024-01-%02d,1\n", day)
	}
	for more, want := range map[string]string{
		"day,flwo\n2024-01-26,1\n":        `did you mean "flow"`,
		"flow\n1\n":                       `need the column "day"`,
		"day,flow\n2024-01-26,high\n":     `"high" is not a number`,
		"day,flow\n2023-12-31,1\n":        "starts at 2024-01-01",
		"day,flow\n2024-01-26 12:00,1\n":  "between the dataset's time steps",
		"day,flow\n2024-01-26 00:00Z,1\n": "time zone",
		"day,flow\n2042-01-26,1\n":        "mistyped",
	} {
		if _, _, err := grow(first, more, Terms{FixedStart: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", more, err)
		}
	}
}
