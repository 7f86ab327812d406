package cell

import (
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Date is a date as it is written, perhaps with a time of day.
type Date struct {
	// Numbers are the year, month and day, unless Open is set; then they are in the cell's order.
	Numbers   [3]int
	Open      bool
	ShortYear bool // of two digits
	Months    int  // in its period, if that is a quarter or a half-year
	Clock
}

// In returns the year, month and day under an order: "dmy", "mdy" or "ymd". It checks only that
// the order can apply, not that the day exists.
func (d Date) In(order string) (year, month, day int, ok bool) {
	n := d.Numbers
	switch {
	case !d.Open:
		return n[0], n[1], n[2], true
	case order == "dmy":
		return n[2], n[1], n[0], true
	case order == "mdy":
		return n[2], n[0], n[1], true
	}
	return n[0], n[1], n[2], d.ShortYear
}

// Civil returns midnight of a day, and whether there is such a day.
func Civil(year, month, day int) (time.Time, bool) {
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t, year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 && t.Day() == day && day <= 31
}

// WeekStart returns the first day of a year's week, and whether the year has that week. Week 1
// is the first with four days in the year, and weeks start on the given day.
func WeekStart(year, week int, first time.Weekday) (time.Time, bool) {
	fourth := time.Date(year, 1, 4, 0, 0, 0, 0, time.UTC)
	start := fourth.AddDate(0, 0, 7*(week-1)-int(fourth.Weekday()-first+7)%7)
	return start, week >= 1 && start.AddDate(0, 0, 3).Year() == year
}

// ParseDate reads a date that is more than a bare run of digits, which could as well be a number.
func ParseDate(text string) (d Date, ok bool) {
	if d, ok := parseISO(text); ok {
		return d, true
	}
	if start, end, isRange := strings.Cut(text, " - "); isRange && len(start) >= 8 && HasDigit(end) {
		text = start // A period goes by its start.
	}
	text, d.Clock, ok = cutClock(withColons(withoutWeekday(text)))
	var t tokens
	if !ok || len(text) > 60 || !t.read(text) {
		return d, false
	}
	ok = t.date(&d, text)
	return d, ok
}

// ParseAnyDate is for a column that is known to hold dates, where a run of digits is one too.
func ParseAnyDate(text string) (Date, bool) {
	if d, ok := ParseDate(text); ok {
		return d, true
	}
	return ParseCompact(text)
}

// parseISO is a short cut for the commonest form, 2024-01-31 with any time of day.
func parseISO(text string) (d Date, ok bool) {
	if len(text) < 10 || text[4] != '-' || text[7] != '-' {
		return d, false
	}
	for i, part := range [...]string{text[:4], text[5:7], text[8:10]} {
		var rest string
		if d.Numbers[i], _, rest = leadingNumber(part); rest != "" {
			return d, false
		}
	}
	if len(text) == 10 {
		return d, true
	}
	d.Clock, ok = ParseClock(text[11:])
	return d, ok && (text[10] == 'T' || text[10] == ' ')
}

// cutClock takes a time of day out of a date, wherever it stands: "Wed May 1 14:00:00 UTC 2024" leaves "Wed May 1
// 2024".
func cutClock(text string) (date string, c Clock, ok bool) {
	if len(text) > 100 {
		return text, c, false
	}
	for colon := range len(text) {
		if text[colon] != ':' {
			continue
		}
		start := len(strings.TrimRight(text[:colon], "0123456789"))
		if colon-start > 2 { // The colon joins a date to its time.
			continue
		}
		for end := len(text); end > colon; end = strings.LastIndexByte(text[:end], ' ') {
			if c, ok = ParseClock(text[start:end]); ok {
				return text[:start] + text[end:], c, true
			}
		}
		return text, c, false
	}
	return text, c, true
}

var spannedYear = regexp.MustCompile(`^(\d{4}) ?[-/–] ?(\d\d|\d{4})$`)

// SpannedYear reads a financial year or a season, such as 2023/24, as its first year.
func SpannedYear(text string) (year int, ok bool) {
	match := spannedYear.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	year, _ = Integer(match[1])
	next, _ := Integer(match[2])
	return year, (year+1-next)%100 == 0
}

// IsDate reports whether ParseDate reads a cell.
func IsDate(text string) bool {
	_, ok := ParseDate(text)
	return ok
}

// IsYear reports whether a cell is a whole number that may be a year.
func IsYear(text string) bool {
	year, ok := Integer(text)
	return ok && year >= 1600 && year <= 2300
}

var (
	// Two or three letters may be a weekday in some language, if a whole date in numbers follows them.
	weekdayFirst = regexp.MustCompile(`^(\pL+)\.?,? +(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}\b.*)$`)
	dayRange     = regexp.MustCompile(`\d ?- ?\d\d?, |^\d\d?-\d\d? `) // as in "Jan 1-28, 2024"
	dottedClock  = regexp.MustCompile(`^(.*[-/. ]\d{2,4},?[ T](?:klo |kl\.? )?)(\d\d?\.\d\d(?:\.\d\d)?)$`)
)

func withoutWeekday(text string) string {
	if text == "" || isDigit(text[0]) {
		return text
	}
	match := weekdayFirst.FindStringSubmatch(text)
	if match == nil {
		return text
	}
	letters := utf8.RuneCountInString(match[1])
	if letters == 2 || letters == 3 || fillers[strings.ToLower(match[1])] > 0 {
		return match[2]
	}
	return text
}

// withColons rewrites a time of day such as 14.30 that follows a date.
func withColons(text string) string {
	if len(text) < 12 || text[len(text)-3] != '.' {
		return text
	}
	match := dottedClock.FindStringSubmatch(text)
	if match == nil {
		return text
	}
	return strings.TrimRight(match[1], " Tklo.,") + " " + strings.ReplaceAll(match[2], ".", ":")
}

// ParseCompact reads a date, and perhaps a time, from 6, 8, 10, 12 or 14 digits.
func ParseCompact(text string) (d Date, ok bool) {
	n, ok := Integer(text)
	digits, _, _ := strings.Cut(text, ".")
	if !ok || len(digits) < 6 || len(digits) > 14 || len(digits)%2 == 1 {
		return d, false
	}
	if len(digits) == 6 {
		n = n*100 + 1
	}
	if extra := len(digits) - 8; extra > 0 {
		unit := []int{100, 10000, 1000000}[extra/2-1]
		d.Clock, ok = compactClock(number{n % unit, extra})
		if !ok {
			return d, false
		}
		n /= unit
	}
	d.Numbers = [3]int{n / 10000, n / 100 % 100, n % 100}
	return d, d.isPlausible()
}

// isPlausible is what it takes for digits that could as well be an amount to be a date.
func (d Date) isPlausible() bool {
	_, exists := Civil(d.Numbers[0], d.Numbers[1], d.Numbers[2])
	return exists && d.Numbers[0] >= 1600 && d.Numbers[0] <= 2300
}

type number struct{ value, digits int }

// tokens are the parts of a date.
type tokens struct {
	numbers [4]number
	count   int
	month   int // by name
	monthAt int // how many numbers come before that name
	week    bool
	// months is the length of the period that a letter names, as Q does a quarter.
	months  int
	utc     bool
	halfDay string
}

func (t *tokens) read(text string) bool {
	for text != "" {
		switch end := strings.IndexFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }); {
		case isDigit(text[0]):
			var n number
			n.value, n.digits, text = leadingNumber(text)
			if t.count == len(t.numbers) || n.digits > 8 {
				return false
			}
			t.numbers[t.count] = n
			t.count++
		case end != 0:
			if end < 0 {
				end = len(text)
			}
			if !t.readWord(strings.ToLower(text[:end])) {
				return false
			}
			text = text[end:]
		case strings.IndexByte("-/., _:'@[", text[0]) >= 0:
			text = text[1:]
		default:
			rest := strings.TrimLeftFunc(text, unicode.IsSpace)
			if rest == text {
				return false
			}
			text = rest
		}
	}
	return true
}

