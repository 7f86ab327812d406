package features

import (
	"math"
	"slices"
)

// targetTrack adds to a track what is needed to forecast it.
type targetTrack struct {
	track
	raw           []float64
	firstNegative int

	// scales holds the mean absolute change over each lead, as of every stride-th step.
	scales       [][]float64
	stride       int
	firstEpisode int

	change     []float32   // from the step before, over its usual size
	volatility []float32   // the log of recent changes over their usual size
	recent     []float64   // the mean of the last few values
	seasons    [][]float64 // for each period, the mean of the values at this point of the last few cycles
}

func newTargetTrack(column []float64, c Config) targetTrack {
	n := len(column)
	t := targetTrack{
		track: newTrack(column, c.FirstEpisode, true), raw: column, firstNegative: n, stride: max(1, c.Horizon/8), firstEpisode: c.FirstEpisode,
		change: make([]float32, n), volatility: make([]float32, n), recent: make([]float64, n),
	}
	if i := slices.IndexFunc(column, func(v float64) bool { return v < 0 }); i >= 0 {
		t.firstNegative = i
	}
	t.measureScales(c.Horizon)

	recentChange := runningMean{1, 1}
	var recent runningMean
	for step := t.first; step < n; step++ {
		if t.age[step] == 0 {
			recent.add(t.filled[step], 8)
			if scale := t.scalesAt(step)[0]; scale > 0 && step > t.first {
				change := (t.filled[step] - t.filled[step-1]) / scale / math.Sqrt(float64(t.age[step-1]+1))
				t.change[step] = soften(change)
				recentChange.add(math.Abs(float64(t.change[step])), 25)
			}
		}
		t.recent[step], t.volatility[step] = recent.value, float32(math.Log(0.1+recentChange.value))
	}
	for _, period := range c.Periods {
		t.seasons = append(t.seasons, t.seasonalMean(period))
	}
	return t
}

func (t *targetTrack) measureScales(horizon int) {
	changes := make([]runningMean, horizon)
	for step, v := range t.filled {
		for h := 0; h < min(horizon, step-t.first) && t.age[step] == 0; h++ {
			changes[h].add(math.Abs(v-t.filled[step-h-1]), statsMemory)
		}
		if step%t.stride != 0 {
			continue
		}
		scales := make([]float64, horizon)
		scales[0] = changes[0].value
		for h := 1; h < horizon; h++ {
			// A lead that has seldom been seen leans on a random walk from the one before. The
			// floor is for a series that repeats exactly.
			const doubt = 2
			walk := scales[h-1] * math.Sqrt(float64(h+1)/float64(h))
			scales[h] = max((changes[h].count*changes[h].value+doubt*walk)/(changes[h].count+doubt), scales[0]/4)
		}
		t.scales = append(t.scales, scales)
	}
}

// scalesAt are all zero while the series has never changed.
func (t *targetTrack) scalesAt(step int) []float64 {
	return t.scales[max(step, t.firstEpisode-1)/t.stride]
}

// scale is the unit of a forecast made after a step. It widens if the newest value is old.
func (t *targetTrack) scale(step, lead int) float64 {
	scale := t.scalesAt(step)[lead]
	if age := t.age[step]; age > 0 {
		return min(scale*math.Sqrt(1+float64(age)/float64(lead+1)), max(scale, t.sd[step]))
	}
	return scale
}

// seasonalMean is NaN at a point of the cycle that has not been observed yet.
func (t *targetTrack) seasonalMean(period float64) []float64 {
	const cycles = 4
	means := slices.Repeat([]float64{math.NaN()}, len(t.filled))
	for step := t.first; step < len(means); step++ {
		if before := step - int(math.Round(period)); before >= 0 {
			means[step] = means[before]
		}
		if t.age[step] > 0 {
			continue
		} else if !Observed(means[step]) {
			means[step] = t.filled[step]
		}
		means[step] += (t.filled[step] - means[step]) / min(cycles, 1+math.Floor(float64(step-t.first)/period))
	}
	return means
}
