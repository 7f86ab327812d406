package ingest

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/note"
)

// issue says which forecast a row belongs to. The zero value is for a row of readings.
type issue struct {
	isForecast bool
	// time is on the clock of the rows' Instant.
	time   int64
	member string
}

// issueAt is for a list that is nil where no row is a forecast.
func issueAt(issues []issue, row int) issue {
	if issues == nil {
		return issue{}
	}
	return issues[row]
}

// issueCells are the cells of the columns that the options issued and member name. A list is nil if there is no such
// column.
type issueCells struct{ issued, members []string }

// takeIssueColumns takes them out of the sheet, so that they are not taken for times, series or values. A first file
// must have them.
func (r *reader) takeIssueColumns() (err error) {
	take := func(option, name string) (cells []string) {
		if name != "" && !r.form.settled() && err == nil {
			_, err = namedColumns(r.Sheet, option, []string{name})
		}
		for row := 0; row < r.Rows() && name != "" && r.column(name) >= 0; row++ {
			text := r.Cell(row, r.column(name))
			if cell.MeansMissing(text) {
				text = ""
			}
			cells = append(cells, strings.Clone(text))
		}
		return cells
	}
	r.issueCells = issueCells{take("issued", r.options.Issued), take("member", r.options.Member)}
	if r.issueCells.issued == nil && r.issueCells.members == nil {
		return err
	}
	r.Drop([]string{r.options.Issued, r.options.Member})
	r.issues = make([]issue, r.Rows())
	for row := range r.issues {
		r.issues[row].member = cellAtRow(r.issueCells.members, row)
		r.issues[row].isForecast = r.issues[row].member != "" || cellAtRow(r.issueCells.issued, row) != ""
	}
	return err
}

func cellAtRow(cells []string, row int) string {
	if cells == nil {
		return ""
	}
	return cells[row]
}

// issueName tells the forecasts of one time apart before their issues are read. It is empty for a reading.
func (r *reader) issueName(row int) string {
	if !issueAt(r.issues, row).isForecast {
		return ""
	}
	return cellAtRow(r.issueCells.issued, row) + " " + r.issues[row].member
}

// moments number the rows' times. Each forecast of a time has a number of its own.
func (r *reader) moments() []int64 {
	type moment struct {
		instant int64
		issue   string
	}
	all, numbers := r.stamps.Instants(), map[moment]int64{}
	for row := 0; row < len(all) && r.issues != nil; row++ {
		m := moment{all[row], r.issueName(row)}
		if _, isSeen := numbers[m]; !isSeen {
			numbers[m] = int64(len(numbers))
		}
		all[row] = numbers[m]
	}
	return all
}

// readIssues takes an ensemble with no time of issue as issued just before the first time that it covers.
func (r *reader) readIssues() error {
	if r.issues == nil {
		return nil
	}
	if r.form.time == nil || r.form.stacked || r.form.grid != nil || r.form.across {
		return fault.Invalidf("issued and member need a time column, and a column for each variable")
	}
	var undated []int
	var count int
	first := int64(math.MaxInt64)
	for row := range r.issues {
		var err error
		switch text := cellAtRow(r.issueCells.issued, row); {
		case text != "":
			r.issues[row].time, err = r.readIssueTime(row, text)
		case r.issues[row].isForecast:
			undated = append(undated, row)
			first = min(first, r.stamps.Instant(row))
		default:
			continue
		}
		if err != nil {
			return err
		}
		count++
	}
	for _, row := range undated {
		r.issues[row].time = first - 1
	}
	r.Notes.Add("forecasts_kept", "Kept %s as forecasts, each as it was issued.", note.Count(count, "row"))
	return nil
}

// readIssueTime takes a time with no zone to be on the clock of its row.
func (r *reader) readIssueTime(row int, text string) (int64, error) {
	if count := plainNumber(text); !r.stamps.Calendar && math.Abs(count) <= 4e12 {
		return int64(math.Round(count * float64(second))), nil
	}
	date, isDate := cell.ParseDate(text)
	if !isDate {
		date, isDate = cell.ParseCompact(text)
	}
	order := cmp.Or(r.options.DateOrder, r.form.dateOrder)
	read := readIn(order, []cell.Date{date})
	if !isDate || !r.stamps.Calendar || date.Open && order == "" || read.stop == 0 {
		return 0, fault.Invalidf("line %d, column %s: %s is not a time like the rows' own; correct it, or leave it "+
			"empty in a row of readings", r.lines[row], fault.Quote(r.options.Issued), fault.Quote(text))
	}
	if read.stamps.Offsets != nil && r.stamps.Offsets != nil {
		return read.stamps.Instant(0), nil
	}
	return read.stamps.Shown[0] - clockTimeAt(r.stamps, row).offset, nil
}

var memberName = regexp.MustCompile(`(?i)member|^(ensemble|number|reali[sz]ation)$`)

// issueChoices offer to take repeated times as forecasts, where another column has times too.
func (r *reader) issueChoices() (choices []fault.Choice) {
	for column, name := range r.Names {
		cells := r.Sample(column)
		if r.issues != nil || len(cells) == 0 || slices.Contains(r.form.timeNames(), name) || !every(cells, isDate) {
			continue
		}
		choice := fault.Answer("They are forecasts, issued at the times in "+name, "issued", name)
		if member := slices.IndexFunc(r.Names, memberName.MatchString); member >= 0 {
			choice.Options["member"] = r.Names[member]
		}
		choices = append(choices, choice)
	}
	return choices
}
