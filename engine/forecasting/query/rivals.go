package query

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
)

// HasRivals reports whether the job has been given any.
func (j *Job) HasRivals() bool { return len(j.Settings.Rivals) > 0 }

// EachCutoff visits the forecasts from the job's own cutoffs and from its rivals' cutoffs, an episode's at a time.
func (r Results) EachCutoff(visit func([]forecast.Summary) error) error {
	return assimilate.CutoffsPart.Each(r.Archive, 1, r.Archive.Episode(), func(forecasts []forecast.Summary) error {
		return visit(slices.DeleteFunc(forecasts, func(f forecast.Summary) bool {
			// A series is missing if its rows have been undone since.
			return f.Lead == forecast.Total || f.Series >= len(r.Job.Series)
		}))
	})
}

// Rivalries scores one target, of all series or of the chosen one, against each rival.
func (r Results) Rivalries(s report.Selection) ([]skill.Rivalry, error) {
	if !r.Job.HasRivals() {
		return nil, nil
	}
	var own []forecast.Summary
	err := r.EachCutoff(func(forecasts []forecast.Summary) error {
		own = append(own, slices.DeleteFunc(forecasts, func(f forecast.Summary) bool {
			return f.Target != s.Target || s.OneSeries && f.Series != s.Series
		})...)
		return nil
	})
	return skill.Rivalries(r.Job.Task, r.Job.Rivals(), own, s.Target), err
}

// judgeRivals adds the rivals to a verdict.
func (r Results) judgeRivals(s report.Selection, trust *Trust) (err error) {
	trust.Rivals, err = r.Rivalries(s)
	if err != nil || !r.Job.HasRivals() || r.Archive.Episode() == 0 {
		return err
	}
	trust.RivalChart = new(RivalLines(trust.Rivals, r.Job.Horizon))
	for _, name := range r.Job.Rivals().Names {
		finding := skill.Finding{
			Topic: "rivals", Tone: "unknown", Text: "No forecast of " + fault.Quote(name) + " has been scored yet.",
		}
		if k := slices.IndexFunc(trust.Rivals, func(r skill.Rivalry) bool { return r.Rival == name }); k >= 0 {
			finding = trust.Rivals[k].Finding()
		}
		trust.Findings = append(trust.Findings, finding)
	}
	if !r.Job.Settings.Combine {
		return nil
	}
	state, err := r.State(0)
	for k, weights := range state.Rivals.Weights(r.Job.WeighedLeads()[r.Job.ShownLead()], r.Job.Horizon) {
		text := fmt.Sprintf("Where all rivals have a forecast, %s has %.0f%% of the model's weight.",
			fault.Quote(state.Rivals.Names[k]), 100*stat.Mean(weights, nil))
		trust.Findings = append(trust.Findings, skill.Finding{Topic: "rivals", Tone: "unknown", Text: text})
	}
	return err
}

// RivalLines has the model's error as a multiple of each rival's, by lead.
func RivalLines(rivalries []skill.Rivalry, horizon int) report.Lines {
	lines := report.NewLines("The model's error over the rival's", horizon)
	lines.XLabel = "Time steps ahead"
	for _, rivalry := range rivalries {
		curve := report.Curve{Label: rivalry.Rival}
		for _, d := range rivalry.Leads {
			ratio := func(difference metric.Value) metric.Value {
				if rivalry.TheirError(d) == 0 {
					return metric.Value(math.NaN())
				}
				return max(1+difference/metric.Value(rivalry.TheirError(d)), 0)
			}
			curve.Y = append(curve.Y, ratio(d.Difference))
			curve.Low = append(curve.Low, ratio(d.Low))
			curve.High = append(curve.High, ratio(d.High))
		}
		lines.Curves = append(lines.Curves, curve)
	}
	lines.AddIdeal("A tie", 1)
	return lines
}
