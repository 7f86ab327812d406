// Package duration reads and writes the lengths of time that users give.
package duration

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/table"
)

const day = 24 * time.Hour

// Parse reads an ISO 8601 duration of a fixed length above 0. An error names the key that gave it.
func Parse(key, text string) (time.Duration, error) {
	months, total := table.ParseDuration(text)
	if months > 0 || total == 0 {
		return 0, fault.Invalidf("%s must be a duration in weeks, days, hours, minutes or seconds, such as PT15M, "+
			"PT6H or P1D, and not %s", key, fault.Quote(text))
	}
	return total, nil
}

// InWords rounds down to the largest unit of which there are two, as in "36 hours".
func InWords(d time.Duration) string {
	switch {
	case d >= 2*day:
		return fault.Count(int(d/day), "day")
	case d >= 2*time.Hour:
		return fault.Count(int(d/time.Hour), "hour")
	case d >= 2*time.Minute:
		return fault.Count(int(d/time.Minute), "minute")
	}
	return fault.Count(int(d/time.Second), "second")
}

// Backoff is the pause after some failures in a row. It doubles from a first, up to a longest.
func Backoff(failures int, first, longest time.Duration) time.Duration {
	const mostDoublings = 20
	return min(first<<min(failures-1, mostDoublings), longest)
}

// RetryAfter is the pause that a reply's header of that name asks for, up to a day. It is 0 if there is none.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil {
		return time.Duration(min(seconds, uint64(day/time.Second))) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	return min(max(time.Until(until), 0), day)
}
