package holiday

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/table"
)

// Suggest lists the few places on whose days off a column's sum over all series stands out most, the likeliest first.
// It lists none unless that is beyond chance. The timeline must be one that IsByDay.
func Suggest(data *table.Table, column int) []string {
	const most, needed = 3, 4 // The last is in standard errors.
	dates, oddness := oddDays(data, column)
	if len(dates) == 0 {
		return nil
	}
	byDate := map[time.Time]float64{}
	for i, date := range dates {
		byDate[date] = oddness[i]
	}
	scores := map[string]float64{}
	for _, code := range Places() {
		daysOff := map[time.Time]bool{}
		var sum float64
		for _, d := range Place(code).datesIn(dates[0].Year(), dates[len(dates)-1].Year()) {
			if odd, exists := byDate[d.Time]; exists && !d.isOccasion && !daysOff[d.Time] {
				daysOff[d.Time] = true
				sum += odd
			}
		}
		// A region must do better than its country, which comes before it.
		country, _, _ := strings.Cut(code, "-")
		if score := sum / math.Sqrt(float64(len(daysOff))); score > max(needed, scores[country]) {
			scores[code] = score
		}
	}
	codes := slices.Sorted(maps.Keys(scores))
	slices.SortStableFunc(codes, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	return codes[:min(len(codes), most)]
}

// oddDays gives each day how far it lies from the median of its weekday in the weeks around, as a standard score.
func oddDays(data *table.Table, column int) (dates []time.Time, oddness []float64) {
	const weeks = 3
	sums := map[time.Time]float64{}
	for step := range data.Steps {
		date := data.Timeline.Clock(step).Truncate(day)
		for i := range data.Series {
			if v := data.Series[i].Values(column).At(step); table.Observed(v) {
				sums[date] += v
			}
		}
	}
	for _, date := range slices.SortedFunc(maps.Keys(sums), time.Time.Compare) {
		var around []float64
		for week := -weeks; week <= weeks; week++ {
			if v, exists := sums[date.AddDate(0, 0, 7*week)]; exists && week != 0 {
				around = append(around, v)
			}
		}
		if len(around) >= weeks {
			slices.Sort(around)
			dates = append(dates, date)
			oddness = append(oddness, math.Sqrt(math.Abs(sums[date]-around[len(around)/2])))
		}
	}
	mean, sd := stat.MeanStdDev(oddness, nil)
	for i, v := range oddness {
		oddness[i] = (v - mean) / sd
	}
	return dates, oddness
}
