package learned

import (
	"math"

	"github.com/prequel/prequel/engine/table"
)

// isRelevant is true of a known covariate whose changes have gone with a target's beyond chance: at once, a step later,
// or over a cycle. The network would take any other's chance likeness for an effect. The experts still see them all.
func isRelevant(target, covariate []float64, cycle, covariates int) bool {
	const alone = 2.7                                                        // standard errors
	beyondChance := math.Sqrt(alone*alone + 2*math.Log(float64(covariates))) // Among more, there are more flukes.
	return evidence(target, covariate, 1, 0) > beyondChance || evidence(target, covariate, 1, 1) > beyondChance ||
		evidence(target, covariate, cycle, 0) > beyondChance
}

// evidence is the t statistic of the relation between changes over some steps, with the covariate's some delay earlier.
func evidence(target, covariate []float64, steps, delay int) float64 {
	var count, yy, xx, xy float64
	for t := steps + delay; t < len(target); t++ {
		y, x := target[t]-target[t-steps], covariate[t-delay]-covariate[t-delay-steps]
		if table.Observed(x + y) {
			count++
			yy += y * y
			xx += x * x
			xy += x * y
		}
	}
	explained := xy * xy / (xx * yy)
	independent := count * 3 / float64(steps+2) // Changes that overlap say much the same.
	return math.Sqrt((independent - 1) * explained / max(1-explained, 1e-9))
}
