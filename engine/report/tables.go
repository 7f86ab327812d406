package report

import (
	"io"

	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/metric"
)

// WriteTable writes a CSV file. A cell is a string, an int, a float64 or a metric.Value.
func WriteTable(w io.Writer, header []string, rows int, row func(i int) []any) error {
	out := csv.NewWriter(w, header...)
	for i := range rows {
		for _, cell := range row(i) {
			switch cell := cell.(type) {
			case string:
				out.Text(cell)
			case int:
				out.Integers(cell)
			case metric.Value:
				out.Values(cell)
			default:
				out.Numbers(cell.(float64))
			}
		}
		out.EndRow()
	}
	return out.Close()
}
