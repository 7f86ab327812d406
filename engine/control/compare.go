package control

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/report"
)

// contender is a job in a comparison.
type contender struct {
	*experiment.Result
	returns []Record
}

// contenders are an experiment.Judge.
type contenders []*contender

func newJudge(results []*experiment.Result) (experiment.Judge, error) {
	var all contenders
	for _, r := range results {
		all = append(all, &contender{Result: r})
	}
	return all, nil
}

func (contenders) Splits() []string { return nil }

func (all contenders) Read(place int, archive report.Archive) (err error) {
	all[place].returns, err = recordPart.All(archive)
	return err
}

// Fill gives the table returns and distances at the most real steps that every run has had.
func (all contenders) Fill(c *experiment.Comparison, _ string) {
	groups := experiment.GroupBy(all, c.Keys)
	var curves []learning
	common := math.Inf(1)
	for _, group := range groups {
		var jobs [][]Record
		row := experiment.Row{Values: group[0].Values(c.Keys), Jobs: []string{}}
		for _, r := range group {
			if len(r.returns) > 0 {
				jobs = append(jobs, r.returns)
				row.Jobs = append(row.Jobs, r.ID)
			}
		}
		if jobs == nil {
			continue
		}
		row.Episodes = len(slices.MinFunc(jobs, func(a, b []Record) int { return len(a) - len(b) }))
		for _, result := range jobs[0][0].Results {
			curve := learningOf(result.Method, jobs...)
			curve.Label = strings.Join(append([]string{curve.Label}, group[0].Label(c.Keys)...), ", ")
			for _, run := range curve.Runs {
				common = min(common, float64(run[len(run)-1].RealSteps))
			}
			row.Method, row.Label = result.Method, curve.Label
			curves = append(curves, curve)
			c.Rows = append(c.Rows, row)
		}
	}
	c.Split = fmt.Sprintf("%.0f real steps", common)
	c.Charts = returnLines(curves)
	c.Splits = []string{c.Split}
	c.Basis = "In evaluation runs."
	if curves != nil {
		c.Basis += fmt.Sprintf(" The table's return and distance are at %.0f real steps, where the shortest run "+
			"ends. Between episodes, and within the first, they are interpolated. Its return by episode is after "+
			"the last.", common)
	}
	for i, curve := range curves {
		spread := func(of func(run []Result) float64) experiment.Spread {
			var values []float64
			for _, run := range curve.Runs {
				values = append(values, of(run))
			}
			return experiment.SpreadOf(values)
		}
		c.Rows[i].Scores = map[string]experiment.Spread{
			"return_by_steps":   spread(func(run []Result) float64 { return atSteps(run, common, returnOf) }),
			"return_by_episode": spread(func(run []Result) float64 { return run[c.Rows[i].Episodes].Return }),
			"distance":          spread(func(run []Result) float64 { return atSteps(run, common, distanceOf) }),
		}
	}
}
