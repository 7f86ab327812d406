package ingest

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

// content writes a table's timeline, series and measured columns.
func content(t *table.Table) string {
	text := t.Timeline.Label(0) + " " + t.Timeline.Step()
	if len(t.Series) > 1 {
		text += fmt.Sprint(" ", t.SeriesNames())
	}
	for column, name := range t.Columns {
		if t.Summary.IsMeasured(name) {
			text += fmt.Sprintf(" %s=%s", name, strings.Trim(fmt.Sprint(everyStepOf(t, column)), "[]"))
		}
	}
	return strings.Replace(text, "T00:00:00 ", " ", 1)
}

func optionsOf(text string) Options {
	values := settings.Values{}
	for _, pair := range strings.Fields(text) {
		key, value, _ := strings.Cut(pair, "=")
		values[key] = settings.Literal(value)
	}
	return Must(settings.Decode[Options](values))
}

// samples are files with "|" for a line's end, the options to read them with, and their content.
var samples = map[string][3]string{
	"a title block": {
		"Station,Elm|Exported,2024-03-01||date,y|2024-01-01,1|2024-01-02,2", "", "2024-01-01 P1D y=1 2",
	},
	"a date as a title": {"2024-03-01,,|date,y,z|2024-01-01,1,3|2024-01-02,2,4", "", "2024-01-01 P1D y=1 2 z=3 4"},
	"units": {
		"date,flow,rain|,m3/s,mm|2024-01-01,1,3|2024-01-02,2,4", "", "2024-01-01 P1D flow=1 2 rain=3 4",
	},
	"units with no dates": {"flow,rain|[m3/s],[mm]|5,3|2,4", "", "1 1 flow=5 2 rain=3 4"},
	"totals and a footer": {
		"date,y|2024-01-01,1|2024-01-02,2|Total,3||Source: our own gauge 7", "", "2024-01-01 P1D y=1 2",
	},
	"a total, no dates": {"a,b|5,1|3,2|Total,3", "", "1 1 a=5 3 b=1 2"},
	"two exports joined": {
		"date,y|2024-01-01,1|2024-01-02,2|date,y|2024-01-02,2|2024-01-03,3|2024-01-04,4", "",
		"2024-01-01 P1D y=1 2 3 4",
	},
	"a commented header": {"# Gauge 7|# date y|2024-01-01 1|# mended|2024-01-02 2", "", "2024-01-01 P1D y=1 2"},
	"empty columns":      {",date,,y,|,2024-01-01,,1,|,,,,|,2024-01-02,,2,", "", "2024-01-01 P1D y=1 2"},
	"numbers as names":   {"date,101,102|2024-01-01,1,3|2024-01-02,2,4", "", "2024-01-01 P1D 101=1 2 102=3 4"},
	"R's row names": {
		`"date" "y"|"1" 2024-01-01 5|"2" 2024-01-02 7|"3" 2024-01-03 6`, "", "2024-01-01 P1D y=5 7 6",
	},
	"pandas' index": {",date,y|0,2024-01-01,5|1,2024-01-02,7|2,2024-01-03,6", "", "2024-01-01 P1D y=5 7 6"},
	"aligned, with a hole": {"date        Max temp  rain|----------  --------  ----|2024-01-01       1.5     " +
		"3|2024-01-02               4|2024-01-03      12.5     5", "",
		"2024-01-01 P1D Max temp=1.5 NaN 12.5 rain=3 4 5"},
	"blanks, with a clock": {"time y|2024-01-01 00:00 1|2024-01-01 01:00 22", "", "2024-01-01 PT1H y=1 22"},
	"one column, commas":   {"level|1,5|2,25|3", "", "1 1 level=1.5 2.25 3"},
	"no header":            {"1990 11 5.5|1990 12 6.5|1991 1 7.5", "", "1990-11-01 P1M column 3=5.5 6.5 7.5"},

	"two header rows": {
		"Price,Close,Volume|Ticker,AB,AB|Date,,|2024-01-01,1,3|2024-01-02,2,4", "",
		"2024-01-01 P1D Close=1 2 Volume=3 4",
	},
	"merged header cells": {
		",north,,south,|date,t,p,t,p|2024-01-01,1,2,3,4|2024-01-02,5,6,7,8", "",
		"2024-01-01 P1D north t=1 5 north p=2 6 south t=3 7 south p=4 8",
	},
	"a chosen header":  {"date,y|when,what|2024-01-01,1|2024-01-02,2", "header=2", "2024-01-01 P1D what=1 2"},
	"an unnamed total": {"date,y|2024-01-01,1|2024-01-02,2|2024-01-03,2|,5", "", "2024-01-01 P1D y=1 2 2"},
	"months down, years across": {
		"Month,2023,2024,Total|Nov,1,,1|Dec,2,,2|Jan,,3,3", "gaps=missing",
		"2023-01-01 P1M value=NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN 1 2 3 NaN NaN NaN NaN NaN NaN NaN " +
			"NaN NaN NaN NaN",
	},
	"labels written once": {"shop,t,y|a,1,1|,2,2|b,1,3|,2,4", "", "1 1 [a b] y=1 2] [3 4"},
	"financial years":     {"year,y|2001/02,1|2002/03,2", "", "2001-01-01 P1Y y=1 2"},
	"periods": {"MTU,y|01.03.2024 00:00 - 01.03.2024 01:00,1|01.03.2024 01:00 - " +
		"01.03.2024 02:00,2", "", "2024-03-01 PT1H y=1 2"},
	"hours as HHMM": {"Date,Hour (PST),y|2024-01-01,2400,1|2024-01-02,0100,2", "", "2024-01-02 PT1H y=1 2"},
	"flags and suffixes": {
		"t,y,z,promo|1,5,1.5K,x|2,6.5*,2M,|3,7 p,£ -,", "", "1 1 y=5 6.5 7 z=1500 2e+06 0 promo=1 0 0",
	},
	"money":      {`t,y|1,"$1,200"|2,($35.50)|3,−4|4,12%`, "", "1 1 y=1200 -35.5 -4 12"},
	"thousands":  {"t;y;z|1;1.200;0,5|2;1 000 000;1'000", "", "1 1 y=1200 1e+06 z=0.5 1000"},
	"a unit":     {"t,y|1,5 kg|2,7.5 kg", "", "1 1 y=5 7.5"},
	"yes and no": {"t,y,open|1,5,Yes|2,7,no", "", "1 1 y=5 7 open=1 0"},
	"words":      {"t,y|1,Ice|2,7|3,Ice|4,<0.5|5,#N/A|6,8|7,9", "", "1 1 y=NaN 7 NaN 0.25 NaN 8 9"},
	"sentinels": {
		"t,a,b,c|1,-999,9999.9,-999|2,7,1013,-1200|3,8,1009,-950", "",
		"1 1 a=NaN 7 8 b=NaN 1013 1009 c=-999 -1200 -950",
	},
	"overruled":       {"t,a|1,-999|2,7|3,-1.0", "keep=-999 missing=-1", "1 1 a=-999 7 NaN"},
	"ids and remarks": {"date,order_id,y,remark|2024-01-01,77,1,fine|2024-01-02,31,2,", "", "2024-01-01 P1D y=1 2"},

	"date and hour": {
		"date,hour,y|2024-01-01,23,1|2024-01-01,24,2|2024-01-02,1,3", "", "2024-01-01T23:00:00 PT1H y=1 2 3",
	},
	"date and clock": {
		"Datum;Zeit;y|31.01.2024;23:30;1|01.02.2024;00:00;2", "", "2024-01-31T23:30:00 PT30M y=1 2",
	},
	"named parts":          {"Year,Month,y|2023,Dec,1|2024,Jan,2", "", "2023-12-01 P1M y=1 2"},
	"chosen parts":         {"a,b,y|2023,12,1|2024,1,2", "time=a,b", "2023-12-01 P1M y=1 2"},
	"day of the year":      {"year,doy,y|2024,366,1|2025,1,2", "", "2024-12-31 P1D y=1 2"},
	"quarters":             {"period,y|2023Q4,1|2024-Q1,2", "", "2023-10-01 P3M y=1 2"},
	"years":                {"year,y|1990,1|1991,2", "", "1990-01-01 P1Y y=1 2"},
	"decimal years":        {"time,y|1949.917,1|1950,2|1950.083,3", "", "1949-12-01 P1M y=1 2 3"},
	"serial days":          {"Date,y|45292,1|45293,2", "", "2024-01-01 P1D y=1 2"},
	"serial hours":         {"time,y|45292,1|45292.041667,2", "", "2024-01-01 PT1H y=1 2"},
	"epoch milliseconds":   {"ts,y|1704067200000,1|1704070800000,2", "", "2024-01-01T00:00:00Z PT1H y=1 2"},
	"across the century":   {"d,y|Dec-99,1|Jan-00,2", "", "1999-12-01 P1M y=1 2"},
	"monthly, not daily":   {"d,y|01/11/2023,1|01/12/2023,2|01/01/2024,3", "", "2023-11-01 P1M y=1 2 3"},
	"a weekday goes round": {"day,y|1,5|2,6|1,7|2,8", "", "1 1 day=1 2 1 2 y=5 6 7 8"},
	"a logger's jitter": {"t,y|2024-01-01 10:00:02,1|2024-01-01 10:09:59,2|2024-01-01 10:20:03,3|2024-01-01 " +
		"10:30:01,4|2024-01-01 10:50:04,5", "", "2024-01-01T10:00:00 PT10M y=1 2 3 4 NaN 5"},
	"last working days": {
		"d,y|2024-01-31,1|2024-02-29,2|2024-03-28,3|2024-04-30,4|2024-05-31,5", "", "2024-01-31 P1M y=1 2 3 4 5",
	},
	"last working days, one of them a Monday": {
		"d,y|2023-04-28,1|2023-05-31,2|2023-06-30,3|2023-07-31,4|2023-08-31,5|2023-09-29,6|2023-10-31,7", "",
		"2023-04-30 P1M y=1 2 3 4 5 6 7",
	},
	"a quoted blank in a lone column": {`y|1.5|""|3.5|2`, "", "1 1 y=1.5 NaN 3.5 2"},
	"a footer with a number": {
		"flow,rain|1.5,2|3.5,1|2,7|Source: agency,2024", "", "1 1 flow=1.5 3.5 2 rain=2 1 7",
	},
	"the clock goes back": {"t,y|2024-10-27 01:00,1|2024-10-27 02:00,2|2024-10-27 " +
		"02:00,3|2024-10-27 03:00,4", "timezone=Europe/Berlin", "2024-10-27T01:00:00+02:00 PT1H y=1 2 3 4"},
	"the same, newest first": {"t,y|2024-10-27 03:00,4|2024-10-27 02:00,3|2024-10-27 " +
		"02:00,2|2024-10-27 01:00,1", "timezone=Europe/Berlin", "2024-10-27T01:00:00+02:00 PT1H y=1 2 3 4"},
	"hours by their ends": {
		"t,y|2024-03-10 01:00,1|2024-03-10 02:00,2|2024-03-10 04:00,3", "timezone=America/New_York",
		"2024-03-10T01:00:00-05:00 PT1H y=1 2 3",
	},

	"long": {"unique_id,ds,y|a,1,1|a,2,2|b,1,3|b,2,4", "", "1 1 [a b] y=1 2] [3 4"},
	"two ids": {
		"store,item,date,y|1,x,2024-01-01,1|1,z,2024-01-01,2|2,x,2024-01-01,3|" +
			"1,x,2024-01-02,4|1,z,2024-01-02,5|2,x,2024-01-02,6",
		"", "2024-01-01 P1D [1 / x 1 / z 2 / x] y=1 4] [2 5] [3 6",
	},
	"years across": {
		"country,2018,2019,2020,2021,2022,2023|A,1,2,3,4,5,6|B,7,8,9,,11,12", "",
		"2018-01-01 P1Y [A B] value=1 2 3 4 5 6] [7 8 9 NaN 11 12",
	},
	"months across": {
		"Year,Jul,Aug,Sep,Oct,Nov,Dec,Annual|2023,1,2,3,4,5,6,21", "", "2023-07-01 P1M value=1 2 3 4 5 6",
	},
	"a sales sheet": {
		"Date,Product,Units|2024-01-05,tea,1|2024-01-05,tea,2|2024-01-05,jam,4|2024-01-07,Tea,8|2024-01-08,tea,1",
		"series=Product duplicates=sum gaps=zero case=ignore",
		"2024-01-05 P1D [tea jam] Units=3 0 8 1] [4 NaN NaN NaN",
	},
	"sales by the day": {
		"when,y|2024-01-05 09:13,1|2024-01-05 17:40,2|2024-01-06 11:02,4", "step=P1D duplicates=sum",
		"2024-01-05 P1D y=3 4",
	},
}

