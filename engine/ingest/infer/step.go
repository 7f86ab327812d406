package infer

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

const day = table.Day

// firstMonday is a midnight at which a week began.
const firstMonday = -3 * day

func parseStep(text string) (schema.Rounding, error) {
	switch months, fixed := table.ParseDuration(text); {
	case months > 0 && fixed == 0 && 12%months == 0:
		return schema.Rounding{Months: months}, nil
	case months == 0 && fixed > 0:
		return schema.Rounding{Stride: fixed.Microseconds(), Phase: firstMonday}, nil
	}
	return schema.Rounding{}, fault.Invalidf("step must be a duration such as PT15M, PT1H, P1D, P7D, P1M, P3M "+
		"or P1Y, not %s", fault.Quote(text))
}

// settleStep applies the step option, or else evens out times that are only nearly regular.
func (in *inference) settleStep() (err error) {
	g := &in.Schema.Time.Rounding
	switch {
	case !in.Times.Calendar || in.earlier != nil || *g != schema.Rounding{}:
	case in.options.Step != "":
		*g, err = parseStep(in.options.Step)
	default:
		*g, err = in.findRounding()
	}
	if in.Issues != nil {
		in.unrounded = slices.Clone(in.Times.Shown)
	}
	if moved := in.Round(*g); moved > 0 {
		timeline, _ := in.Times.Fit()
		in.notes.Add("times_rounded", "Rounded the times of %s to steps of %s.", note.Count(moved, "row"),
			timeline.Step())
	}
	return err
}

// usualSteps are those that instruments and reports keep, in seconds.
var usualSteps = []int64{
	1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 300, 360, 600, 900, 1200, 1800, 3600, 7200, 10800, 14400, 21600, 28800,
	43200, 86400, 604800,
}

// findRounding acts only where the exact times would leave a timeline finer than the usual step between them.
func (in *inference) findRounding() (schema.Rounding, error) {
	timeline, _ := in.Times.Fit()
	times := distinct(in.Times.Shown)
	exact := timeline.Stride()
	if timeline.SkipsWeekends() { // Each month's last working day fits such a timeline too.
		exact = day
	}
	if exact == 0 || len(times) < 5 {
		return schema.Rounding{}, nil
	}
	gaps := make([]int64, len(times)-1)
	for i := range gaps {
		gaps[i] = times[i+1] - times[i]
	}
	slices.Sort(gaps)
	median := gaps[len(gaps)/2]
	finest := gaps[len(gaps)/20]
	if median <= exact && exact >= 60*table.Second &&
		times[0]%table.Second != 0 { // The next file's fraction will differ.
		return schema.Rounding{Stride: table.Second}, nil
	}
	if finest <= exact && 5*exact >= median || median <= exact {
		return schema.Rounding{}, nil
	}
	keepsApart := func(g schema.Rounding, slack int64) bool {
		for i, t := range times {
			if rounded := g.Of(t); max(rounded-t, t-rounded) > slack || i > 0 && rounded == g.Of(times[i-1]) {
				return false
			}
		}
		return true
	}
	ends := !slices.ContainsFunc(times, func(t int64) bool { return time.UnixMicro(t).UTC().Day() < 24 })
	months := schema.Rounding{Months: 1, MonthEnds: ends}
	if in.Times.Offsets != nil &&
		!slices.ContainsFunc(times, func(t int64) bool { return time.UnixMicro(t+day/2).UTC().Day() != 1 }) {
		months = schema.Rounding{Months: 1, Phase: day / 2} // Midnight on the first, as another zone's clock shows it.
	}
	if g := months; median >= 27*day && keepsApart(g, 31*day) {
		return g, nil
	}
	stride := table.Second * slices.MinFunc(usualSteps, func(a, b int64) int {
		distance := func(seconds int64) float64 {
			return math.Abs(math.Log(float64(seconds*table.Second) / float64(median)))
		}
		return cmp.Compare(distance(a), distance(b))
	})
	offsets := make([]int64, len(times))
	for i, t := range times {
		offsets[i] = (t-times[0]+stride/2)%stride - stride/2
	}
	slices.Sort(offsets)
	for _, phase := range []int64{0, times[0] + offsets[len(offsets)/2]} {
		// Weeks keep their weekday; shorter steps prefer to fall on the hour or at midnight.
		g := schema.Rounding{Stride: stride, Phase: phase, Nearest: true}
		if (phase != 0 || stride <= day) && keepsApart(g, 3*stride/10) {
			return g, nil
		}
	}
	if exact >= day && median < 10*day { // Days with no row are ordinary gaps.
		return schema.Rounding{}, nil
	}
	return schema.Rounding{}, in.askStep(table.Every(time.Duration(stride)*time.Microsecond, time.Time{}).Step(),
		timeline.Step())
}

func (in *inference) askStep(usual, exact string) error {
	choices := in.waysToAddUp(map[string]any{"step": "P1D"})
	rounded := fault.Answer("Round them down to steps of "+usual, "step", usual)
	if in.looksLikeSales() {
		choices = append(choices, rounded)
	} else {
		choices = []fault.Choice{rounded, choices[0]}
		if usual != "P1D" {
			choices = append(choices, fault.Answer("Keep only their dates", "step", "P1D"))
		}
		choices = append(choices, fault.Answer("Ignore the times and take the rows in order", "time", "none"))
	}
	return fault.Ask(choices, "the times in %s are not evenly spaced: they are about %s apart, but only steps of %s "+
		"fit them all. If each row is an event such as a sale, set step=P1D and duplicates=sum. Otherwise correct any "+
		"mistyped time, set step=%[2]s to round them down, or set time=none to take the rows in order",
		fault.List(in.Schema.Time.Names()), usual, exact)
}
