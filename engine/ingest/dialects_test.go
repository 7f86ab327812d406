package ingest

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
)

// The defaults are seeded; -rapid.seed and -rapid.checks explore further.
func init() {
	Check(flag.Set("rapid.seed", "1"))
	Check(flag.Set("rapid.checks", "2000"))
	Check(flag.Set("rapid.nofailfile", "true"))
}

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// timeForm writes a time as one column or several, given by "|".
type timeForm struct{ header, layout, order string }

var (
	dayForms = []timeForm{
		{"date", "2006-01-02", ""}, {"Datum", "02.01.2006", "dmy"}, {"Date", "1/2/2006", "mdy"},
		{"day", "02/01/2006", "dmy"}, {"Date", "1/2/06", "mdy"},
		{"when", "2 Jan 2006", ""}, {"Date", "Monday, January 2, 2006", ""}, {"DATE", "02-Jan-06", ""},
		{"date", "20060102", ""}, {"year|month|day", "2006|1|2", ""},
	}
	hourForms = []timeForm{
		{"time", "2006-01-02T15:04:05", ""}, {"Zeit", "02.01.2006 15:04", "dmy"}, {"stamp", "1/2/2006 3:04 PM", "mdy"},
		{"time", "2006010215", ""},
		{"time", "20060102T1504", ""}, {"Date|Time", "2006-01-02|15:04", ""}, {"Date|Hour", "02/01/2006|15", "dmy"},
		{"YYYY|MM|DD|hh", "2006|01|02|15", ""},
	}
	monthForms = []timeForm{
		{"month", "2006-01", ""}, {"Month", "Jan 2006", ""}, {"date", "01/02/2006", "mdy"}, {"period", "200601", ""},
		{"Year|Month", "2006|January", ""},
	}
)

var looksLikeACode = regexp.MustCompile(`^-?(9+|8+|7+)0*$|999`)

func writeNumber(v float64, decimals int, mark, thousands string) string {
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(math.Abs(v), 'f', decimals, 64), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + thousands + whole[i:]
	}
	if v < 0 {
		whole = "-" + whole
	}
	return strings.TrimSuffix(whole+mark+fraction, mark)
}

// writeRows quotes what must be quoted, or aligns the columns if the delimiter is a space.
func writeRows(rows [][]string, delimiter string, quoteAll bool) (lines []string) {
	for _, row := range rows {
		cells := slices.Clone(row)
		for c, text := range cells {
			if delimiter == " " {
				width := 0
				for _, other := range rows {
					width = max(width, utf8.RuneCountInString(other[c]))
				}
				cells[c] = fmt.Sprintf("%*s", width+1, text)
			} else if quoteAll || strings.Contains(text, delimiter) {
				cells[c] = `"` + text + `"`
			}
		}
		lines = append(lines, strings.Join(cells, delimiter))
	}
	return lines
}

// A table in any dialect reads back the same, at once or after true answers to the reader's questions.
func TestEveryDialectReadsBackTheSame(t *testing.T) {
	t.Parallel()
	Slow(t)
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "values"), 1))
		step := pick(t, "step", "P1D", "PT1H", "P1M")
		form := pick(t, "time", map[string][]timeForm{"P1D": dayForms, "PT1H": hourForms, "P1M": monthForms}[step]...)
		marks := pick(t, "marks", [2]string{".", ""}, [2]string{",", ""}, [2]string{".", ","}, [2]string{",", "."},
			[2]string{",", "\u00a0"}, [2]string{".", "'"})
		delimiter := pick(t, "delimiter", ",", ";", "\t", "|", " ")
		blank := pick(t, "blank", "", "NA", "-", "-99999", "#N/A")
		if delimiter == " " &&
			(marks[1] == "\u00a0" || strings.Contains(form.layout, " ") && !strings.Contains(form.layout, "15")) {
			t.Skip("blanks within numbers or named dates cannot also part columns")
		}
		if marks[1] == "." && delimiter != ";" {
			t.Skip("without semicolons, a column of nothing but numbers such as 1.250 is taken to have decimal points")
		}
		names := []string{"flow", "Température (°C)", "RAIN_MM"}[:rapid.IntRange(1, 3).Draw(t, "columns")]
		decimals, size := rapid.IntRange(0, 4).Draw(t, "decimals"), pick(t, "size", 1.0, 50, 3000)
		start := time.Date(rapid.IntRange(1975, 2030).Draw(t, "year"), time.Month(1+r.IntN(12)), 1, 0, 0,
			0, 0, time.UTC)

		rows := [][]string{append(strings.Split(form.header, "|"), names...)}
		want := make([][]float64, len(names))
		for i := range rapid.IntRange(6, 40).Draw(t, "rows") {
			at := map[string]time.Time{
				"P1D": start.AddDate(0, 0, i), "PT1H": start.Add(time.Duration(i) * time.Hour),
				"P1M": start.AddDate(0, i, 0),
			}[step]
			row := strings.Split(at.Format(form.layout), "|")
			for c := range names {
				v := Must(strconv.ParseFloat(strconv.FormatFloat(size*(0.5+r.NormFloat64()), 'f', decimals, 64),
					64)) + 0
				text := writeNumber(v, decimals, marks[0], marks[1])
				if i > 2 && r.IntN(8) == 0 || looksLikeACode.MatchString(strings.NewReplacer(marks[0], "", marks[1],
					"").Replace(text)) {
					v, text = math.NaN(), blank
				}
				want[c], row = append(want[c], v), append(row, text)
			}
			rows = append(rows, row)
		}
		if rapid.Bool().Draw(t, "newest first") {
			slices.Reverse(rows[1:])
		}
		lines := slices.Concat(
			pick(t, "above", nil, []string{"Gauge 7, Elm Creek", ""},
				[]string{"# Exported 2024-03-01", "# Licence: open"}),
			writeRows(rows, delimiter, rapid.Bool().Draw(t, "quoted")),
			pick(t, "below", nil, []string{""}, []string{"", "Provisional data; subject to revision"}),
		)
		text := strings.Join(lines, pick(t, "line end", "\n", "\r\n", "\r"))
		encodings := map[string]encoding.Encoding{
			"utf-8": unicode.UTF8, "bom": unicode.UTF8BOM,
			"utf-16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "1252": charmap.Windows1252,
		}
		file := Must(encodings[pick(t, "encoding", "utf-8", "bom", "utf-16", "1252")].NewEncoder().Bytes([]byte(text)))

		truth := map[string]string{
			"date_order": form.order, "decimal": map[string]string{".": "point", ",": "comma"}[marks[0]],
		}
		answers := settings.Values{}
		read, err := Read(file, Options{})
		for range truth {
			if question := fault.QuestionOf(err); question != nil {
				for option := range question.Choices[0].Options {
					answers[option] = settings.Literal(truth[option])
				}
				if options, refused := settings.Decode[Options](answers); refused == nil {
					read, err = Read(file, options)
				}
			}
		}
		expected := strings.TrimSuffix(start.Format("2006-01-02T15:04:05"), "T00:00:00") + " " + step
		for c, name := range names {
			expected += fmt.Sprintf(" %s=%s", name, strings.Trim(fmt.Sprint(want[c]), "[]"))
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, strings.Join(lines, "\n"))
		} else if got := content(read); got != expected {
			t.Fatalf("got  %s\nwant %s\n%s", got, expected, strings.Join(lines, "\n"))
		}
	})
}
