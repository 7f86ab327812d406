package catalog

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/prequel/prequel/engine/overview"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/internal/duration"
	"github.com/prequel/prequel/store"
)

// JobTrouble says why a job takes in no rows, or is empty.
func JobTrouble(job store.Job) string {
	switch job.State {
	case store.Failed:
		return "The job failed: " + job.Error + "."
	case store.Cancelled:
		return "The job was cancelled, and takes in no rows until it is resumed."
	}
	return ""
}

// SourceTrouble words the error of a job's source.
func SourceTrouble(sourceError string) string { return "Its source failed: " + sourceError + "." }

// SilenceInWords tells of the time since a new reading came, and takes the time that the newest reading is of.
func SilenceInWords(age time.Duration, newest string) string {
	return fmt.Sprintf("No new reading has come for %s. The newest is of %s.",
		duration.InWords(age), table.ShortLabel(newest))
}

// LongestSilence is how long a job may go with no new reading before that is trouble. By default it lets the forecast
// run out, but allows a long weekend at least and a week at most, unless the steps are longer. A rule on stale_after
// for the whole job can allow more. It is 0 for data with no dates.
func LongestSilence(job store.Job, o *overview.Overview, rules []store.Rule) (time.Duration, error) {
	const weekend, week, longestStep = 3 * 24 * time.Hour, 7 * 24 * time.Hour, 50 * 365 * 24 * time.Hour
	var s struct{ Horizon int } // Decoding every setting would take most of a board's time.
	err := json.Unmarshal(job.Settings, &s)
	if err != nil || o.Step == 0 {
		return 0, err
	}
	step := min(o.Step, longestStep)
	horizon := time.Duration(min(float64(s.Horizon)*float64(step), float64(week)))
	longest := step + max(2*step, horizon, weekend)
	for _, rule := range rules {
		if allowed, err := duration.Parse("stale_after", rule.StaleAfter); err == nil && rule.Series == "" {
			longest = max(longest, allowed)
		}
	}
	return longest, nil
}
