package schema

import (
	"time"

	"github.com/prequel/prequel/engine/table"
)

// Rounding moves times onto a regular grid. The zero value leaves them alone. Its lengths are in microseconds.
type Rounding struct {
	Months    int64 `json:"months,omitempty"`
	MonthEnds bool  `json:"month_ends,omitempty"`
	Offset    int64 `json:"offset,omitempty" doc:"From the first of the month, in microseconds."`
	Stride    int64 `json:"stride,omitempty" doc:"In microseconds."`
	Phase     int64 `json:"phase,omitempty" doc:"In microseconds."`
	Nearest   bool  `json:"nearest,omitempty" doc:"Otherwise times are rounded down."`
}

// Of rounds a time.
func (g Rounding) Of(t int64) int64 {
	switch {
	case g.Months > 0:
		date := time.UnixMicro(t + g.Phase).UTC()
		month := time.Month(1 + int64(date.Month()-1)/g.Months*g.Months)
		if g.MonthEnds {
			return time.Date(date.Year(), month+1, 0, 0, 0, 0, 0, time.UTC).UnixMicro()
		}
		return time.Date(date.Year(), month, 1, 0, 0, 0, 0, time.UTC).UnixMicro() + g.Offset
	case g.Stride == 0:
		return t
	case g.Nearest:
		t += g.Stride / 2
	}
	return t - ((t-g.Phase)%g.Stride+g.Stride)%g.Stride
}

// DropsClock is true if the time of day makes no difference.
func (g Rounding) DropsClock() bool { return g.Months > 0 || g.Stride >= table.Day }

// Round rounds the rows' times, and says how many it has moved.
func (r *Rows) Round(g Rounding) (moved int) {
	for row, t := range r.Times.Shown {
		r.Times.Shown[row] = g.Of(t)
		if r.Times.Shown[row] != t {
			moved++
		}
	}
	if g.DropsClock() { // Days are told apart by their dates, whatever the clock's offset.
		r.Times.Offsets, r.Times.Zone = nil, nil
	}
	return moved
}
