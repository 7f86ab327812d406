package sheet

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

// meaning is what a workbook's number format makes of a number.
type meaning int

const (
	plainNumber meaning = iota
	percentage
	date // perhaps with a time of day
	timeOfDay
	duration
)

// formats are the number formats of a workbook's styles.
type formats struct {
	byStyle  []meaning
	from1904 bool
}

func formatsOf(book *excelize.File) (f formats, err error) {
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return f, err
	}
	f.from1904 = properties.Date1904 != nil && *properties.Date1904
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return f, nil
	}
	own := map[int]meaning{}
	if book.Styles.NumFmts != nil {
		for _, format := range book.Styles.NumFmts.NumFmt {
			own[format.NumFmtID] = meaningOfCode(format.FormatCode)
		}
	}
	for _, style := range book.Styles.CellXfs.Xf {
		id := *cmp.Or(style.NumFmtID, new(0))
		m, isOwn := own[id]
		if !isOwn {
			m = builtInMeaning(id)
		}
		f.byStyle = append(f.byStyle, m)
	}
	return f, nil
}

func (f formats) meaningOf(style int) meaning {
	if style < 0 || style >= len(f.byStyle) {
		return plainNumber
	}
	return f.byStyle[style]
}

// builtInMeaning knows the formats that a workbook names by their number alone.
func builtInMeaning(id int) meaning {
	switch {
	case id == 9 || id == 10:
		return percentage
	case id == 46:
		return duration
	case id >= 18 && id <= 21 || id == 32 || id == 33 || id == 45 || id == 47:
		return timeOfDay
	case id >= 14 && id <= 22 || id >= 27 && id <= 36 || id >= 50 && id <= 58:
		return date
	}
	return plainNumber
}

func meaningOfCode(code string) meaning {
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code)
	if len(sections) == 0 {
		return plainNumber
	}
	var parts string
	for _, token := range sections[0].Items {
		switch token.TType {
		case nfp.TokenTypePercent:
			return percentage
		case nfp.TokenTypeElapsedDateTimes:
			return duration
		case nfp.TokenTypeDateTimes:
			parts += strings.ToLower(token.TValue)
		}
	}
	switch {
	case parts == "":
		return plainNumber
	case strings.ContainsAny(parts, "hs") && !strings.ContainsAny(parts, "dy"):
		return timeOfDay
	}
	return date
}

// timeText writes a count of days. One that is shown as a time of day may hold a date too.
func (f formats) timeText(days float64, shown meaning) string {
	if days >= 0 && (days < 1 || days == 1 && shown == timeOfDay) {
		return clockText(days)
	}
	day, err := excelize.ExcelDateToTime(math.Floor(days), f.from1904)
	if err != nil {
		return fmt.Sprint(days)
	}
	return day.Round(24 * time.Hour).Add(sinceMidnight(days - math.Floor(days))).Format("2006-01-02 15:04:05.999")
}

// sinceMidnight rounds to the millisecond, which is as fine as a count of days can tell.
func sinceMidnight(days float64) time.Duration {
	return time.Duration(days * float64(24*time.Hour)).Round(time.Millisecond)
}

// clockText writes the end of the day as 24:00.
func clockText(days float64) string {
	since := sinceMidnight(days)
	return fmt.Sprintf("%02d:%s", since/time.Hour, time.Time{}.Add(since).Format("04:05.999"))
}
