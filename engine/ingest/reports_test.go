package ingest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

const reportsFile = "date,reported,cases|2024-05-01,2024-05-01,2|2024-05-01,2024-05-02,5|2024-05-01,2024-05-03,5|" +
	"2024-05-02,2024-05-02 12:00,3|2024-05-03,2024-05-03,1"

func TestEachChangeOfAReportIsKeptAndNeedsNoLeave(t *testing.T) {
	t.Parallel()
	d := Must(ReadConfig{Options: optionsOf("issued=reported")}.Open(uploadOf(reportsFile, "")))
	grown := Must(d.Append(uploadOf("date,reported,cases|2024-05-03,2024-05-04,6|2024-05-02,,7", ""),
		Terms{Targets: []string{"cases"}}))
	const want = "[5 7 6] [{0 0 2} {0 1 5} {1 1.5 3} {1 2 7} {2 2 1} {2 3 6}]"
	stored, step := grown.Stored("cases"), 0
	restored := Must(grown.Layout([]string{"cases"}).Table(func(row []float64) error {
		row[0] = stored(0, step)
		step++
		return nil
	}))
	for _, data := range []*table.Table{grown.Table, restored} {
		if got := fmt.Sprint(data.Series[0].Numbers[0], data.Series[0].Reports["cases"]); got != want {
			t.Errorf("the table has %s", got)
		}
	}
}

func TestAReportFromBeforeItsOwnTimeIsRefusedByLine(t *testing.T) {
	t.Parallel()
	const early = "2024-05-04,2024-05-03,9"
	config := ReadConfig{Options: optionsOf("issued=reported")}
	_, inFirst := config.Open(uploadOf(reportsFile+"|"+early, ""))
	first := Must(config.Open(uploadOf(reportsFile, "")))
	_, inAppend := first.Append(uploadOf("date,reported,cases|"+early, ""), Terms{})
	for line, err := range map[int]error{7: inFirst, 2: inAppend} {
		want := fmt.Sprintf(`line %d, column "reported": this report`, line)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("line %d: %v", line, err)
		}
	}
}

func TestRevisionsBecomeReportsOnceTheyAreAHabit(t *testing.T) {
	t.Parallel()
	d := Must(ReadConfig{}.Open(uploadOf("date,y|"+Day(0)+",10|"+Day(1)+",10|"+Day(2)+",5", "")))
	for day := 3; day < 6; day++ {
		if d.Series[0].Reports != nil {
			t.Errorf("%d corrections are taken for a habit", day-3)
		}
		rows := fmt.Sprintf("date,y|%s,10|%s,5", Day(day-1), Day(day))
		d = Must(d.Append(uploadOf(rows, ""), Terms{Targets: []string{"y"}, Revise: true})).Dataset
	}
	const want = "[{0 2 10} {1 2 10} {2 2 5} {2 3 10} {3 3 5} {3 4 10} {4 4 5} {4 5 10} {5 5 5}]"
	if got := fmt.Sprint(d.Series[0].Reports["y"]); got != want {
		t.Errorf("the reports are %s", got)
	}
}

// reportsOf writes the first series' values and reports.
func reportsOf(d *Dataset) string {
	return fmt.Sprint(d.Series[0].Numbers[0], d.Series[0].Reports["cases"])
}

