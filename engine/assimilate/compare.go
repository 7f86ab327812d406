package assimilate

import (
	"slices"

	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
)

// contender is a job in a comparison.
type contender struct {
	*experiment.Result
	plan Plan
	task *forecast.Task
	// stretch is what it shares with all that it can be ranked against.
	stretch skill.Stretch

	records   []Record
	backtests []Metric // over the stretch
}

// contenders are an experiment.Judge.
type contenders []*contender

// comparison is one that is being filled in.
type comparison struct{ *experiment.Comparison }

func newJudge(results []*experiment.Result) (experiment.Judge, error) {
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
			progress = append(progress, r.plan.progress(r.Episodes))
		}
		stretch := skill.CommonStretch(progress...)
		for _, r := range rivals {
			r.stretch = stretch
		}
	}
	return all, nil
}

// planOf needs no forecaster, since recorded settings leave nothing open.
func planOf(r *experiment.Result) (Plan, error) {
	data, err := r.Table()
	if err != nil {
		return Plan{}, err
	}
	s, err := Decode(r.Settings)
	if err != nil {
		return Plan{}, err
	}
	task, err := s.newTask(data)
	if err != nil {
		return Plan{}, err
	}
	s.describe(task)
	return Plan{task, s}, s.extendTask(task, data, true)
}

// byTask joins those that can be ranked against each other.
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
	records, err := recordPart.All(archive)
	r.Episodes = min(r.Episodes, len(records)) // The job may have moved on since the stretch was chosen.
	r.records = records[:r.Episodes]
	if err != nil || r.stretch.Steps() == 0 {
		return err
	}
	posterior, err := r.plan.scorePosterior(archive, r.stretch)
	if err != nil {
		return err
	}
	baselines, err := r.plan.scoreBaselines(archive, r.stretch)
	r.backtests = append([]Metric{metricOf("posterior", posterior)}, baselines...)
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
