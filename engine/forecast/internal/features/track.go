package features

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/table"
)

// statsMemory is about how many observations the running statistics remember. Without a limit,
// they would never forget a jump.
const statsMemory = 1000

// runningMean is the plain mean of its first values, and then decays.
type runningMean struct{ value, count float64 }

func (m *runningMean) add(v, memory float64) {
	m.count++
	m.value += (v - m.value) / min(m.count, memory)
}

// track follows one column. What it holds for a step rests on no later step, except that the
// steps of the first episode share statistics taken over all of it.
type track struct {
	first    int       // the first observed step, or the column's length
	filled   []float64 // the newest accepted value
	age      []int32   // steps since that value
	mean, sd []float64
	outliers map[int]float64 // for each step passed over, the chance that its jump is real
	level    []float32       // filled, standardised and softened
}

// newTrack with sceptical set passes over wild outliers.
func newTrack(column []float64, firstEpisode int, sceptical bool) track {
	n := len(column)
	t := track{
		first: n, filled: make([]float64, n), age: make([]int32, n), mean: make([]float64, n), sd: make([]float64, n),
		level: make([]float32, n),
	}
	if sceptical {
		column, t.outliers = withoutOutliers(column, firstEpisode)
	}
	var mean, variance runningMean
	for step, v := range column {
		if table.Observed(v) {
			t.first = min(t.first, step)
			t.filled[step] = v
			before := mean.value
			mean.add(v, statsMemory)
			variance.add((v-before)*(v-mean.value), statsMemory)
		} else if step > t.first {
			t.filled[step] = t.filled[step-1]
			t.age[step] = t.age[step-1] + 1
		}
		t.mean[step] = mean.value
		t.sd[step] = math.Sqrt(max(variance.value, 0))
	}
	for step := t.first; step < n; step++ {
		if asOf := max(step, firstEpisode-1); t.sd[asOf] > 0 {
			t.sd[step] = t.sd[asOf]
			t.level[step] = soften((t.filled[step] - t.mean[asOf]) / t.sd[asOf])
		}
	}
	return t
}

// soften is close to x for small values, and grows only as the logarithm of large ones.
func soften(x float64) float32 { return float32(3 * math.Asinh(x/3)) }

// withoutOutliers blanks each reading that jumps ten times further than any change before it.
// A jump that lasts is accepted from its second reading on.
func withoutOutliers(column []float64, firstEpisode int) (clean []float64, outliers map[int]float64) {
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
