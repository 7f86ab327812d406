package features

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/table"
)

// targetTrack adds to a track what is needed to forecast it.
type targetTrack struct {
	track
	raw []float64

	change     []float32 // from the step before, over its usual size
	volatility []float32 // the log of recent changes over their usual size

	surprise []float64 // the largest recent error of the blend, one step ahead

	// What the simple rules rest on.
	recent     []float64   // the mean of the last few values
	drift      []float64   // the mean change in a step
	seasons    [][]float64 // for each period, the mean of the values at this point of the last few cycles
	waves      simd.Matrix // at each step, the weights of the calendar's columns that fit the series so far
	calendar   simd.Matrix
	clock      clock
	cycleSteps [][]int // for each period and lead, the steps in the fewest whole cycles that span it

	blends               [][]blend // by lead, from the end of the first episode on
	stride, firstEpisode int
}

func newTargetTrack(column []float64, c config, calendar simd.Matrix, clock clock) targetTrack {
	n := len(column)
	t := targetTrack{
		track: newTrack(column, c.firstEpisode, !c.TrustOutliers), raw: column,
		change: make([]float32, n), volatility: make([]float32, n), recent: make([]float64, n),
		drift:    make([]float64, n),
		surprise: make([]float64, n), calendar: calendar, clock: clock,
		stride: blendStride(c.Horizon), firstEpisode: c.firstEpisode,
	}
	t.followChanges()
	for _, period := range c.Periods {
		t.seasons = append(t.seasons, t.seasonalMean(period))
		t.cycleSteps = append(t.cycleSteps, wholeCycles(period, c.Horizon))
	}
	t.fitWaves(c.Periods)
	t.learnBlends(c.Horizon)
	return t
}

func wholeCycles(period float64, horizon int) []int {
	steps := make([]int, horizon)
	for lead := range steps {
		steps[lead] = int(math.Round(math.Ceil(float64(lead+1)/period) * period))
	}
	return steps
}

func (t *targetTrack) followChanges() {
	changes := make([]float64, len(t.filled))
	usualChange := make([]float64, len(t.filled))
	var recent, drift, usual runningMean
	for step := t.first; step < len(t.filled); step++ {
		if t.age[step] == 0 {
			recent.add(t.filled[step], 8)
		}
		if t.age[step] == 0 && step > t.first {
			change, gap := t.filled[step]-t.filled[step-1], float64(t.age[step-1]+1)
			changes[step] = change / math.Sqrt(gap)
			drift.add(change/gap, statsMemory)
			usual.add(math.Abs(changes[step]), statsMemory)
		}
		t.recent[step] = recent.value
		t.drift[step] = drift.value
		usualChange[step] = usual.value
	}
	lately, largest := runningMean{1, 1}, 0.0
	for step := t.first; step < len(t.filled); step++ {
		if unit := usualChange[max(step, t.firstEpisode-1)]; unit > 0 && t.age[step] == 0 {
			// Bounded inputs keep the forecaster on ground that it knows, however far the series jumps.
			largest = max(fading*largest, math.Abs(changes[step]))
			t.change[step] = float32(changes[step] / max(unit, largest/surpriseRatio))
			lately.add(math.Abs(float64(soften(changes[step]/unit))), 25)
		}
		t.level[step] = min(max(t.level[step], -3), 3)
		t.volatility[step] = float32(math.Log(0.1 + lately.value))
	}
}

// seasonalMean is NaN at a point of the cycle that has not been observed yet.
func (t *targetTrack) seasonalMean(period float64) []float64 {
	const cycles = 4
	means := slices.Repeat([]float64{math.NaN()}, len(t.filled))
	for step := t.first; step < len(means); step++ {
		if before := t.clock.back(step, int(math.Round(period))); before >= 0 {
			means[step] = means[before]
		}
		if t.age[step] > 0 {
			continue
		}
		if !table.Observed(means[step]) {
			means[step] = t.filled[step]
		}
		means[step] += (t.filled[step] - means[step]) / min(cycles, 1+math.Floor(float64(step-t.first)/period))
	}
	return means
}

// fitWaves regresses changes, less the drift, on each harmonic's changes. Over whole cycles the
// harmonics are orthogonal, so each can be fitted by itself.
func (t *targetTrack) fitWaves(periods []float64) {
	t.waves = simd.Matrix{
		Rows: len(t.filled), Cols: t.calendar.Cols, Data: make([]float32, len(t.filled)*t.calendar.Cols),
	}
	for k := range t.calendar.Cols {
		var product, square runningMean
		memory := max(statsMemory, 10*periods[k/harmonics])
		for step := t.first + 1; step < len(t.filled); step++ {
			if gap := int(t.age[step-1]) + 1; t.age[step] == 0 {
				x := float64(t.calendar.Row(step)[k] - t.calendar.Row(step - gap)[k])
				product.add(x*(t.filled[step]-t.filled[step-1]-float64(gap)*t.drift[step]), memory)
				square.add(x*x, memory)
			}
			if square.value > 1e-12 { // A harmonic that the steps cannot resolve never moves.
				t.waves.Row(step)[k] = float32(product.value / square.value)
			}
		}
	}
}

// wave is a period's smooth wave at a step, as fitted up to now.
func (t *targetTrack) wave(period, now, step int) float64 {
	w := t.waves.Row(now)[harmonics*period:][:harmonics]
	x := t.calendar.Row(step)[harmonics*period:][:harmonics]
	return float64(w[0]*x[0] + w[1]*x[1] + w[2]*x[2] + w[3]*x[3])
}

// clock says, for each step, by how many steps the clock has been put forward since the first.
type clock []int

// back is the step at which the clock stood that many steps earlier.
func (c clock) back(step, steps int) int {
	if step < steps {
		return step - steps
	}
	return min(step-steps+c[step]-c[step-steps], step-1)
}
