package infer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/settings"
)

// Options answer what a file leaves open. Their zero values mean "work it out".
type Options struct {
	Time       []string `json:"time,omitempty" doc:"The time column, several such as year and month, or \"none\" to take the rows in order." auto:"dates, their parts, or a column that counts steps"`
	Series     []string `json:"series,omitempty" doc:"In a long file, the columns that say which series a row belongs to, or \"none\". \"columns\" takes each column of numbers as a series." auto:"those that make repeated times unique"`
	Sheet      string   `json:"sheet,omitempty" doc:"The sheet of a workbook, or * for all those that have the same header as the longest." auto:"the one with the most rows"`
	File       string   `json:"file,omitempty" doc:"The file within a zip." auto:"the one that is a table, or is ten times as large as any other"`
	Path       string   `json:"path,omitempty" doc:"Where JSON has its rows, such as /data/result/*/values. A * stands for every item." auto:"the list with times that has the most numbers"`
	Layout     string   `json:"layout,omitempty" enum:"down,across" doc:"Whether time runs down the rows or across the columns." auto:"across, if the columns are named by dates or by numbered steps"`
	Header     int      `json:"header,omitempty" min:"1" max:"100000" doc:"The line that names the columns." auto:"the likeliest just above the rows"`
	Delimiter  string   `json:"delimiter,omitempty" doc:"What separates fields: one character, \"tab\" or \"space\"." auto:"whichever makes rows of values"`
	Encoding   string   `json:"encoding,omitempty" doc:"The text's encoding, such as windows-1251." auto:"UTF-8, UTF-16 or Windows-1252"`
	Decimal    string   `json:"decimal,omitempty" enum:"point,comma" doc:"The decimal mark. The other one then separates thousands." auto:"whichever fits"`
	DateOrder  string   `json:"date_order,omitempty" enum:"dmy,mdy,ymd" doc:"Whether 01/02/03 has its day, month or year first." auto:"whichever fits the whole column"`
	YearStart  int      `json:"year_start,omitempty" min:"1" max:"52" doc:"The month or the week with which a financial year or a season starts, where the year has a column of its own." auto:"as the order of the rows shows"`
	YearNamed  string   `json:"year_named,omitempty" enum:"start,end" doc:"Whether such a year has the number of the calendar year in which it starts, or in which it ends." auto:"start for one such as 2023/24, and otherwise ask"`
	Timezone   string   `json:"timezone,omitempty" doc:"The zone of the file's clock, such as Europe/Berlin, so that its clock changes are understood."`
	Step       string   `json:"step,omitempty" doc:"Round times down to this ISO 8601 duration, such as PT1H, P1D, P7D or P1M." auto:"the step that the times have"`
	Duplicates string   `json:"duplicates,omitempty" enum:"sum,mean,first,last" doc:"What to make of rows with the same time. sum adds up only what is counted." auto:"drop a few exact copies, and otherwise ask"`
	Gaps       string   `json:"gaps,omitempty" enum:"missing,zero,zero_to_now,zero_everywhere" doc:"What a time step with no row means. zero is for the counted columns, between a series' first row and its last. zero_to_now goes on to the newest row of any series, and zero_everywhere does that in all columns." auto:"missing, but ask if a time looks mistyped or zeros seem to be left out"`
	Empty      string   `json:"empty,omitempty" enum:"missing,zero" doc:"What a blank or a dash means in a counted column. Blanks after its newest value stay missing." auto:"missing, but ask if zeros seem to be left out"`
	Missing    []string `json:"missing,omitempty" doc:"More words or numbers that stand for a missing value."`
	Keep       []string `json:"keep,omitempty" doc:"Numbers, such as -999, that are real although they look like codes for a missing value."`

	Types     map[string]string `json:"types,omitempty" values:"number,text,id" doc:"What some columns hold, such as {\"zip\": \"text\"}. An id is a number that is not forecast." auto:"judged by their cells and names"`
	Aggregate map[string]string `json:"aggregate,omitempty" values:"sum,mean,first,last,max" doc:"How some columns are combined where duplicates is set, such as {\"rain\": \"sum\"}." auto:"as duplicates says, but a sum takes a price's mean and a flag's maximum"`
	Counted   []string          `json:"counted,omitempty" doc:"The columns that gaps=zero is for." auto:"all but a job's covariates, and prices, levels and flags"`
	Ignore    []string          `json:"ignore,omitempty" doc:"Columns to leave out."`
	Case      string            `json:"case,omitempty" enum:"keep,ignore" doc:"Whether names that differ only in case are separate series, or one." auto:"separate if they have rows at the same time, and otherwise ask"`
	Suffix    string            `json:"suffix,omitempty" enum:"multiply,unit" doc:"What K, M or B means where it follows every number in a column." auto:"kelvins in a column named like a temperature, and otherwise ask"`
	Percent   string            `json:"percent,omitempty" enum:"shown,fraction" doc:"Whether a workbook's 10.1% is 10.1, as in its CSV, or 0.101." auto:"shown"`
	ExtraRows string            `json:"extra_rows,omitempty" enum:"skip" doc:"Leave out rows of numbers that lie outside the table, all that are named like totals, and the years among months." auto:"leave out true totals, and otherwise ask"`
	Blanks    string            `json:"blanks,omitempty" enum:"erase" doc:"For appended rows: let a blank withdraw the value that the dataset has." auto:"a blank changes nothing"`
	Cleared   []string          `json:"cleared,omitempty" doc:"For appended rows: the columns of text in which a blank takes the place of the dataset's text." auto:"a known covariate, if the file has a blank for a value that was planned"`
	FirstRow  int               `json:"first_row,omitempty" min:"1" max:"5000000" doc:"For appended rows with no time column: the row of each series that they start at." auto:"after the last, unless the file repeats the dataset's rows"`

	Issued  string `json:"issued,omitempty" doc:"A column that says when a row's values were forecast or reported. It is empty in a row of final readings."`
	Reports string `json:"reports,omitempty" enum:"totals,additions" doc:"Whether a late report has the whole amount so far, or only what was added on its date of issue." auto:"totals, but ask if they often fall"`
	Member  string `json:"member,omitempty" doc:"A column that numbers the members of an ensemble forecast."`

	Variable   string    `json:"variable,omitempty" doc:"Of a grid: the variable to read." auto:"the only one"`
	Covariates []string  `json:"covariates,omitempty" doc:"Of a grid: further variables that the forecast is to read, such as terrain or another field."`
	Level      string    `json:"level,omitempty" doc:"Of a grid: the level to read, in the file's units." auto:"the only one"`
	Latitudes  []float64 `json:"latitudes,omitempty" min:"-90" max:"90" doc:"Of a grid: the southern and northern edge of a box to cut out."`
	Longitudes []float64 `json:"longitudes,omitempty" min:"-360" max:"360" doc:"Of a grid: the western and eastern edge of that box, such as -20 and 40."`
}

