package duration

import (
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"PT15M": 15 * time.Minute, "p1d": day, "P1W2DT3H4M5S": 9*day + 3*time.Hour + 245*time.Second,
	} {
		if got, err := Parse("every", text); got != want || err != nil {
			t.Errorf("%s is %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "P", "PT0S", "15m", "P1M", "-PT1H", "PT1.5H", "P99999999999D"} {
		if _, err := Parse("every", text); err == nil || !strings.HasPrefix(err.Error(), "every must be") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestBackoffDoublesUpToItsLongest(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: 2, 2: 4, 5: 32, 6: 60, 1000: 60} {
		if got := Backoff(failures, 2*time.Second, time.Minute); got != want*time.Second {
			t.Errorf("after %d failures: %v", failures, got)
		}
	}
}
