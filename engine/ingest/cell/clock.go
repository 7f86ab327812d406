package cell

import (
	"math"
	"regexp"
	"strings"
	"time"
)

// Clock is a time of day. 24:00 is the end of the day.
type Clock struct {
	Given  bool
	Since  time.Duration // midnight
	Zoned  bool
	Offset time.Duration // from UTC
}

func newClock(hour, minute int, seconds float64) (Clock, bool) {
	since := time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute +
		time.Duration(seconds*1e6+0.5)*time.Microsecond
	return Clock{Given: true, Since: since}, hour <= 24 && minute < 60 && seconds < 61 && since <= 24*time.Hour
}

// compactClock reads H, HMM or HMMSS.
func compactClock(n number) (Clock, bool) {
	for ; n.digits <= 4; n.digits += 2 {
		n.value *= 100
	}
	return newClock(n.value/10000, n.value/100%100, float64(n.value%100))
}

// leadingNumber cuts off the digits that a text starts with.
func leadingNumber(text string) (value, digits int, rest string) {
	for ; digits < len(text) && isDigit(text[digits]); digits++ {
		value = 10*value + int(text[digits]-'0')
	}
	return value, digits, text[digits:]
}

// ParseClock reads H:MM, with seconds, AM or PM, and a zone if it has them.
func ParseClock(text string) (c Clock, ok bool) {
	hour, hourDigits, rest := leadingNumber(text)
	rest, ok = strings.CutPrefix(rest, ":")
	if !ok || hourDigits == 0 || hourDigits > 2 {
		return c, false
	}
	minute, minuteDigits, rest := leadingNumber(rest)
	var seconds float64
	if after, hasSeconds := strings.CutPrefix(rest, ":"); hasSeconds {
		var whole, digits int
		if whole, digits, rest = leadingNumber(after); digits == 0 || digits > 2 {
			return c, false
		}
		seconds = float64(whole)
		if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && isDigit(rest[1]) {
			whole, digits, rest = leadingNumber(rest[1:])
			seconds += float64(whole) / math.Pow10(digits)
		}
	}
	c, ok = newClock(hour, minute, seconds)
	if !ok || minuteDigits != 2 {
		return c, false
	}
	if rest == "" {
		return c, true
	}
	if name := strings.IndexAny(rest, "([]"); name >= 0 { // A zone's name may follow its offset.
		rest = rest[:name]
	}
	for _, word := range strings.Fields(strings.ToLower(strings.ReplaceAll(rest, ".", ""))) {
		if word == "am" || word == "pm" {
			ok = ok && c.setHalfDay(word)
		} else if word != "uhr" && word != "h" {
			ok = ok && c.setZone(word)
		}
	}
	return c, ok
}

func (c *Clock) setHalfDay(word string) bool {
	if word == "" {
		return true
	}
	fits := c.Since < 13*time.Hour
	c.Since %= 12 * time.Hour
	if word == "pm" {
		c.Since += 12 * time.Hour
	}
	return fits
}

// setZone reads an abbreviation, an offset, or UTC and an offset.
func (c *Clock) setZone(word string) bool {
	if hours, known := zoneHours[word]; known {
		if !c.Zoned {
			c.Zoned, c.Offset = true, time.Duration(hours)*time.Hour
		}
		return true
	}
	word = strings.TrimPrefix(strings.TrimPrefix(word, "utc"), "gmt")
	digits := strings.TrimLeft(word, "+-")
	sign := word[:len(word)-len(digits)]
	digits = strings.Replace(digits, ":", "", 1)
	n, isNumber := Integer(digits)
	offset, fits := compactClock(number{n, len(digits)})
	c.Zoned, c.Offset = true, offset.Since
	if sign == "-" {
		c.Offset = -offset.Since
	}
	return len(sign) == 1 && isNumber && len(digits) <= 4 && fits && offset.Since <= 15*time.Hour
}

var dottedTime = regexp.MustCompile(`^([01]?\d|2[0-4])\.[0-5]\d(\.[0-5]\d)?$`)

// ParseAnyClock is for a column that is known to hold times of day, where 14.30 is one too.
func ParseAnyClock(text string) (Clock, bool) {
	if !strings.Contains(text, ":") && dottedTime.MatchString(text) {
		text = strings.ReplaceAll(text, ".", ":")
	}
	return ParseClock(text)
}

// IsClock reports whether ParseClock reads a cell.
func IsClock(text string) bool {
	_, ok := ParseClock(text)
	return ok
}

// IsTime reports whether a cell is a date or a time of day.
func IsTime(text string) bool { return IsDate(text) || IsClock(text) }
