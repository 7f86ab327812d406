// Package compare ranks jobs that forecast against each other, on the time steps that all of them have forecast.
package compare

import (
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
)

// contender is a job in a comparison.
type contender struct {
	*experiment.Result
	plan assimilate.Plan
	task *forecast.Task
	// stretch is the steps that the job shares with all the jobs that it can be ranked against.
	stretch skill.Stretch

	records   []assimilate.Record
	backtests []assimilate.Metric // over the stretch
}

// contenders are an experiment.Judge.
type contenders []*contender

// comparison is an experiment's comparison that is being filled in.
type comparison struct{ *experiment.Comparison }

// NewJudge returns the judge of some jobs.
func NewJudge(results []*experiment.Result) (experiment.Judge, error) {
	var all, backtested contenders
	for _, r := range results {
		plan, err := planOf(r)
		if err != nil {
			return nil, err
		}
		c := &contender{Result: r, plan: plan, task: plan.Task}
		all = append(all, c)
		if r.Episodes > 1 {
			backtested = append(backtested, c)
		}
	}
	for _, rivals := range byTask(backtested) {
		var progress []skill.Progress
		for _, r := range rivals {
			progress = append(progress, query.ProgressOf(r.plan, r.Episodes))
		}
		stretch := skill.CommonStretch(progress...)
		for _, r := range rivals {
			r.stretch = stretch
		}
	}
	return all, nil
}

// byTask joins the jobs that can be ranked against each other.
func byTask(all []*contender) [][]*contender {
	return experiment.Partition(all, func(a, b *contender) bool { return a.task.Difference(b.task) == "" })
}

func (all contenders) Splits() []string {
	if len(experiment.GroupBy(all, []string{"holdout"})) == 1 && all[0].task.Holdout > 0 {
		return []string{"holdout", "next"}
	}
	return nil
}

func (all contenders) Read(place int, archive report.Archive) error {
	r := all[place]
	records, err := assimilate.RecordPart.All(archive)
	if err != nil {
		return err
	}
	r.Episodes = min(r.Episodes, len(records)) // The job may have moved on since the stretch was chosen.
	r.records = records[:r.Episodes]
	if r.stretch.Steps() == 0 {
		return nil
	}
	posterior, err := query.ScorePosterior(r.plan, archive, r.stretch)
	if err != nil {
		return err
	}
	baselines, err := scoreBaselines(r.plan, archive, r.stretch)
	r.backtests = append([]assimilate.Metric{metricOf("posterior", posterior)}, baselines...)
	return err
}

func (all contenders) Fill(c *experiment.Comparison, split string) {
	c.Splits = all.Splits()
	if c.Splits == nil {
		c.Splits = []string{"next"}
	}
	c.Split = split
	if !slices.Contains(c.Splits, split) {
		c.Split = slices.MaxFunc(c.Splits, func(a, b string) int {
			return len(methodsOf(all, a)) - len(methodsOf(all, b))
		})
	}
	comparison{c}.addRankings(all)
}

// scoreBaselines scores the baselines' backtests over a stretch.
func scoreBaselines(p assimilate.Plan, archive report.Archive, stretch skill.Stretch) ([]assimilate.Metric, error) {
	scorers := map[string]*skill.Scorer{}
	for _, method := range p.Settings.Baselines {
		scorers[method] = skill.NewScorer(p.Task, stretch)
	}
	first, last := query.EpisodesOf(p, stretch)
	err := assimilate.BaselinesPart.Each(archive, first, last, func(backtests []assimilate.BaselineBacktest) error {
		for _, backtest := range backtests {
			if scorer := scorers[backtest.Method]; scorer != nil {
				scorer.Add(backtest.Forecasts)
			}
		}
		return nil
	})
	var metrics []assimilate.Metric
	for _, method := range p.Settings.Baselines {
		metrics = append(metrics, metricOf(method, scorers[method]))
	}
	return metrics, err
}

func metricOf(method string, scorer *skill.Scorer) assimilate.Metric {
	m := assimilate.Metric{Method: method, Split: "next"}
	m.Scores, m.Blocks = scorer.Scores()
	return m
}

func planOf(r *experiment.Result) (assimilate.Plan, error) {
	data, err := r.Table()
	if err != nil {
		return assimilate.Plan{}, err
	}
	s, err := assimilate.Decode(r.Settings)
	if err != nil {
		return assimilate.Plan{}, err
	}
	return assimilate.RecordedPlan(s, data)
}
