package metric

import "math"

// Recalibrate moves the log of a factor on forecasts' spread towards what would have calibrated some of them.
// It goes a fifth of the way, and keeps the factor between 0.5 and 1.5.
func Recalibrate(logSpread float64, groups [][]Outcome) float64 {
	const (
		kept       = 0.8
		priorCount = 30 // outcomes' worth of belief that the spread is right as it is
	)
	surprise, count := float64(priorCount), float64(priorCount)
	for _, outcomes := range groups {
		for _, o := range outcomes {
			surprise += o.Surprise()
			count++
		}
	}
	return min(max(logSpread+(1-kept)*math.Log(surprise/count), math.Log(0.5)), math.Log(1.5))
}
