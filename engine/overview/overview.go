// Package overview holds the newest forecast of each of a job's series in small, with how it has lately fared. An
// overview stands alone, so that lists of many series or many jobs need not open any job.
package overview

import (
	"math"
	"time"

	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/skill"
)

// Overview has a row for each series and target, the most in need of attention first. Nobody may change it.
type Overview struct {
	Rows []SeriesRow
	// Top names the groups that no other holds.
	Top []string
	// Newest is the time of the newest value of any series, and Step about the length of a time step, or 0 with no
	// dates.
	Newest string
	Step   time.Duration
}

// Standing is the recent record of one target of one series.
type Standing struct {
	Series string `json:"series"`
	Target string `json:"target"`
	skill.Standing
	Age    metric.Value `json:"age" doc:"The time steps from its newest value to the job's."`
	Newest string       `json:"newest" doc:"The time of that value."`
}

// SeriesRow is one target of one series. If it cannot be forecast, it has no times and its total is NaN.
type SeriesRow struct {
	Standing
	Members int `json:"members" doc:"The items that a group sums, or 0."`
	// Above names the groups that hold all of the series, the largest first. Parents names those with no other group
	// between.
	Above   []string `json:"-"`
	Parents []string `json:"-"`

	Recent []metric.Value `json:"recent" doc:"The observations just before the forecast."`
	Times  []string       `json:"times" doc:"One for each lead that is forecast, as in mean, low90 and high90."`
	Mean   []metric.Value `json:"mean"`
	Low    []metric.Value `json:"low90"`
	High   []metric.Value `json:"high90"`

	Total     metric.Value `json:"total" doc:"The mean of the forecast's sum over the lead time."`
	TotalLow  metric.Value `json:"total_low90"`
	TotalHigh metric.Value `json:"total_high90"`
}

// Blank is a row that has no figures.
func Blank() SeriesRow {
	none := metric.Value(math.NaN())
	standing := Standing{Standing: skill.Stand(nil, nil, skill.Errors{}), Age: none}
	return SeriesRow{Standing: standing, Total: none, TotalLow: none, TotalHigh: none}
}

// Lag is about how long before the newest value of any series a row's own was. It is 0 where that cannot be told.
func (o *Overview) Lag(row SeriesRow) time.Duration {
	const longest = 1 << 62
	if !(row.Age > 0) {
		return 0
	}
	return time.Duration(min(float64(row.Age)*float64(o.Step), longest))
}

// Bytes is about the memory that it holds.
func (o *Overview) Bytes() (bytes int64) {
	const perRow, perValue, perLead = 500, 8, 56
	for _, row := range o.Rows {
		bytes += int64(perRow + perValue*len(row.Recent) + perLead*len(row.Times))
	}
	return bytes
}
