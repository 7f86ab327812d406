// Package outlier is how forecasters pass over a wild reading.
package outlier

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/table"
)

// Remove blanks each reading that jumps ten times further than any change before it.
// A jump that lasts is accepted from its second reading on. The first steps may be judged by each other.
// It also gives, for each step that it blanks, the chance that its jump is real.
func Remove(column []float64, firstEpisode int) (clean []float64, outliers map[int]float64) {
	const wild = 10
	clean = slices.Clone(column)
	outliers = map[int]float64{}
	accepted, largest := typicalStart(column[:firstEpisode])
	previous, seen := math.NaN(), 0
	for step, v := range column {
		if !table.Observed(v) {
			continue
		}
		jump := math.Abs(v - accepted)
		judged := largest > 0 && (step < firstEpisode || seen >= 10)
		confirmed := math.Abs(v-previous) < jump/2
		if judged && jump > wild*largest && !confirmed {
			clean[step] = math.NaN()
			outliers[step] = min(0.4, wild*largest/jump)
			largest *= 1.5 // If such jumps recur, they belong to the series.
		} else {
			accepted = v
			if jump > largest {
				largest = jump
			}
		}
		previous = v
		seen++
	}
	return clean, outliers
}

// typicalStart returns a starting value and a large change that no single outlier can set.
// Where the values are too few to tell, the change is 0.
func typicalStart(values []float64) (start, change float64) {
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(values) < 10 {
		return math.NaN(), 0
	}
	changes := make([]float64, len(values)-1)
	for i := range changes {
		changes[i] = math.Abs(values[i+1] - values[i])
	}
	slices.Sort(changes)
	slices.Sort(values[:3])
	return values[1], 2 * changes[len(changes)-3] // An outlier makes two large changes.
}

// Follow moves a share of the draws to about where a reading that was passed over lies.
// They are the same draws at every lead.
func Follow(values []float64, size, chance, floor float64) {
	n := int(chance * float64(len(values)))
	for i := range n {
		// Steps of the golden ratio spread them evenly over half to one and a half times the jump.
		k := i * len(values) / n
		values[k] = max(values[k]+size*(0.5+math.Mod(float64(i)*math.Phi, 1)), floor)
	}
}
