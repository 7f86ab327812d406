package report

import (
	"math"
	"strconv"
	"time"

	"gonum.org/v1/plot"
)

// roundTicks puts about six ticks, or a few, at multiples of 1, 2 or 5 times a power of ten.
type roundTicks struct{ whole, few bool }

func (t roundTicks) Ticks(low, high float64) (ticks []plot.Tick) {
	most := 7.0
	if t.few {
		most = 4.5
	}
	power := math.Floor(math.Log10((high - low) / most))
	step := math.Pow(10, power)
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > most {
			step *= factor
		}
	}
	if t.whole {
		step = max(step, 1)
	}
	decimals := max(0, int(math.Ceil(-math.Log10(step)-1e-9)))
	for i := range 9 {
		if v := (math.Ceil(low/step) + float64(i)) * step; v <= high {
			ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v+0, 'f', decimals, 64)})
		}
	}
	return ticks
}

// dateTicks puts a few ticks at whole days, hours or minutes on an axis of Unix seconds.
type dateTicks struct{}

func (dateTicks) Ticks(low, high float64) (ticks []plot.Tick) {
	unit, layout := 24*time.Hour, time.DateOnly
	switch span := high - low; {
	case span < (4 * time.Minute).Seconds():
		unit, layout = time.Second, "2006-01-02\n15:04:05"
	case span < (4 * time.Hour).Seconds():
		unit, layout = time.Minute, "2006-01-02\n15:04"
	case span < (4 * 24 * time.Hour).Seconds():
		unit, layout = time.Hour, "2006-01-02\n15:04"
	}
	for _, tick := range (roundTicks{whole: true}).Ticks(low/unit.Seconds(), high/unit.Seconds()) {
		seconds := tick.Value * unit.Seconds()
		ticks = append(ticks, plot.Tick{Value: seconds, Label: time.Unix(int64(seconds), 0).UTC().Format(layout)})
	}
	return ticks
}

// logTicks puts ticks at 1, 2 and 5 times the powers of ten.
type logTicks struct{}

func (logTicks) Ticks(low, high float64) (ticks []plot.Tick) {
	for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power++ {
		for _, factor := range []float64{1, 2, 5} {
			if v := factor * math.Pow(10, power); v >= low && v <= high {
				ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'f', max(0, int(-power)), 64)})
			}
		}
	}
	return ticks
}
