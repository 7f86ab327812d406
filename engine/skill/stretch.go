package skill

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/table"
)

// Progress is a task and how many of its episodes are finished.
type Progress struct {
	*forecast.Task
	Finished int
	// BacktestEvery is how many steps apart its backtest's origins are.
	BacktestEvery int
}

// Stretch is some forecasts that several backtests all have: those from every multiple of Every in
// the steps [From, To). A series that ends sooner has as many steps up to its own end. The zero value has none.
type Stretch struct {
	From, To, Every int

	reach []int // of each series
	// lags say how much sooner each series' own stretch is, and start is the first step that all have backtested.
	lags  []int
	start int
}

// CommonStretch is the later half of what all of some jobs, with no Difference between them, have
// backtested. It is longer where that would be too short to judge by, and shorter where it would be huge.
func CommonStretch(jobs ...Progress) Stretch {
	const fewestSteps, fewestHorizons, mostSteps, mostCases = 100, 20, 2000, 100_000
	task := jobs[0].Task
	s := Stretch{To: math.MaxInt, Every: 1, reach: slices.Repeat([]int{math.MaxInt}, len(task.Series))}
	for _, job := range jobs {
		_, to := job.StepsOf(job.Finished)
		s.From = max(s.From, job.Episode) // The first episode has no backtest.
		s.To = min(s.To, to)
		s.Every = leastCommonMultiple(s.Every, job.BacktestEvery)
		for series := range s.reach {
			s.reach[series] = min(s.reach[series], job.Series[series].Reach)
		}
		if s.From >= s.To || s.Every >= s.To {
			return Stretch{}
		}
	}
	casesInAnOrigin := len(task.Series) * len(task.Targets) * task.Horizon
	length := min((s.To-s.From)/2, mostSteps, mostCases*s.Every/casesInAnOrigin)
	length = max(length, fewestSteps, fewestHorizons*max(task.Horizon, s.Every))
	s.start = s.From
	s.From = max(s.From, s.To-length)
	for _, series := range task.Series {
		lag := max(s.To-series.End, 0)
		if series.End <= s.start { // It has no backtest.
			lag = 0
		}
		s.lags = append(s.lags, lag)
	}
	return s
}

// Earliest is the first step of any series' own stretch.
func (s Stretch) Earliest() int { return max(s.From-s.longestLag(), s.start) }

func (s Stretch) longestLag() int { return slices.Max(append([]int{0}, s.lags...)) }

func leastCommonMultiple(a, b int) int {
	multiple := a
	for multiple%b != 0 {
		multiple += a
	}
	return multiple
}

// Steps is the length of the stretch.
func (s Stretch) Steps() int { return s.To - s.From }

// InWords is like "the 365 time steps from 2024-01-02 to 2024-12-31".
func (s Stretch) InWords(task *forecast.Task) string {
	short := func(step int) string {
		label := strings.Replace(task.Timeline.Label(step), "T00:00:00", " ", 1)
		return strings.TrimSpace(strings.Replace(label, "T", " ", 1))
	}
	words := fmt.Sprintf("the %d time steps from %s to %s", s.Steps(), short(s.From), short(s.To-1))
	if s.Every > 1 {
		origins := (s.To+s.Every-1)/s.Every - (s.From+s.Every-1)/s.Every
		words += fmt.Sprintf(", by the forecasts made at %d of them, %d steps apart", origins, s.Every)
	}
	if s.longestLag() > 0 {
		words += ", or as many up to its own end where a series ends sooner"
	}
	return strings.Join(strings.Fields(words), " ")
}

// Scorer gathers one method's forecasts over a stretch.
type Scorer struct {
	task    *forecast.Task
	stretch Stretch
	groups  [][]metric.Outcome // by series and target
}

// NewScorer starts with no forecasts.
func NewScorer(task *forecast.Task, stretch Stretch) *Scorer {
	return &Scorer{task, stretch, make([][]metric.Outcome, len(task.Series)*len(task.Targets))}
}

// Add takes the forecasts that belong to the stretch, and whose outcome is known. It passes over groups.
func (s *Scorer) Add(forecasts []forecast.Summary) {
	for _, f := range forecasts {
		if f.Lead == forecast.Total || f.Series >= len(s.task.Series) || s.task.Series[f.Series].IsGroup() {
			continue
		}
		place := f.Origin + s.stretch.lags[f.Series]
		isWithin := place >= s.stretch.From && place < s.stretch.To && f.Origin >= s.stretch.start
		if !isWithin || f.Origin%s.stretch.Every != 0 {
			continue
		}
		observed := s.task.Judged(f)
		if !table.Observed(observed) || f.Step() >= s.stretch.reach[f.Series] {
			continue
		}
		outcome := metric.Judge(f.Quantiles[:], observed)
		outcome.Origin = place
		outcome.Mean = f.Mean
		outcome.CRPS = quantileCRPS(f.Quantiles, observed)
		group := f.Series*len(s.task.Targets) + f.Target
		s.groups[group] = append(s.groups[group], outcome)
	}
}

// Series counts the series that have some forecast.
func (s *Scorer) Series() (count int) {
	for targets := range slices.Chunk(s.groups, len(s.task.Targets)) {
		if slices.ContainsFunc(targets, func(outcomes []metric.Outcome) bool { return outcomes != nil }) {
			count++
		}
	}
	return count
}

// Scores weigh every forecast alike in CRPS. The others are taken over the whole stretch for each
// target of each series, and then averaged. They are NaN if there is no forecast.
func (s *Scorer) Scores() (metric.Scores, []metric.Block) {
	scores, _ := metric.Summarise(s.groups, s.task.Areas())
	shortest := 2 * max(s.task.Horizon, s.stretch.Every)
	blocks := metric.Blocks(s.groups, s.task.Areas(), s.stretch.From, s.stretch.To, shortest)
	scores.CRPS = metric.Value(metric.Sum(blocks).Mean())
	return scores, blocks
}
