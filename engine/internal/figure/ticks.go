package figure

import (
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/plot"
)

// RoundTicks puts about six ticks, or a few, at multiples of 1, 2 or 5 times a power of ten.
type RoundTicks struct{ Whole, Few bool }

// Ticks implements plot.Ticker.
func (t RoundTicks) Ticks(low, high float64) []plot.Tick {
	// A short axis has room for about 30 characters, and a long one for 70.
	most, room := 7.0, 70
	if t.Few {
		most, room = 4.5, 30
	}
	ticks := t.upTo(most, low, high)
	if len(ticks) < 2 {
		ticks = t.upTo(2*most, low, high)
	}
	for len(ticks) > 2 && charactersOf(ticks) > room {
		ticks = everyOther(ticks)
	}
	return ticks
}

func charactersOf(ticks []plot.Tick) (characters int) {
	for _, tick := range ticks {
		characters += len(tick.Label) + 1
	}
	return characters
}

// everyOther keeps the tick at zero, if that leaves it a neighbour.
func everyOther(ticks []plot.Tick) (kept []plot.Tick) {
	first := 0
	if zero := slices.IndexFunc(ticks, func(t plot.Tick) bool { return t.Value == 0 }); zero > 0 && len(ticks) > 3 {
		first = zero % 2
	}
	for i := first; i < len(ticks); i += 2 {
		kept = append(kept, ticks[i])
	}
	return kept
}

func (t RoundTicks) upTo(most, low, high float64) (ticks []plot.Tick) {
	power := math.Floor(math.Log10((high - low) / most))
	step := math.Pow(10, power)
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > most {
			step *= factor
		}
	}
	if t.Whole {
		step = max(step, 1)
	}
	for i := range 9 {
		if v := (math.Ceil(low/step) + float64(i)) * step; v <= high {
			ticks = append(ticks, plot.Tick{Value: v, Label: tickLabel(v, step, max(-low, high))})
		}
	}
	return ticks
}

// tickLabel writes a multiple of step in full, unless the axis's largest value is tiny or huge.
func tickLabel(v, step, largest float64) string {
	lastPlace := int(math.Floor(math.Log10(step) + 1e-9))
	if largest >= 1e-3 && largest < 1e7 {
		return strconv.FormatFloat(v+0, 'f', max(0, -lastPlace), 64)
	}
	if v == 0 {
		return "0"
	}
	firstPlace := int(math.Floor(math.Log10(largest) + 1e-9))
	digits := strconv.FormatFloat(v/math.Pow10(firstPlace), 'f', max(0, firstPlace-lastPlace), 64)
	return digits + "e" + strconv.Itoa(firstPlace)
}

// DateTicks puts a few ticks at whole days, hours or minutes on an axis of Unix seconds.
type DateTicks struct{ Few bool }

// Ticks implements plot.Ticker.
func (t DateTicks) Ticks(low, high float64) (ticks []plot.Tick) {
	most := 7.0
	if t.Few {
		most = 3.5
	}
	unit, layout := 24*time.Hour, time.DateOnly
	switch span := high - low; {
	case span < (4 * time.Minute).Seconds():
		unit, layout = time.Second, "2006-01-02\n15:04:05"
	case span < (4 * time.Hour).Seconds():
		unit, layout = time.Minute, "2006-01-02\n15:04"
	case span < (4 * 24 * time.Hour).Seconds():
		unit, layout = time.Hour, "2006-01-02\n15:04"
	}
	for _, tick := range (RoundTicks{Whole: true}).upTo(most, low/unit.Seconds(), high/unit.Seconds()) {
		seconds := tick.Value * unit.Seconds()
		ticks = append(ticks, plot.Tick{Value: seconds, Label: time.Unix(int64(seconds), 0).UTC().Format(layout)})
	}
	return ticks
}

// LogTicks puts ticks at 1, 2 and 5 times the powers of ten.
type LogTicks struct{}

// Ticks implements plot.Ticker.
func (LogTicks) Ticks(low, high float64) (ticks []plot.Tick) {
	for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power++ {
		for _, factor := range []float64{1, 2, 5} {
			if v := factor * math.Pow(10, power); v >= low && v <= high {
				ticks = append(ticks, plot.Tick{Value: v, Label: tickLabel(v, v, v)})
			}
		}
	}
	return ticks
}