// Over returns the options, with those of a base wherever they give none. Lists of values add up.
func (o Options) Over(base Options) Options {
	options, _ := settings.Decode[Options](settings.Merge(settings.Encode(base), settings.Encode(o))) // Both are valid.
	options.Ignore = slices.Concat(base.Ignore, o.Ignore)
	options.Missing = slices.Concat(base.Missing, o.Missing)
	options.Keep = slices.Concat(base.Keep, o.Keep)
	return options
}

// namedColumns finds the columns that an option names. "none" names none, and a name that is no
// column may be several, separated by commas.
func namedColumns(s *sheet.Sheet, option string, names []string) (columns []int, err error) {
	if len(names) == 1 && !slices.Contains(s.Names, names[0]) {
		if names[0] == "none" {
			return nil, nil
		}
		names = strings.Split(names[0], ",")
	}
	for _, name := range names {
		column := slices.Index(s.Names, strings.TrimSpace(name))
		if column < 0 {
			return nil, fault.Invalidf("%s: there is no column %s%s; the columns are %s",
				option, fault.Quote(name), fault.Suggest(name, s.Names), fault.List(s.Names))
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// OfSheet are those that say where the table is.
func (o Options) OfSheet() sheet.Options {
	return sheet.Options{
		Position: sheet.Position{
			File: o.File, Sheet: o.Sheet, Path: o.Path, Delimiter: o.Delimiter, Header: o.Header, Layout: o.Layout,
		},
		Encoding: o.Encoding, Timeless: slices.Equal(o.Time, []string{"none"}),
		SkipExtraRows: o.ExtraRows == "skip", Fractions: o.Percent == "fraction",
	}
}

// ofColumn returns what an option that is a map says of a column.
func ofColumn(option map[string]string, name string) string {
	return cmp.Or(option[name], option[settings.All])
}
