package table

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var isoDuration = regexp.MustCompile(`^P(?:(\d{1,2})Y)?(?:(\d{1,2})M)?(?:(\d{1,3})W)?(?:(\d{1,4})D)?` +
	`(?:T(?:(\d{1,5})H)?(?:(\d{1,6})M)?(?:(\d{1,8})S)?)?$`)

// ParseDuration reads an ISO 8601 duration as its calendar months and the fixed length of the rest.
// Both are 0 if the text is not a duration.
func ParseDuration(text string) (months int64, fixed time.Duration) {
	match := isoDuration.FindStringSubmatch(strings.ToUpper(text))
	if match == nil {
		return 0, 0
	}
	count := func(part int) int64 {
		n, _ := strconv.ParseInt(match[part], 10, 64) // A part that is absent is 0.
		return n
	}
	const day = 24 * time.Hour
	for i, unit := range []time.Duration{7 * day, day, time.Hour, time.Minute, time.Second} {
		fixed += time.Duration(count(3+i)) * unit
	}
	return 12*count(1) + count(2), fixed
}
