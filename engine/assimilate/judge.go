package assimilate

import (
	"context"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// split is the steps [from, to), on which all methods are scored with the same noise.
type split struct {
	name     string
	from, to int
	key      random.Key
	// every is the spacing of the origins that may be scored.
	every int
}

// sorters keep their working memory from one origin to the next.
var sorters = sync.Pool{New: func() any { return new(metric.Sorter) }}

// mostJudged bounds the origins that are scored at once. A sample of a large panel gives the same averages
// for far less work.
func mostJudged(task *forecast.Task) int {
	if task.Grid != nil { // Its cells err together, so it takes many days however large it is.
		return max(1, min(400, 2_000_000/len(task.Targets))/(task.Horizon*task.Horizon))
	}
	return max(1, 30_000/(task.Horizon*len(task.Targets)))
}

// judgedEvery has a pooled forecaster's episodes scored at the backtest's origins alone. All of them would take most of
// its time.
func judgedEvery(j *Job) int {
	if is[forecast.Pooled](j.Forecaster) {
		return j.Settings.BacktestEvery
	}
	return 1
}

// judgedOrigins leave out groups, which would outweigh their members in any average.
func judgedOrigins(task *forecast.Task, on split) []forecast.Origin {
	origins := slices.DeleteFunc(task.Origins(on.from, on.to, on.every), func(at forecast.Origin) bool {
		return task.Series[at.Series].IsGroup()
	})
	count, most := float64(len(origins)), float64(mostJudged(task))
	if count <= most {
		return origins
	}
	stream := on.key.At(-1).Stream()
	return slices.DeleteFunc(origins, func(forecast.Origin) bool { return stream.Float64()*count > most })
}

// judge scores every forecast that is both made and observed within a split. It groups them by series and target.
func (p Plan) judge(ctx context.Context, source forecast.Source, on split) ([][]metric.Outcome, error) {
	type judged struct {
		target int
		metric.Outcome
	}
	origins := judgedOrigins(p.Task, on)
	byOrigin := make([][]judged, len(origins))
	err := source(ctx, origins, p.Settings.ForecastDraws/4, on.key, func(i int, paths forecast.Paths) {
		sorter := sorters.Get().(*metric.Sorter)
		defer sorters.Put(sorter)
		at := origins[i]
		for lead := range min(p.Horizon, on.to-at.Step) {
			for target := range paths.Targets {
				y := p.Observation(at.Series, target, at.Step+lead)
				if !table.Observed(y) || !p.HasBegun(at, target) || paths.IsClosed(lead, target) {
					continue
				}
				draws := paths.Cell(lead, target)
				sorter.Sort(draws)
				if p.Series[at.Series].IsCensored(at.Step + lead) {
					y = forecast.Beyond(draws, y, at, lead+1)
				}
				outcome := metric.Judge(draws, y)
				outcome.Origin = at.Step
				byOrigin[i] = append(byOrigin[i], judged{target, outcome})
			}
		}
	})
	groups := make([][]metric.Outcome, len(p.Series)*len(p.Targets))
	for i, all := range byOrigin {
		for _, one := range all {
			group := origins[i].Series*len(p.Targets) + one.target
			groups[group] = append(groups[group], one.Outcome)
		}
	}
	return groups, err
}

// metricsOf returns a method's one metric, or none if there are no outcomes.
func metricsOf(task *forecast.Task, method string, on split, outcomes [][]metric.Outcome) []Metric {
	scores, scored := metric.Summarise(outcomes, task.Areas())
	if !scored {
		return nil
	}
	m := Metric{Method: method, Split: on.name, Scores: scores}
	if on.name == "holdout" {
		m.Blocks = metric.Blocks(outcomes, task.Areas(), on.from, on.to, 2*task.Horizon)
	}
	return []Metric{m}
}
