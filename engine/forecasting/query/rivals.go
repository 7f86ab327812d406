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
	"github.com/prequel/prequel/engine/rival"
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
	if r.Job.Settings.Combine && !r.Job.HasRivals() {
		trust.addOnRivals("The job has been given no rivals to combine.")
	}
	trust.Rivals, err = r.Rivalries(s)
	if err != nil || !r.Job.HasRivals() || r.Archive.Episode() == 0 {
		return err
	}
	trust.RivalChart = new(RivalLines(trust.Rivals, r.Job.Horizon))
	for _, name := range r.Job.Rivals().Names {
		if k := slices.IndexFunc(trust.Rivals, func(r skill.Rivalry) bool { return r.Rival == name }); k >= 0 {
			trust.Findings = append(trust.Findings, trust.Rivals[k].Finding())
		} else {
			trust.addOnRivals("No forecast of %s has been scored yet.", fault.Quote(name))
		}
	}
	if !r.Job.Settings.Combine {
		return nil
	}
	state, err := r.State(0)
	for k, weights := range state.Rivals.Weights(r.Job.WeighedLeads()[r.Job.ShownLead()], r.Job.Horizon) {
		name := state.Rivals.Names[k]
		trust.addOnRivals("Where all rivals have a forecast, %s has %.0f%% of the model's weight.", fault.Quote(name),
			100*stat.Mean(weights, nil))
		if !r.Job.isInNewest(name, s) {
			trust.addOnRivals("%s has no forecast from the newest row, and so has no part in the newest forecast.",
				fault.Quote(name))
		}
	}
	return err
}

func (t *Trust) addOnRivals(format string, args ...any) {
	t.Findings = append(t.Findings, skill.Finding{Topic: "rivals", Tone: "unknown", Text: fmt.Sprintf(format, args...)})
}

// isInNewest reports whether a rival has forecast any lead from the newest origin of any chosen series.
func (j *Job) isInNewest(name string, s report.Selection) bool {
	for _, series := range j.chosenSeries(s) {
		for lead := range j.Horizon {
			cell := rival.Cell{Series: series, Origin: j.NewestOrigin(series).Step, Lead: lead + 1, Target: s.Target}
			if slices.ContainsFunc(j.Rivals().At(cell), func(f *rival.Forecast) bool { return f.Rival == name }) {
				return true
			}
		}
	}
	return false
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
