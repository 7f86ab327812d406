package history

import "math"

// change is the likeliest lasting break in the mean of some values. Its zero value is for too few to tell.
type change struct {
	// length is how many values have come since, and mean is theirs.
	length, mean float64
	// size is the step from the mean before, and noise the sd about both means.
	size, noise float64
	// evidence is the size in standard errors.
	evidence float64
}

// findChange takes the values oldest first. It sets each run at their end against a longer one before it. No noise is
// taken for less than some least.
func (a *Analysis) findChange(values []float64, leastNoise float64) (best change) {
	const shortest, longest, fewestBefore, usualBefore = 2, 60, 4, 16
	n := min(len(values), 3*longest+usualBefore)
	sums, squares := a.floats.zeros(n+1), a.floats.zeros(n+1) // of the newest so many
	for count := 1; count <= n; count++ {
		v := values[len(values)-count]
		sums[count] = sums[count-1] + v
		squares[count] = squares[count-1] + v*v
	}
	var strongest float64
	for length := shortest; length <= min(longest, n-fewestBefore); length++ {
		both := min(n, 3*length+usualBefore)
		since, before := float64(length), float64(both-length)
		mean, earlier := sums[length]/since, (sums[both]-sums[length])/before
		scatter := squares[both] - since*mean*mean - before*earlier*earlier
		variance := max(scatter/float64(both-2), leastNoise*leastNoise)
		strength := (mean - earlier) * (mean - earlier) * since * before / (float64(both) * variance)
		if strength > strongest {
			strongest = strength
			best = change{length: since, mean: mean, size: mean - earlier, noise: variance}
		}
	}
	best.noise = math.Sqrt(best.noise)
	best.evidence = math.Sqrt(strongest)
	return best
}

type changeFeatures struct{ length, size, noise, evidence float32 }

func (c change) describe(unit float64) changeFeatures {
	if c.length == 0 {
		return changeFeatures{}
	}
	return changeFeatures{logCount(c.length), squash(c.size, unit), logSize(c.noise, unit), squash(c.evidence, 2) - 1}
}
