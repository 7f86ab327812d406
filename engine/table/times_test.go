package table

import (
	"testing"
	"time"
)

func TestADurationIsItsMonthsAndAFixedLength(t *testing.T) {
	for text, want := range map[string]struct {
		months int64
		fixed  time.Duration
	}{
		"P1Y": {12, 0}, "P3M": {3, 0}, "PT3M": {0, 3 * time.Minute}, "p2w": {0, 14 * 24 * time.Hour},
		"PT1H30M": {0, 90 * time.Minute}, "P1M1DT5S": {1, 24*time.Hour + 5*time.Second},
		"": {}, "P": {}, "PT": {}, "1h": {}, "P1H": {}, "P-1D": {}, "P99999D": {},
	} {
		if months, fixed := ParseDuration(text); months != want.months || fixed != want.fixed {
			t.Errorf("%q is %d months and %v", text, months, fixed)
		}
	}
}

func TestLabelsAreOrderedByTheirTimes(t *testing.T) {
	for _, pair := range [][2]string{
		{"10", "9"}, {"2024-01-02T00:00:00", "2024-01-01T23:00:00"},
		{"2024-10-27T02:00:00+01:00", "2024-10-27T02:30:00+02:00"},
	} {
		if !IsLater(pair[0], pair[1]) || IsLater(pair[1], pair[0]) || IsLater(pair[0], pair[0]) {
			t.Errorf("%s should be later than %s", pair[0], pair[1])
		}
	}
}