func TestFilesAsPeopleKeepThem(t *testing.T) {
	t.Parallel()
	for name, sample := range samples {
		read, err := Read([]byte(strings.ReplaceAll(sample[0], "|", "\n")), optionsOf(sample[1]))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := content(read); got != sample[2] {
			t.Errorf("%s:\ngot  %s\nwant %s\n%q", name, got, sample[2], read.Summary.Sentences)
		}
	}
}

func TestWeeksStartOnTheDayThatFitsWeek53(t *testing.T) {
	t.Parallel()
	for rows, want := range map[string]string{
		"2015,53,1\n2016,1,2": "2015-12-28 P7D y=1 2", "2015,52,1\n2016,1,2": "2015-12-27 P7D y=1 2",
	} {
		if got := content(mustRead(t, "year,week,y\n"+rows)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBadFilesNameThePlaceAndQuestionsCanBeAnswered(t *testing.T) {
	t.Parallel()
	for text, c := range map[string]struct {
		says string
		asks bool
	}{
		"":                                  {"empty", false},
		"date,y":                            {"no rows", false},
		"\x00\x01\x02":                      {"not text", false},
		`[{"y": 1}`:                         {"JSON", false},
		"a,b|x,y":                           {"no column holds numbers", false},
		"t,y|1,2||2,3,4|3,5":                {"line 4 has 3 fields", false},
		"t,y,z|1,2,3|2,3|3,4,5":             {"line 3 has 2 fields", false},
		`t,y|1,"2|2,3|3,4`:                  {"line 2 opens a quote", false},
		"t;y|1;1.5|2;2,5":                   {`line 3, column "y": "2,5" does not fit`, false},
		"d,y|2024-01-01,1,5|2024-01-02,2,5": {"3 fields", false},
		"d,y|2024-01-01,1|2024-02-30,2":     {`line 3, column "d": "2024-02-30"`, false},
		"d,y|2024-0l-01,1|2024-01-02,2|2024-01-03,2": {`line 2, column "d"`, false},
		"d,y|2024-01-01,1|,2|2024-01-03,2":           {"line 3, column \"d\": the row has no time", false},
		"Month,y|Jun 23,1|May 23,2":                  {`"Jun 23" is not a date`, true},
		"d,y|2023-03,1|2023-04,2|May 2023 (p),3":     {"line 4", false},
		"d,y|2024-11-03,1|2024-12-03,2|13/03/2024,3": {"swapped", false},
		"d\ty|01.03.2024\t25.744|02.03.2024\t26.101": {"decimal=comma", true},
		"t,y|1,2|2,1O|3,4":                           {`line 3, column "y": "1O"`, true},
		"t,y|1,oops|2,1|3,4":                         {`line 2, column "y": "oops"`, true},
		"t;y|1;1.250|2;950":                          {"decimal=comma for 1250", true},
		"d,y|01/02/2024,1|02/02/2024,2|03/02/2024,2": {"date_order=dmy for 3 February", true},
		"d,y|2024-01-01,1|2024-01-02,2|2024-01-01,3": {"lines 2 and 4", true},
		"d,y|2024-01-01,1|2024-01-02,2|2204-01-03,3": {"2204-01-03", true},
		"d,y|2024-01-01 09:13,1|2024-01-02 11:47,2|2024-01-03 16:05,3|2024-01-04 " +
			"08:01,4|2024-01-05 23:30,5": {"step=P1D", true},
	} {
		file := []byte(strings.ReplaceAll(text, "|", "\n"))
		_, err := Read(file, Options{})
		question := fault.QuestionOf(err)
		if fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), c.says) || c.asks != (question != nil) {
			t.Errorf("%q gave %v, want it to say %q", text, err, c.says)
			continue
		}
		for i := 0; c.asks && i < len(question.Choices); i++ {
			_, err := Read(file, Must(settings.Decode[Options](settings.Encode(question.Choices[i].Options))))
			if err != nil {
				t.Errorf("%q, answered %q: %v", text, question.Choices[i].Label, err)
			}
		}
	}
}

func zipped(file []byte, names ...string) []byte {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, name := range names {
		Must(Must(archive.Create(name)).Write(file))
	}
	Check(archive.Close())
	return buffer.Bytes()
}

func gzipped(parts ...[]byte) []byte {
	var buffer bytes.Buffer
	w := Must(gzip.NewWriterLevel(&buffer, gzip.BestSpeed))
	for _, part := range parts {
		Must(w.Write(part))
	}
	Check(w.Close())
	return buffer.Bytes()
}

func workbook() []byte {
	book := excelize.NewFile()
	Check(book.SetCellValue("Sheet1", "A1", "Read me: gauge 7"))
	Must(book.NewSheet("Data"))
	Check(book.SetCellValue("Data", "B1", "Daily flow"))
	Check(book.SetSheetRow("Data", "B3", &[]any{"day", "y", "z"}))
	for i, row := range [][]any{{45292, 1.255, true}, {45293, nil, false}, {45294, 3.125}} {
		Check(book.SetSheetRow("Data", fmt.Sprint("B", 4+i), &row))
	}
	Check(book.SetCellStyle("Data", "B4", "B6", Must(book.NewStyle(&excelize.Style{NumFmt: 16})))) // shown as 1-Jan
	Check(book.SetCellStyle("Data", "C4", "C6", Must(book.NewStyle(&excelize.Style{NumFmt: 1}))))  // shown rounded
	return Must(book.WriteToBuffer()).Bytes()
}

func parquetFile() []byte {
	type row struct {
		Day int32    `parquet:"day,date"`
		Y   *float32 `parquet:"y,optional"`
		Z   *bool    `parquet:"z,optional"`
	}
	var buffer bytes.Buffer
	day := int32(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC).Unix() / 86400)
	Check(parquet.Write(&buffer, []row{
		{day, new(float32(1.255)), new(true)}, {day + 1, nil, new(false)}, {day + 2, new(float32(3.125)), nil},
	}))
	return buffer.Bytes()
}

