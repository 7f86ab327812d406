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

// lines joins a header and some rows, as in samples.
func lines(header string, count int, row func(int) string) string {
	for i := range count {
		header += "|" + row(i)
	}
	return header
}

func uploadOf(text, options string) Upload {
	return Upload{File: []byte(strings.ReplaceAll(text, "|", "\n")), Options: optionsOf(options)}
}

// logOf has two things that report in turn, every ten minutes.
func logOf(column string) string {
	return lines(column+",state,time", 80, func(i int) string {
		at := time.Date(2024, 5, 1, 0, 10*i, 0, 0, time.UTC).Format(time.DateTime)
		return []string{"warm,21,", "damp,50,"}[i%2] + at
	})
}

func TestNoRowIsDroppedAndNoSeriesMergedUnasked(t *testing.T) {
	t.Parallel()
	const years = "name,2018,2019,2020,2021,2022,2023|"
	for _, c := range []struct{ name, file, options, want string }{
		{"two sensors", logOf("sensor_id"), "step=P1D duplicates=mean", "[warm damp] state=21] [50"},
		{"two labels", logOf("what"), "step=P1D duplicates=mean", "[warm damp] state=21] [50"},
		{"flags", years + "A,1,2,: c,4,5,6|B,1 e,2 e,3 e,4 e,5 e,7 e|C,3,2,1,3,2,1", "",
			"[A B C] value=1 2 NaN 4 5 6] [1 2 3 4 5 7] [3"},
		{"a name", years + "A,1,2,3,4,5,6|B,1,1,1,1,1,1|Total Fitness,9,8,9,8,9,8", "", "[A B Total Fitness]"},
		{"tens of millions", "date,y|2024-01-01,13383057.0|2024-01-02,29248545.41|2024-01-03,27870028.15", "",
			"y=1.3383057e+07 2.924854541e+07"},
		{"a total", years + "A,1,2,3,4,5,6|B,1,1,1,1,1,1|Total,2,3,4,5,6,7", "", "[A B] "},
		{"case", "id,t,y|ab,1,1|AB,1,2|ab,2,3|AB,2,4", "time=t", "[ab AB] y=1 3] [2 4"},
		{"case apart", "id,t,y|tea,1,1|tea,2,3|Tea,3,2|Tea,4,4", "time=t series=id", "case=ignore"},
		{"kelvins", "t,temperature|1,273K|2,275K|3,271K", "", "temperature=273 275 271"},
		{"any K", "t,y|1,273K|2,275K|3,271K", "", "suffix="},
		{"thousands", "t,y|1,950|2,1.5K|3,2M", "", "y=950 1500 2e+06"},
		{"undated", "d,a,b|2024-01-01,1,2|2024-01-02,2,5|2024-01-03,4,1|,9,9", "", "extra_rows=skip"},
		{"a price", "t,sold,price|1,2,5|2,1,5|4,3,6", "gaps=zero", "sold=2 1 0 3 price=5 5 NaN 6"},
		{"counted", "t,a,b|1,2,5|2,1,5|4,3,6", "gaps=zero counted=b", "a=2 1 NaN 3 b=5 5 0 6"},
		{"own end", "id,t,y|a,1,1|a,3,1|b,1,2|b,3,2|b,4,2", "time=t gaps=zero", "y=1 0 1 NaN] [2 0 2 2"},
		{"all ends", "id,t,y|a,1,1|a,3,1|b,1,2|b,3,2|b,4,2", "time=t gaps=zero_everywhere", "y=1 0 1 0] [2 0 2 2"},
		{"to now", "id,t,sold,price|a,1,1,5|a,2,3,6|b,1,2,4|b,3,2,4", "time=t gaps=zero_to_now",
			"sold=1 3 0] [2 0 2 price=5 6 NaN]"},
		{"skipped hour", "t,y|26.03.2023 01:00,1|26.03.2023 02:00,|26.03.2023 03:00,2|26.03.2023 04:00,4",
			"timezone=Europe/Berlin", "PT1H y=1 2 4"},
		{"remarks", "Station|yyyy mm tmax rain|        degC   mm|2018  1  5.5 20.5|2018  2  6.5 30.5|" +
			"2018  3  7.5 10.5|2018  4  9.5 11.5  Provisional", "", "tmax=5.5 6.5 7.5 9.5 rain=20.5 30.5 10.5 11.5"},
		{"store numbers", lines("date,store,sales", 12, func(i int) string {
			return fmt.Sprint(Day(i/2), ",", 3+4*(i%2), ",", 100+i)
		}), "", "[3 7] sales=100 102"},
		{"settlement", lines("date,period,load", 96, func(i int) string {
			return fmt.Sprint(Day(i/48), ",", 1+i%48, ",", 100+i)
		}), "", "2020-01-01 PT30M load=100 101"},
		{"weeks", lines("week,y", 20, func(i int) string { return fmt.Sprint(202405+i, ",", i*i) }), "",
			"2024-01-29 P7D y=0 1 4"},
		{"weekdays", "Tag;y|Di, 30.01.24;1|Mi, 31.01.24;5|Do, 01.02.24;2", "", "2024-01-30 P1D y=1 5 2"},
		{"dotted clock", "t;y|29.01.2024 13.00;1|29.01.2024 13.30;5|29.01.2024 14.00;2", "", "PT30M y=1 5 2"},
		{"devices", logOf("device"), "", "[warm damp]"},
		{"a rare sensor", strings.Join(strings.Split(logOf("sensor_id"), "|")[:13], "|"),
			"step=P1D duplicates=mean", "series=none"},
		{"a second label", lines("t,sensor,what,y", 160, func(i int) string {
			return fmt.Sprint(Day(i), ",", i%2, ",", []string{"warm", "damp"}[i/2%2], ",", i)
		}), "step=P1M duplicates=mean", `series="sensor,what"`},
		{"numbers to average", lines("date,branch,y", 12, func(i int) string {
			return fmt.Sprint(Day(i/2), ",", 3+4*(i%2), ",", 100+i)
		}), "duplicates=mean", "series=none"},
		{"settlement by the hour", lines("date,period,load", 96, func(i int) string {
			return fmt.Sprint(Day(i/48), ",", 1+i%48, ",", 100+i)
		}), "step=PT1H duplicates=mean", "2020-01-01 PT1H load=100.5 102.5"},
		{"skipped hour of a station", "t,station,y|2023-03-26 01:00,7,1|2023-03-26 02:00,7,|2023-03-26 03:00,7,2|" +
			"2023-03-26 04:00,7,4", "timezone=Europe/Berlin", "PT1H y=1 2 4"},
		{"a hash", years + "A,1,2,3,4,5,6|#1 Gym,9,8,9,8,9,8|B,1,1,1,1,1,1", "", "[A #1 Gym B]"},
		{"commented out", "id,t,y|a,1,1|b,1,2|#a,2,9|a,2,3|b,2,4", "time=t", "[a b] y=1 3] [2 4"},
		{"no temperature", "t,attempts|1,273K|2,275K|3,271K", "", "suffix="},
		{"infinite", "t,y|1,+Inf|2,5|3,7", "", "y=NaN 5 7"},
		{"columns", "t,a,b|1,2,5|2,1,7", "series=columns", "[a b] value=2 1] [5 7"},
	} {
		upload := uploadOf(c.file, c.options)
		read, err := Read(upload.File, upload.Options)
		got := fmt.Sprint(err)
		if err == nil {
			got = content(read)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s:\ngot  %.300s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestAnAppendSaysWhatItChangesOrAsks(t *testing.T) {
	t.Parallel()
	daily := func(header string, row func(int) string) string {
		return lines(header, 40, func(i int) string { return strings.ReplaceAll(row(i), "@", Day(i)) })
	}
	plain := daily("d,y,city", func(i int) string { return fmt.Sprint("@,", i, ",Berlin") })
	sides := daily("side,d,y", func(i int) string { return fmt.Sprintf("north,@,%d|south,@,%[1]d", i) })
	ended := daily("d,y,z", func(i int) string { return fmt.Sprint("@,", i, ",", strings.Repeat("1", max(0, 3-i))) })
	commas := daily("d;y", func(i int) string { return fmt.Sprintf("@;%d,5", i%14) })
	untimed := func(rows int) string { return lines("y", rows, func(i int) string { return fmt.Sprint(i * i % 97) }) }
	const across = "id,2020-01,2020-02,2020-03,2020-04,2020-05,2020-06|a,1,2,3,4,5,6|Total Fitness,6,5,4,3,2,1"
	next := Day(40)
	for _, c := range []struct{ name, first, firstOptions, more, options, want string }{
		{"a row", plain, "", "d,y|" + next + ",1", "", "1 new row, 1 new value."},
		{"a month", plain, "", "d,y|" + Day(130) + ",1", "", "unlike_dataset"},
		{"a city", plain, "", "d,y,city|" + next + ",1,Paris", "", "unlike_dataset"},
		{"a slip", sides, "", "side,d,y|suoth," + next + ",1", "", "unlike_dataset"},
		{"a series", sides, "", "side,d,y|east," + next + ",1", "", "1 new row, 1 new value, 1 new series."},
		{"a mark", commas, "", "d;y|" + next + ";2.125", "", "question"},
		{"ended", ended, "", "d,y|" + Day(30) + ",1", "", "revises_past"},
		{"erased", plain, "", "d,y|" + Day(30) + ",", "blanks=erase", "revises_past"},
		{"all again", untimed(40), "", untimed(45), "", "5 new rows, 5 new values."},
		{"a zero's place", "d,y|2020-01-01,1|2020-01-02,1|2020-01-04,1", "gaps=zero", "d,y|2020-01-03,7", "",
			"1 new row, 1 new value."},
		{"summed", "d,y|2020-01-01,1|2020-01-01,1|2020-01-02,1|2020-01-02,4", "duplicates=sum",
			"d,y|2020-01-03,7|2020-01-03,7", "", "1 new row, 1 new value."},
		{"a plan with no clock", "d,time,y|2020-01-01,09:10,1|2020-01-01,11:40,1|2020-01-02,10:05,1",
			"step=P1D duplicates=sum", "d,y|2020-01-03,7", "", "1 new row, 1 new value."},
		{"another fraction", lines("time,y", 30, func(i int) string {
			return fmt.Sprint(1709251200+3600*i, ".781,", i)
		}), "", "time,y|1709359200.112,7", "", "1 new row, 1 new value."},
		{"one cell", across, "", "id,2020-07|a,7", "", "1 new row, 1 new value."},
		{"values like years", across, "", "id,2020-07|a,2001|Total Fitness,1950", "", "2 new rows, 2 new values."},
		{"like a sum", across, "", "id,2020-07|a,7|Total Fitness,7", "", "2 new rows, 2 new values."},
		{"a remark", plain, "", "d,y|" + next + ",1,provisional", "", "1 new row, 1 new value."},
		{"a unit", plain, "", "d,y|" + next + ",27K", "", "question"},
		{"a factor", "t,y|1,950|2,1.5K|3,2K", "", "t,y|4,3K", "", "1 new row, 1 new value."},
		{"a slip in one row", sides, "", "side,d,y|south," + next + ",1|suoth," + Day(41) + ",1", "", "unlike_dataset"},
		{"a neighbour", sides, "", "side,d,y|south," + next + ",1|mouth," + next + ",1", "", "1 new series."},
		{"lost zeros", daily("id,d,y", func(i int) string { return fmt.Sprintf("001,@,%d|002,@,%[1]d", i) }), "",
			"id,d,y|1," + next + ",1", "", "unlike_dataset"},
		{"an export's time", daily("d,y,made", func(i int) string { return fmt.Sprint("@,", i, ",", next) }), "",
			"d,y,made|" + next + ",1," + Day(41), "", "1 new row, 1 new value."},
		{"all again, corrected", untimed(40), "", strings.ReplaceAll(untimed(45), "|3", "|2"), "", "unlike_dataset"},
		{"all again, nearly flat", "y|0|0|0|0|0|0|0|0|1|0", "", "y|0|0|0|0|0|0|0|0|1|0|2", "", "unlike_dataset"},
		{"one month", "id,2020-01,2020-02,2020-03,2020-04,2020-05,2020-06|a,1,2,3,4,5,6|b,6,5,4,3,2,1", "",
			"id,2020-07|a,7|b,0", "", "2 new rows, 2 new values."},
	} {
		d := Must(ReadConfig{Options: optionsOf(c.firstOptions)}.Open(uploadOf(c.first, "")))
		grown, err := d.Append(uploadOf(c.more, c.options), Terms{Targets: []string{"y", "z"}})
		got := grown.Growth.InWords()
		if err != nil {
			got = cmp.Or(fault.CodeOf(err), err.Error())
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s:\ngot  %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestOneUploadsGapsAreItsOwnAndAValueCanBeWithdrawn(t *testing.T) {
	t.Parallel()
	d := Must(ReadConfig{}.Open(uploadOf("t,y|1,5|2,6|4,7", "")))
	d = Must(d.Append(uploadOf("t,y|6,8", "gaps=zero"), Terms{})).Dataset
	erased := Must(d.Append(uploadOf("t,y|2,", "blanks=erase"), Terms{Revise: true}))
	got := columnsOf(restored(erased.Dataset).Table)
	if got != "[{y [[5 NaN NaN 7 0 8]]}]" || erased.Growth.Withdrawn != 1 {
		t.Errorf("got %s, with %+v", got, erased.Growth)
	}
}

func TestAReadingReplacesItsForecastOnceThoughTheTargetCameFirst(t *testing.T) {
	t.Parallel()
	terms := Terms{Targets: []string{"flow"}, Known: []string{"rain"}}
	d := Must(ReadConfig{}.Open(uploadOf("t,flow,rain|1,5,0|2,6,1|3,,2|4,,3", "")))
	d = Must(d.Append(uploadOf("t,flow|3,7", ""), terms)).Dataset
	weather := Must(d.Append(uploadOf("t,rain|3,9|4,8", ""), terms))
	if weather.Growth.Replaced != 2 {
		t.Errorf("got %+v", weather.Growth)
	}
	if _, err := weather.Append(uploadOf("t,rain|3,1", ""), terms); fault.CodeOf(err) != "revises_past" {
		t.Errorf("changing the reading gave %v", err)
	}
}

func TestAShortDurationCanBeAppendedToLongOnes(t *testing.T) {
	t.Parallel()
	const elapsedFormat = 46
	book := excelize.NewFile()
	_ = book.SetSheetRow("Sheet1", "A1", &[]any{"t", "y", "worked"})
	_ = book.SetSheetRow("Sheet1", "A2", &[]any{4, 8, 7.5 / 24})
	_ = book.SetCellStyle("Sheet1", "C2", "C2", Must(book.NewStyle(&excelize.Style{NumFmt: elapsedFormat})))
	d := Must(ReadConfig{}.Open(uploadOf("t,y,worked|1,5,30|2,6,20|3,7,9", "")))
	grown := Must(d.Append(Upload{File: Must(book.WriteToBuffer()).Bytes()}, Terms{}))
	if got := content(grown.Table); !strings.HasSuffix(got, "worked=30 20 9 7.5") {
		t.Errorf("got %s", got)
	}
}
