package overview

import (
	"time"

	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/skill"
)

var format = blob.Format[storedOverview]{Version: 1}

type storedOverview struct {
	Rows   []storedRow
	Top    []string
	Newest string
	Step   time.Duration
}

type storedRow struct {
	Series, Target, Newest     string
	Record                     storedRecord
	Age                        metric.Value
	Members                    int
	Above, Parents, Times      []string
	Recent, Mean, Low, High    []metric.Value
	Total, TotalLow, TotalHigh metric.Value
}

type storedRecord struct {
	Cases                    int
	ErrorRatio               metric.Value
	BestRule                 string
	Bias, Coverage90, Growth metric.Value
	Concern                  string
	Severity                 float64
}

// Encode returns it as it is stored.
func (o *Overview) Encode() ([]byte, error) {
	rows := blob.Each(o.Rows, func(r SeriesRow) storedRow {
		return storedRow{
			Series: r.Series, Target: r.Target, Newest: r.Newest, Record: storedRecord(r.Standing.Standing), Age: r.Age,
			Members: r.Members, Above: r.Above, Parents: r.Parents,
			Times: r.Times, Recent: r.Recent, Mean: r.Mean, Low: r.Low, High: r.High,
			Total: r.Total, TotalLow: r.TotalLow, TotalHigh: r.TotalHigh,
		}
	})
	return format.Encode(storedOverview{Rows: rows, Top: o.Top, Newest: o.Newest, Step: o.Step})
}

// Decode is the inverse of Encode.
func Decode(data []byte) (*Overview, error) {
	stored, err := format.Decode(data)
	rows := blob.Each(stored.Rows, func(r storedRow) SeriesRow {
		return SeriesRow{
			Standing: Standing{
				Series: r.Series, Target: r.Target, Newest: r.Newest, Standing: skill.Standing(r.Record), Age: r.Age,
			},
			Members: r.Members, Above: r.Above, Parents: r.Parents,
			Times: r.Times, Recent: r.Recent, Mean: r.Mean, Low: r.Low, High: r.High,
			Total: r.Total, TotalLow: r.TotalLow, TotalHigh: r.TotalHigh,
		}
	})
	return &Overview{Rows: rows, Top: stored.Top, Newest: stored.Newest, Step: stored.Step}, err
}