func TestALedgerIsAskedAboutAndThenAddedUp(t *testing.T) {
	t.Parallel()
	file := "date,reported,cases"
	for day := range 8 {
		file += fmt.Sprintf("|%s,%[1]s,20|%[1]s,%[1]s,30|%[1]s,%s,10", Day(day), Day(day+1))
	}
	_, err := ReadConfig{Options: optionsOf("issued=reported duplicates=sum")}.Open(uploadOf(file, ""))
	if question := fault.QuestionOf(err); question == nil || question.Choices[0].Options["reports"] != "additions" {
		t.Fatal(err)
	}
	config := ReadConfig{Options: optionsOf("issued=reported duplicates=sum reports=additions")}
	first := Must(config.Open(uploadOf(file, "")))
	add := func(row string) (Appended, error) {
		return first.Append(uploadOf("date,reported,cases|"+row, ""), Terms{Targets: []string{"cases"}})
	}
	got := reportsOf(Must(add(Day(0) + "," + Day(9) + ",5")).Dataset)
	if !strings.HasPrefix(got, "[65 60 60 60 60 60 60 60 0 0] [{0 0 50} {0 1 60} {0 9 65} {1 1 50}") {
		t.Errorf("the table has %s", got)
	}
	whole := strings.TrimPrefix(file, "date,reported,cases|")
	if _, err := add(whole); err != nil {
		t.Errorf("the same ledger again: %v", err)
	}
	moved := strings.Replace(whole, Day(3)+","+Day(4), Day(3)+","+Day(5), 1)
	if _, err := add(moved); !strings.Contains(fmt.Sprint(err), "lacks an entry for "+Day(3)) {
		t.Errorf("a moved entry: %v", err)
	}
	for row, want := range map[string]string{Day(7) + "," + Day(8) + ",1": "revise", Day(7) + ",,1": "has no date"} {
		if _, err := add(row); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", row, err)
		}
	}
}

func TestALedgerTakesAPricesMeanAndADateOfBookingForItsWholeDay(t *testing.T) {
	t.Parallel()
	const file = "date,reported,units,price|2024-05-01 07:00,2024-05-01,1,8|2024-05-01 09:00,2024-05-02,2,10|" +
		"2024-05-02 10:00,2024-05-02,4,9"
	options := optionsOf("time=date issued=reported step=P1D duplicates=sum reports=additions")
	d := Must(ReadConfig{Options: options}.Open(uploadOf(file, "")))
	if got := fmt.Sprint(d.Series[0].Numbers); got != "[[3 4] [9 9]]" {
		t.Errorf("the table has %s", got)
	}
}

func TestOnlyAdditionsCanBeCombinedIntoLongerSteps(t *testing.T) {
	t.Parallel()
	file := "date,reported,cases"
	for day := range 70 {
		file += fmt.Sprintf("|%s,%[1]s,1|%[1]s,%s,2|%[1]s,%[3]s,3", Day(day), Day(day+1), Day(day+2))
	}
	const options = "issued=reported step=P7D duplicates=sum"
	_, err := ReadConfig{Options: optionsOf(options)}.Open(uploadOf(file, ""))
	if !strings.Contains(fmt.Sprint(err), "cannot be combined into longer steps") {
		t.Error(err)
	}
	d := Must(ReadConfig{Options: optionsOf(options + " reports=additions")}.Open(uploadOf(file, "")))
	if got := d.Series[0].Numbers[0][3]; got != 7*6 {
		t.Errorf("a week has %g", got)
	}
}

func TestFinalValuesAreDatedByHowFarTheyLag(t *testing.T) {
	t.Parallel()
	file := "date,reported,cases"
	for day := range 4 {
		file += fmt.Sprintf("|%s,%[1]s,4", Day(day))
	}
	file += "|" + Day(0) + ",,10|" + Day(1) + ",,11"
	d := Must(ReadConfig{Options: optionsOf("issued=reported")}.Open(uploadOf(file, "")))
	if got := reportsOf(d); got != "[10 11 4 4] [{0 0 4} {0 2 10} {1 1 4} {1 3 11} {2 2 4} {3 3 4}]" {
		t.Errorf("the table has %s", got)
	}
}

func TestAnUnwrittenZeroIsAReportToo(t *testing.T) {
	t.Parallel()
	const file = "date,region,reported,cases|2024-05-01,a,2024-05-01,1|2024-05-02,a,2024-05-03,2|" +
		"2024-05-01,b,2024-05-02,1|2024-05-02,b,2024-05-02,1|2024-05-03,b,2024-05-03,1"
	d := Must(ReadConfig{Options: optionsOf("issued=reported series=region gaps=zero_to_now")}.Open(uploadOf(file, "")))
	if got := reportsOf(d); got != "[1 2 0] [{0 0 1} {1 1 0} {1 2 2} {2 2 0}]" {
		t.Errorf("the table has %s", got)
	}
}
