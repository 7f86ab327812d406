package cell

import (
	"strconv"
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

// leading cuts off the characters of a set that a text starts with.
func leading(text, set string) (head, rest string) {
	rest = strings.TrimLeft(text, set)
	return text[:len(text)-len(rest)], rest
}

// ParseClock reads H:MM, with seconds, AM or PM, and a zone if it has them.
func ParseClock(text string) (c Clock, ok bool) {
	const digits = "0123456789"
	hours, rest := leading(text, digits)
	rest, ok = strings.CutPrefix(rest, ":")
	if !ok || hours == "" || len(hours) > 2 {
		return c, false
	}
	minutes, rest := leading(rest, digits)
	var seconds float64
	if after, ok := strings.CutPrefix(rest, ":"); ok {
		var err error
		text, rest = leading(after, digits+".,")
		seconds, err = strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		if err != nil || strings.HasSuffix(text, ",") {
			return c, false
		}
	}
	hour, _ := Integer(hours)
	minute, _ := Integer(minutes)
	c, ok = newClock(hour, minute, seconds)
	if !ok || len(minutes) != 2 {
		return c, false
	}
	if rest == "" {
		return c, true
	}
	rest, _, _ = strings.Cut(rest, "(") // A zone's name may follow its offset.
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
	sign, digits := leading(strings.TrimPrefix(strings.TrimPrefix(word, "utc"), "gmt"), "+-")
	digits = strings.Replace(digits, ":", "", 1)
	n, isNumber := Integer(digits)
	offset, fits := compactClock(number{n, len(digits)})
	c.Zoned, c.Offset = true, offset.Since
	if sign == "-" {
		c.Offset = -offset.Since
	}
	return len(sign) == 1 && isNumber && len(digits) <= 4 && fits && offset.Since <= 15*time.Hour
}

// IsTime reports whether a cell is a date or a time of day.
func IsTime(text string) bool {
	_, isDate := ParseDate(text)
	_, isClock := ParseClock(text)
	return isDate || isClock
}
