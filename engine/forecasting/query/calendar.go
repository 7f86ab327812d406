package query

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// PeriodTotal is the sum of a target over the steps From to To, both included, of one period of the calendar.
type PeriodTotal struct {
	forecast.Summary
	From, To int
	// Observed is the part of it that is known already.
	Observed float64
	// IsComplete is false if the data or the forecast lacks some of the period.
	IsComplete bool
}

// EachPeriodTotal visits the totals of every period that a newest forecast reaches into, for a job with totals_by.
func (r Results) EachPeriodTotal(ctx context.Context, visit func(PeriodTotal)) error {
	state, err := r.newestState()
	if err != nil {
		return err
	}
	j := r.Job
	return mapForecasts(ctx, j, state, j.Forecastable(), j.Settings.Quantiles, SeriesForecast.periodTotals,
		func(totals []PeriodTotal) error {
			for _, total := range totals {
				visit(total)
			}
			return nil
		})
}

// periodOf numbers the period that a step lies in. Weeks start on Monday.
func (sf SeriesForecast) periodOf(step int) int64 {
	const sinceAMonday = 719162 * table.Day // from 1 January of the year 1 to the epoch
	clock := sf.plan.Timeline.Clock(step)
	months, length := table.ParseDuration(sf.plan.Settings.TotalsBy)
	if months > 0 {
		return int64(12*clock.Year()+int(clock.Month())-1) / months
	}
	return (clock.UnixMicro() + sinceAMonday) / length.Microseconds()
}

func (sf SeriesForecast) periodTotals() (all []PeriodTotal) {
	end := sf.At.Step + sf.paths.Leads
	for target := range sf.paths.Targets {
		for from := sf.At.Step; from < end && sf.plan.HasBegun(sf.At, target); from = all[len(all)-1].To + 1 {
			all = append(all, sf.periodTotal(target, from))
		}
	}
	return all
}

// periodTotal is that of the period whose first forecast step is given.
func (sf SeriesForecast) periodTotal(target, step int) PeriodTotal {
	series, period := &sf.plan.Series[sf.At.Series], sf.periodOf(step)
	items := []int{sf.At.Series}
	if series.IsGroup() { // It has no value at a step at which any member lacks one.
		items = series.Members
	}
	t := PeriodTotal{From: step, To: step - 1, IsComplete: true}
	for t.From > series.FirstOf(target) && sf.periodOf(t.From-1) == period {
		t.From--
		for _, item := range items {
			values := sf.plan.Series[item].Targets[target]
			if y := values.At(t.From); table.Observed(y) {
				t.Observed += y
			} else if isGap(values, t.From, sf.plan.Week()) {
				t.IsComplete = false
			}
		}
	}
	sums := slices.Repeat([]float64{t.Observed}, sf.paths.Draws)
	for known := t.From; known < step; known++ {
		sf.plan.AddNowcastErrors(sums, sf.At.Series, target, known)
	}
	for t.To+1 < sf.At.Step+sf.paths.Leads && sf.periodOf(t.To+1) == period {
		t.To++
		floats.Add(sums, sf.paths.Cell(t.To-sf.At.Step, target))
	}
	t.IsComplete = t.IsComplete && sf.periodOf(t.From-1) != period && sf.periodOf(t.To+1) != period
	t.Summary = sf.plan.Summary(forecast.Summary{Series: sf.At.Series, Target: target}, sums, sf.extra)
	return t
}

// isGap tells a step with no value from a closed one, by whether its point of the week has had one within a year.
func isGap(values table.Values, step, week int) bool {
	const weeks = 53
	for back := 1; back <= weeks; back++ {
		if table.Observed(values.At(step - back*week)) {
			return true
		}
	}
	return false
}
