package features

import (
	"math"

	"github.com/prequel/prequel/engine/forecast/internal/outlier"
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
		column, t.outliers = outlier.Remove(column, firstEpisode)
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

// levelOf returns the level of some other value, by what is known at a step. A gap has the step's own.
func (t *track) levelOf(v float64, now int) float32 {
	if !table.Observed(v) || t.sd[now] == 0 {
		return t.level[now]
	}
	return soften((v - t.mean[now]) / t.sd[now])
}

// soften is close to x for small values, and grows only as the logarithm of large ones.
func soften(x float64) float32 { return float32(3 * math.Asinh(x/3)) }