func TestEveryFormatGivesTheSameTable(t *testing.T) {
	t.Parallel()
	text := []byte("day,y,z\n2024-01-01,1.255,1\n2024-01-02,,0\n2024-01-03,3.125,\n")
	for name, file := range map[string][]byte{
		"gzip": gzipped(text), "zip": zipped(text, "a.csv", "__MACOSX/._a.csv"), "xlsx": workbook(),
		"parquet": parquetFile(),
	} {
		read, err := Read(file, Options{})
		if err != nil || content(read) != "2024-01-01 P1D y=1.255 NaN 3.125 z=1 0 NaN" {
			t.Errorf("%s: %+v, %v", name, read, err)
		}
		if _, err := Read(slices.Delete(file, 10, len(file)/2), Options{}); fault.KindOf(err) != fault.Invalid {
			t.Errorf("damaged %s: %v", name, err)
		}
	}
	_, err := Read(workbook(), Options{Sheet: "data"})
	if err == nil || !strings.Contains(err.Error(), `did you mean "Data"`) {
		t.Errorf("a misspelt sheet gave %v", err)
	}
}

func TestFilesBeyondTheLimitsAreRefused(t *testing.T) {
	t.Parallel()
	Slow(t)
	for name, c := range map[string]struct {
		file    []byte
		options string
	}{
		"expanding": {gzipped(slices.Repeat([][]byte{make([]byte, 1<<20)}, MaxBytes>>20+1)...), ""},
		"columns":   {bytes.Repeat([]byte(strings.Repeat("1,", 6000)+"1\n"), 3), ""},
		"cells":     {bytes.Repeat([]byte(strings.Repeat("1,", 999)+"1\n"), sheet.MaxCells/999+1), ""},
		"steps": {
			[]byte("t,y\n2024-01-01 00:00:00,1\n2024-01-01 00:00:01,1\n2025-01-01 00:00:00,1"), "gaps=missing",
		},
	} {
		_, err := Read(c.file, optionsOf(c.options))
		if fault.KindOf(err) != fault.TooLarge || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// Whatever the bytes, the reader gives a sound table or a fault of the user's.
func FuzzRead(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(strings.ReplaceAll(sample[0], "|", "\n")), sample[1])
	}
	f.Add(parquetFile(), "")
	f.Add(zipped([]byte("t,y\n1,2\n2,3\n"), "a.csv", "b.csv"), "file=a.csv")
	f.Add([]byte(",y\n2020,\na,1\nb,2\n2021,\na,3\nb,4\n\n\n,y\n2022,\na,1\n"), "")
	f.Add([]byte("id,d_1,d_2,d_3,d_4,d_5,d_6\na,1,2,3,4,5,6\n\n\nid,d_7\na,7"), "gaps=zero_to_now")
	f.Fuzz(func(t *testing.T, file []byte, optionText string) {
		values := settings.Values{}
		for _, pair := range strings.Fields(optionText) {
			key, value, _ := strings.Cut(pair, "=")
			values[key] = settings.Literal(value)
		}
		options, err := settings.Decode[Options](values)
		if err != nil {
			options = Options{}
		}
		first, more, _ := bytes.Cut(file, []byte("\n\n\n"))
		_, _ = ReadConfig{Options: options}.Overlay(first)
		uploads := []Upload{{File: first}, {File: more}}[:1+min(1, len(more))]
		read, err := ReadConfig{Options: options}.Read(uploads...)
		if err != nil {
			if fault.KindOf(err) == fault.Internal {
				t.Fatal(err)
			}
			return
		}
		Must(json.Marshal(read.Summary))
		if last := read.Steps - 1; last > 0 && !(read.Timeline.Position(last) > read.Timeline.Position(0)) {
			t.Errorf("time runs from %s to %s", read.Timeline.Label(0), read.Timeline.Label(last))
		}
		if old, err := (ReadConfig{Options: options}).Open(uploads[0]); err == nil {
			_, _ = old.Append(Upload{File: more}, Terms{})
		}
	})
}

func BenchmarkMillionRows(b *testing.B) {
	file := []byte("time,a,b,c,d\n")
	for i := range 1_000_000 {
		file = fmt.Appendf(file, "%s,%.2f,%d,%.3f,%.1f\n", time.Unix(int64(600*i), 0).UTC().Format(time.DateTime),
			float64(i%977)/7, i%13, float64(i%31)/9, float64(i%101)-50)
	}
	b.ReportAllocs()
	for b.Loop() {
		Must(Read(file, Options{}))
	}
}
