package quantity

import (
	"math"
	"time"

	"github.com/prequel/prequel/engine/table"
)

// monthsIn is the length of a timeline's step, or 0 if that is no month or quarter.
func monthsIn(timeline table.Timeline) int {
	return map[string]int{"P1M": 1, "P3M": 3}[timeline.Step()]
}

// lengthsOf counts the days of each step's month or quarter, over their usual number. It is nil for other steps.
func lengthsOf(kind Kind, timeline table.Timeline, steps int) []float64 {
	months := monthsIn(timeline)
	if months == 0 {
		return nil
	}
	usual := 365.25 / 12 * float64(months)
	if kind == SumOfWorkdays {
		usual *= 5.0 / 7
	}
	lengths := make([]float64, steps)
	for step := range lengths {
		t := timeline.Clock(step)
		day := time.Date(t.Year(), t.Month()-(t.Month()-1)%time.Month(months), 1, 0, 0, 0, 0, time.UTC)
		for end := day.AddDate(0, months, 0); day.Before(end); day = day.Add(24 * time.Hour) {
			if kind == SumOfDays || day.Weekday() != time.Saturday && day.Weekday() != time.Sunday {
				lengths[step] += 1 / usual
			}
		}
	}
	return lengths
}

// sumKind is empty unless the column is clearly smoother once it is divided by some number of days.
func (s *survey) sumKind() (best Kind) {
	// Neighbouring changes share their errors, so this much evidence is worth about a third of it.
	const leastEvidence, leastGain = 9, 0.01
	if monthsIn(s.Timeline) == 0 {
		return ""
	}
	plain, count := s.roughness(nil)
	most := max(leastEvidence/count, leastGain)
	for _, kind := range []Kind{SumOfDays, SumOfWorkdays} {
		divided, _ := s.roughness(lengthsOf(kind, s.Timeline, s.Steps))
		if gain := (plain - divided) / count; gain > most {
			most = gain
			best = kind
		}
	}
	return best
}

// roughness sums, over some changes, the log of their series' mean size of change. Each is of the growth over a year,
// which leaves the trend and the seasons out.
func (s *survey) roughness(lengths []float64) (sum, count float64) {
	const smoothest = 1e-5
	year := 12 / monthsIn(s.Timeline)
	for _, values := range s.Series {
		rate := func(step int) float64 {
			if lengths == nil {
				return values.At(step)
			}
			return values.At(step) / lengths[step]
		}
		var size, changes float64
		for step := values.Start + year + 1; step < values.End(); step++ {
			change := math.Abs(math.Log(rate(step) * rate(step-year-1) / (rate(step-1) * rate(step-year))))
			if change < math.Inf(1) {
				size += change
				changes++
			}
		}
		if changes > 0 {
			sum += changes * math.Log(size/changes+smoothest)
			count += changes
		}
	}
	return sum, count
}