func (t *tokens) readWord(word string) bool {
	switch {
	case months[word] > 0 && t.month == 0:
		t.month, t.monthAt = months[word], t.count
	case weekWords[word] > 0:
		t.week = true
	case periodLetters[word] > 0:
		t.months = periodLetters[word]
	case word == "z" || word == "utc":
		t.utc = true
	case word == "am" || word == "pm":
		t.halfDay = word
	default:
		return fillers[word] > 0
	}
	return true
}

// date puts the tokens together.
func (t *tokens) date(d *Date, text string) (ok bool) {
	n := t.numbers[:t.count]
	// A number left over after the day is a time of day with no colon.
	if wanted := t.wanted(); len(n) == wanted+1 && !d.Given {
		if t.month > 0 && dayRange.MatchString(text) {
			return false
		}
		d.Clock, ok = compactClock(n[wanted])
		if !ok || !d.setHalfDay(t.halfDay) {
			return false
		}
		n, d.Zoned = n[:wanted], t.utc
	}
	isYear := func(i int) bool { return n[i].digits == 4 }
	isShort := func(i int) bool { return n[i].digits <= 2 }
	if len(n) == 2 && isShort(0) && isYear(1) {
		n[0], n[1] = n[1], n[0]
	}
	switch {
	case t.month > 0:
		return t.namedMonth(d, n, text)
	case len(n) == 1:
		d.Numbers = [3]int{n[0].value / 10000, n[0].value / 100 % 100, n[0].value % 100}
		return n[0].digits == 8 && d.Given && (!IsNumber(text) || d.isPlausible())
	case len(n) == 2 && isYear(0) && isShort(1) && t.week:
		monday, ok := WeekStart(n[0].value, n[1].value, time.Monday)
		d.Numbers = [3]int{monday.Year(), int(monday.Month()), monday.Day()}
		return ok
	case len(n) == 2 && isYear(0) && isShort(1):
		d.Numbers = [3]int{n[0].value, n[1].value, 1}
		if d.Months = t.months; t.months > 0 {
			d.Numbers[1] = t.months*(n[1].value-1) + 1
		}
		return d.Numbers[1] <= 12 && !IsNumber(text) && !strings.Contains(text, ",")
	case len(n) == 3 && isShort(1) && !t.week && (t.months == 0 || d.Given) &&
		!strings.Contains(strings.TrimRight(text, ", "), ","):
		d.Numbers, d.Open, d.ShortYear = [3]int{n[0].value, n[1].value, n[2].value}, !isYear(0),
			isShort(0) && isShort(2)
		return isYear(0) && isShort(2) || isShort(0) && (isYear(2) || n[2].digits == 2)
	}
	return false
}

// wanted is how many numbers a whole date has.
func (t *tokens) wanted() int {
	if t.numbers[0].digits == 8 {
		return 1
	}
	if t.month > 0 {
		return 2
	}
	return 3
}

func (t *tokens) namedMonth(d *Date, n []number, text string) bool {
	year, day := number{}, number{1, 1}
	switch {
	case len(n) == 2 && n[0].digits == 4:
		year, day = n[0], n[1]
	case len(n) == 2:
		day, year = n[0], n[1]
	// "Jan 24" could be a day.
	case len(n) == 1 && (n[0].digits == 4 || t.monthAt == 0 && strings.ContainsAny(text, "-/'")):
		year = n[0]
	}
	d.Numbers = [3]int{year.value, t.month, day.value}
	d.ShortYear = year.digits == 2
	return day.digits <= 2 && (year.digits == 2 || year.digits == 4)
}
