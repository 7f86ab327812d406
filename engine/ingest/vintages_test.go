package ingest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prequel/prequel/engine/fault"
	. "github.com/prequel/prequel/internal/fixture"
)

const ensembleFile = "date,made,member,flow,rain|2024-05-01,,,7,1|2024-05-02,,,8,2|" +
	"2024-05-02,2024-05-01,1,,9|2024-05-03,2024-05-01,1,,9|" +
	"2024-05-03,2024-05-02 06:00,10,,6|2024-05-03,2024-05-02 06:00,9,,2|2024-05-04,2024-05-02 06:00,9,,0"

func TestEveryVintageIsKeptAndAReadingBeatsThemAll(t *testing.T) {
	t.Parallel()
	config := ReadConfig{Options: optionsOf("issued=made member=member")}
	d := Must(config.Open(uploadOf(ensembleFile, "")))
	terms := Terms{Targets: []string{"flow"}, Known: []string{"rain"}}
	for _, c := range []struct{ rows, change, want string }{
		{ensembleFile, "Nothing new.", "[1 2 4 0] [{1 [{1 [9 9]}]} {2 [{2 [2 0]} {2 [6]}]}]"},
		{"date,made,rain|2024-05-03,2024-04-30,5", "1 row kept as issued.", "[1 2 4 0] [{0 [{2 [5]}]} {1"},
		{"date,rain|2024-05-03,4", "1 expected value replaced.", "[1 2 4 0]"},
		{"date,made,rain|2024-05-03,2024-05-03,8|2024-05-04,2024-05-03,3", "1 expected value replaced", "[1 2 4 3]"},
	} {
		grown := Must(d.Append(uploadOf(c.rows, ""), terms))
		var parts []*Part
		for _, part := range grown.Parts() {
			parts = append(parts, Must(DecodePart(Must(part.Encode()))))
		}
		d = Must(config.Assemble(parts))
		got := fmt.Sprint(d.Series[0].Numbers[1], d.Series[0].Vintages["rain"])
		if !strings.HasPrefix(got, c.want) || !strings.Contains(grown.Growth.InWords(), c.change) {
			t.Errorf("after %s: %s\n%s", c.rows, grown.Growth.InWords(), got)
		}
	}
}

func TestForecastsOfOneTimeAreNoSeriesAndNoDuplicates(t *testing.T) {
	t.Parallel()
	_, err := Read(uploadOf(ensembleFile, "").File, Options{})
	if q := fault.QuestionOf(err); q == nil || fmt.Sprint(q.Choices[0].Options) != "map[issued:made member:member]" {
		t.Errorf("with no options: %v, %+v", err, q)
	}
	panel := lines("site,time,issued,y", 24, func(i int) string {
		return fmt.Sprintf("%c,2024-05-01T0%d:00+02:00,2024-04-30T2%d:30Z,%d", 'a'+i%2, 3+i/2%4, i/8, i)
	})
	data := Must(Read(uploadOf(panel, "").File, optionsOf("issued=issued")))
	if len(data.Series) != 2 || fmt.Sprint(data.Series[1].Numbers[0]) != "[17 19 21 23]" {
		t.Errorf("the panel is %+v", data.Series)
	}
	for options, want := range map[string]string{
		"issued=mad": "made", "issued=flow": `line 2, column "flow"`, "issued=made time=none": "need a time column",
	} {
		_, err := Read(uploadOf(ensembleFile, "").File, optionsOf(options))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", options, err)
		}
	}
}

func TestOnlyRecentValuesMayBeRevisedWithinAWindow(t *testing.T) {
	t.Parallel()
	d := Must(ReadConfig{}.Open(Upload{File: append(Catchment(0, 30), Day(36)+",,1\n"...)}))
	terms := Terms{Targets: []string{"flow"}, Known: []string{"rain"}, ReviseWithin: 48 * time.Hour}
	for day, code := range map[int]string{29: "", 27: "", 26: "revises_past"} {
		grown, err := d.Append(Upload{File: []byte("date,flow\n" + Day(day) + ",5\n")}, terms)
		if fault.CodeOf(err) != code || grown.Growth.Revised != 1 {
			t.Errorf("day %d: %v", day, err)
		}
	}
}
