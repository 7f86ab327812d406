package history

import (
	"math"
	"testing"
	"time"

	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

func TestAWarpIsUndoneOnBothSidesOfItsKnee(t *testing.T) {
	t.Parallel()
	w := Warp{Centre: 50, Width: 80, Knee: 3}
	for _, y := range []float64{0, 1, 50, 209, 211, 1e6} {
		z := w.Apply(y)
		var all [1]float64
		w.UndoAll(all[:], z-1, 0.5, []float32{2})
		if math.Abs(w.Undo(z)-y) > 1e-9*(1+y) || math.Abs(all[0]-y) > 1e-3*(1+y) {
			t.Errorf("%g comes back as %g and %g", y, w.Undo(z), all[0])
		}
	}
}

func TestDatesAreGroupedByTheRealCalendar(t *testing.T) {
	t.Parallel()
	first := time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC)
	dates := DatesOf(table.Every(24*time.Hour, first).Clock, 800)
	on := func(day string) Date {
		return dates[int(Must(time.Parse(time.DateOnly, day)).Sub(first).Hours()/24)]
	}
	for _, c := range []struct {
		grouping         int
		day, same, other string
	}{
		{byMonthEnd, "2023-02-28", "2024-02-29", "2024-02-28"},
		{byDayOfMonth, "2023-02-15", "2023-03-15", "2023-03-17"},
		{byDayOfYear, "2023-12-25", "2024-12-25", "2024-12-24"},
		{byNthWeekday, "2023-01-10", "2023-08-08", "2023-08-01"},
		{byLastWeekday, "2023-03-31", "2023-02-24", "2023-03-24"},
		{byNthWeekdayOfYear, "2023-11-23", "2024-11-28", "2024-11-21"},
		{byLastWeekdayOfYear, "2023-05-29", "2024-05-27", "2024-04-29"},
	} {
		bin := on(c.day)[c.grouping]
		if bin == 0 || bin != on(c.same)[c.grouping] || bin == on(c.other)[c.grouping] {
			t.Errorf("%+v", c)
		}
	}
}

func TestOneWildStepIsNotExpectedAgainACycleLater(t *testing.T) {
	t.Parallel()
	const period, steps, wild = 4, 40, -30
	past := Past{Horizon: period, Periods: []float64{period}, Signed: true}
	for step := range steps + period {
		past.Clock = append(past.Clock, float64(step))
		past.Values = append(past.Values, 10*float64(step%period)+math.Sin(float64(step*step)))
	}
	past.Values = past.Values[:steps]
	var clean, struck Analysis
	clean.Analyse(past)
	past.Values[steps-period] += wild
	struck.Analyse(past)
	// By its weight alone it would be expected again at a fifth of its size.
	if share := (struck.effect[steps] - clean.effect[steps]) / wild; math.Abs(share) > 0.1 {
		t.Errorf("%.2f of it is expected again", share)
	}
}
