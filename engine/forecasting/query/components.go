package query

import (
	"context"
	"slices"

	"github.com/prequel/prequel/engine/cycles"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
)

// Components are the level, the cycles, each effect and the rest, which add up to the mean.
func (r Reasons) Components() []cycles.Part {
	last := len(r.Parts) - 1
	parts, rest := slices.Clone(r.Parts[:last]), slices.Clone(r.Parts[last].Adds)
	for _, effect := range r.Effects {
		isNamesake := func(p cycles.Part) bool { return p.Name == effect.Name }
		switch {
		case effect.Kind == "together":
			for i, v := range effect.Adds {
				rest[i] += v
			}
		case slices.ContainsFunc(r.Parts, isNamesake):
			parts = append(parts, cycles.Part{Name: effect.Name + " (covariate)", Adds: effect.Adds})
		default:
			parts = append(parts, cycles.Part{Name: effect.Name, Adds: effect.Adds})
		}
	}
	return append(parts, cycles.Part{Name: cycles.Rest, Adds: rest})
}

// chartsOf has a chart of the level, and one of the other components that add anything.
func chartsOf(r Reasons, task *forecast.Task, origin int) []report.Lines {
	level := report.Lines{XLabel: "Time", YLabel: r.Target, Calendar: task.Timeline.IsCalendar(), X: []float64{}}
	for _, horizon := range r.Horizons {
		level.X = append(level.X, task.Timeline.Position(origin+horizon-1))
	}
	others := level
	others.YLabel = "What each part adds"
	others.Curves = []report.Curve{}
	curveOf := func(name string, values []float64) report.Curve {
		curve := report.Curve{Label: name, Y: []metric.Value{}}
		for _, v := range values {
			curve.Y = append(curve.Y, metric.Value(v))
		}
		return curve
	}
	parts := r.Components()
	level.Curves = []report.Curve{curveOf(parts[0].Name, parts[0].Adds), curveOf("mean", r.Mean)}
	for _, part := range parts[1:] {
		if slices.ContainsFunc(part.Adds, func(v float64) bool { return v != 0 }) {
			others.Curves = append(others.Curves, curveOf(part.Name, part.Adds))
		}
	}
	return []report.Lines{level, others}
}

// EachExplained visits the reasons of every target of every series that can be forecast. They have no charts or levers.
func (r Results) EachExplained(ctx context.Context, visit func(Reasons)) error {
	j := r.Job
	state, err := r.newestState()
	if err != nil {
		return err
	}
	e, err := remembered(ctx, j, state, "effects", func() (*explainer, error) {
		return newExplainer(ctx, j, state, j.Forecastable())
	})
	if err != nil {
		return err
	}
	all, err := j.newestForecasts(ctx, state, 0)
	for _, newest := range all {
		for _, total := range newest.Totals {
			visit(e.reasonsOf(total.At(), total.Target, newest.Forecasts))
		}
	}
	return err
}
