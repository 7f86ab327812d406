package amortize

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
)

var budgetScores = []report.Chart{
	{
		Name: "heldout_log_likelihood", Title: "Held-out log likelihood",
		Caption: "Of the learned likelihood. Higher is better.",
	},
	{Name: "mmd", Title: "MMD to the exact posterior", Caption: "Lower is better. It needs the setting references."},
	{Name: "evidence_width95", Title: "Width of the log evidence", Caption: "Of its central 95% over the draws. " +
		"It is 0 for exact networks, but also for one that keeps only one mode."},
	{Name: "calibration_error", Title: "Calibration error", Caption: "How far intervals' coverage is from what they " +
		"promise. Near 0 is honest."},
}

// contender is a job in a comparison.
type contender struct {
	*experiment.Result
	diagnostics *Diagnostics
	// answers have no marginals.
	answers []Posterior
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
	all[place].diagnostics, err = diagnosticsOf(archive)
	if err == nil && len(all.models()) > 1 {
		all[place].answers, err = scoredAnswers(archive)
	}
	return err
}

// scores returns the job's scores, in the order of budgetScores.
func (r *contender) scores() []metric.Value {
	d := r.diagnostics
	return []metric.Value{d.HeldOutLogLikelihood, d.MMD, d.EvidenceWidth95, d.CalibrationError}
}

func (r *contender) budget() float64 {
	n, _ := strconv.ParseFloat(settings.Text(r.Settings["simulations"]), 64) // An infer job has none.
	return n
}

func scoresOf(group []*contender, score int) (values []float64) {
	for _, r := range group {
		if r.diagnostics != nil {
			values = append(values, float64(r.scores()[score]))
		}
	}
	return values
}

func methodOf(r *contender) string {
	return cmp.Or(MethodName(settings.Text(r.Settings["method"]), r.budget() > 0 &&
		string(r.Settings["self_consistency"]) != "0"), "Trained elsewhere")
}

// Fill draws a curve over the budgets of the jobs that differ in nothing else, or only in what follows from the budget.
func (all contenders) Fill(c *experiment.Comparison, _ string) {
	all.compareModels(c)
	c.Split = "simulations"
	c.Splits = []string{"simulations"}
	c.Basis = "On held-out simulations, with no correction."
	var budgets []float64
	for _, group := range experiment.GroupBy(all, []string{"simulations"}) {
		budgets = append(budgets, group[0].budget())
	}
	slices.Sort(budgets)
	keys := slices.DeleteFunc(slices.Clone(c.Keys), func(key string) bool {
		return len(experiment.GroupBy(all, []string{"simulations", key})) == len(budgets)
	})
	curves := experiment.GroupBy(all, keys)
	label := func(r *contender) string {
		parts := []string{methodOf(r)}
		isAmbiguous := slices.ContainsFunc(curves, func(curve []*contender) bool {
			return methodOf(curve[0]) == methodOf(r) && !slices.Equal(curve[0].Values(keys), r.Values(keys))
		})
		if isAmbiguous {
			parts = append(parts, r.Label(keys)...)
		}
		return strings.Join(parts, ", ")
	}
	for k, score := range budgetScores {
		chart := report.Lines{XLabel: "Simulations", YLabel: score.Title, X: budgets, Curves: []report.Curve{}}
		for _, curve := range curves {
			chart.Add(report.Curve{Label: label(curve[0])}, func(i int) []float64 {
				return scoresOf(slices.DeleteFunc(slices.Clone(curve), func(r *contender) bool {
					return r.budget() != budgets[i]
				}), k)
			})
		}
		c.Charts[score.Name] = chart
	}
	for _, group := range experiment.GroupBy(all, c.Keys) {
		row := experiment.Row{
			Label: label(group[0]), Values: group[0].Values(c.Keys), Method: methodOf(group[0]), Jobs: []string{},
			Episodes: math.MaxInt, Scores: map[string]experiment.Spread{},
		}
		for _, r := range group {
			row.Episodes = min(row.Episodes, r.Episodes)
			if r.diagnostics != nil {
				row.Jobs = append(row.Jobs, r.ID)
			}
		}
		for k, score := range budgetScores {
			row.Scores[score.Name] = experiment.SpreadOf(scoresOf(group, k))
		}
		c.Rows = append(c.Rows, row)
	}
}
