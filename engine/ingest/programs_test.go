package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/fault"
	. "github.com/prequel/prequel/internal/fixture"
)

// contentOf reads a file, and gives its content or else the error.
func contentOf(path string) string {
	read, err := Read(Must(os.ReadFile(path)), Options{})
	if err != nil {
		return "error: " + err.Error()
	}
	return content(read)
}

func TestFilesFromPythonReadAsItsLibrariesReadThem(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	Execute(t, folder, Python(t), Must(filepath.Abs("testdata/write.py")))
	Program(t, "nccopy")
	for _, pattern := range []string{"*.parquet", "*.nc", "*.json"} {
		paths := Must(filepath.Glob(filepath.Join(folder, pattern)))
		if len(paths) == 0 {
			t.Errorf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			want := contentOf(strings.TrimSuffix(path, pattern[1:]) + ".csv")
			if got := contentOf(path); got != want || strings.HasPrefix(got, "error") {
				t.Errorf("%s:\ngot  %.300s\nwant %.300s", filepath.Base(path), got, want)
			}
		}
	}
	if _, err := Read(Must(os.ReadFile(folder+"/expands.pq")), Options{}); fault.KindOf(err) != fault.TooLarge {
		t.Errorf("too many rows in small groups gave %v", err)
	}
	read := Must(Read(Must(os.ReadFile(folder+"/uncalculated.xlsx")), Options{}))
	if len(read.Columns) != 1 || !strings.Contains(fmt.Sprint(read.Summary.Sentences), "formula") {
		t.Errorf("formulas with no result gave %s, %q", content(read), read.Summary.Sentences)
	}
}

// flatSpreadsheet is an OpenDocument file. A row's cells are the attributes of theirs, or else some text.
func flatSpreadsheet(rows ...[]string) []byte {
	var text strings.Builder
	text.WriteString(`<?xml version="1.0"?><office:document office:version="1.2"
		office:mimetype="application/vnd.oasis.opendocument.spreadsheet"`)
	for prefix, name := range map[string]string{
		"office": "office", "table": "table", "text": "text", "style": "style", "number": "datastyle",
	} {
		fmt.Fprintf(&text, ` xmlns:%s="urn:oasis:names:tc:opendocument:xmlns:%s:1.0"`, prefix, name)
	}
	text.WriteString(`><office:automatic-styles>`)
	long := func(part string) string { return `<number:` + part + ` number:style="long"/>` }
	const dot, colon = `<number:text>.</number:text>`, `<number:text>:</number:text>`
	for _, style := range [][3]string{
		{"compact", "date-style", ">" + long("year") + long("month") + long("day")},
		{"yearless", "date-style", ">" + long("day") + dot + long("month") + dot},
		{"elapsed", "time-style", ` number:truncate-on-overflow="false">` + long("hours") + colon + long("minutes")},
		{"clock", "time-style", ">" + long("hours") + colon + long("minutes")},
		{"percent", "percentage-style", `><number:number number:decimal-places="1"/><number:text>%</number:text>`},
	} {
		fmt.Fprintf(&text, `<number:%[2]s style:name="%[1]s-format"%[3]s</number:%[2]s>
			<style:style style:name="%[1]s" style:family="table-cell" style:data-style-name="%[1]s-format"/>`,
			style[0], style[1], style[2])
	}
	text.WriteString(`</office:automatic-styles><office:body><office:spreadsheet><table:table table:name="data">`)
	for _, row := range rows {
		text.WriteString(`<table:table-row>`)
		for _, cell := range row {
			switch {
			case cell == "":
				text.WriteString(`<table:covered-table-cell/>`)
			case strings.Contains(cell, "="):
				fmt.Fprintf(&text, `<table:table-cell %s/>`, cell)
			default:
				fmt.Fprintf(&text, `<table:table-cell><text:p>%s</text:p></table:table-cell>`, cell)
			}
		}
		text.WriteString(`</table:table-row>`)
	}
	return []byte(text.String() + `</table:table></office:spreadsheet></office:body></office:document>`)
}

func TestWorkbooksFromLibreOfficeGiveTheValuesInTheirCells(t *testing.T) {
	t.Parallel()
	typed := func(kind, attribute string) func(style, value string) string {
		return func(style, value string) string {
			return fmt.Sprintf(`table:style-name=%q office:value-type=%q office:%s=%q`, style, kind, attribute, value)
		}
	}
	date := typed("date", "date-value")
	clock := typed("time", "time-value")
	number := func(value string) string { return typed("float", "value")("Default", value) }
	percent := func(value string) string { return typed("percentage", "value")("percent", value) }
	const twoRows = ` table:number-rows-spanned="2"`
	books := map[string]struct {
		rows [][]string
		want string
	}{
		"percent": {[][]string{
			{"day", "share"}, {date("compact", "2024-01-31"), percent("0.101")},
			{date("compact", "2024-02-01"), percent("0.07")}, {date("compact", "2024-02-02"), percent("1.155")},
		}, "2024-01-31 P1D share=10.1 7 115.5"},
		"yearless": {[][]string{
			{"day", "y"}, {date("yearless", "2023-12-31"), number("4")},
			{date("yearless", "2024-01-01"), `table:formula="=[.B2]*2"`},
		}, "2023-12-31 P1D y=4 8"},
		"merged": {[][]string{
			{"day", "time", "y"},
			{date("compact", "2024-01-01") + twoRows, clock("clock", "PT12H"), number("1")},
			{"", clock("elapsed", "PT24H"), number("2")},
			{date("compact", "2024-01-02") + twoRows, clock("clock", "PT12H"), number("3")},
			{"", clock("clock", "PT24H"), number("5")},
		}, "2024-01-01T12:00:00 PT12H y=1 2 3 5"},
		"durations": {[][]string{
			{"day", "worked"}, {date("compact", "2024-01-01"), clock("elapsed", "PT37H30M")},
			{date("compact", "2024-01-02"), clock("elapsed", "PT8H15M")},
		}, "2024-01-01 P1D worked=37.5 8.25"},
		"fast": {[][]string{
			{"time", "y"}, {date("clock", "2024-01-01T10:00:00"), number("7")},
			{date("clock", "2024-01-01T10:00:00.25"), number("2")},
			{date("clock", "2024-01-01T10:00:00.5"), number("4")},
		}, "2024-01-01T10:00:00 PT0.25S y=7 2 4"},
	}
	folder := t.TempDir()
	var names []string
	for name, book := range books {
		names = append(names, name+".fods")
		Check(os.WriteFile(filepath.Join(folder, name+".fods"), flatSpreadsheet(book.rows...), 0o600))
	}
	office := []string{"-env:UserInstallation=file://" + t.TempDir(), "--headless", "--convert-to"}
	Execute(t, folder, Program(t, "soffice"), append(append(office, "xlsx"), names...)...)
	for name, book := range books {
		if got := contentOf(filepath.Join(folder, name+".xlsx")); got != book.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, book.want)
		}
	}
	Execute(t, folder, Program(t, "soffice"), append(office, "csv", "percent.xlsx")...)
	if got := contentOf(folder + "/percent.csv"); got != books["percent"].want {
		t.Errorf("the sheet's own CSV gives %s", got)
	}
}
