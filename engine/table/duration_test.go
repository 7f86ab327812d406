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
