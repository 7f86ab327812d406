package ingest

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/prequel/prequel/engine/fault"
	. "github.com/prequel/prequel/internal/fixture"
)

func TestConventionsOfTimeAndOfValuesAreReadOrAskedAbout(t *testing.T) {
	t.Parallel()
	fromApril := func(year string) string {
		return lines("fiscal year,month,y", 24, func(i int) string {
			return fmt.Sprintf(year+",%[3]d,%d", 2020+i/12, 21+i/12, 1+(3+i)%12, i)
		})
	}
	hours := func(header, layout string, row func(at time.Time, clock string) string) string {
		return lines(header, 72, func(i int) string {
			at := time.Date(2024, 1, 1, i, 0, 0, 0, time.UTC)
			return fmt.Sprint(row(at, at.Format(layout)), ",", i)
		})
	}
	pivot := daily("d,tea,cake", 60, func(i int) string { return []string{"1,3", ",2", "2,4", "-,1"}[i%4] })
	newestFirst := func(header, label string) string {
		return lines(header, 20, func(i int) string { return fmt.Sprintf(label+",%[1]d", 20-i) })
	}
	for _, c := range []struct{ name, file, options, want string }{
		{"a financial year", fromApril("%d"), "", "year_named=start or year_named=end"},
		{"named by its end", fromApril("%d"), "year_named=end", "2019-04-01 P1M y=0 1 2 3 4 5 6 7 8 9 10 11 12"},
		{"named by both", fromApril("%d/%d"), "", "2020-04-01 P1M y=0 1 2 3 4 5 6 7 8 9 10 11 12"},
		{"a season", lines("season,week,y", 104, func(i int) string {
			return fmt.Sprint(2021+i/52, "-", 22+i/52, ",", 1+(39+i)%52, ",", i)
		}), "", "2021-10-04 P7D y=0 1 2 3 4 5 6 7 8 9 10 11 12 13 14"},
		{"by month, then year", lines("year,month,y", 24, func(i int) string {
			return fmt.Sprint(2020+i%2, ",", 1+i/2, ",", 12*(i%2)+i/2)
		}), "", "2020-01-01 P1M y=0 1 2"},
		{"winters, newest first", lines("season,week,y", 66, func(i int) string {
			return fmt.Sprint(2022-i/33, "/", 23-i/33, ",", 1+(71-i%33)%52, ",", 65-i)
		}), "", "2021-10-04 P7D y=0 1 2"},
		{"months in the calendar's order", lines("year,month,y", 24, func(i int) string {
			return fmt.Sprint(2020+i/12, "/", 21+i/12, ",", 1+i%12, ",", i)
		}), "", "Set year_start"},
		{"a month of each season", lines("season,month,y", 9, func(i int) string {
			return fmt.Sprint(2010+i, "/", 11+i, ",", 1+i%3, ",", i)
		}), "", "2010-01-01 P1Y"},
		{"a shift", hours("date,time,shift,y", "2006-01-02,15:04", func(at time.Time, clock string) string {
			return clock + []string{",AM", ",PM"}[at.Hour()/14]
		}), "", "2024-01-01 PT1H y=0 1 2 3 4 5 6 7 8 9 10 11 12 13"},
		{"midnight last", hours("date,time,y", "15:04", func(at time.Time, _ string) string {
			return at.Format("2006-01-02,") + at.Add(time.Hour).Format("15:04")
		}), "", "2024-01-01T01:00:00 PT1H y=0 1 2"},
		{"am and pm", hours("date,time,half,y", "2006-01-02,03:04,PM", func(_ time.Time, clock string) string {
			return clock
		}), "", "2024-01-01 PT1H y=0 1 2 3 4 5 6 7 8 9 10 11 12 13"},
		{"weeks by name", newestFirst("x,y", "KW %d/2024"), "", "2024-01-01 P7D y=1 2 3"},
		{"weeks like months", newestFirst("week,y", "2024-%02d"), "", "2024-01-01 P7D y=1 2 3"},
		{"unknown labels", newestFirst("okres,y", "tydzień %d 2024"), "", "time=none"},
		{"part of a month", "x,Jan 2023,Feb 2023,Mar 2023,Apr 2023,May 2023,Jun 2023,\"Jul 1-28, 2023\"|" +
			"a,1,2,3,4,5,6,1|b,6,5,4,3,2,1,1", "", "value=1 2 3 4 5 6] [6"},
		{"side by side", daily("d,a,d,b", 9, func(i int) string { return "1," + Day(30+i) + ",2" }), "", "by side"},
		{"a pivot table", pivot, "", "empty=zero or empty=missing"},
		{"its zeros", pivot + "|" + Day(60) + ",,|" + Day(61) + ",1,1", "empty=zero", "tea=1 0 2 0 1 0"},
		{"a plan", "t,y,price,ads|1,2,5,9|2,,,8|3,1,5,7|4,,6,9", "empty=zero", "y=2 0 1 NaN price=5 NaN 5 6"},
		{"no time", "y,z|2,1|-,3|1,2", "empty=zero", "y=2 0 1"},
		{"pesos", "t,y|1,$513.590|2,$98.100|3,$644.250", "", "decimal=comma for 513590"},
		{"fuel", "t,y|1,$3.459|2,$3.519|3,$3.499", "", "y=3.459"},
		{"two currencies", "t,y|1,$5|2,$6|3,¥900", "", "another currency"},
		{"a currency each", "shop,t,y|a,1,$5|b,1,£3|a,2,$6|b,2,£4", "time=t", "y=5 6] [3 4"},
		{"fractions", "t,y|1,40%|2,45%|3,0.42", "", "looks like a fraction"},
		{"a series of fractions", "id,t,y|a,1,40%|b,1,0.2|a,2,45%|b,2,0.3", "time=t", "y=40 45] [0.2 0.3"},
		{"x and y", "t,mode,v|1,x,5|2,y,6|3,x,7|4,y,8", "", "1 1 v=5 6 7 8"},
		{"time last", `{"datapoints": [[5, 1704067200], [2, 1704070800], [6, 1704074400]]}`, "", "PT1H value=5 2 6"},
		{"wrapped cells", lines("", 9, func(i int) string {
			return fmt.Sprintf(`{"rows": [{"f": [{"v": %q}, {"v": "%d"}]}]}`, Day(i), i*i)
		}), "", "2020-01-01 P1D f.2=0 1 4"},
	} {
		if got := outcome(c.file, c.options); !strings.Contains(got, c.want) {
			t.Errorf("%s:\ngot  %.300s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestRowsOfAnotherUnitOrPeriodAreNotAppendedUnasked(t *testing.T) {
	t.Parallel()
	rows := func(first, every int, format string) string {
		return lines("d,y", 30, func(i int) string { return fmt.Sprintf("%s,"+format, Day(first+every*i), 3+i%5) })
	}
	for _, c := range []struct{ name, first, more, want string }{
		{"alike", rows(0, 1, "$%d"), rows(30, 1, "$%d"), "30 new rows"},
		{"yen", rows(0, 1, "$%d"), rows(30, 1, "¥%d"), "question"},
		{"fractions", rows(0, 1, "%d%%"), rows(30, 1, "0.0%d"), "question"},
		{"no sign", rows(0, 1, "%d%%"), rows(30, 1, "%d"), "30 new rows"},
		{"weeks", rows(0, 1, "%d"), rows(30, 7, "%d0"), "unlike_dataset"},
	} {
		d := Must(ReadConfig{}.Open(uploadOf(c.first, "")))
		grown, err := d.Append(uploadOf(c.more, ""), Terms{Targets: []string{"y"}})
		if got := cmp.Or(fault.CodeOf(err), grown.Growth.InWords()); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s (%v)", c.name, got, err)
		}
	}
}

func TestSheetsWithOneHeaderAreAskedAboutAndJoined(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		sheets [2]string
		apart  int
		want   string
	}{
		{[2]string{"January", "February"}, 4, "2020-01-01 P1D y=0 1 2 3 10 11 12"},
		{[2]string{"north", "south"}, 0, "[north south] y=0 1 2 3] [10 11 12"},
	} {
		book := excelize.NewFile()
		for k, name := range c.sheets {
			Must(book.NewSheet(name))
			Check(book.SetSheetRow(name, "A1", &[]any{"date", "y"}))
			for i := range 4 - k {
				Check(book.SetSheetRow(name, fmt.Sprint("A", 2+i), &[]any{Day(k*c.apart + i), 10*k + i}))
			}
			Check(book.SetCellValue(name, "A9", "Source: the till"))
		}
		file := Must(book.WriteToBuffer()).Bytes()
		if _, err := Read(file, Options{}); fault.QuestionOf(err) == nil {
			t.Errorf("%v gave %v", c.sheets, err)
		}
		if got := content(Must(Read(file, Options{Sheet: "*"}))); !strings.Contains(got, c.want) {
			t.Errorf("%v joined are %s", c.sheets, got)
		}
	}
}
