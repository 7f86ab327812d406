package experiment

import (
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/report"
)

// addReturns compares control jobs. The table has returns and distances at the most real steps that every run has had.
func (c *Comparison) addReturns(groups [][]*Result) {
	var curves []report.Learning
	common := math.Inf(1)
	for _, group := range groups {
		var jobs [][]control.Record
		row := Row{Values: group[0].values(c.Keys), Jobs: []string{}}
		for _, r := range group {
			if len(r.returns) > 0 {
				jobs, row.Jobs = append(jobs, r.returns), append(row.Jobs, r.ID)
			}
		}
		if jobs == nil {
			continue
		}
		row.Episodes = len(slices.MinFunc(jobs, func(a, b []control.Record) int { return len(a) - len(b) }))
		for _, result := range jobs[0][0].Results {
			curve := report.LearningOf(result.Method, jobs...)
			for i := 0; len(groups) > 1 && i < len(c.Keys); i++ {
				curve.Label += ", " + c.Keys[i] + "=" + row.Values[i]
			}
			for _, run := range curve.Runs {
				common = min(common, float64(run[len(run)-1].RealSteps))
			}
			row.Method, row.Label = result.Method, curve.Label
			curves, c.Rows = append(curves, curve), append(c.Rows, row)
		}
	}
	c.Split, c.Charts = fmt.Sprintf("%.0f real steps", common), report.ReturnLines(curves)
	c.Splits = []string{c.Split}
	if c.Basis = "In evaluation runs."; curves != nil {
		c.Basis += fmt.Sprintf(" The table's return and distance are at %.0f real steps, where the shortest run ends; one whose first episode took longer has none. Its return by episode is after the last.", common)
	}
	for i, curve := range curves {
		spread := func(of func(run []control.Result) float64) Spread {
			var values []float64
			for _, run := range curve.Runs {
				values = append(values, of(run))
			}
			return spreadOf(values)
		}
		c.Rows[i].Scores = map[string]Spread{
			"return_by_steps":   spread(func(run []control.Result) float64 { return report.AtSteps(run, common, report.ReturnOf) }),
			"return_by_episode": spread(func(run []control.Result) float64 { return run[c.Rows[i].Episodes-1].Return }),
			"distance":          spread(func(run []control.Result) float64 { return report.AtSteps(run, common, report.DistanceOf) }),
		}
	}
}
