package baseline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// smoothing is exponential smoothing with a level, and perhaps a damped trend and a season, in the errors' form.
type smoothing struct {
	alpha, beta, gamma float64
	period             int // 1 for no season
	isLog              bool
}

const damping = 0.95

// smoothed has the states before each of some values, and after the last. The season's start a period earlier.
type smoothed struct {
	smoothing
	first                int // the step of the first value
	level, trend, season []float32
}

// run starts from the first period, whose first value is observed. It returns the squared error of the later ones,
// and fills in states unless that is nil.
func (s smoothing) run(values []float64, judgedFrom int, states *smoothed) (squares float64) {
	scaled := func(y float64) float64 {
		if s.isLog {
			return math.Log(y)
		}
		return y
	}
	season := make([]float64, s.period)
	for i := range season {
		season[i] = scaled(values[i])
	}
	level, trend := stat.Mean(slices.DeleteFunc(slices.Clone(season), math.IsNaN), nil), 0.0
	for i, v := range season {
		season[i] = 0
		if table.Observed(v) {
			season[i] = v - level
		}
	}
	for t := 0; t <= len(values); t++ {
		phase := &season[t%s.period]
		if states != nil {
			states.level = append(states.level, float32(level))
			states.trend = append(states.trend, float32(trend))
			states.season = append(states.season, float32(*phase))
		}
		trend *= damping
		level += trend
		if t == len(values) || !table.Observed(values[t]) || s.isLog && values[t] <= 0 {
			continue
		}
		miss := scaled(values[t]) - level - *phase
		if t >= judgedFrom && s.isLog {
			squares += miss * miss * values[t] * values[t] // about what it is in the data's units
		} else if t >= judgedFrom {
			squares += miss * miss
		}
		level += s.alpha * miss
		trend += s.beta * s.alpha * miss
		*phase += s.gamma * (1 - s.alpha) * miss
	}
	for t := len(values) + 1; states != nil && t < len(values)+s.period; t++ {
		states.season = append(states.season, float32(season[t%s.period]))
	}
	return squares
}

// guess is the forecast from an origin. The season at a step was last changed a period before it.
func (s *smoothed) guess(origin, lead int) float64 {
	t := origin - s.first
	if t < s.period || t >= len(s.level) {
		return math.NaN()
	}
	guess := float64(s.level[t]) + dampedSteps(lead)*float64(s.trend[t]) + float64(s.season[t+(lead-1)%s.period])
	if s.isLog {
		return math.Exp(guess)
	}
	return guess
}

func dampedSteps(lead int) float64 {
	return damping * (1 - math.Pow(damping, float64(lead))) / (1 - damping)
}

// weight is how far a guess moves with the value some steps before its origin, by way of the level and the trend.
func (s smoothing) weight(lead, back int) float64 {
	level, trend := s.alpha, s.beta*s.alpha
	for range back - 1 {
		trend *= damping
		miss := -(level + trend)
		level += trend + s.alpha*miss
		trend += s.beta * s.alpha * miss
	}
	return level + dampedSteps(lead)*trend
}

// chooseSmoothing changes one thing at a time. A part must lower the squared error as Akaike's criterion asks.
func chooseSmoothing(values []float64, periods []int) smoothing {
	judgedFrom := slices.Max(append([]int{1}, periods...))
	criterion := func(s smoothing) float64 {
		parameters := 2*math.Ceil(s.beta) + math.Ceil(s.gamma)*math.Sqrt(float64(s.period))
		return float64(len(values)-judgedFrom)*math.Log(s.run(values, judgedFrom, nil)) + 2*parameters
	}
	best := smoothing{alpha: 0.3, period: 1}
	lowest := criterion(best)
	try := func(change func(*smoothing)) {
		s := best
		change(&s)
		if value := criterion(s); value < lowest {
			best = s
			lowest = value
		}
	}
	for _, period := range periods {
		try(func(s *smoothing) { s.period, s.gamma = period, 0.2 })
	}
	if !slices.ContainsFunc(values, func(v float64) bool { return v <= 0 }) {
		try(func(s *smoothing) { s.isLog = true })
	}
	for _, alpha := range []float64{0.03, 0.1, 0.6, 0.95} {
		try(func(s *smoothing) { s.alpha = alpha })
	}
	try(func(s *smoothing) { s.beta = 0.15 })
	for _, gamma := range []float64{0.07, 0.5} {
		try(func(s *smoothing) { s.gamma = gamma * math.Ceil(s.gamma) })
	}
	return best
}

// smooth chooses its form on the first half of a target, since the verdict is on the second.
func smooth(task *forecast.Task, series, target int) *smoothed {
	const fewest, usualLength, longestPeriod = 4, 300, 200
	all := task.Series[series].Targets[target]
	first, end := all.Span()
	if end-first < 2*fewest {
		return &smoothed{smoothing: smoothing{period: 1}}
	}
	values := all.Between(first, end)
	half := values[:len(values)/2]
	length, periods := usualLength, []int{}
	for _, period := range task.Periods {
		if period <= longestPeriod && 2*period <= float64(len(half)) {
			periods = append(periods, int(math.Round(period)))
			length = max(length, 4*int(period))
		}
	}
	start := max(len(half)-length, 0)
	for !table.Observed(half[start]) {
		start--
	}
	states := &smoothed{smoothing: chooseSmoothing(half[start:], periods), first: first}
	states.run(values, 0, states)
	return states
}

// exponentialSmoothing is the rule that stands for automatic ETS.
func exponentialSmoothing(task *forecast.Task) *Rule {
	fitted := map[[2]int]*smoothed{}
	fit := func(series, target int) *smoothed {
		key := [2]int{series, target}
		if fitted[key] == nil {
			fitted[key] = smooth(task, series, target)
		}
		return fitted[key]
	}
	return &Rule{
		Name: "exponential smoothing",
		guess: func(at forecast.Origin, target, lead int) float64 {
			return fit(at.Series, target).guess(at.Step, lead)
		},
		weight: func(at forecast.Origin, target, lead, back int) float64 {
			return fit(at.Series, target).weight(lead, back)
		},
		alike: func(lead int) int { return lead },
	}
}
