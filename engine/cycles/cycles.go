// Package cycles splits a forecast into a level and seasonal cycles, whatever model has made it.
package cycles

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// Part is one of those that add up to a forecast.
type Part struct {
	Name string    `json:"name"`
	Adds []float64 `json:"adds" doc:"One for each of the times."`
}

// The parts that are no cycle.
const (
	Level = "level"
	Rest  = "rest"
)

// Split returns the level, a part for each period that the past has had twice, and the rest. It takes the forecast at
// some leads, from 0.
func Split(task *forecast.Task, at forecast.Origin, target int, leads []int, values []float64) []Part {
	periods := slices.Sorted(slices.Values(task.Periods))
	span := int(max(500, 4*slices.Max(append([]float64{0}, periods...))))
	first := min(max(task.Series[at.Series].FirstOf(target), at.Step-span), at.Step)
	past := task.Series[at.Series].Targets[target].Between(first, at.Step)
	periods = slices.DeleteFunc(periods, func(period float64) bool { return 2*period > float64(len(past)) })

	parts, rest := []Part{{Name: Level}}, slices.Clone(values)
	for _, period := range periods {
		c := cycle{task.Timeline, period}
		trend := movingMean(past, c.length())
		profile := c.profile(floats.SubTo(make([]float64, len(past)), past, trend), first, len(parts) > 1)
		part := Part{Name: c.name()}
		for _, lead := range leads {
			part.Adds = append(part.Adds, profile[c.phase(at.Step+lead)])
		}
		floats.Sub(rest, part.Adds)
		parts = append(parts, part)
		past = trend
	}
	parts[0].Adds = slices.Clone(rest)
	if len(periods) > 0 {
		parts[0].Adds = localLine(leads, rest, periods[0])
	}
	floats.Sub(rest, parts[0].Adds)
	if len(periods) > 0 && float64(task.Horizon) >= 2*periods[0] { // In one turn, anything would look like a cycle.
		cycle{task.Timeline, periods[0]}.takeUp(parts[1].Adds, rest, at.Step, leads)
	}
	return append(parts, Part{Rest, rest})
}

type cycle struct {
	timeline table.Timeline
	period   float64
}

func (c cycle) length() int { return int(math.Round(c.period)) }

func (c cycle) phase(step int) int {
	_, share := math.Modf((c.timeline.ClockStep(step) + 0.5) / c.period)
	return min(int(share*float64(c.length())), c.length()-1)
}

func (c cycle) name() string {
	if !slices.Contains(c.timeline.Cycles(), c.period) {
		return fmt.Sprintf("cycle of %.4g steps", c.period)
	}
	switch hours := c.timeline.Clock(c.length()).Sub(c.timeline.Clock(0)).Hours(); {
	case hours < 3:
		return "hour"
	case hours < 48:
		return "day"
	case hours < 14*24:
		return "week"
	}
	return "year"
}

// profile is the mean at each phase of some values from a step on, less the mean of those. A cycle that has shorter
// ones within it has had few turns, so it is smoothed.
func (c cycle) profile(values []float64, first int, isSmooth bool) []float64 {
	sums, counts := make([]float64, c.length()), make([]float64, c.length())
	for i, v := range values {
		if table.Observed(v) {
			sums[c.phase(first+i)] += v
			counts[c.phase(first+i)]++
		}
	}
	floats.Div(sums, counts)
	if isSmooth {
		sums = movingMean(slices.Repeat(sums, 3), c.length()/24|1)[c.length():][:c.length()]
	}
	floats.AddConst(-stat.Mean(slices.DeleteFunc(slices.Clone(sums), math.IsNaN), nil), sums)
	for phase, v := range sums {
		if math.IsNaN(v) {
			sums[phase] = 0
		}
	}
	return sums
}

// takeUp moves what is left at each phase into the cycle, which then has the forecast's shape and not the past's.
func (c cycle) takeUp(adds, rest []float64, origin int, leads []int) {
	sums, counts := make([]float64, c.length()), make([]float64, c.length())
	for i, lead := range leads {
		sums[c.phase(origin+lead)] += rest[i]
		counts[c.phase(origin+lead)]++
	}
	for i, lead := range leads {
		mean := sums[c.phase(origin+lead)] / counts[c.phase(origin+lead)]
		adds[i] += mean
		rest[i] -= mean
	}
}

// movingMean is the mean of the observed values in a window around each one. It is NaN where the window does not fit.
func movingMean(values []float64, width int) []float64 {
	means := table.Gaps(len(values))
	var sum, count float64
	for i, v := range values {
		if table.Observed(v) {
			sum += v
			count++
		}
		if i >= width && table.Observed(values[i-width]) {
			sum -= values[i-width]
			count--
		}
		if i >= width-1 && count > 0 {
			means[i-(width-1)/2] = sum / count
		}
	}
	return means
}

// localLine fits a straight line to the values within some steps of each.
func localLine(leads []int, values []float64, reach float64) []float64 {
	fitted := make([]float64, len(values))
	for i, lead := range leads {
		var x, y []float64
		for k, other := range leads {
			if math.Abs(float64(other-lead)) <= reach {
				x = append(x, float64(other-lead))
				y = append(y, values[k])
			}
		}
		fitted[i] = values[i]
		if len(x) > 1 {
			fitted[i], _ = stat.LinearRegression(x, y, nil, false)
		}
	}
	return fitted
}
