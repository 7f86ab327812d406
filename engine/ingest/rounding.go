package ingest

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// rounding moves times onto a regular grid. The zero value leaves them alone.
type rounding struct {
	months        int64
	monthEnds     bool
	offset        int64 // from the first of the month
	stride, phase int64
	nearest       bool // and not down
}

func (g rounding) apply(t int64) int64 {
	switch {
	case g.months > 0:
		date := time.UnixMicro(t + g.phase).UTC()
		month := time.Month(1 + int64(date.Month()-1)/g.months*g.months)
		if g.monthEnds {
			return time.Date(date.Year(), month+1, 0, 0, 0, 0, 0, time.UTC).UnixMicro()
		}
		return time.Date(date.Year(), month, 1, 0, 0, 0, 0, time.UTC).UnixMicro() + g.offset
	case g.stride == 0:
		return t
	case g.nearest:
		t += g.stride / 2
	}
	return t - floorMod(t-g.phase, g.stride)
}

// firstMonday is a midnight at which a week began.
const firstMonday = -3 * day

func parseStep(text string) (rounding, error) {
	switch months, fixed := table.ParseDuration(text); {
	case months > 0 && fixed == 0 && 12%months == 0:
		return rounding{months: months}, nil
	case months == 0 && fixed > 0:
		return rounding{stride: fixed.Microseconds(), phase: firstMonday}, nil
	}
	return rounding{}, fault.Invalidf("step must be a duration such as PT15M, PT1H, P1D, P7D, P1M, P3M "+
		"or P1Y, not %s", fault.Quote(text))
}

// roundTimes applies the step option, or else evens out times that are only nearly regular.
func (r *reader) roundTimes() (err error) {
	switch {
	case !r.stamps.Calendar || r.form.settled() || r.form.rounding != rounding{}:
	case r.options.Step != "":
		r.form.rounding, err = parseStep(r.options.Step)
		if err != nil {
			return err
		}
	default:
		r.form.rounding, err = r.findRounding()
		if err != nil {
			return err
		}
	}
	g, moved := r.form.rounding, 0
	for row, t := range r.stamps.Shown {
		r.stamps.Shown[row] = g.apply(t)
		if r.stamps.Shown[row] != t {
			moved++
		}
	}
	if g.months > 0 || g.stride >= day { // Days are told apart by their dates, whatever the clock's offset.
		r.stamps.Offsets, r.stamps.Zone = nil, nil
	}
	if moved > 0 {
		timeline, _ := r.stamps.Fit()
		r.Notes.Add("times_rounded", "Rounded the times of %s to steps of %s.",
			note.Count(moved, "row"), timeline.Step())
	}
	return nil
}

// usualSteps are those that instruments and reports keep, in seconds.
var usualSteps = []int64{
	1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 300, 360, 600, 900, 1200, 1800, 3600, 7200, 10800, 14400, 21600, 28800,
	43200, 86400, 604800,
}

// findRounding acts only where the exact times would leave a timeline finer than the usual step between them.
func (r *reader) findRounding() (rounding, error) {
	timeline, _ := r.stamps.Fit()
	times := slices.Compact(slices.Sorted(slices.Values(r.stamps.Shown)))
	exact := timeline.Stride()
	if timeline.SkipsWeekends() { // Each month's last working day fits such a timeline too.
		exact = day
	}
	if exact == 0 || len(times) < 5 {
		return rounding{}, nil
	}
	gaps := make([]int64, len(times)-1)
	for i := range gaps {
		gaps[i] = times[i+1] - times[i]
	}
	slices.Sort(gaps)
	median := gaps[len(gaps)/2]
	finest := gaps[len(gaps)/20]
	if finest <= exact && 5*exact >= median || median <= exact {
		return rounding{}, nil
	}
	keepsApart := func(g rounding, slack int64) bool {
		for i, t := range times {
			if rounded := g.apply(t); max(rounded-t, t-rounded) > slack || i > 0 && rounded == g.apply(times[i-1]) {
				return false
			}
		}
		return true
	}
	ends := !slices.ContainsFunc(times, func(t int64) bool { return time.UnixMicro(t).UTC().Day() < 24 })
	months := rounding{months: 1, monthEnds: ends}
	if r.stamps.Offsets != nil &&
		!slices.ContainsFunc(times, func(t int64) bool { return time.UnixMicro(t+day/2).UTC().Day() != 1 }) {
		months = rounding{months: 1, phase: day / 2} // Midnight on the first, as another zone's clock shows it.
	}
	if g := months; median >= 27*day && keepsApart(g, 31*day) {
		return g, nil
	}
	stride := second * slices.MinFunc(usualSteps, func(a, b int64) int {
		distance := func(seconds int64) float64 { return math.Abs(math.Log(float64(seconds*second) / float64(median))) }
		return cmp.Compare(distance(a), distance(b))
	})
	offsets := make([]int64, len(times))
	for i, t := range times {
		offsets[i] = floorMod(t-times[0]+stride/2, stride) - stride/2
	}
	slices.Sort(offsets)
	for _, phase := range []int64{0, times[0] + offsets[len(offsets)/2]} {
		// Weeks keep their weekday; shorter steps prefer to fall on the hour or at midnight.
		g := (rounding{stride: stride, phase: phase, nearest: true})
		if (phase != 0 || stride <= day) && keepsApart(g, 3*stride/10) {
			return g, nil
		}
	}
	if exact >= day && median < 10*day { // Days with no row are ordinary gaps.
		return rounding{}, nil
	}
	return rounding{}, r.askStep(table.Every(time.Duration(stride)*time.Microsecond, time.Time{}).Step(),
		timeline.Step())
}

func (r *reader) askStep(usual, exact string) error {
	choices := []fault.Choice{fault.Answer("Round them down to steps of "+usual, "step", usual)}
	choices = append(choices, fault.Choice{
		Label:   "They are single events: add them up for each day",
		Options: map[string]any{"step": "P1D", "duplicates": "sum", "gaps": "zero"},
	})
	for _, names := range r.waysToPart() {
		choices = append(choices, fault.Choice{
			Label:   "Add them up for each day and " + strings.Join(names, " and "),
			Options: map[string]any{"step": "P1D", "duplicates": "sum", "gaps": "zero_to_now", "series": names},
		})
	}
	if usual != "P1D" {
		choices = append(choices, fault.Answer("Keep only their dates", "step", "P1D"))
	}
	return fault.Ask(append(choices, fault.Answer("Ignore the times and take the rows in order", "time", "none")),
		"the times in %s are not evenly spaced: they are about %s apart, but only steps of %s fit them all. Correct "+
			"any mistyped time, set step=%[2]s to round them down, or set time=none to take the rows in order",
		fault.List(r.form.timeNames()), usual, exact)
}

func floorMod(a, b int64) int64 { return (a%b + b) % b }
